"""What a large construction costs beside a small one, and how soon it stops at `--max-time`.

Sessions, refreshes and compression are on. A stand-in theorist and prover take no time, so the
figures are theorymill's own. The large theory grows in runs of `--max-time` each.
"""

import argparse
import asyncio
import contextlib
import json
import os
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path
from unittest import mock

import psutil

from flows.cli.launch import launch

#: Lean checks it at once, and it is long enough for compression to look for a shorter one.
PROOF = "unfold double\n  exact Eq.refl _"


@contextlib.asynccontextmanager
async def processor_time() -> AsyncIterator[dict[psutil.Process, float]]:
    """The seconds that this process and each below it use in the block. Others' work on the machine
    changes them less than it does the clock's."""
    us, used = psutil.Process(), {}

    def read() -> dict[psutil.Process, float]:
        found = {}
        for process in (us, *us.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                found[process] = sum(process.cpu_times()[:2])
        return found

    async def watch() -> None:
        while True:
            await asyncio.sleep(0.5)
            used.update({it: seconds - before.get(it, 0) for it, seconds in read().items()})

    before, watching = read(), asyncio.create_task(watch())
    try:
        yield used
    finally:
        watching.cancel()


async def run(folder: Path, theorems: int, had: int, max_time: str) -> dict[str, float]:
    from benchmarks.killed import law
    from flows.theory import flow
    from flows.theory.derived import compression
    from tests.flows.theory import scripted

    folder.mkdir(exist_ok=True)
    (folder / "Theory.lean").write_text(scripted.THEORY)
    script = scripted.install(dict.__setitem__)
    script.seeds = [law(1)]
    for number in range(1, theorems + 1):
        script.follow_ups[f"grows_{number}", True] = [law(number + 1)]
    script.candidates = [law(2 * theorems + number) for number in range(had, theorems)]
    script.solutions = {f"grows_{number}": scripted.by(PROOF) for number in range(3 * theorems)}
    verify, closing = flow._verify, {}

    async def timed(theory, draft):
        closing.update(began=time.monotonic(), deadline=theory.context.ends)
        await verify(theory, draft)

    began = time.monotonic()
    with (
        mock.patch.object(flow, "_verify", timed),
        mock.patch.object(compression, "put_in_place", wraps=compression.put_in_place) as put,
    ):
        async with processor_time() as used:
            totals = await flow.construct(
                folder, max_theorems=theorems, max_time=max_time, parallel=1
            )
    return {
        "theorems": totals.theorems,
        "sessions": totals.sessions,
        "compressions": put.call_count,
        "seconds": time.monotonic() - began,
        "cpu": sum(used.values()),
        "closing": time.monotonic() - closing["began"],
        "late": closing["began"] - closing["deadline"] if "time" in totals.stopped else None,
    }


async def measure(home: Path, options: argparse.Namespace) -> None:
    file = home / "runs.json"
    runs = json.loads(file.read_text()) if file.exists() else {}
    left = options.runs
    for size in map(str, options.sizes):
        made = runs.setdefault(size, [])
        while (had := made[-1]["theorems"] if made else 0) < int(size):
            if not left:
                return print("Run it again to go on.")
            left -= 1
            made.append(await run(home / f"theory-{size}", int(size), had, options.max_time))
            assert made[-1]["theorems"] > had, "A run added nothing. Raise --max-time."
            file.write_text(json.dumps(runs))

    def total(figure: str, size: object = options.sizes[0]) -> float:
        return sum(each[figure] for each in runs[str(size)])

    for size, made in runs.items():
        seconds, cpu = total("seconds", size), total("cpu", size)
        late = ", ".join(f"{each['late']:+.1f} s" for each in made if each["late"] is not None)
        print(
            f"{size} theorems in {len(made)} runs: {seconds:.0f} s "
            f"({seconds / total('seconds'):.1f}x), "
            f"{total('closing', size):.0f} s of it in closing checks; {cpu:.0f} s of CPU "
            f"({cpu / total('cpu'):.1f}x); {made[-1]['sessions']} sessions, "
            f"{total('compressions', size)} compressions."
            + (late and f" Stopped at --max-time {late}.")
        )
    return None


async def nothing() -> None:
    pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--max-time", default="200s")
    parser.add_argument("--keep", type=Path, help="Work in this folder, and go on where it stood.")
    parser.add_argument("--runs", type=int, default=-1, help="Return after so many runs.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = (options.keep or Path(scratch)).resolve()
        os.environ["THEORYMILL_HOME"] = str(home)
        launch(lambda: measure(home, options), nothing)


if __name__ == "__main__":
    main()
