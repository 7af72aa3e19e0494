"""Lean source files as text: reading them, and finding their imports."""

import codecs
import difflib
import itertools
from pathlib import Path

from lean.errors import BadInput
from lean.syntax.tokens import Token, is_name, parts, tokens

MAX_SOURCE_BYTES = 16 * 2**20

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


def styled_like(original: bytes, text: str) -> bytes:
    """`text` with the byte-order mark and the line ends that `read_text` took from `original`."""
    mark = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    old, new = original.removeprefix(mark).splitlines(True), text.encode().splitlines(True)
    usual = b"\r\n" if 2 * original.count(b"\r\n") > original.count(b"\n") else b"\n"
    plain = [line.replace(b"\r\n", b"\n") for line in old]
    lines = [line.replace(b"\r\n", b"\n").replace(b"\n", usual) for line in new]
    for there, here, size in difflib.SequenceMatcher(None, plain, new).get_matching_blocks():
        lines[here : here + size] = old[there : there + size]
    return mark + b"".join(lines)


def character_offsets(source: str) -> dict[int, int]:
    """By the offset in bytes, which is how Lean counts."""
    sizes = itertools.accumulate((len(each.encode()) for each in source), initial=0)
    return {size: index for index, size in enumerate(sizes)}


def _header_words(source: str) -> list[Token]:
    words: list[Token] = []
    for token in tokens(source):
        if token.is_comment and not token.is_doc:
            continue
        word, before = token.text, [each.text for each in words[-2:]]
        names_module = before[-1:] == ["import"] or before == ["import", "all"]
        if not (is_name(word) and (names_module or word == "import" or word in _MODIFIERS)):
            break
        words.append(token)
    while words and words[-1].text in ("public", "meta"):
        words.pop()
    return words


def header(source: str) -> tuple[str, ...]:
    """The words of the header. It routes work and orders builds; Lean has the last word."""
    return tuple(word.text for word in _header_words(source))


def is_module(source: str) -> bool:
    """Whether it uses the module system."""
    return header(source)[:1] == ("module",)


def header_end(source: str) -> int:
    return max((word.end for word in _header_words(source)), default=0)


def imports(source: str) -> list[str]:
    return [word for word in header(source) if word not in ("import", "all", *_MODIFIERS)]


def module_path(module: str) -> Path:
    """`A.«b c»` is `A/b c.lean`."""
    *folders, last = (part.strip("«»") for part in parts(module))
    return Path(*folders, f"{last}.lean")
