"""What a theory offers in one of its settings, as `Theorymill/Explore/` describes it."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from lean.explore import formulas
from lean.prover.first_order import terms
from lean.prover.first_order.terms import EQ, FALSE, IFF, NOT, PROP, TRUE, Term
from lean.prover.first_order.vocabulary import Symbol, Vocabulary

#: Heads that occur only in definitions. A numeral is `#` and its digits.
LAMBDA, IF, CASES = "λ", "if", "cases"


@dataclass(frozen=True)
class Sort:
    text: str
    #: `prop`, `bool`, `nat`, `abstract`, `data`, `function` or `unknown`.
    kind: str
    constructors: tuple[str, ...] = ()
    #: A function's domain and range.
    sides: tuple[int, ...] = ()


@dataclass(frozen=True)
class Operation:
    """A constant, function or relation."""

    #: Its place in Lean's table.
    number: int
    #: What stands for it in the name of a theorem.
    word: str
    #: Its notation, with `HOLE0`, `HOLE1`, … for the arguments.
    template: str
    arguments: tuple[int, ...]
    result: int
    #: `opaque`, `defined`, `constructor`, `inductive`, `call`, `unknown`, or a name in `Nat`.
    kind: str
    #: The definition, in which argument `i` is `variable(i, its sort)`; or the inductive rules.
    body: tuple[Term, ...] = ()

    @property
    def parameters(self) -> tuple[int, ...]:
        return tuple(itertools.starmap(terms.variable, enumerate(self.arguments)))

    @property
    def sign(self) -> str:
        """How prose names it: `*` or `reverse`."""
        return (
            re.sub(r"^([\w']*\.)+", "", re.sub(r"HOLE\d+", "", self.template).strip()) or self.word
        )


@dataclass(frozen=True)
class Given:
    """An axiom or theorem of the theory, or of a class that it builds on."""

    name: str
    law: Term
    assumed: bool
    own: bool


@dataclass(frozen=True)
class Setting:
    index: int
    #: The last class or structure among its binders, or nothing.
    title: str
    sorts: tuple[Sort, ...]
    operations: Mapping[str, Operation]
    #: The operations that the theory is about, oldest first, and the library's beside them.
    own: tuple[str, ...]
    library: tuple[str, ...]
    given: tuple[Given, ...]
    #: Names that a variable may have.
    names: frozenset[str]
    #: The theory's operations that no example can stand for.
    untestable: tuple[str, ...] = ()

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        """The first-order part, for completion and the model finder."""
        symbols = {}
        for name, each in self.operations.items():
            plain = each.kind == "defined" and self._unfolds(name)
            kind: Any = each.kind if each.kind in ("defined", "constructor") else "opaque"
            definition = each.body[0] if plain else None
            symbols[name] = Symbol(
                name, each.arguments, each.result, kind=kind, definition=definition
            )
        return Vocabulary(tuple(sort.text for sort in self.sorts), symbols)

    def _unfolds(self, name: str) -> bool:
        body = self.operations[name].body[0]
        return self.is_first_order(body) and name not in self.needs(name)

    def is_first_order(self, term: Term) -> bool:
        return terms.symbols(term) <= self.operations.keys()

    def needs(self, name: str) -> frozenset[str]:
        """The operations that its definition reaches."""
        return self._needs[name]

    @functools.cached_property
    def _needs(self) -> dict[str, frozenset[str]]:
        direct = {
            name: terms.symbols(*each.body) & self.operations.keys()
            for name, each in self.operations.items()
        }
        found = {}
        for name, reached in direct.items():
            while (more := reached.union(*(direct[other] for other in reached))) != reached:
                reached = more
            found[name] = frozenset(reached)
        return found

    @functools.cached_property
    def levels(self) -> dict[str, int]:
        """A definition is above those that it uses and those that were written before it."""
        defined = [it for it in self.own if self.operations[it].kind in ("defined", "inductive")]

        def place(name: str) -> tuple[int, int]:
            reached = self.needs(name) | {name}
            return max(at for at, it in enumerate(defined) if it in reached), len(reached)

        return {name: level for level, name in enumerate(sorted(defined, key=place), 1)}

    def level(self, term: Term) -> int:
        return max((self.levels.get(name, 0) for name in terms.symbols(term)), default=0)

    @property
    def laws(self) -> list[Term]:
        """All that is known before anything is derived."""
        return [*(each.law for each in self.given), *self.definitions]

    def sort_of(self, term: Term) -> int:
        return self.vocabulary.sort_of(term)

    def is_abstract(self, name: str) -> bool:
        """Whether a finite table can stand for the operation."""
        each = self.operations[name]
        sorts = each.arguments if each.result == PROP else (*each.arguments, each.result)
        return all(self.sorts[sort].kind == "abstract" for sort in sorts)

    @functools.cached_property
    def definitions(self) -> tuple[Term, ...]:
        """What the definitions say, case by case, as far as that is first order."""
        found: list[Term] = []
        for name, each in self.operations.items():
            if each.kind == "defined":
                found += self._cases((name, *each.parameters), each.body[0], ())
            elif each.kind == "inductive":
                found += map(formulas.opened, each.body)
            elif each.kind == "constructor" and each.arguments:
                others = [var + 10 * terms.MAX_SORTS for var in each.parameters]
                equal = (EQ, (name, *each.parameters), (name, *others))
                pairs = zip(each.parameters, others, strict=True)
                found += [formulas.implication([equal], (EQ, *pair)) for pair in pairs]
        return tuple(filter(self.is_first_order, found))

    def _cases(self, call: Term, body: Term, premises: tuple[Term, ...]) -> Iterator[Term]:
        head, parts = terms.head(body), terms.arguments(body)
        if head == CASES and isinstance(parts[0], int):
            for pattern, result in zip(parts[1::2], parts[2::2], strict=True):
                case = terms.substitute(("", call, result, *premises), {parts[0]: pattern})
                narrowed, result, *given = terms.arguments(case)
                yield from self._cases(narrowed, result, tuple(given))
        elif head == IF:
            yield from self._cases(call, parts[1], (*premises, parts[0]))
            yield from self._cases(call, parts[2], (*premises, (NOT, parts[0])))
        elif self.sort_of(call) != PROP:
            yield formulas.implication(premises, (EQ, call, body))
        else:
            said = {TRUE: call, FALSE: (NOT, call)}.get(body, (IFF, call, body))
            yield formulas.implication(premises, said)

    @functools.cached_property
    def _reader(self) -> Reader:
        return Reader(list(self.operations), self.operations, self.sorts)

    def formula(self, value: Any) -> Term:
        """Reads one of Lean's answers."""
        return self._reader.term(value)


@dataclass(frozen=True)
class Reader:
    """A function to `Bool` is read as a relation, unless the theory computes with `Bool`."""

    names: list[str]
    operations: Mapping[str, Operation]
    sorts: tuple[Sort, ...]

    def term(self, value: Any) -> Term:
        if isinstance(value, int):
            return value
        head, parts = value[0], [self.term(part) for part in value[1:]]
        if isinstance(head, int):
            head = self.names[value[0]]
            each = self.operations[head]
            if each.kind == "constructor" and each.result == PROP:
                return TRUE if each.word == "true" else FALSE
        if head == EQ and parts[1] in (TRUE, FALSE):
            return parts[0] if parts[1] == TRUE else (NOT, parts[0])
        return (head, *parts)
