"""Ingestion and queries on a store of many model calls, as the recorder writes them."""

import argparse
import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from warehouse.records import Attempt, LlmCall, Run, new_id, now
from warehouse.store.recorder import Recorder
from warehouse.store.store import Store, open_store

CALLS_AN_ATTEMPT = 200
CALLS_A_RUN = 10_000


def model_call(dice: random.Random, attempt_id: str) -> LlmCall:
    return LlmCall(
        attempt_id=attempt_id,
        role="prover",
        model="claude-opus-5-5",
        prompt_hash="3f9a1c07be52d648",
        input_tokens=dice.randrange(5_000),
        output_tokens=dice.randrange(8_000),
        cache_read_tokens=dice.randrange(200_000),
        cache_write_5m_tokens=dice.randrange(8_000),
        cache_write_1h_tokens=0,
        cost_usd=dice.randrange(200_000) / 1e6,
        seconds=dice.random() * 60,
        stop_reason="tool_use",
    )


async def record_run(store: Store, home: Path, calls: int, *, commit_each: bool) -> None:
    dice = random.Random(calls)
    async with Recorder(store, "benchmark", home=home) as recorder:
        recorder.note(Run(kind="sweep", name="benchmark", started_at=now()))
        for first in range(0, calls, CALLS_AN_ATTEMPT):
            name = new_id()
            for _ in range(min(CALLS_AN_ATTEMPT, calls - first)):
                recorder.note(model_call(dice, name))
                if commit_each:
                    await recorder.flush()
            recorder.note(Attempt(attempt_id=name, problem=name, prover="claude", started_at=now()))


def sql(store: Store, home: Path, query: str, title: str) -> tuple[float, object]:
    """Run the real command, and print its wall time, CPU time and peak memory."""
    env = os.environ | {"THEORYMILL_HOME": str(home), "THEORYMILL_STORE": store.location}
    started = time.monotonic()
    command = [sys.executable, "-m", "flows.cli", "sql", "--json", query]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        assert process.stdout
        answer = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    wall = time.monotonic() - started
    assert status == 0, f"{title} failed"
    cpu = usage.ru_utime + usage.ru_stime
    print(f"  {title:<26}{wall:7.2f} s wall{cpu:7.2f} s CPU{usage.ru_maxrss / 1024:7.0f} MB")
    return wall, json.loads(answer)


async def measure(store: Store, home: Path, calls: int) -> tuple[float, float]:
    sizes = store.sizes("records")
    print(f"{calls:,} calls in {len(sizes):,} objects of {sum(sizes.values()) / 1e6:.0f} MB")
    count = "select count(*) as calls from llm_calls"
    first, answer = sql(store, home, count, "first ingestion")
    assert answer == [{"calls": calls}], answer
    idle = sorted(sql(store, home, count, "nothing new")[0] for _ in range(3))[1]
    sql(store, home, "from leaderboard", "nothing new, leaderboard")
    await record_run(store, home, 1, commit_each=True)
    _, answer = sql(store, home, count, "one new call")
    assert answer == [{"calls": calls + 1}], answer
    for title in ("spend, never summed", "spend, by a new worker"):
        started = time.monotonic()
        await Recorder(store, "benchmark").spent()
        print(f"  {title:<26}{time.monotonic() - started:7.2f} s wall")
    return first, idle


async def compare_flushing(location: str, home: Path) -> None:
    """The big stores are written without a flush for each call. Show that they come out alike."""
    for commit_each in (True, False):
        store = open_store(f"{location}/flushing-{commit_each}")
        started = time.monotonic()
        await record_run(store, home, 3_000, commit_each=commit_each)
        each = (time.monotonic() - started) / 3_000 * 1000
        sizes = store.sizes("records").values()
        print(
            f"3,000 calls flushed {'one by one' if commit_each else 'together'}: "
            f"{len(sizes)} objects of {sum(sizes) / 1e3:.0f} kB, {each:.2f} ms a call"
        )


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--store", help="write under this folder or s3://bucket/prefix")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        location = f"{options.store or folder}/{new_id()}"
        await compare_flushing(location, Path(folder))
        figures = []
        for calls in options.calls:
            store, home = open_store(f"{location}/{calls}"), Path(folder, str(calls))
            for first in range(0, calls, CALLS_A_RUN):
                await record_run(store, home, min(CALLS_A_RUN, calls - first), commit_each=False)
            figures.append(await measure(store, home, calls))
    if len(figures) > 1:
        print(
            f"{options.calls[-1] / options.calls[0]:.0f}x the calls: "
            f"{figures[-1][0] / figures[0][0]:.1f}x the first ingestion, "
            f"{figures[-1][1] / figures[0][1]:.1f}x with nothing new"
        )


if __name__ == "__main__":
    asyncio.run(main())
