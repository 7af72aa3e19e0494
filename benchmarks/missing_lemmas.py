"""How many lemmas `construct` adds to a part of a library that `exact?` cannot close from it."""

import argparse
import asyncio
import json
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.rediscovery import output_of
from lean.runtime.project import open_project
from lean.runtime.toolchain import find_sandbox
from lean.syntax.challenge import Prelude
from lean.workbench import open_workbench


def lay_out(folder: Path, options: argparse.Namespace) -> str:
    """Writes the theory's folder, and returns its imports."""
    header = "".join(f"import {module}\n" for module in options.imports)
    (folder / "Theory.lean").write_text(header)
    (folder / "Agenda.md").write_text(options.agenda + "\n")
    if options.library:
        library = options.library.resolve()
        name = json.loads((library / "lake-manifest.json").read_text())["name"]
        required = f"[[require]]\nname = {json.dumps(name)}\npath = {json.dumps(str(library))}\n"
        (folder / "lakefile.toml").write_text(f'name = "missing"\n{required}')
        shutil.copy(library / "lean-toolchain", folder)
    return header


async def count_missing(folder: Path, header: str, theorems: list[dict[str, str]]) -> int:
    """`exact?` sees the library alone. A check that ends in any other way does not count."""
    project, missing = await open_project(folder, await find_sandbox()), 0
    prelude = Prelude(f"{header}universe u v w\n")
    async with open_workbench(project, workers=1) as lean:
        for each in theorems:
            source = f"example : {each['statement']} := by intros; exact?"
            check = await lean.pool.check(source, prelude=prelude, timeout=300)
            is_missing = "`exact?` could not close the goal" in check.complaint
            outcome = "missing" if is_missing else "closed" if check.builds else "undecided"
            print(f"{outcome:9} {each['name']} : {each['statement']}", flush=True)
            missing += is_missing
    return missing


def measure(home: Path, options: argparse.Namespace) -> None:
    (folder := home / "library").mkdir(parents=True)
    header, command = lay_out(folder, options), (sys.executable, "-m", "flows.cli")
    limits = ("--max-time", options.max_time, "--max-theorems", options.max_theorems)
    totals = output_of(*command, "construct", folder, "--json", *limits, home=home)
    query = "select name, statement from theorems order by proved_at"
    theorems = output_of(*command, "sql", query, "--json", home=home)
    missing = asyncio.run(count_missing(folder, header, list(theorems)))
    print(
        f"{totals['theorems']} theorems, of which `exact?` cannot close {missing}; "
        f"{totals['refuted']} refuted, {totals['open'] + totals['dropped']} not proved"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agenda", help="the text of Agenda.md, such as '`List.rotateLeft`'")
    parser.add_argument("imports", nargs="*", help="the modules that Theory.lean imports")
    parser.add_argument("--library", type=Path, help="the built Lake project that has them")
    parser.add_argument("--max-time", default="3m")
    parser.add_argument("--max-theorems", default="30")
    parser.add_argument("--keep", type=Path, help="a new folder for the theory and its log")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure((arguments.keep or Path(scratch)).resolve(), arguments)
