"""The watch on the memory of a tree of processes."""

import asyncio
import contextlib
import shlex
import sys
from unittest.mock import Mock

import psutil

from lean.runtime import memory
from lean.runtime.process import NO_SANDBOX, spawn


def shell(script, memory_mb=None):
    return spawn(["/bin/sh", "-c", script], env={}, sandbox=NO_SANDBOX, memory_mb=memory_mb)


async def test_a_late_grandchild_counts_against_its_own_tree_alone():
    hog = shlex.join([sys.executable, "-c", "import time; x = b'x' * 2**28; time.sleep(600)"])
    async with (
        asyncio.timeout(120),
        shell("read _", 100) as modest,
        shell(f"read _; ({hog}; true); true", 100) as greedy,
    ):
        assert greedy.memory_mb() < 100
        greedy.stdin.write(b"\n")
        await greedy.wait()
        assert greedy.over_memory
        assert modest.running and not modest.over_memory


async def test_all_trees_share_one_reading_until_the_processes_change(monkeypatch):
    readings = []
    children = psutil.Process.children

    def counted(process, recursive):
        readings.append(process)
        return children(process, recursive)

    monkeypatch.setattr(psutil.Process, "children", counted)
    async with contextlib.AsyncExitStack() as stack:
        trees = [await stack.enter_async_context(shell("read _")) for _ in range(5)]
        readings.clear()
        for now, pids, expected in [(-3, [1], 1), (-3, [1, 2], 1), (-2, [1], 1), (-1, [1, 2], 2)]:
            monkeypatch.setattr(memory, "time", Mock(monotonic=Mock(return_value=now)))
            monkeypatch.setattr(psutil, "pids", Mock(return_value=pids))
            assert all(tree.memory_mb() > 0 for tree in trees)
            assert len(readings) == expected
