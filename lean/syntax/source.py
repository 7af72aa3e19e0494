"""Lean source files as text: reading them, and finding their imports."""

import re
from pathlib import Path

from lean.errors import BadInput

MAX_SOURCE_BYTES = 16 * 2**20

_PART = r"(?:«[^»]*»|[\w'!?]+)"
_WORD = re.compile(rf"\s*(?:(--[^\n]*)|(/-)(?![-!])|({_PART}(?:\.{_PART})*))")
_COMMENT_EDGE = re.compile("/-|-/")
_MODIFIERS = ("module", "prelude", "public", "meta")


def read_text(path: Path) -> str:
    """The file with `\\n` line ends and without a byte-order mark."""
    try:
        if path.stat().st_size > MAX_SOURCE_BYTES:
            raise BadInput(f"{path} is over the limit of {MAX_SOURCE_BYTES >> 20} MiB. Split it.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None


def _header_words(source: str) -> list[re.Match[str]]:
    words: list[re.Match[str]] = []
    at = 0
    while found := _WORD.match(source, at):
        at = found.end()
        if found[2]:
            at = comment_end(source, at)
        elif word := found[3]:
            before = [each[3] for each in words[-2:]]
            names_module = before[-1:] == ["import"] or before == ["import", "all"]
            if not (names_module or word == "import" or word in _MODIFIERS):
                break
            words.append(found)
    while words and words[-1][3] in ("public", "meta"):
        words.pop()
    return words


def header(source: str) -> tuple[str, ...]:
    """The words of the header. It routes work and orders builds; Lean has the last word."""
    return tuple(word[3] for word in _header_words(source))


def header_end(source: str) -> int:
    return max((word.end() for word in _header_words(source)), default=0)


def imports(source: str) -> list[str]:
    return [word for word in header(source) if word not in ("import", "all", *_MODIFIERS)]


def module_path(module: str) -> Path:
    """`A.«b c»` is `A/b c.lean`."""
    *folders, last = (part.strip("«»") for part in re.findall(_PART, module))
    return Path(*folders, f"{last}.lean")


def comment_end(source: str, at: int) -> int:
    depth = 1
    for edge in _COMMENT_EDGE.finditer(source, at):
        depth += 1 if edge[0] == "/-" else -1
        if not depth:
            return edge.end()
    return len(source)
