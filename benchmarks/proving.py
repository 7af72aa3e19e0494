"""Hands statements to the symbolic prover alone, each with nothing but its definitions.

    python -m benchmarks.proving [--seconds 30] [--only REGEX] [--show] INPUT...

An input is a folder with `Theory.lean` and `Expected.lean`, the name of one in
`benchmarks/theories/`, or a JSONL suite. Every statement is taken to be true. What is found goes
to the judge.
"""

import argparse
import asyncio
import json
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from flows.concurrency import for_each
from lean.prover.prove import prove
from lean.runtime.project import open_project
from lean.runtime.toolchain import find_sandbox
from lean.syntax.challenge import Challenge
from lean.workbench import Workbench, open_workbench

ROOT = Path(__file__).parent.parent


def statements(given: str) -> Iterator[tuple[str, str]]:
    """The full name of each theorem, and a source in which only that one is sorried."""
    path = Path(given) if Path(given).exists() else ROOT / "benchmarks/theories" / given
    if path.is_file():
        for row in map(json.loads, path.read_text().splitlines()):
            scope = re.findall(r"^namespace (\S+)", row["header"], re.MULTILINE)
            yield (
                ".".join([*scope, row["name"]]),
                f"{row['header']}{row['formal_statement']} sorry\n",
            )
        return
    folders = (path, ROOT / "lean/examples/theories" / path.name)
    theory = next(it / "Theory.lean" for it in folders if (it / "Theory.lean").exists()).read_text()
    opening, _, laws = (path / "Expected.lean").read_text().partition("namespace Expected")
    opening = opening.replace("import Theory", "")
    for law, name in re.findall(r"^(theorem (\S+).*?sorry)$", laws, re.MULTILINE | re.DOTALL):
        yield f"Expected.{name}", f"{theory}{opening}namespace Expected\n{law}\n"


async def outcome(lean: Workbench, name: str, source: str, options: argparse.Namespace) -> str:
    notes: list[str] = []
    started = time.perf_counter()
    found = await prove(
        lean.pool, source, name, effort=options.effort, seconds=options.seconds, say=notes.append
    )
    seconds, kind = time.perf_counter() - started, str(found.kind)
    if kind != "unknown" and not options.no_judge:
        challenge = Challenge(source, (name,))
        verdict = await lean.judge.rule(challenge, found.source, disproof=kind == "disproof")
        kind = kind if verdict.accepted else "rejected"
    print(f"{seconds:5.1f} s  {kind:8} {name}", flush=True)
    if options.show:
        print(*notes, found.text, sep="\n", flush=True)
    return kind


async def main(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        project = await open_project(Path(folder), await find_sandbox())
        async with open_workbench(project, options.parallel) as lean:
            await lean.pool.check("")
            totals = {given: Counter[str]() for given in options.inputs}
            work = [(given, *it) for given in totals for it in statements(given)]

            async def count(item: tuple[str, str, str]) -> None:
                kind = await outcome(lean, *item[1:], options)
                totals[item[0]][kind] += 1

            chosen = [it for it in work if re.search(options.only, it[1])]
            await for_each(chosen, count, options.parallel)
    for given, kinds in [*totals.items(), ("all", sum(totals.values(), Counter[str]()))]:
        print(f"{Path(given).stem}: {kinds['proof']} of {kinds.total()} proved {dict(kinds)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--effort", default="high")
    parser.add_argument("--parallel", type=int, default=2)
    parser.add_argument("--only", default="", help="a pattern for the theorems' names")
    parser.add_argument("--show", action="store_true", help="print each proof, or what was tried")
    parser.add_argument("--no-judge", action="store_true", help="trust Lean's check")
    asyncio.run(main(parser.parse_args()))
