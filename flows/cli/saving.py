"""Writes the file that a command's `--output` names."""

import sys
from pathlib import Path

from lean.errors import BadInput


def check_output(file: Path) -> None:
    """Refuse before the work is done."""
    if file.is_dir():
        raise BadInput(f"{file} is a folder. Name a file to write.")


def save(file: Path, text: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise BadInput(f"Cannot write {file}: {error.strerror}. Name another file.") from error
    print(f"Wrote {file}", file=sys.stderr)
