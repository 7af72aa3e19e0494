"""The user's files: which have a `sorry`, in which order, and how one is written back."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from lean.errors import BadInput
from lean.runtime.project import lake_root
from lean.syntax.source import imports, module_path, read_text
from lean.syntax.tokens import code

_SORRY = re.compile(b"sorry|admit")


def count_sorries(source: str) -> int:
    """A guess. Lean has the last word on where they stand, and the judge on whether one is left."""
    return sum(word in ("sorry", "admit", "sorryAx") for word in code(source))


def lean_files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        if path.exists() and path.suffix != ".lean":
            raise BadInput(f"{path} is not a .lean file. Name Lean files or a project's folder.")
        yield path
        return
    for folder, inner, names in os.walk(path):
        # Dependencies lie in `.lake`, or with an older Lake in `lake-packages`.
        inner[:] = sorted(it for it in inner if not it.startswith(".") and it != "lake-packages")
        files = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from (it for it in files if it.suffix == ".lean" and it.name != "lakefile.lean")


def fingerprint(file: Path) -> str:
    try:
        return hashlib.sha256(file.read_bytes()).hexdigest()
    except OSError:
        return ""


def with_sorries(paths: Sequence[Path]) -> dict[str, str]:
    """Each file with its fingerprint, by which a later edit is seen."""
    files = {file.resolve(): file for path in reversed(paths) for file in lean_files(path)}
    if not files:
        raise BadInput(f"There is no .lean file in {', '.join(map(str, paths))}. Name another.")
    # A file in another encoding matters only if it is to be filled.
    likely = (it for it in files.values() if not it.is_file() or _SORRY.search(it.read_bytes()))
    return {str(it): fingerprint(it) for it in sorted(likely) if count_sorries(read_text(it))}


def home_of(paths: Sequence[Path]) -> Path:
    """Where `provers.toml` is looked for."""
    first = paths[0].resolve()
    return first if first.is_dir() else first.parent


def root_of(file: Path, paths: Sequence[Path]) -> Path:
    """Its Lake project, or else the nearest folder from which its imports count."""
    file = file.resolve()
    if root := lake_root(file.parent):
        return root
    wanted = [module_path(name) for name in imports(read_text(file))]
    importing = [it for it in file.parents if any((it / name).is_file() for name in wanted)]
    named = [it.resolve() for it in paths if it.resolve() in file.parents]
    return (*importing, *named, file.parent)[0]


def replace_whole(file: Path, data: bytes) -> None:
    """A kill leaves the old file or the new one. A link stays a link."""
    file = file.resolve()
    if not os.access(file, os.W_OK):
        raise PermissionError(13, "It is read-only")
    handle, staged = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")
    try:
        with os.fdopen(handle, "wb") as stream:
            stream.write(data)
        shutil.copymode(file, staged)
        Path(staged).replace(file)
    finally:
        Path(staged).unlink(missing_ok=True)
