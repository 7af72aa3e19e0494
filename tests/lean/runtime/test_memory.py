"""The watch on the memory of a tree of processes."""

import asyncio
import contextlib
import shlex
import sys
from unittest.mock import Mock

import psutil
import pytest

from lean.errors import BadInput, Fault
from lean.runtime import memory
from lean.runtime.process import NO_SANDBOX, spawn
from lean.runtime.process_pool import ProcessPool
from tests.processes import until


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


async def test_an_orphan_in_the_sandbox_still_counts(project):
    """It is seen under its parent first, and grows only once that has ended."""
    hog = "sleep 1.5; x=$(head -c 200000000 /dev/zero | tr '\\0' x); sleep 600"
    argv = ["/bin/sh", "-c", f"(({hog}) & sleep 0.7); sleep 600"]
    async with (
        asyncio.timeout(120),
        spawn(argv, env={}, sandbox=project.sandbox, memory_mb=30) as greedy,
    ):
        await greedy.wait()
        assert greedy.over_memory


async def test_all_trees_share_one_reading_of_each_process_unless_it_is_old(monkeypatch):
    readings = []
    ppid = psutil.Process.ppid
    monkeypatch.setattr(psutil.Process, "ppid", lambda it: readings.append(it.pid) or ppid(it))
    async with contextlib.AsyncExitStack() as stack:
        trees = [await stack.enter_async_context(shell("read _")) for _ in range(5)]
        monkeypatch.setattr(memory, "_family", memory._Family())
        readings.clear()
        for now, expected in [(0, 1), (0.1, 1), (0.5, 1), (9, 2)]:
            monkeypatch.setattr(memory, "time", Mock(monotonic=Mock(return_value=now)))
            assert all(tree.memory_mb() > 0 for tree in trees)
            assert [readings.count(tree.pid) for tree in trees] == [expected] * 5


class Holder:
    """A pooled process that holds so many megabytes."""

    requests, usable = 0, True

    def __init__(self):
        self.stack = contextlib.AsyncExitStack()

    async def hold(self, megabytes):
        script = f"x = b'x' * ({megabytes} << 20); print(flush=True); input()"
        command = "exec " + shlex.join([sys.executable, "-S", "-c", script])
        self.child = await self.stack.enter_async_context(shell(command, 1000))
        await self.child.stdout.readline()

    def memory_mb(self):
        return self.child.memory_mb()

    async def settle(self):
        pass

    async def close(self):
        await self.stack.aclose()


async def test_over_the_total_an_idle_process_goes_first_and_then_the_largest(monkeypatch):
    monkeypatch.setattr(memory, "total", memory.Total())
    monkeypatch.setenv(memory.TOTAL, "150")
    pool = ProcessPool(9, 1000)
    async with asyncio.timeout(120), contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(pool.close)
        async with pool.shared("idle", Holder) as idle:
            await idle.hold(70)
        large, small = [await stack.enter_async_context(pool.fresh(n, Holder)) for n in (1, 2)]
        await large.hold(100)
        await until(lambda: not idle.child.running)
        assert large.child.running
        await small.hold(60)
        with pytest.raises(Fault, match="together need over 150 MB"):
            await large.child.wait()
        assert small.child.running and not large.child.over_memory


@pytest.mark.parametrize("given", ["0", "-1", "8G", "1.5"])
def test_a_total_that_is_no_amount_is_refused(monkeypatch, given):
    monkeypatch.setenv(memory.TOTAL, given)
    with pytest.raises(BadInput, match=memory.TOTAL):
        memory.total_cap_mb()
