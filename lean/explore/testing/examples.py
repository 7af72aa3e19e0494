"""Tests formulas on many examples at once. A set of examples is the bits of an `int`."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Callable, Iterable, Sequence

from lean.explore import formulas
from lean.explore.testing.evaluator import Value, World
from lean.prover.first_order import terms
from lean.prover.first_order.terms import AND, EQ, IFF, IMPLIES, NOT, OR, Term

Column = tuple[Value, ...]
#: Where a formula is true and where it is false. Elsewhere it was too big to compute.
Truth = tuple[int, int]

_THOROUGH = 2500


def _bits(flags: Iterable[bool]) -> int:
    return int.from_bytes(bytes(flags), "little")


class Rows:
    """Assignments to all variables in one world."""

    def __init__(self, world: World, count: int, seed: int = 0) -> None:
        self.world = world
        self.count = count
        self._seed = seed
        self._columns: dict[Term, Column] = {}
        self._truths: dict[Term, Truth] = {}
        self._operations: dict[str, Callable[..., Value]] = {}

    def fresh(self, variables: Sequence[int]) -> Rows:
        """Other rows for these variables: every assignment if they are few."""
        choices = [self.world.samples(terms.variable_sort(var)) for var in variables]
        total = math.prod(map(len, choices))
        rows = Rows(self.world, min(total, _THOROUGH), self._seed + 1)
        rows._operations = self._operations
        if 0 < total <= _THOROUGH:
            columns = zip(*itertools.product(*choices), strict=True)
            rows._columns = dict(zip(variables, columns, strict=True))
        return rows

    def _assign(self, var: int) -> Column:
        sort = terms.variable_sort(var)
        choices = self.world.samples(sort) or [None]
        index, size = var // terms.MAX_SORTS, len(choices)
        if index < 3 and size**3 <= self.count:
            # Any three variables of a small sort take all their values together.
            order = random.Random(f"{self._seed}/{sort}").sample(range(self.count), self.count)
            return tuple(choices[row // size**index % size] for row in order)
        dice = random.Random(f"{self._seed}/{var}")
        # Among few values there are coincidences, without which no premise would ever hold.
        limits = itertools.islice(itertools.cycle((size, 3, size // 2, 6)), self.count)
        finite = self.world.setting.sorts[sort].kind not in ("data", "nat")
        return tuple(dice.choice(choices if finite else choices[:limit]) for limit in limits)

    def column(self, term: Term) -> Column:
        if (found := self._columns.get(term)) is None:
            found = self._columns[term] = self._compute(term)
        return found

    def _compute(self, term: Term) -> Column:
        if isinstance(term, int):
            return self._assign(term)
        name, *parts = term
        if name in self.world.setting.operations:
            if name not in self._operations:
                self._operations[name] = self.world.total(name)
            operation = self._operations[name]
        else:
            code, parts = self.world.compile(term), formulas.free_variables(term)

            def operation(*given: Value) -> Value:
                values = dict(zip(parts, given, strict=True))
                return None if None in given else self.world.attempt(code, values)

        if not parts:
            return (operation(),) * self.count
        return tuple(map(operation, *map(self.column, parts)))

    def truth(self, formula: Term) -> Truth:
        if (found := self._truths.get(formula)) is None:
            found = self._truths[formula] = self._judge(formula)
        return found

    def _judge(self, formula: Term) -> Truth:
        head, parts = terms.head(formula), terms.arguments(formula)
        if head == EQ:
            left, right = map(self.column, parts)
            equal = _bits([a == b for a, b in zip(left, right, strict=True)])
            known = _bits([True] * self.count)
            if None in left or None in right:
                known = _bits([None not in pair for pair in zip(left, right, strict=True)])
            return equal & known, ~equal & known
        if head not in (NOT, AND, OR, IMPLIES, IFF):
            column = self.column(formula)
            return _bits([it == 1 for it in column]), _bits([it == 0 for it in column])
        yes, no = self.truth(parts[0])
        if head == NOT:
            return no, yes
        other_yes, other_no = self.truth(parts[1])
        if head == AND:
            return yes & other_yes, no | other_no
        if head == OR:
            return yes | other_yes, no & other_no
        if head == IMPLIES:
            return no | other_yes, yes & other_no
        return (yes & other_yes) | (no & other_no), (yes & other_no) | (no & other_yes)


class Examples:
    """The rows of all worlds found so far."""

    def __init__(self) -> None:
        self.rows: list[Rows] = []

    def add(self, world: World) -> None:
        if any(sort.kind in ("data", "nat", "function") for sort in world.setting.sorts):
            # Few rows first: they dispose of most guesses.
            self.rows += [Rows(world, 16, seed=10), Rows(world, 128, seed=20)]
        else:
            sizes = world.model.sizes.values()
            self.rows.append(Rows(world, min(max(sizes) ** 3 * len(sizes), 216)))

    def holds(self, formula: Term) -> bool:
        return not any(rows.truth(formula)[1] for rows in self.rows)

    def happens(self, formula: Term) -> bool:
        return any(rows.truth(formula)[0] for rows in self.rows)

    def confirms(self, formula: Term) -> bool:
        """Like `holds`, but slow and thorough."""
        variables = formulas.free_variables(formula)
        each_world = {id(rows.world): rows for rows in self.rows}.values()
        return not any(rows.fresh(variables).truth(formula)[1] for rows in each_world)

    def values(self, term: Term) -> tuple[Column, ...]:
        return tuple(rows.column(term) for rows in self.rows)

    def truth(self, formula: Term) -> Truth:
        yes = no = 0
        for rows in self.rows:
            more_yes, more_no = rows.truth(formula)
            yes, no = yes << 8 * rows.count | more_yes, no << 8 * rows.count | more_no
        return yes, no
