"""What a sweep itself costs: whole runs over trivial problems, by a prover that does no work."""

import argparse
import json
import os
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

SWEEP = """suite = "problems.jsonl"
[provers.sed]
kind = "command"
command = ["sed", "-i", "s/sorry/rfl/", "Solution.lean"]
"""


@dataclass(frozen=True)
class Usage:
    seconds: float
    #: Of the command's own process, which is the one that holds the matrix.
    peak_mb: float


def run_sweep(folder: Path, size: int) -> Usage:
    own = {name: value for name, value in os.environ.items() if "THEORYMILL_" not in name}
    env = own | {"THEORYMILL_HOME": str(folder / "home")}
    argv = [sys.executable, "-m", "flows.cli", "sweep", str(folder / "sweep.toml"), "--json"]
    started, peak = time.perf_counter(), 0
    with (folder / "out").open("w") as out, (folder / "log").open("w") as log:
        process = psutil.Popen(argv, env=env, stdout=out, stderr=log)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.1)
    seconds = time.perf_counter() - started
    if process.returncode:
        sys.exit((folder / "log").read_text()[-2000:])
    attempts = json.loads((folder / "out").read_text())["attempts"]
    if [each["outcome"] for each in attempts] != ["proved"] * size:
        sys.exit("Not every problem was proved, so the figures would mean nothing.")
    return Usage(seconds, peak / 2**20)


def measure(size: int) -> Usage:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = (
            {"name": f"p{n}", "formal_statement": f"theorem p{n} : {n} + 1 = {n + 1} := by"}
            for n in range(size)
        )
        (folder / "problems.jsonl").write_text("\n".join(map(json.dumps, rows)))
        (folder / "sweep.toml").write_text(SWEEP)
        first, again = run_sweep(folder, size), run_sweep(folder, size)
    print(
        f"{size} problems: {first.seconds:.1f} s, {first.seconds / size:.3f} s an attempt, "
        f"peak {first.peak_mb:.0f} MB. With nothing missing: {again.seconds:.1f} s, "
        f"{again.seconds / first.seconds:.2f} of the first run.",
        flush=True,
    )
    return first


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[200, 2000])
    sizes = parser.parse_args().sizes
    small, *larger = map(measure, sizes)
    for size, usage in zip(sizes[1:], larger, strict=True):
        print(
            f"{size / sizes[0]:.1f} times the problems take {usage.seconds / small.seconds:.2f} "
            f"times the time and {usage.peak_mb / small.peak_mb:.2f} times the memory."
        )


if __name__ == "__main__":
    main()
