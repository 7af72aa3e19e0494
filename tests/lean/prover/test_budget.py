"""Searches in worker processes."""

import asyncio
import os
import sys
import time
from functools import partial
from pathlib import Path

import psutil
import pytest

from lean.prover.budget import STEPS_PER_SECOND, searched
from tests.processes import gone, until


def meet(folder, count, budget):
    """Ends only once `count` searches are under way at the same time."""
    Path(folder, str(os.getpid())).touch()
    while len(list(Path(folder).iterdir())) < count:
        time.sleep(0.01)
    budget.spend(STEPS_PER_SECOND // 2)
    return os.getpid()


def fail(_):
    raise KeyError("lost")


async def searching(folder):
    (mark,) = await until(lambda: list(folder.iterdir()))
    return psutil.Process(int(mark.name))


async def test_searches_run_side_by_side_each_within_its_budget(tmp_path):
    count, used = min(2, os.cpu_count()), []
    search = partial(meet, tmp_path, count)
    pids = await asyncio.gather(*(searched(search, 1, used.append) for _ in range(count)))
    assert len({*pids, os.getpid()}) == count + 1 and used == [0.5] * count
    assert await searched(search, 0.4) is None
    with pytest.raises(KeyError, match="lost"):
        await searched(fail, 1)


async def test_a_cancelled_search_ends(tmp_path):
    task = asyncio.create_task(searched(partial(meet, tmp_path, 2), 1))
    worker = await searching(tmp_path)
    task.cancel()
    await gone([worker])
    assert await searched(partial(meet, tmp_path, 1), 1) not in (None, worker.pid)


async def test_a_search_dies_with_its_parent(tmp_path):
    script = (
        f"from {__name__} import *\nasyncio.run(searched(partial(meet, {str(tmp_path)!r}, 2), 1))"
    )
    env = {"PYTHONPATH": os.pathsep.join(sys.path)}
    parent = await asyncio.create_subprocess_exec(sys.executable, "-c", script, env=env)
    try:
        worker = await searching(tmp_path)
    finally:
        parent.kill()
        await parent.wait()
    await gone([worker])
