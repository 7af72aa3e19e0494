"""`theorymill init`."""

import shlex
import shutil
from pathlib import Path
from typing import Annotated

import typer

import lean
from lean.errors import BadInput

_EXAMPLES = Path(lean.__file__).parent / "examples"


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to start.")],
    example: Annotated[
        str | None, typer.Option(metavar="NAME", help="An example theory or suite to copy.")
    ] = None,
) -> None:
    """Start a theory folder, from a template or an example."""
    examples = {path.name: path for path in sorted(_EXAMPLES.glob("*/*")) if path.is_dir()}
    if example is not None and example not in examples:
        raise BadInput(f"There is no example {example!r}. Choose from: {', '.join(examples)}.")
    source = examples[example] if example else _EXAMPLES / "template"
    files = [file.relative_to(source) for file in source.rglob("*") if file.is_file()]
    if taken := [file for file in files if (folder / file).exists()]:
        raise BadInput(f"{folder / taken[0]} exists already. Choose another folder.")
    shutil.copytree(source, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    if (source / "sweep.toml").exists():
        then = ["sweep", str(folder / "sweep.toml")]
    else:
        then = ["construct", str(folder), "--max-time", "2m"]
    print(f"Started {folder}. Next: theorymill {shlex.join(then)}")
