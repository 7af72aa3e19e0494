"""Options that several commands share."""

from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")]
NoSandbox = Annotated[
    bool, typer.Option("--no-sandbox", help="Run Lean and agents unconfined; verdicts record it.")
]
