"""The judge beside comparator: the whole command, and a warm verdict inside a running flow."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from flows.cli.launch import launch
from lean.judge.judge import Judge
from lean.runtime.project import Project, open_project
from lean.runtime.toolchain import find_sandbox
from lean.syntax.challenge import Challenge

LAKEFILE = 'name = "pair"\n[[lean_lib]]\nname = "Challenge"\n[[lean_lib]]\nname = "Solution"\n'


def timed(argv: list[str | Path], pair: Path, path: str) -> float:
    """Wall seconds for a judge to accept a new copy of `pair`, as a Lake project."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(pair, folder, dirs_exist_ok=True)
        Path(folder, "lakefile.toml").write_text(LAKEFILE)
        env = os.environ | {"PATH": path, "PYTHONPATH": str(Path(__file__).parent.parent)}
        started = time.perf_counter()
        done = subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True)
        seconds = time.perf_counter() - started
    if done.returncode:
        raise SystemExit(f"{argv} did not accept {pair}:\n{done.stdout}{done.stderr}")
    return seconds


async def warm_verdicts(project: Project, pair: Path, repeats: int) -> list[float]:
    """The first of these is the judge's first, so it also walks the library's axioms."""
    config = json.loads((pair / "config.json").read_text())
    source, solution = ((pair / f"{name}.lean").read_text() for name in ("Challenge", "Solution"))
    challenge = Challenge(source, tuple(config["theorem_names"]))
    seconds = []
    async with Judge(project) as judge:
        for _ in range(repeats):
            judge.expect(challenge)
            await judge.ready()
            started = time.perf_counter()
            verdict = await judge.rule(challenge, solution)
            seconds.append(time.perf_counter() - started)
            if not verdict.accepted:
                raise RuntimeError(f"{pair} was rejected: {verdict.detail}")
    return seconds


async def compare(project: Project, comparator: Path, pairs: list[Path], repeats: int) -> None:
    bins = (project.toolchain.prefix / "bin", comparator.parent, os.environ["PATH"])
    path = os.pathsep.join(map(str, bins))
    theirs: list[str | Path] = ["lake", "env", comparator, "config.json"]
    ours: list[str | Path] = [sys.executable, "-m", "flows.cli", "judge", "."]
    timed(ours, pairs[0], path)  # compiles the judge, which a user does once
    print(f"{'pair':14}{'comparator':>11}{'command':>20}{'first warm':>20}{'later warm':>20}")
    for pair in pairs:
        runs = [(timed(theirs, pair, path), timed(ours, pair, path)) for _ in range(repeats)]
        base, command = map(median, zip(*runs, strict=True))
        first, *later = await warm_verdicts(project, pair, repeats + 1)
        cells = (f"{each:.3f} s {base / each:7.1f}x" for each in (command, first, median(later)))
        print(f"{pair.name:14}{base:9.2f} s" + "".join(f"{cell:>20}" for cell in cells), flush=True)


async def endure(project: Project, verdicts: int) -> None:
    """Memory over many different challenges with equal imports."""
    async with Judge(project) as judge:
        for index in range(1, verdicts + 1):
            statement = f"theorem t{index} (n : Nat) : n + {index} > n := "
            challenge = Challenge(statement + "sorry", (f"t{index}",))
            if not (await judge.rule(challenge, statement + "by omega")).accepted:
                raise RuntimeError(f"{statement} was rejected")
            if index % max(verdicts // 10, 1) == 0:
                print(f"after {index} verdicts: {judge.processes.memory_mb():.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--comparator", type=Path, help="with landrun and lean4export beside it or on PATH"
    )
    parser.add_argument("--pairs", type=Path, nargs="+", help="default: benchmarks/pairs/*")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--verdicts", type=int, default=0, help="also watch memory over so many")
    options = parser.parse_args()
    if not (options.comparator or options.verdicts):
        parser.error("give --comparator, --verdicts or both")
    pairs = options.pairs or sorted((Path(__file__).parent / "pairs").iterdir())

    async def sandboxed() -> Project:
        return await open_project(Path(home), await find_sandbox())

    async def in_flow() -> None:
        from prefect import flow

        @flow(name="judge-benchmark")
        async def measure() -> None:
            project = await sandboxed()
            if options.comparator:
                await compare(project, options.comparator.absolute(), pairs, options.repeats)
            await endure(project, options.verdicts)

        await measure()

    with tempfile.TemporaryDirectory() as home:
        os.environ["THEORYMILL_HOME"] = home
        launch(in_flow, sandboxed)


if __name__ == "__main__":
    main()
