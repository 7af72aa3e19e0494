"""Finite models of first-order formulas, from a SAT solver.

The solver is shown an instance of a law only once one of its proposals has broken it.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pysat.solvers import Glucose4

from lean.prover.budget import Budget
from lean.prover.first_order import terms
from lean.prover.first_order.terms import AND, EQ, EXISTS, FORALL, IFF, IMPLIES, NOT, OR, PROP, Term
from lean.prover.first_order.vocabulary import Vocabulary

Table = dict[tuple[int, ...], int]

_CONFLICTS_PER_SLICE = 500
_INSTANCES_PER_ROUND = 24
_ALWAYS = 1
_CONNECTIVES: dict[str, Callable[..., bool]] = {
    EQ: lambda a, b: a == b,
    IFF: lambda a, b: a == b,
    NOT: lambda a: not a,
    AND: lambda a, b: a and b,
    OR: lambda a, b: a or b,
    IMPLIES: lambda a, b: b or not a,
    "True": lambda: True,
    "False": lambda: False,
}


@dataclass(frozen=True)
class Model:
    """The elements of a sort are `range(sizes[sort])`. A relation's table holds 0 and 1."""

    sizes: Mapping[int, int]
    tables: Mapping[str, Table]

    def value(self, term: Term, values: Mapping[int, int] | None = None) -> int:
        return self.column(term, {var: [value] for var, value in (values or {}).items()}, 1)[0]

    def column(self, term: Term, values: Mapping[int, Sequence[int]], rows: int) -> Sequence[int]:
        """The value of a term or formula in each of `rows` assignments."""
        if isinstance(term, int):
            return values[term]
        name, *parts = term
        if name in (FORALL, EXISTS):
            cases = [
                self.column(parts[1], {**values, parts[0]: [element] * rows}, rows)
                for element in range(self.sizes[terms.variable_sort(parts[0])])
            ]
            return list(map(all if name == FORALL else any, zip(*cases, strict=True)))
        columns = [self.column(part, values, rows) for part in parts]
        if name in _CONNECTIVES:
            operation = _CONNECTIVES[name]
            return list(map(operation, *columns)) if parts else [operation()] * rows
        table = self.tables[name]
        if not parts:
            return [table[()]] * rows
        return list(map(table.__getitem__, zip(*columns, strict=True)))


def _laws(formula: Term, bound: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Term]]:
    head, parts = terms.head(formula), terms.arguments(formula)
    if head == FORALL:
        yield from _laws(parts[1], (*bound, parts[0]))
    elif head == AND:
        yield from (law for part in parts for law in _laws(part, bound))
    else:
        yield bound, formula


