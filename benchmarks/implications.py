"""Sweeps the symbolic prover over implications between magma laws, and checks each answer."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks import checkouts

SWEEP = """suite = "problems.jsonl"
timeout = "10m"
[provers.symbolic]
kind = "symbolic"
"""
#: All that the prover is shown of a row.
SHOWN = ("name", "header", "formal_statement")
RIGHT = {True: "proved", False: "refuted"}


def sweep(checkout: Path, problems: list[dict[str, str]]) -> dict[str, str]:
    """Each problem's outcome, from a sweep in a home of its own."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "problems.jsonl").write_text("\n".join(map(json.dumps, problems)))
        (folder / "sweep.toml").write_text(SWEEP)
        done = subprocess.run(
            [*checkouts.command(checkout), "sweep", str(folder / "sweep.toml"), "--json"],
            env=checkouts.environment(checkout, folder / "home"),
            capture_output=True,
            text=True,
        )
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return {each["problem"]: each["outcome"] for each in json.loads(done.stdout)["attempts"]}


def measure(checkout: Path, rows: list[dict[str, Any]]) -> tuple[float, int]:
    """The seconds of the whole command, and how many of its answers are wrong."""
    problems = [{key: row[key] for key in SHOWN} for row in rows]
    # So that Lean's programs are compiled before the clock starts.
    sweep(checkout, problems[:1])
    started = time.perf_counter()
    outcomes = sweep(checkout, problems)
    seconds = time.perf_counter() - started
    print(checkout)
    counts = Counter((row["holds"], outcomes[row["name"]]) for row in rows)
    for holds, outcome in RIGHT.items():
        total = sum(row["holds"] == holds for row in rows)
        print(f"{outcome}: {counts[holds, outcome]} of the {total} that are {str(holds).lower()}")
    wrong = counts[True, "refuted"] + counts[False, "proved"]
    left = [row["name"] for row in rows if outcomes[row["name"]] not in RIGHT.values()]
    print(f"wrong: {wrong}; open: {', '.join(left) or 'none'}")
    print(f"{seconds:.0f} s in all, {seconds / len(rows):.2f} s a problem")
    return seconds, wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help=f"JSON lines with {', '.join(SHOWN)} and holds")
    parser.add_argument("--rows", type=int, help="only so many, from the start")
    checkouts.add_option(parser)
    options = parser.parse_args()
    lines = options.path.read_text(encoding="utf-8-sig").splitlines()
    rows = [json.loads(line) for line in lines if line.strip()][: options.rows]
    seconds, wrong = measure(checkouts.HERE, rows)
    if options.against:
        print(f"ratio: {seconds / measure(options.against, rows)[0]:.2f}")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
