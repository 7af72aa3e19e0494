"""`theorymill prove`."""

from __future__ import annotations

import json
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from flows.cli.launch import launch
from flows.cli.options import Config, Json, NoSandbox
from flows.duration import seconds
from flows.in_place.files import home_of, with_sorries
from flows.in_place.summary import Choice, Summary
from lean.errors import BadInput, Fault
from lean.syntax.source import module_path, read_text, styled_like
from lean.syntax.tokens import tokens

if TYPE_CHECKING:
    from flows.attempt import Result
    from flows.prove import Proved

_Check = Callable[[], Awaitable[None]]


def command(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="A Lean file; with --in-place, files or folders."),
    ],
    in_place: Annotated[
        bool, typer.Option("--in-place", help="Write each proof into its file as it is found.")
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Prove only these theorems; `*` is a wildcard."),
    ] = None,
    skip: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Leave these theorems as they are.")
    ] = None,
    assume_sorries: Annotated[
        bool,
        typer.Option(
            "--assume-sorries",
            help="With --in-place, let a proof cite sorried lemmas. It is marked conditional.",
        ),
    ] = False,
    prover: Annotated[
        str, typer.Option(metavar="NAME", help="A kind such as claude, or a table's name.")
    ] = "symbolic",
    max_time: Annotated[str, typer.Option(metavar="T", help="Such as 90s or 2h.")] = "1h",
    max_cost: Annotated[
        float | None, typer.Option(metavar="USD", help="A paid prover's cap; 10 by default.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="OUT", help="Write the file with its proofs here."),
    ] = None,
    prompts: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Prompts that override the shipped ones.")
    ] = None,
    config: Config = None,
    no_sandbox: NoSandbox = False,
    as_json: Json = False,
) -> None:
    """Prove the sorried theorems of a file and print it, or fill a project's sorries in place."""
    seconds(max_time)
    if prompts and not prompts.is_dir():
        raise BadInput(f"{prompts} is not a folder. Name the folder that holds your prompts.")
    if in_place and output:
        raise BadInput("--in-place writes into the files themselves. Leave out -o.")
    if not in_place and (len(paths) > 1 or paths[0].is_dir() or assume_sorries):
        raise BadInput("A folder, several files and --assume-sorries need --in-place. Add it.")

    async def check() -> None:
        from flows.provers import Tables
        from flows.runs import check_cap

        check_cap(max_cost)
        await Tables.read(config, home_of(paths)).named(prover).prover.preflight()

    options: dict[str, Any] = {
        "prover": prover,
        "max_time": max_time,
        "max_cost": max_cost,
        "only": only or [],
        "skip": skip or [],
        "prompts": prompts and str(prompts.resolve()),
        "no_sandbox": no_sandbox,
        "config": config and str(config),
    }
    if in_place:
        outcome = _in_place(paths, options | {"assume_sorries": assume_sorries}, check, as_json)
    else:
        outcome = _one_file(paths[0], output, options, check, as_json)
    raise typer.Exit(0 if outcome == "proved" else 1)


def _in_place(paths: list[Path], options: dict[str, Any], check: _Check, as_json: bool) -> str:
    files = with_sorries(paths)

    async def run() -> Summary:
        from flows.in_place.flow import prove_in_place

        summary: Summary = await prove_in_place(list(map(str, paths)), files, **options)
        return summary

    summary = launch(run, check) if files else Summary(Choice.of(options["only"], options["skip"]))
    if summary.choice.takes_nothing and not (summary.unread or summary.faults):
        raise BadInput(f"{summary.choice.complaint} Check --only.")
    if as_json:
        names = {"problem": paths[0].resolve().stem, "prover": options["prover"]}
        print(json.dumps(names | summary.fields()))
    print(*summary.lines(), sep="\n", file=sys.stderr)
    if summary.outcome == "error":
        raise Fault("Not all could be tried. Mend what is named above, and run the same command.")
    return summary.outcome


def _one_file(
    file: Path, output: Path | None, options: dict[str, Any], check: _Check, as_json: bool
) -> str:
    read_text(file)
    if output and (output.is_dir() or not output.parent.is_dir()):
        raise BadInput(f"{output} cannot be written. Name a file in a folder that exists.")
    original, before = file.read_bytes(), _contents(output)

    async def run() -> tuple[int, Proved]:
        from flows.prove import prove

        proved: tuple[int, Proved] = await prove(str(file), **options)
        return proved

    trial, result = launch(run, check)
    outcomes = result.outcomes
    settled = not {"proved", "refuted"}.isdisjoint(outcomes.values())
    if as_json:
        fields = {"outcome", "cost_usd", "seconds", "attempt_id", "detail", "solution", "modules"}
        fields.add("closed_book")
        rows = [{"file": str(file), "name": name, "outcome": it} for name, it in outcomes.items()]
        names = {"problem": file.stem, "prover": options["prover"], "trial": trial}
        print(json.dumps(names | result.model_dump(include=fields) | {"theorems": rows}))
    elif settled and (not output or _contents(output) != before):
        modules = (f"-- {module_path(name)}\n{text}" for name, text in result.modules.items())
        print(*modules, result.solution.rstrip("\n"), sep="\n")
    if result.outcome == "error":
        raise Fault(f"{result.detail} Run the same command to go on.")
    if settled and output:
        _write(result, output, before, original)
    print(_summary(result, outcomes), file=sys.stderr)
    return result.outcome


def _contents(file: Path | None) -> bytes | None:
    return file.read_bytes() if file and file.is_file() else None


def _write(result: Result, output: Path, before: bytes | None, original: bytes) -> None:
    if _contents(output) != before:
        raise BadInput(
            f"{output} was changed meanwhile, so it is left alone. The proof is printed."
        )
    modules = {output.parent / module_path(name): text for name, text in result.modules.items()}
    for path, text in modules.items():
        if path.exists() and read_text(path) != text:
            raise BadInput(
                f"The proof has a module of its own, and {path} is taken. Use another -o."
            )
    for path, text in modules.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    output.write_bytes(styled_like(original, result.solution))


def _sorries(source: str) -> list[str]:
    """The lines of those in an `example`, say, which has no name for the judge to look up."""
    found = (token for token in tokens(source) if token.text in ("sorry", "admit"))
    return [str(source.count("\n", 0, token.start) + 1) for token in found]


def _summary(result: Result, outcomes: dict[str, str]) -> str:
    cost = "unknown cost" if result.cost_usd is None else f"${result.cost_usd:.2f}"
    lines = [f"{result.outcome} ({result.seconds:.0f} s, {cost})"]
    if len(set(outcomes.values())) > 1:
        lines += [f"  {name}: {outcome}" for name, outcome in outcomes.items()]
    elif result.outcome not in ("proved", "refuted"):
        lines.append(result.detail)
    elif result.outcome == "proved" and (left := _sorries(result.solution)):
        lines.append(f"A `sorry` that no target rests on is left, on line {', '.join(left)}.")
        lines.append("--in-place fills those of examples too.")
    if limit := {"over_budget": "--max-cost", "timed_out": "--max-time"}.get(result.outcome):
        lines.append(f"The work so far is kept. Run again with a higher {limit} to go on.")
    lines.append(f"To read it: theorymill transcript {result.attempt_id}")
    return "\n".join(filter(None, lines))
