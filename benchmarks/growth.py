"""What a large construction costs beside a small one, and how soon it stops at `--max-time`.

Sessions, refreshes and compression are on. A stand-in theorist and prover take no time, so the
figures are theorymill's own. The large theory grows in runs of `--max-time` each.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path
from unittest import mock

from flows.cli.launch import launch


async def run(folder: Path, theorems: int, had: int, max_time: str) -> dict[str, float]:
    from flows.theory import flow
    from flows.theory.derived import compression
    from tests.flows.theory import scripted

    folder.mkdir(exist_ok=True)
    (folder / "Theory.lean").write_text(scripted.THEORY)
    script = scripted.install(dict.__setitem__)
    script.seeds = [scripted.law(1)]
    for number in range(1, theorems + 1):
        script.follow_ups[f"grows_{number}", True] = [scripted.law(number + 1)]
    script.candidates = [scripted.law(2 * theorems + number) for number in range(had, theorems)]
    verify, closing = flow._verify, {}

    async def timed(theory, draft):
        closing.update(began=time.monotonic(), deadline=theory.context.ends)
        await verify(theory, draft)

    began = time.monotonic()
    with (
        mock.patch.object(flow, "_verify", timed),
        mock.patch.object(compression, "put_in_place", wraps=compression.put_in_place) as put,
    ):
        totals = await flow.construct(folder, max_theorems=theorems, max_time=max_time, parallel=1)
    return {
        "theorems": totals.theorems,
        "sessions": totals.sessions,
        "compressions": put.call_count,
        "seconds": time.monotonic() - began,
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
    small = sum(each["seconds"] for each in runs[str(options.sizes[0])])
    for size, made in runs.items():
        seconds, closing, compressions = (
            sum(each[figure] for each in made) for figure in ("seconds", "closing", "compressions")
        )
        late = ", ".join(f"{each['late']:+.1f} s" for each in made if each["late"] is not None)
        print(
            f"{size} theorems in {len(made)} runs: {seconds:.0f} s ({seconds / small:.1f}x), "
            f"{closing:.0f} s of it in closing checks; {made[-1]['sessions']} sessions, "
            f"{compressions} compressions." + (late and f" Stopped at --max-time {late}.")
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