class _Encoding:
    """A ground term is an element, or a tuple with one propositional variable per element."""

    def __init__(self, solver: Any, sizes: Mapping[int, int], budget: Budget) -> None:
        self.add = solver.add_clause
        self._sizes = sizes
        self._budget = budget
        self._numbers = itertools.count(_ALWAYS + 1)
        self.cells: dict[str, dict[tuple[int, ...], tuple[int, ...]]] = {}
        self._known: dict[object, tuple[int, ...]] = {}
        self.add([_ALWAYS])

    def choice(self, sort: int) -> tuple[int, ...]:
        if sort == PROP:
            return -(holds := next(self._numbers)), holds
        options = tuple(itertools.islice(self._numbers, self._sizes[sort]))
        self.add(options)
        for a, b in itertools.combinations(options, 2):
            self.add((-a, -b))
        self._budget.spend(1 + len(options) ** 2 // 12)
        return options

    def term(self, term: Term, values: Mapping[int, Any], sorts: Mapping[str, int]) -> Any:
        if isinstance(term, int):
            return values[term]
        cells = self.cells[term[0]]
        given = tuple(self.term(part, values, sorts) for part in term[1:])
        if given in cells:
            return cells[given]
        if (term[0], given) not in self._known:
            result = self._known[term[0], given] = self.choice(sorts[term[0]])
            for case in itertools.product(*map(self._cases, given)):
                unless = [-literal for _, literal in case if literal != _ALWAYS]
                cell = cells[tuple(element for element, _ in case)]
                self._budget.spend(1 + len(cell) // 3)
                for entry, value in zip(cell, result, strict=True):
                    self.add([*unless, -entry, value])
                    self.add([*unless, entry, -value])
        return self._known[term[0], given]

    @staticmethod
    def _cases(term: Any) -> Iterable[tuple[int, int]]:
        return [(term, _ALWAYS)] if isinstance(term, int) else enumerate(term)

    def _all(self, literals: Sequence[int]) -> int:
        result = next(self._numbers)
        for literal in literals:
            self.add((-result, literal))
        self.add([result, *(-literal for literal in literals)])
        return result

    def formula(self, formula: Term, values: Mapping[int, Any], sorts: Mapping[str, int]) -> int:
        self._budget.spend()
        head, parts = terms.head(formula), terms.arguments(formula)
        if head == EQ:
            return self._equal(*(self.term(part, values, sorts) for part in parts))
        if head in (FORALL, EXISTS):
            sign = 1 if head == FORALL else -1
            cases = [
                sign * self.formula(parts[1], {**values, parts[0]: element}, sorts)
                for element in range(self._sizes[terms.variable_sort(parts[0])])
            ]
            return sign * self._all(cases)
        if head not in terms.CONNECTIVES:
            return int(self.term(formula, values, sorts)[1])
        if not parts:
            return _ALWAYS if head == "True" else -_ALWAYS
        a, *others = (self.formula(part, values, sorts) for part in parts)
        if head == NOT:
            return -a
        b = others[0]
        if head == IFF:
            return self._equal((-a, a), (-b, b))
        return self._all((a, b)) if head == AND else -self._all((-a if head == OR else a, -b))

    def _equal(self, a: Any, b: Any) -> int:
        if isinstance(a, int):
            a, b = b, a
        if isinstance(b, int):
            return (_ALWAYS if a == b else -_ALWAYS) if isinstance(a, int) else int(a[b])
        result = next(self._numbers)
        for x, y in zip(a, b, strict=True):
            self.add((-result, -x, y))
            self.add((-result, x, -y))
            self.add((result, -x, -y))
        return result


def find_model(
    vocabulary: Vocabulary, formulas: Iterable[Term], sizes: Mapping[int, int], budget: Budget
) -> Model | None:
    """A model of the closed formulas, or `None` if there is none of these sizes.

    It interprets every symbol over the sorts of `sizes`, defined or not: unfold those first.
    """
    symbols = [
        symbol
        for symbol in vocabulary.symbols.values()
        if all(sort in sizes for sort in symbol.arguments)
        and (symbol.result == PROP or symbol.result in sizes)
    ]
    sorts = {symbol.name: symbol.result for symbol in symbols}
    with Glucose4() as solver:
        encoding = _Encoding(solver, sizes, budget)
        constants: list[tuple[int, tuple[int, ...]]] = []
        for symbol in symbols:
            rows = itertools.product(*(range(sizes[sort]) for sort in symbol.arguments))
            cells = encoding.cells[symbol.name] = {
                row: encoding.choice(symbol.result) for row in rows
            }
            if not symbol.arguments and symbol.result != PROP:
                constants.append((symbol.result, cells[()]))
        laws = []
        for formula in formulas:
            witnesses = {}
            while terms.head(formula) == NOT and terms.head(terms.at(formula, (1,))) == FORALL:
                var, body = terms.arguments(terms.at(formula, (1,)))
                witnesses[var] = encoding.choice(terms.variable_sort(var))
                constants.append((terms.variable_sort(var), witnesses[var]))
                formula = (NOT, body)
            for bound, body in [((), formula)] if witnesses else _laws(formula):
                if bound:
                    laws.append(_Law(bound, body, sizes, budget))
                else:
                    encoding.add([encoding.formula(body, witnesses, sorts)])
        _break_symmetry(encoding, constants)
        while _satisfiable(solver, budget):
            model = _decode(solver.get_model(), encoding, sizes, budget)
            broken = [(law, values) for law in laws for values in law.broken(model, budget)]
            if not broken:
                return model
            for law, values in broken:
                encoding.add([encoding.formula(law.body, values, sorts)])
    return None


class _Law:
    def __init__(
        self, bound: tuple[int, ...], body: Term, sizes: Mapping[int, int], budget: Budget
    ) -> None:
        self.body = body
        self._bound = bound
        extents = [sizes[terms.variable_sort(var)] for var in bound]
        self._cost = 1 + math.prod(extents) * terms.size(body) // 120
        budget.spend(self._cost)
        self._rows = sorted(itertools.product(*map(range, extents)), key=max)
        self._columns = dict(zip(bound, zip(*self._rows, strict=True), strict=True))

    def broken(self, model: Model, budget: Budget) -> list[dict[int, int]]:
        budget.spend(self._cost)
        holds = model.column(self.body, self._columns, len(self._rows))
        rows = [row for row, ok in zip(self._rows, holds, strict=True) if not ok]
        stride = 1 + len(rows) // _INSTANCES_PER_ROUND
        return [dict(zip(self._bound, row, strict=True)) for row in rows[::stride]]


def _break_symmetry(encoding: _Encoding, constants: list[tuple[int, tuple[int, ...]]]) -> None:
    """Elements are numbered in the order in which constants first name them."""
    for index, (sort, options) in enumerate(constants):
        earlier = [other for other_sort, other in constants[:index] if other_sort == sort]
        for element in range(1, len(options)):
            encoding.add([-options[element], *(other[element - 1] for other in earlier)])


def _satisfiable(solver: Any, budget: Budget) -> bool:
    while True:
        before = solver.accum_stats()["propagations"]
        solver.conf_budget(_CONFLICTS_PER_SLICE)
        # Only a call that may be interrupted lets go of the interpreter lock.
        answer: bool | None = solver.solve_limited(expect_interrupt=True)
        budget.spend(5 + (solver.accum_stats()["propagations"] - before) // 30)
        if answer is not None:
            return answer


def _decode(
    literals: list[int], encoding: _Encoding, sizes: Mapping[int, int], budget: Budget
) -> Model:
    budget.spend(len(literals) // 200)
    true = set(literals)
    tables = {
        name: {
            row: next((element for element, it in enumerate(options) if it in true), 0)
            for row, options in cells.items()
        }
        for name, cells in encoding.cells.items()
    }
    return Model(sizes, tables)


def size_choices(sorts: Sequence[int], largest: int) -> list[dict[int, int]]:
    """Sizes for the sorts, small ones first. Beyond three elements, few sorts differ."""
    choices = [
        sizes
        for sizes in itertools.product(range(1, largest + 1), repeat=min(len(sorts), 3))
        if max(sizes, default=0) <= 3 or (len(set(sizes)) <= 2 and min(sizes) > 1)
    ]
    choices.sort(key=lambda sizes: (max(sizes, default=0), sum(sizes)))
    return [{sort: sizes[min(at, 2)] for at, sort in enumerate(sorts)} for sizes in choices]
