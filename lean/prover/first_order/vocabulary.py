"""The sorts, symbols and premises that `Theorymill/Auto/` reads from Lean, and their notation."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from lean.prover.first_order import terms
from lean.prover.first_order.terms import AND, EQ, EXISTS, FORALL, IFF, IMPLIES, NOT, OR, PROP, Term

_HOLE = re.compile(r"HOLE(\d+)")
#: A connective's precedence, and what it asks of its left and right sides.
_INFIX = {AND: (35, 36, 35), OR: (30, 31, 30), IMPLIES: (25, 26, 0), IFF: (20, 21, 21)}


@dataclass(frozen=True)
class Symbol:
    """An operation, constant or relation, with its types, instances and structures filled in."""

    name: str
    arguments: tuple[int, ...]
    result: int
    #: Its notation, with `HOLE0`, `HOLE1`, … for the arguments.
    template: str = ""
    #: Where it needs parentheses: `mul.0` is the first argument of `mul`, `=` a side of an
    #: equation, `@` an argument of a function.
    wrapped_in: frozenset[str] = frozenset()
    kind: Literal["local", "constructor", "defined", "opaque"] = "opaque"
    #: What it unfolds to, if not by cases or recursion. Argument `i` is `variable(i, its sort)`.
    definition: Term | None = None


@dataclass(frozen=True)
class Premise:
    #: How Lean text cites it: `h`, `MyGroup.mul_assoc`, `L.meet_comm`.
    name: str
    #: Closed. `None` if it is beyond first order, so that only tactics can use it.
    formula: Term | None
    kind: Literal["hypothesis", "axiom", "definition", "constructor", "theorem"] = "axiom"
    #: The full name of the declaration.
    declaration: str = ""
    #: Explicit arguments that are not in `formula`, by their position: the `L` of `meet_idem L a`.
    fixed: tuple[tuple[int, str], ...] = ()
    implicit: frozenset[int] = frozenset()
    by_rfl: bool = False

    @staticmethod
    def from_json(value: Mapping[str, Any], vocabulary: Vocabulary) -> Premise:
        return Premise(
            value["name"],
            value["formula"] and vocabulary.read(value["formula"]),
            value["kind"],
            value["declaration"],
            tuple((position, text) for position, text in value["fixed"]),
            frozenset(value["implicit"]),
            value["byRfl"],
        )


def _well_founded(symbols: dict[str, Symbol]) -> dict[str, Symbol]:
    """Without the definitions that lead in a circle, as those of a method and of the function that
    its instance names can."""
    pending = {
        name: terms.symbols(it.definition)
        for name, it in symbols.items()
        if it.definition is not None
    }
    while grounded := [name for name, used in pending.items() if pending.keys().isdisjoint(used)]:
        for name in grounded:
            del pending[name]
    return symbols | {name: replace(symbols[name], definition=None) for name in pending}


@dataclass(frozen=True)
class Vocabulary:
    #: Each sort as Lean text. The first is `Prop`.
    sorts: tuple[str, ...]
    symbols: Mapping[str, Symbol] = field(default_factory=dict)

    @staticmethod
    def from_json(value: Mapping[str, Any]) -> Vocabulary:
        names = [each["name"] for each in value["symbols"]]
        symbols = (
            Symbol(
                each["name"],
                tuple(each["arguments"]),
                each["result"],
                each["template"],
                frozenset(each["wrappedIn"]),
                each["kind"],
                None if (body := each["definition"]) is None else terms.from_json(body, names),
            )
            for each in value["symbols"]
        )
        return Vocabulary(tuple(value["sorts"]), _well_founded({it.name: it for it in symbols}))

    def read(self, value: object) -> Term:
        return terms.from_json(value, list(self.symbols))

    def sort_of(self, term: Term) -> int:
        if isinstance(term, int):
            return terms.variable_sort(term)
        return self.symbols[term[0]].result if term[0] in self.symbols else PROP

    def unfold(self, term: Term, *, relations_only: bool = False) -> Term:
        """Replace defined symbols by their definitions, throughout."""
        fresh = itertools.count(max(terms.variables(term), default=0) // terms.MAX_SORTS + 1)
        return self._unfold(term, relations_only, fresh)

    def _unfold(self, term: Term, relations_only: bool, fresh: Iterator[int]) -> Term:
        if isinstance(term, int):
            return term
        given = [self._unfold(argument, relations_only, fresh) for argument in term[1:]]
        symbol = self.symbols.get(term[0])
        if not symbol or symbol.definition is None or (relations_only and symbol.result != PROP):
            return (term[0], *given)
        values: dict[int, Term] = {
            var: terms.variable(next(fresh), terms.variable_sort(var))
            for var in terms.variables(symbol.definition)
        }
        for index, sort in enumerate(symbol.arguments):
            values[terms.variable(index, sort)] = given[index]
        return self._unfold(terms.substitute(symbol.definition, values), relations_only, fresh)

    def show(
        self, term: Term, names: Mapping[int, str], slot: str = "", *, typed: bool = False
    ) -> str:
        """Lean text for a term or formula. `names` has every variable, bound ones too.

        A result that no argument shares is given its type in a closed term; with `typed`, always.
        """
        if terms.head(term) in terms.CONNECTIVES:
            text = self._formula(term, names, 0, typed)
            return f"({text})" if slot and " " in text else text
        return self._term(term, names, slot, typed or not self._anchored(term))

    def _anchored(self, term: Term) -> bool:
        return any(
            isinstance(part, int) or self.symbols[part[0]].kind == "local"
            for _, part in terms.subterms(term)
        )

    def _term(self, term: Term, names: Mapping[int, str], slot: str, typed: bool) -> str:
        if isinstance(term, int):
            return names[term]
        symbol = self.symbols[term[0]]
        text = _HOLE.sub(
            lambda hole: self._term(
                part := term[int(hole[1]) + 1],
                names,
                f"{symbol.name}.{hole[1]}",
                # `1.succ` and `[].length` cannot be read without a type.
                typed or (symbol.template.startswith(".", hole.end()) and not self._anchored(part)),
            ),
            symbol.template,
        )
        # Two minus signs would start a comment.
        text = text.replace("--", "- -")
        sort = self.sorts[symbol.result]
        plain = symbol.kind == "local" or (symbol.kind == "constructor" and " " not in sort)
        if typed and not plain and symbol.result not in (PROP, *symbol.arguments):
            return f"({text} : {sort})"
        return f"({text})" if slot in symbol.wrapped_in else text

    def _equation(self, sides: Term, sign: str, names: Mapping[int, str], typed: bool) -> str:
        left, right = terms.arguments(sides)
        loose = typed or not (self._anchored(left) or self._anchored(right))
        return f"{self._term(left, names, EQ, loose)} {sign} {self._term(right, names, EQ, typed)}"

    def _formula(self, formula: Term, names: Mapping[int, str], needed: int, typed: bool) -> str:
        head, parts = terms.head(formula), terms.arguments(formula)
        if head == EQ:
            level, text = 50, self._equation(formula, "=", names, typed)
        elif head == NOT and terms.head(parts[0]) == EQ:
            level, text = 50, self._equation(parts[0], "≠", names, typed)
        elif head == NOT:
            level, text = 40, "¬" + self._formula(parts[0], names, 40, typed)
        elif head in _INFIX:
            level, left, right = _INFIX[head]
            text = self._formula(parts[0], names, left, typed)
            text += f" {head} {self._formula(parts[1], names, right, typed)}"
        elif head in (FORALL, EXISTS):
            bound = []
            while terms.head(formula) == head:
                var, formula = terms.arguments(formula)
                bound.append(var)
            binders = self.binders(bound, names)
            if len(set(map(terms.variable_sort, bound))) == 1:
                binders = binders[1:-1]
            level, text = 0, f"{head} {binders}, {self._formula(formula, names, 0, typed)}"
        elif head in terms.CONNECTIVES:
            return str(head)
        else:
            return self.show(formula, names, EQ if needed else "", typed=typed)
        return f"({text})" if level < needed else text

    def binders(self, bound: list[int], names: Mapping[int, str]) -> str:
        """`(a b : M) (x : X)`"""
        return " ".join(
            f"({' '.join(names[var] for var in group)} : {self.sorts[sort]})"
            for sort, group in itertools.groupby(bound, terms.variable_sort)
        )
