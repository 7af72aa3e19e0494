"""`theorymill mcp`."""

import asyncio
import signal
from pathlib import Path
from typing import Annotated

import typer

from flows.cli.options import NoSandbox
from lean.errors import BadInput
from lean.syntax.source import read_text


def command(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="The file to work on and to judge.")
    ] = None,
    challenge: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Judge against this file instead.")
    ] = None,
    axioms: Annotated[
        list[str] | None,
        typer.Option("--axiom", metavar="NAME", help="Permit this imported axiom too; repeatable."),
    ] = None,
    targets: Annotated[
        list[str] | None,
        typer.Option("--target", metavar="NAME", help="Judge only this theorem; repeatable."),
    ] = None,
    assumed: Annotated[
        list[str] | None,
        typer.Option(
            "--assume", metavar="NAME", help="Let it cite this sorried lemma; repeatable."
        ),
    ] = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Serve the prover's tools to any agent, over MCP on standard input and output."""
    if challenge and not file:
        raise BadInput("--challenge needs a FILE to judge. Name one.")
    if file and file.suffix != ".lean":
        raise BadInput(f"{file} is not a .lean file. Name one.")
    start = read_text(file) if file else None
    source = read_text(challenge) if challenge else start

    from blocks.settings import Settings
    from lean.tools.mcp import Options, serve

    memory_mb = Settings().lean_memory_mb
    names = (tuple(each or ()) for each in (axioms, targets, assumed))
    options = Options(file and file.resolve(), source, not no_sandbox, memory_mb, *names)
    # The SDK's read of standard input cannot be cancelled, so a signal just ends the process.
    # There is nothing to save, and Lean ends with it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(serve(options))
