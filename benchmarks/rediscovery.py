"""How many textbook laws `construct` states by itself, and how many the prover then proves.

Each folder holds `Expected.lean`, and `Theory.lean` unless an example of that name ships. The
scorer is run as `SCORER FOLDER Expected.lean` and prints `{"laws", "stated", "missing"}`.
"""

import argparse
import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from lean.prover.prove import prove
from lean.runtime.pool import Pool
from lean.runtime.project import open_project
from lean.runtime.toolchain import find_sandbox
from lean.runtime.user_modules import compile_imports

ROOT = Path(__file__).parent.parent


def output_of(*argv: str | Path, home: Path) -> dict:
    env = os.environ | {"THEORYMILL_HOME": str(home)}
    done = subprocess.run(argv, env=env, cwd=ROOT, capture_output=True, text=True)
    with (home / "log.txt").open("a") as log:
        log.write(done.stderr)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, argv))} failed:\n{done.stdout}{done.stderr}")
    return json.loads(done.stdout)


async def unproved(folder: Path, expected: Path, seconds: float) -> list[str]:
    """Each law is attempted alone, so that none leans on another's `sorry`."""
    opening, *laws = re.split(r"(?m)^(?=theorem )", expected.read_text())
    opening = opening.replace("import Theory", "import Derived")
    (file := folder / "Laws.lean").write_text(opening)
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        project = await open_project(folder, await find_sandbox())
        async with Pool(await compile_imports(project, file, Path(scratch)), 1) as pool:
            for law in laws:
                name, source = law.split()[1], opening + law.replace("end Expected", "")
                found = await prove(pool, source, f"Expected.{name}", seconds=seconds, refute=False)
                if found.kind != "proof" or not (await pool.check(found.source)).clean:
                    failed.append(name)
    return failed


def measure(given: Path, work: Path, options: argparse.Namespace) -> tuple[int, int, int]:
    home, expected = work / given.name, given.resolve() / "Expected.lean"
    (folder := home / given.name).mkdir(parents=True)
    source = (
        given if (given / "Theory.lean").exists() else ROOT / "lean/examples/theories" / given.name
    )
    shutil.copy(source / "Theory.lean", folder)
    limits = ("--max-time", options.max_time, "--max-theorems", options.max_theorems)
    totals = output_of(
        sys.executable, "-m", "flows.cli", "construct", folder, "--json", *limits, home=home
    )
    score = output_of(options.scorer.resolve(), folder, expected, home=home)
    failed = asyncio.run(unproved(folder, expected, options.seconds))
    laws = score["laws"]
    print(
        f"{given.name}: {totals['theorems']} theorems ({totals['main_theorems']} main, "
        f"{totals['dropped']} dropped), stated {score['stated']}/{laws}, "
        f"proved {laws - len(failed)}/{laws}; not stated {score['missing']}, not proved {failed}",
        flush=True,
    )
    return laws, score["stated"], laws - len(failed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    everything = sorted((ROOT / "benchmarks/theories").iterdir())
    parser.add_argument("folders", nargs="*", type=Path, default=everything)
    parser.add_argument("--scorer", type=Path, required=True)
    parser.add_argument("--max-time", default="2m")
    parser.add_argument("--max-theorems", default="60")
    parser.add_argument("--seconds", type=float, default=30, help="for the prover, on each law")
    parser.add_argument("--keep", type=Path, help="a new folder for the theories and their logs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = (options.keep or Path(scratch)).resolve()
        rows = [measure(folder, work, options) for folder in options.folders]
    laws, stated, proved = map(sum, zip(*rows, strict=True))
    print(f"stated {stated}/{laws}, proved {proved}/{laws}")
