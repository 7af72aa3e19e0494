"""`theorymill compress`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from flows.cli.options import Json, NoSandbox
from lean.errors import BadInput

if TYPE_CHECKING:
    from flows.theory.model.events import Gain


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Holds Derived.lean.")],
    max_time: Annotated[str, typer.Option(help="How long to look for shorter proofs.")] = "10m",
    no_sandbox: NoSandbox = False,
    as_json: Json = False,
) -> None:
    """Shorten the proofs of DIR/Derived.lean and order it around its main theorems."""
    from flows.cli.launch import launch

    async def check() -> None:
        from flows.theory.opening import preflight

        if not (await preflight({"folder": folder, "max_time": max_time})).derived.exists():
            raise BadInput(f"There is no Derived.lean in {folder}. Run `theorymill construct`.")

    async def run() -> "Gain":
        from flows.theory.flow import compress

        return await compress(folder, max_time, no_sandbox)

    gain = launch(run, check)
    if as_json:
        print(gain.model_dump_json())
        return
    print(f"Shortened {gain.shortened} proofs.")
    for label, (before, after) in (
        ("Characters of proof", gain.proof_size),
        ("Independent theorems", gain.independent),
        ("Citations among theorems", gain.citations),
    ):
        print(f"{label}: {before} -> {after}")
