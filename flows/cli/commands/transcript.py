"""`theorymill transcript`."""

from pathlib import Path
from typing import Annotated

import typer

from flows.cli.options import Json
from flows.cli.saving import check_output, save


def command(
    attempt: Annotated[
        str, typer.Argument(help="An attempt's id, or the name of a problem or a theorem.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A file to write: a page if it ends in .html."),
    ] = None,
    json: Json = False,
) -> None:
    """Print an attempt's transcript, verdicts and proof as Markdown."""
    from pydantic_core import to_json

    from flows.cli.read_only import consult
    from warehouse.report.transcript import find_transcript

    if output:
        check_output(output)
    with consult() as (warehouse, store):
        found = find_transcript(warehouse, store, attempt)
    if json:
        text = to_json(found.dossier.transcript, ensure_ascii=True).decode()
    elif output and output.suffix.lower() in (".html", ".htm"):
        text = found.page()
    else:
        text = found.markdown()
    if output:
        save(output, text)
    else:
        print(text)
