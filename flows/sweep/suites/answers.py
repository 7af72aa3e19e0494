"""Keeps the answers that a suite writes into comments away from provers."""

import re
from collections.abc import Iterator

from lean.syntax.source import comment_end

_TOKEN = re.compile(
    r"""--[^\n]*|/-|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|«[^»]*»|[\w.'!?]+|\S""", re.S
)
_DEFINITIONS = ("def", "abbrev", "instance")
_DECLARATIONS = (*_DEFINITIONS, "theorem", "lemma", "example")


def tokens(source: str) -> Iterator[tuple[str, int]]:
    """Each word, sign, literal and comment, with the position at which it ends."""
    end = 0
    while found := _TOKEN.search(source, end):
        end = comment_end(source, found.end()) if found[0] == "/-" else found.end()
        yield source[found.start() : end], end


def code(source: str) -> list[str]:
    return [token for token, _ in tokens(source) if not token.startswith(("--", "/-"))]


def without_answers(source: str) -> str:
    """Drop the comments that follow a definition's `sorry`, as PutnamBench's answers do."""
    kept, resume = [], 0
    defining = after_hole = False
    previous_end = 0
    for token, end in tokens(source):
        if not token.startswith(("--", "/-")) or token.startswith("/--"):
            defining = token in _DEFINITIONS if token in _DECLARATIONS else defining
            after_hole = defining and (token == "sorry" or (after_hole and token in ")⟩"))
        elif after_hole:
            kept.append(source[resume:previous_end])
            resume = end
        previous_end = end
    return "".join(kept) + source[resume:]
