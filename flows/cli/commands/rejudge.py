"""`theorymill rejudge`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from flows.cli.commands.sweep import Problems, Provers, show
from flows.cli.options import Json, NoSandbox

if TYPE_CHECKING:
    from flows.sweep.results.summary import Summary


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE.toml", help="The sweep file.")],
    judge: Annotated[
        Literal["builtin", "comparator", "both"], typer.Option(help="Who judges.")
    ] = "builtin",
    update: Annotated[
        bool, typer.Option("--update", help="Make the new verdicts the sweep's results.")
    ] = False,
    problems: Problems = None,
    provers: Provers = None,
    no_sandbox: NoSandbox = False,
    as_json: Json = False,
) -> None:
    """Judge a sweep's stored solutions again. Exits 1 unless every outcome is confirmed."""
    from flows.cli.launch import launch

    async def check() -> None:
        from flows.sweep.plan import load
        from lean.judge import comparator

        load(file).narrowed(problems, provers)
        if judge != "builtin":
            comparator.find()

    async def run() -> "Summary":
        from flows.sweep.rejudge import rejudge

        return await rejudge(file.resolve(), judge, update, problems, provers, no_sandbox)

    summary = launch(run, check)
    show(summary, as_json)
    document = summary.document
    if document["skipped"] or any(row["outcome"] != row["was"] for row in document["attempts"]):
        raise typer.Exit(1)
