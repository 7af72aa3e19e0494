"""Finds the modules beside a Python script that it imports. The rest of its folder stays hidden."""

import ast
from collections.abc import Iterator
from pathlib import Path

from blocks.provers.external.programs import head, is_file


def imported_by(script: Path) -> set[Path]:
    """Directly or through each other. A package counts with all its Python files."""
    first_line = head(script).partition("\n")[0]
    if script.suffix != ".py" and not (first_line.startswith("#!") and "python" in first_line):
        return set()
    found: set[Path] = set()
    waiting = [script]
    while waiting:
        for name in _imports(waiting.pop()):
            package = (script.parent / name).rglob("*.py")
            files = set(filter(is_file, (script.with_name(f"{name}.py"), *package))) - found
            found |= files
            waiting += files
    return found


def _imports(file: Path) -> Iterator[str]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError, OSError):
        return
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                yield from (each.name.partition(".")[0] for each in names)
            case ast.ImportFrom(module=str(module), level=0):
                yield module.partition(".")[0]
