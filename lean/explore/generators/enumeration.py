"""Guesses laws of no particular form, by comparing all small terms on the examples."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from lean.explore import formulas
from lean.explore.setting import Setting
from lean.explore.testing.examples import Examples, Truth
from lean.prover.first_order import terms
from lean.prover.first_order.terms import EQ, IFF, IMPLIES, NOT, PROP, Term

_TERMS_PER_SIZE = 2500
_MAX_ATOMS = 1500


def _sums(total: int, count: int) -> Iterator[tuple[int, ...]]:
    for cuts in itertools.combinations(range(1, total), count - 1):
        yield tuple(b - a for a, b in itertools.pairwise((0, *cuts, total)))


class Enumeration:
    """Larger terms are built only from the first term that was seen to take its values."""

    def __init__(self, setting: Setting, operations: Sequence[str], examples: Examples) -> None:
        self._setting = setting
        self._operations = operations
        self._examples = examples
        self._first: dict[object, Term] = {}
        self._terms: defaultdict[tuple[int, int], list[Term]] = defaultdict(list)
        self._equations: list[Term] = []
        self._size = 0

    def _applications(self, name: str, size: int) -> Iterator[Term]:
        sorts = self._setting.operations[name].arguments
        if not sorts:
            yield from [(name,)] * (size == 1)
        elif size > len(sorts):
            for sizes in _sums(size - 1, len(sorts)):
                choices = [self._terms[it] for it in zip(sorts, sizes, strict=True)]
                yield from ((name, *parts) for parts in itertools.product(*choices))

    def _variables(self) -> Iterator[Term]:
        described = self._setting.operations
        made = {described[name].result for name in self._operations}
        for sort in sorted({it for name in self._operations for it in described[name].arguments}):
            count = 3 if sort in made and self._setting.sorts[sort].kind != "nat" else 2
            yield from (terms.variable(index, sort) for index in range(count))

    def _grow(self, largest: int) -> None:
        functions = [it for it in self._operations if self._setting.operations[it].result != PROP]
        for size in range(self._size + 1, largest + 1):
            self._size = size
            share = _TERMS_PER_SIZE // max(len(functions), 1)
            made = (itertools.islice(self._applications(it, size), share) for it in functions)
            for term in [*(self._variables() if size == 1 else ()), *itertools.chain(*made)]:
                sort, values = self._setting.sort_of(term), self._examples.values(term)
                if 2 * sum(it.count(None) for it in values) > sum(map(len, values)):
                    continue
                first = self._first.setdefault((sort, values), term)
                if first == term:
                    self._terms[sort, size].append(term)
                elif self._is_first_of_its_renamings((EQ, term, first)):
                    self._equations.append(formulas.renumbered((EQ, term, first)))

    @staticmethod
    def _is_first_of_its_renamings(formula: Term) -> bool:
        """Only variables 0 to n of a sort occur, though in any order."""
        used = terms.variables(formula)
        return set(used) == set(formulas.numbering(used).values())

    def equations(self, weights: range) -> list[Term]:
        self._grow(min(weights.stop - 2, weights.stop // 2 + 1))
        return self._sorted([it for it in self._equations if formulas.weight(it) in weights])

    @staticmethod
    def _sorted(laws: list[Term]) -> list[Term]:
        """Small ones first, and among them the general ones."""
        unique = {formulas.renumbered(law): None for law in laws}
        return sorted(unique, key=lambda it: (formulas.weight(it), -len(terms.variables(it))))

    def _atoms(self, heaviest: int, *, equations: bool) -> list[tuple[Term, Truth]]:
        self._grow(heaviest - 1)
        relations = [it for it in self._operations if self._setting.operations[it].result == PROP]

        def of_weight(weight: int) -> Iterator[Term]:
            for name in relations:
                yield from self._applications(name, weight)
            for (sort, size), lefts in list(self._terms.items()) if equations else ():
                if size < weight <= 2 * size:
                    pairs = itertools.product(lefts, self._terms[sort, weight - size])
                    same = itertools.combinations(lefts, 2)
                    yield from ((EQ, *it) for it in (same if weight == 2 * size else pairs))

        found = itertools.chain.from_iterable(map(of_weight, range(2, heaviest + 1)))
        return [(it, self._examples.truth(it)) for it in itertools.islice(found, _MAX_ATOMS)]

    def facts(self, weights: range) -> list[Term]:
        """Relations that always hold, or never do."""
        found = [
            atom if yes else (NOT, atom)
            for atom, (yes, no) in self._atoms(weights.stop - 1, equations=False)
            if formulas.weight(atom) in weights and bool(yes) != bool(no)
        ]
        return self._sorted(found)

    def equivalents(self, formula: Term) -> list[Term]:
        """The simplest atom that holds on the same examples, if it is simpler."""
        truth, weight = self._examples.truth(formula), formulas.weight(formula)
        atoms = self._atoms(min(weight - 1, 5), equations=True)
        return [atom for atom, other in atoms if other == truth][:1]

    def conditionals(self, weights: range) -> list[Term]:
        """Equivalences and implications between two atoms."""
        simplest: dict[Truth, Term] = {}
        found: list[Term] = []
        for atom, truth in self._atoms(min(weights.stop - 3, 6), equations=True):
            if all(truth) and (first := simplest.setdefault(truth, atom)) != atom:
                found.append((IFF, atom, first))
        for (yes, _), premise in simplest.items():
            if formulas.renumbered(premise) == premise:
                found += [
                    (IMPLIES, premise, conclusion)
                    for (_, no), conclusion in simplest.items()
                    if not yes & no and conclusion != premise
                ]
        return self._sorted([it for it in found if formulas.weight(it) in weights])
