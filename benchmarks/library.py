"""Hides theorems of a built Lake project, each with all that comes after it, and counts how many
the symbolic prover restores, beside `exact?`, `simp_all` and `grind`.

    python -m benchmarks.library PROJECT [--under Batteries.Data] [--sample 200] [--seed 0]
        [--seconds 2] [--results FILE]

Each contestant gets the same seconds of processor time, once the file above the theorem is
elaborated. A proof counts if Lean accepts it in its place and it rests on the standard axioms. With
`--results`, a run that was stopped goes on where it stood.
"""

import argparse
import asyncio
import contextlib
import json
import re
import sys
from collections.abc import Coroutine
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import psutil

from lean.errors import BadInput, Fault
from lean.prover.goal import Selection, Text
from lean.prover.prove import prove
from lean.runtime.pool import Pool
from lean.runtime.project import Project, open_project
from lean.runtime.toolchain import find_sandbox
from lean.syntax.challenge import STANDARD_AXIOMS, digest
from lean.syntax.source import module_path, read_text

Row = dict[str, Any]
T = TypeVar("T")

TACTICS = ("exact?", "simp_all", "grind")
FIRST = 16
SELECTION = Selection(axioms=STANDARD_AXIOMS)
#: `exact?` builds its index at its first call, which no theorem should pay for.
WARM_UP = "example (a b : Nat) : a.gcd b = b.gcd a := by exact?"


def file_of(project: Project, module: str) -> Path | None:
    files = (folder / module_path(module) for folder in project.own_source_path)
    return next(filter(Path.is_file, files), None)


async def theorems(project: Project, under: str) -> list[Row]:
    """The public ones that are written with `theorem` or `lemma`, and are not deprecated."""
    built = (
        ".".join(file.relative_to(folder).with_suffix("").parts)
        for folder in project.own(project.lean_path)
        for file in sorted(folder.rglob("*.olean"))
    )
    files = {
        it: file_of(project, it) for it in built if not under or f"{it}.".startswith(f"{under}.")
    }
    lines = {module: read_text(file).split("\n") for module, file in files.items() if file}
    if not lines:
        raise BadInput(f"{project.root} has no such modules that are built. Run `lake build`.")
    script = Path(__file__).with_name("Theorems.lean")
    done = await project.lake("env", "lean", "--run", script.resolve(), *lines)
    if done.code:
        raise BadInput(f"The modules cannot be imported together. Use --under.\n{done.output}")

    def is_written(row: Row) -> bool:
        line, column = row["at"]
        text = lines[row["module"]][line - 1]
        return bool(re.search(r"\b(theorem|lemma) +$", text[:column]))

    return list(filter(is_written, map(json.loads, done.stdout.splitlines())))


def sample(rows: list[Row], seed: int, count: int) -> list[Row]:
    return sorted(rows, key=lambda row: digest(f"{seed} {row['name']}"))[:count]


