"""Where the sorries of a source stand and what rests on them, as Lean sees it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from lean.runtime.pool import Pool
from lean.syntax.source import character_offsets, header_end
from lean.syntax.statement import Unfit
from lean.syntax.targets import not_compiling

#: A whole file of a library can take this long.
_TIMEOUT = 3600.0

Span = tuple[int, int]


def shown(name: str) -> str:
    """A private name as its author wrote it."""
    return re.sub(r"^_private\..*?\.0\.", "", name)


@dataclass(frozen=True)
class Sorry:
    start: int
    stop: int
    is_term: bool
    is_proof: bool
    #: More than one after `<;>` or `all_goals`.
    goals: int


@dataclass(frozen=True)
class Declaration:
    name: str
    kind: Literal["theorem", "definition", "axiom", "other"]
    span: Span
    #: The constants that have its sorries: itself, or auxiliaries that Lean made for it.
    sorried: tuple[str, ...]
    #: A hash of its type, or 0 if that has a `sorry`.
    statement: int


@dataclass(frozen=True)
class Example:
    #: From its first modifier through its keyword.
    opening: Span
    variables: tuple[str, ...]


@dataclass(frozen=True)
class Command:
    """Offsets count the characters of the source."""

    start: int
    stop: int
    declared: tuple[Declaration, ...]
    sorries: tuple[Sorry, ...]
    #: The sorried constants of other commands and modules that it reaches.
    rests_on: tuple[str, ...]
    example: Example | None

    @property
    def open(self) -> list[Declaration]:
        return [each for each in self.declared if each.sorried]

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.declared]


@dataclass(frozen=True)
class Imported:
    """Of the user's own modules."""

    sorried: tuple[str, ...] = ()
    axioms: tuple[str, ...] = ()


async def imported_by(pool: Pool, source: str) -> Imported:
    found = (await pool.ask("imported", {}, source[: header_end(source)], timeout=_TIMEOUT)).value
    return Imported(*map(tuple, found or ()))


async def commands_of(
    pool: Pool, source: str, imported: Sequence[str] = (), *, despite_errors: bool = False
) -> list[Command] | Unfit:
    """`imported` are the sorried constants of other modules."""
    answer = await pool.ask("sorries", {"imported": imported}, source, timeout=_TIMEOUT)
    if answer.value is None or not (answer.check.builds or despite_errors):
        return not_compiling(source, answer.check)
    places = character_offsets(source)
    return [_command(each, places) for each in answer.value]


def _command(found: dict[str, Any], places: Mapping[int, int]) -> Command:
    def span(pair: Sequence[int]) -> Span:
        return places[pair[0]], places[pair[1]]

    holes = Counter((span(at), term, proof) for at, (term, proof) in found["holes"])
    declared = (
        Declaration(it["name"], it["kind"], span(it["span"]), tuple(it["sorried"]), it["statement"])
        for it in found["declared"]
    )
    example = found["example"]
    return Command(
        *span(found["span"]),
        # A structure and its unnamed constructor stand in the same place.
        tuple(sorted(declared, key=lambda it: (it.span[0], it.name))),
        tuple(Sorry(*at, term, proof, n) for (at, term, proof), n in sorted(holes.items())),
        tuple(found["rests"]),
        example and Example(span(example[0]), tuple(example[1])),
    )


async def objection(
    pool: Pool, text: str, start: int, spans: Sequence[Span], *, contained: bool = True
) -> str:
    """Why what a prover wrote in the `spans` of `text` may not stand in a user's file, if anything.

    What is not plain is not run. The text is trusted up to `start`, where a command begins.
    """
    in_bytes = [[len(text[:end].encode()) for end in span] for span in spans]
    arguments = {"text": text, "spans": in_bytes, "contained": contained}
    answer = await pool.ask("screen", arguments, text[:start], timeout=_TIMEOUT)
    return str(answer.value) if answer.check.builds else answer.check.complaint
