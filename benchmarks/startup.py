"""The time from the start of `construct` to its first theorem, on the group example."""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import checkouts

THEORY = checkouts.HERE / "lean/examples/theories/group/Theory.lean"


def first_theorem(checkout: Path) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(THEORY, folder)
        argv = [*checkouts.command(checkout), "construct", name, "--max-theorems", "1"]
        env = checkouts.environment(checkout, folder / "home")
        started, seconds, said = time.perf_counter(), None, ""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(argv, env=env, text=True, **pipes) as run:
            for line in run.stdout:
                said += line
                if " theorem 1: " in line:
                    seconds = time.perf_counter() - started
    if run.returncode or seconds is None:
        sys.exit(said[-2000:])
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    checkouts.add_option(parser)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    compared = [checkouts.HERE, *filter(None, [options.against])]
    # They take turns, and each one's first run only warms the caches.
    _, *runs = [[first_theorem(each) for each in compared] for _ in range(options.runs + 1)]
    medians = [statistics.median(times) for times in zip(*runs, strict=True)]
    for checkout, median in zip(compared, medians, strict=True):
        print(f"{checkout}: {median:.1f} s (median of {options.runs})")
    if options.against:
        print(f"ratio: {medians[0] / medians[1]:.2f}")


if __name__ == "__main__":
    main()