def cpu_seconds() -> float:
    """Of this process and all below it, those that have ended too."""
    total, own = 0.0, psutil.Process()
    for process in (own, *own.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


async def within(seconds: float, work: Coroutine[None, None, T]) -> T | None:
    """Counts processor time, so that a busy machine gives nearly the results of an idle one."""
    end, task = cpu_seconds() + seconds, asyncio.create_task(work)
    while not task.done() and (left := end - cpu_seconds()) > 0:
        await asyncio.wait([task], timeout=max(left / 2, 0.1))
    task.cancel()
    await asyncio.wait([task])
    return None if task.cancelled() else task.result()


async def contest(
    pool: Pool,
    row: Row,
    source: str,
    seconds: float,
    show: bool,
    tactics: tuple[str, ...] = TACTICS,
) -> Row:
    """`source` ends with the theorem."""
    name = row["name"]
    text = Text(pool, source, None, SELECTION, lambda _: None)
    if not (place := (await text.ask("locate", theorem=name)).value):
        return {"name": name, "posed": False}

    def having(proof: str) -> Text:
        (start, stop), whole = place["proof"], source.encode()
        return replace(text, source=whole[:start].decode() + proof + whole[stop:].decode())

    async def holds(written: Text) -> bool:
        answer = await written.ask("locate", theorem=name)
        return answer.check.builds and answer.value["permitted"]

    blank = having(":= by\n  sorry")
    hole = (await blank.ask("locate", theorem=name)).value["holes"][0][0][0]
    retrieved = (await blank.ask("premises", hole=hole, path=(), limit=FIRST)).value
    result: Row = {"name": name, "posed": True, "seconds": {}}
    result["retrieved"] = bool(set(retrieved) & set(row["premises"])) if row["premises"] else None
    for contestant in (*tactics, "symbolic"):
        # The last contestant may have cost the worker its life, and the file must be read again.
        await blank.ask("locate", theorem=name)
        started, notes = cpu_seconds(), list[str]()
        if contestant == "symbolic":
            how: Row = {"selection": SELECTION, "refute": False, "say": notes.append}
            found = await within(seconds, prove(pool, blank.source, name, **how))
            result["proof"] = found.text if found else ""
            result[contestant] = bool(result["proof"])
            if show:
                print(*notes, result["proof"], sep="\n")
        else:
            written = having(f":= by\n  {contestant}")
            result[contestant] = bool(await within(seconds, holds(written)))
        result["seconds"][contestant] = round(cpu_seconds() - started, 2)
    return result


def summary(results: list[Row]) -> str:
    posed = [it for it in results if it["posed"]]
    counts = {name: sum(it[name] for it in posed) for name in (*TACTICS, "symbolic")}
    together = sum(any(it[name] for name in TACTICS) for it in posed)
    needing = [it["retrieved"] for it in posed if it["retrieved"] is not None]
    return "\n".join(
        [
            f"{len(posed)} theorems, and {len(results) - len(posed)} that could not be cut out",
            *(f"{name:10} {count}" for name, count in counts.items()),
            f"the three tactics together {together}",
            f"symbolic / together {counts['symbolic'] / max(together, 1):.2f}",
            f"a premise in the first {FIRST}: {sum(needing)} of {len(needing)} that use one",
        ]
    )


async def main(options: argparse.Namespace) -> None:
    project = await open_project(options.project, await find_sandbox())
    rows = await theorems(project, options.under)
    if options.not_in:
        taken = {row["name"] for row in sample(rows, *options.not_in)}
        rows = [row for row in rows if row["name"] not in taken]
    chosen = sample(rows, options.seed, options.sample)
    print(f"{len(chosen)} of {len(rows)} theorems", flush=True)
    kept = read_text(options.results) if options.results and options.results.exists() else ""
    results = {row["name"]: row for row in map(json.loads, kept.splitlines())}
    # In the order of the file, so that each module is imported and elaborated once.
    pending = [row for row in chosen if row["name"] not in results]
    pending.sort(key=lambda row: (row["module"], row["at"]))
    for module, group in groupby(pending, lambda row: row["module"]):
        file = file_of(project, module)
        assert file
        lines = read_text(file).split("\n")
        async with Pool((await project.prepared(file))[0], 1) as pool:
            for row in group:
                source = "\n".join([*lines[: row["last"]], ""])
                await pool.ask("snippet", {"code": WARM_UP, "plain": False}, source, timeout=1800)
                result = await contest(pool, row, source, options.seconds, options.show)
                results[row["name"]] = result
                won = [name for name in (*TACTICS, "symbolic") if result.get(name)]
                print(f"{row['name']}: {', '.join(won) or '-'}", flush=True)
                if options.results:
                    with options.results.open("a", encoding="utf-8") as log:
                        print(json.dumps(result, ensure_ascii=False), file=log)
    print(summary([results[row["name"]] for row in chosen]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--under", default="", help="only this module and those below it")
    parser.add_argument("--sample", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--not-in", type=int, nargs=2, metavar=("SEED", "COUNT"), help="leave out that sample"
    )
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--results", type=Path, help="a JSONL file to continue")
    parser.add_argument("--show", action="store_true", help="print each proof, or what was tried")
    try:
        asyncio.run(main(parser.parse_args()))
    except (BadInput, Fault) as error:
        sys.exit(str(error))
