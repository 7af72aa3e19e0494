"""Instantiates the well-known forms of `shapes.txt` over a setting's operations."""

from __future__ import annotations

import ast
import functools
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lean.explore import formulas
from lean.explore.setting import Setting
from lean.prover.first_order import terms
from lean.prover.first_order.terms import AND, EQ, EXISTS, IFF, IMPLIES, NOT, OR, PROP, Term

_CONSTANTS, _RELATIONS = "eo", "RSP"
_DISTINCT = ("fg", "uv", "eo", "RS")
_MAX_INSTANCES = 3000


@dataclass(frozen=True)
class Shape:
    rank: int
    is_classic: bool
    characterizes: bool
    #: Templates. The name is `None` if it is to be made from the formula.
    name: str | None
    doc: str
    #: Its variables have no sort yet, and its heads are the letters of `shapes.txt`.
    pattern: Term

    @property
    def has_mirror_image(self) -> bool:
        """Whether textbooks state it for both sides, even of a commutative operation."""
        return self.is_classic and ("{left}" in self.doc or "{right}" in self.doc)


@dataclass(frozen=True, eq=False)
class Instance:
    shape: Shape
    law: Term
    #: What each letter stands for: a constant, or an operation without its arguments.
    chosen: Mapping[str, Term]
    #: The letters of the operations whose arguments were swapped.
    flipped: frozenset[str]


def _formula(text: str) -> Term:
    for head in (IFF, IMPLIES, OR, AND):
        if f" {head} " in text:
            return (head, *map(_formula, text.split(f" {head} ", 1)))
    if text[0] == NOT:
        return (NOT, _formula(text[1:]))
    if text[0] == EXISTS:
        return (EXISTS, ord(text[1]), _formula(text[3:]))
    sides = [_term(ast.parse(side, mode="eval").body) for side in text.split(" = ")]
    return (EQ, *sides) if len(sides) == 2 else sides[0]


def _term(node: ast.expr) -> Term:
    if isinstance(node, ast.Call):
        return (ast.unparse(node.func), *map(_term, node.args))
    letter = ast.unparse(node)
    return (letter,) if letter in _CONSTANTS else ord(letter)


@functools.cache
def shapes() -> tuple[Shape, ...]:
    text = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
    return tuple(
        Shape(int(rank), mark == "!", mark == "*", name.strip("-") or None, doc, _formula(formula))
        for rank, mark, name, formula, doc in re.findall(
            r"^(\d)([!*]?) (\S+) (.+)\n  (.+)$", text, re.MULTILINE
        )
    )


def _reading_order(law: Term) -> list[int]:
    """So that a mirror image reads `b ≤ a ⊔ b`, not `a ≤ b ⊔ a`."""
    first = terms.arguments(law)[0] if terms.head(law) in (IMPLIES, IFF) else law
    if terms.head(first) == EQ:
        return terms.variables(law)
    return terms.variables(*sorted(terms.arguments(first), key=terms.size, reverse=True), law)


@dataclass(frozen=True)
class _Partial:
    chosen: Mapping[str, Term]
    flipped: frozenset[str]
    sorts: Mapping[int, int]


class Instantiator:
    def __init__(
        self,
        setting: Setting,
        operations: Sequence[str],
        constants: Sequence[Term],
        commutes: Callable[[str], bool],
    ) -> None:
        self._setting = setting
        self._operations = operations
        self._constants = constants
        self._commutes = commutes

    def instances(self, shape: Shape) -> Iterator[Instance]:
        found = self._formula(shape.pattern, _Partial({}, frozenset(), {}))
        for partial in itertools.islice(found, _MAX_INSTANCES):
            if self._is_natural(shape, partial):
                law = self._fill(shape.pattern, partial)
                order = _reading_order(law) if partial.flipped else sorted(terms.variables(law))
                law = terms.substitute(law, formulas.numbering(order))
                yield Instance(shape, law, partial.chosen, partial.flipped)

    def _is_natural(self, shape: Shape, partial: _Partial) -> bool:
        """A commutative operation is swapped only with all others, for the mirror image."""
        compound = any(terms.arguments(it) for it in partial.chosen.values())
        constants = [it for it in formulas.parts_of(shape.pattern) if it in (("e",), ("o",))]
        if compound and (terms.head(shape.pattern) != EQ or len(constants) > 1):
            return False
        binary = [letter for letter in "fgh" if letter in partial.chosen]
        return (shape.has_mirror_image and len(partial.flipped) == len(binary)) or not any(
            self._commutes(terms.head(partial.chosen[letter]) or "") for letter in partial.flipped
        )

    def _fill(self, pattern: Term, partial: _Partial) -> Term:
        if isinstance(pattern, int):
            return terms.variable(pattern, partial.sorts[pattern])
        head, parts = pattern[0], [self._fill(part, partial) for part in pattern[1:]]
        if head not in partial.chosen:
            return (head, *parts)
        if not parts:
            return partial.chosen[head]
        return (terms.head(partial.chosen[head]), *parts[:: -1 if head in partial.flipped else 1])

    def _formula(self, pattern: Term, partial: _Partial) -> Iterator[_Partial]:
        head, parts = terms.head(pattern), terms.arguments(pattern)
        if head == EQ:
            for sort in range(1, len(self._setting.sorts)):
                yield from self._all(parts, (sort, sort), partial)
        elif head in (NOT, EXISTS):
            yield from self._formula(parts[-1], partial)
        elif head in terms.CONNECTIVES:
            for first in self._formula(parts[0], partial):
                yield from self._formula(parts[1], first)
        else:
            yield from self._term(pattern, PROP, partial)

    def _all(
        self, patterns: Sequence[Term], sorts: Sequence[int], partial: _Partial
    ) -> Iterator[_Partial]:
        if not patterns:
            yield partial
            return
        for first in self._term(patterns[0], sorts[0], partial):
            yield from self._all(patterns[1:], sorts[1:], first)

    def _term(self, pattern: Term, sort: int, partial: _Partial) -> Iterator[_Partial]:
        if isinstance(pattern, int):
            if partial.sorts.get(pattern, sort) == sort:
                yield _Partial(partial.chosen, partial.flipped, {**partial.sorts, pattern: sort})
            return
        letter, parts = pattern[0], pattern[1:]
        for option in self._choices(letter, len(parts), partial):
            operation = self._setting.operations[terms.head(option.chosen[letter]) or ""]
            if operation.result == sort:
                order = -1 if letter in option.flipped else 1
                yield from self._all(parts, operation.arguments[::order], option)

    def _choices(self, letter: str, arity: int, partial: _Partial) -> Iterator[_Partial]:
        if letter in partial.chosen:
            yield partial
            return
        described = self._setting.operations
        others = "".join(pair for pair in _DISTINCT if letter in pair)
        taken = [partial.chosen.get(other) for other in others]
        fitting = [(it,) for it in self._operations if len(described[it].arguments) == arity]
        for choice in fitting if arity else self._constants:
            if choice not in taken:
                chosen = {**partial.chosen, letter: choice}
                yield _Partial(chosen, partial.flipped, partial.sorts)
                if arity == 2 and letter not in _RELATIONS:
                    yield _Partial(chosen, partial.flipped | {letter}, partial.sorts)
