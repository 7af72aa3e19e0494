"""Horn clauses from premises and goals, each with the Lean term that proves its instances."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from lean.prover.first_order import terms
from lean.prover.first_order.terms import (
    AND,
    EQ,
    EXISTS,
    FALSE,
    FORALL,
    IFF,
    IMPLIES,
    NOT,
    OR,
    TRUE,
    Term,
)
from lean.prover.first_order.vocabulary import Premise, Symbol, Vocabulary

_MAX_WAYS = 8


@dataclass(frozen=True)
class ProofOf:
    condition: Term


#: Lean text in pieces: as it stands, the value of a variable, or the proof of a condition.
Text = tuple[str | int | ProofOf, ...]


@dataclass(frozen=True, eq=False)
class Clause:
    """Conditions and conclusion are equations, relations, or formulas taken as a whole.

    With the conclusion `FALSE`, `text` proves the goal, be it by contradiction.
    """

    conditions: tuple[Term, ...]
    conclusion: Term
    text: Text
    premise: Premise | None = None
    #: Whether Lean sees the conclusion as we do, with no definition unfolded.
    literal: bool = True

    @property
    def variables(self) -> list[int]:
        given = (piece for piece in self.text if isinstance(piece, int))
        return terms.variables(self.conclusion, *self.conditions, *given)


def sides(atom: Term) -> tuple[Term, Term]:
    """Every atom is read as an equation: a relation equals `TRUE`."""
    return terms.arguments(atom) if terms.head(atom) == EQ else (atom, TRUE)


def _is_atom(formula: Term) -> bool:
    return all(terms.head(part) not in (FORALL, EXISTS) for _, part in terms.subterms(formula))


def _ways(formula: Term) -> Iterator[tuple[tuple[Term, ...], Text]]:
    """Sets of atoms from which the formula follows by introduction rules."""
    head, parts = terms.head(formula), terms.arguments(formula)
    if head == AND:
        for (first, a), (second, b) in itertools.product(_ways(parts[0]), _ways(parts[1])):
            yield first + second, ("⟨", *a, ", ", *b, "⟩")
    elif head == EXISTS:
        for atoms, text in _ways(parts[1]):
            yield atoms, ("⟨", parts[0], ", ", *text, "⟩")
    elif formula == TRUE:
        yield (), ("trivial",)
    elif head == OR:
        for side, rule in zip(parts, ("inl", "inr"), strict=True):
            for atoms, text in _ways(side):
                yield atoms, (f"(Or.{rule} ", *text, ")")
    if head not in (AND, "True", "False") and _is_atom(formula):
        yield (formula,), (ProofOf(formula),)


def _apart(formula: Term, numbers: Iterator[int], implicit: set[int]) -> Term:
    """Gives each binder a variable of its own, and adds the new implicit ones to `implicit`."""
    head, parts = terms.head(formula), terms.arguments(formula)
    if head in (FORALL, EXISTS):
        var = terms.variable(next(numbers), terms.variable_sort(parts[0]))
        if parts[0] in implicit:
            implicit.add(var)
        return (head, var, _apart(terms.substitute(parts[1], {parts[0]: var}), numbers, implicit))
    if head in (NOT, AND, OR, IMPLIES, IFF):
        return (head, *(_apart(part, numbers, implicit) for part in parts))
    return formula


def _grouped(text: Text) -> Text:
    return text if len(text) == 1 and " " not in str(text[0]) else ("(", *text, ")")


class Clausifier:
    """With `unfolding`, defined relations give way to their definitions."""

    def __init__(self, vocabulary: Vocabulary, *, unfolding: bool = True) -> None:
        self._symbols = dict(vocabulary.symbols)
        #: With a symbol for each witness that a premise promises.
        self.vocabulary = replace(vocabulary, symbols=self._symbols)
        self._unfolding = unfolding

    def _read(self, formula: Term, implicit: set[int]) -> tuple[Term, bool]:
        read = self.vocabulary.unfold(formula, relations_only=True) if self._unfolding else formula
        return _apart(read, itertools.count(500), implicit), read == formula

    def goal(self, formula: Term) -> list[Clause]:
        """Its free symbols are constants. Leading binders must have been introduced."""
        read, literal = self._read(formula, set())
        ways = itertools.islice(_ways(read), _MAX_WAYS)
        return [Clause(atoms, FALSE, text, None, literal) for atoms, text in ways]

    def premises(self, premises: Iterable[Premise]) -> list[Clause]:
        """What is not Horn stays one atom, or is left out."""
        found: list[Clause] = []
        for premise in premises:
            if premise.formula is not None:
                implicit = set(premise.implicit)
                read, literal = self._read(premise.formula, implicit)
                start = Clause((), read, (premise.name,), premise, literal)
                found += self._eliminate(start, implicit, dict(premise.fixed), 0)
        return found + list(self._distinct_constructors())

    def _eliminate(
        self, clause: Clause, implicit: set[int], fixed: dict[int, str], given: int
    ) -> Iterator[Clause]:
        text = clause.text
        while given in fixed:
            text, given = (*text, f" {fixed[given]}"), given + 1
        clause = replace(clause, text=text)
        head, parts = terms.head(clause.conclusion), terms.arguments(clause.conclusion)

        def then(formula: Term, text: Text, atoms: tuple[Term, ...] = ()) -> Clause:
            conditions = clause.conditions + atoms
            return replace(clause, conditions=conditions, conclusion=formula, text=text)

        def component(formula: Term, field: str) -> Iterator[Clause]:
            return self._eliminate(then(formula, (*_grouped(text), field)), implicit, {}, 0)

        if head == FORALL:
            hidden = parts[0] in implicit
            inner = then(parts[1], text if hidden else (*text, " ", parts[0]))
            rest = {at: word for at, word in fixed.items() if at >= given}
            yield from self._eliminate(inner, implicit, rest, given + (not hidden))
        elif head == IMPLIES:
            for atoms, proof in itertools.islice(_ways(parts[0]), _MAX_WAYS):
                inner = then(parts[1], (*text, " ", *proof), atoms)
                yield from self._eliminate(inner, implicit, fixed, given + 1)
        elif head == AND:
            yield from component(parts[0], ".1")
            yield from component(parts[1], ".2")
        elif head == IFF:
            yield from component((IMPLIES, *parts), ".mp")
            yield from component((IMPLIES, *parts[::-1]), ".mpr")
        elif head == EXISTS:
            if witness := self._witness(clause, parts[0]):
                yield from component(
                    terms.substitute(parts[1], {parts[0]: witness}), ".choose_spec"
                )
        elif head == "False":
            yield then(FALSE, (*_grouped(text), ".elim"))
        elif head != "True":
            if _is_atom(clause.conclusion):
                yield clause
            if head == NOT:
                for atoms, proof in itertools.islice(_ways(parts[0]), _MAX_WAYS):
                    yield then(FALSE, ("absurd ", *proof, " ", *_grouped(text)), atoms)

    def _witness(self, clause: Clause, var: int) -> Term | None:
        """`(h a).choose`, unless it would depend on a proof."""
        if clause.conditions:
            return None
        given = list(dict.fromkeys(piece for piece in clause.text if isinstance(piece, int)))
        template = "".join(
            f"HOLE{given.index(piece)}" if isinstance(piece, int) else str(piece)
            for piece in _grouped(clause.text)
        )
        name = f"choose#{len(self._symbols)}"
        sorts = tuple(map(terms.variable_sort, given))
        self._symbols[name] = Symbol(name, sorts, terms.variable_sort(var), f"{template}.choose")
        slots = {f"{name}.{index}" for index in range(len(given))}
        for other in list(self._symbols.values()):
            if "@" in other.wrapped_in:
                self._symbols[other.name] = replace(other, wrapped_in=other.wrapped_in | slots)
        return (name, *given)

    def _distinct_constructors(self) -> Iterator[Clause]:
        made = [symbol for symbol in self._symbols.values() if symbol.kind == "constructor"]
        for pair in itertools.combinations(made, 2):
            if pair[0].result == pair[1].result:
                numbers = itertools.count(500)
                left, right = (
                    (each.name, *(terms.variable(next(numbers), sort) for sort in each.arguments))
                    for each in pair
                )
                equation = (EQ, left, right)
                yield Clause((equation,), FALSE, ("absurd ", ProofOf(equation), " nofun"))
