"""Two searches that start from the goal and derive no lemmas, so that their proofs are short."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterable, Iterator, Sequence

from lean.prover.budget import Budget
from lean.prover.first_order import terms
from lean.prover.first_order.clauses import Clause, sides
from lean.prover.first_order.rewriting import Chain, Citation, Fact, Index, Link, Rule, reverse
from lean.prover.first_order.terms import FALSE, Substitution, Term
from lean.prover.first_order.vocabulary import Vocabulary

#: How much larger than the goal's larger side a term on the way may be.
_SLACK = 8


def rewrite_between(
    vocabulary: Vocabulary,
    clauses: Iterable[Clause],
    start: Term,
    end: Term,
    budget: Budget,
    longest: int = 16,
) -> Chain | None:
    """Rewrites both sides, in both directions and small terms first, until they meet."""
    index = Index(vocabulary)
    for clause in clauses:
        if not clause.conditions and clause.conclusion != FALSE:
            fact = Fact.given(clause)
            for a, b, forward in ((fact.left, fact.right, True), (fact.right, fact.left, False)):
                if not forward and terms.match(("", b, a), ("", a, b)) is not None:
                    continue
                determined = set(terms.variables(b)) <= set(terms.variables(a))
                if determined and not isinstance(a, int) and a != terms.TRUE:
                    index.add(Rule(a, b, fact, forward))
    if start == end:
        return ()
    largest = max(terms.size(start), terms.size(end)) + _SLACK
    reached: tuple[dict[Term, Chain], dict[Term, Chain]] = ({start: ()}, {end: ()})
    age = itertools.count()
    queue = [(0, next(age), 0, start), (0, next(age), 1, end)]
    while queue:
        _, _, side, term = heapq.heappop(queue)
        own, other = reached[side], reached[1 - side]
        for path, part in terms.subterms(term):
            budget.spend()
            for rule, values in index.matches(part):
                budget.spend()
                after = terms.replace(term, path, terms.substitute(rule.right, values))
                if after in own or (size := terms.size(after)) > largest:
                    continue
                way = own[after] = (*own[term], Link(term, after, rule.fact, rule.forward, path))
                if after in other and len(way) + len(other[after]) <= longest:
                    return reached[0][after] + reverse(reached[1][after])
                if len(way) < longest:
                    heapq.heappush(queue, (size + 2 * len(way), next(age), side, after))
    return None


#: A clause with the values of its variables and its subproofs, and whether it is used forward.
_Tree = tuple[Clause, Substitution, tuple["_Tree", ...], bool] | None


class _Chaining:
    def __init__(self, vocabulary: Vocabulary, clauses: Sequence[Clause], budget: Budget) -> None:
        self._vocabulary = vocabulary
        self._budget = budget
        self._fresh = itertools.count(3000)
        self._failed: dict[Term, int] = {}
        self._rules = [
            (clause, clause.variables, ("", *pair), forward)
            for clause in sorted(clauses, key=lambda each: len(each.conditions))
            if clause.conclusion != FALSE
            for pair, forward in (
                (sides(clause.conclusion), True),
                (sides(clause.conclusion)[::-1], False),
            )
            if pair[0] != terms.TRUE
        ]

    def renamed(self, variables: list[int]) -> Substitution:
        return {
            var: terms.variable(next(self._fresh), terms.variable_sort(var)) for var in variables
        }

    def all(
        self, atoms: Sequence[Term], found: Substitution, depth: int
    ) -> Iterator[tuple[tuple[_Tree, ...], Substitution]]:
        if not atoms:
            yield (), found
            return
        # The atom with the fewest unknowns has the fewest solutions.
        atoms = [terms.resolve(atom, found) for atom in atoms]
        at = min(range(len(atoms)), key=lambda index: len(terms.variables(atoms[index])))
        for tree, extended in self._one(atoms[at], found, depth):
            for trees, final in self.all([*atoms[:at], *atoms[at + 1 :]], extended, depth):
                yield (*trees[:at], tree, *trees[at:]), final

    def _one(
        self, atom: Term, found: Substitution, depth: int
    ) -> Iterator[tuple[_Tree, Substitution]]:
        if terms.variables(atom):
            yield from self._ways(atom, found, min(depth, 1) if depth > 1 else 0)
        elif self._failed.get(atom, -1) < depth:
            for shallow in range(self._failed.get(atom, -1) + 1, depth + 1):
                if first := next(self._ways(atom, found, shallow), None):
                    yield first
                    return
                self._failed[atom] = shallow

    def _ways(
        self, atom: Term, found: Substitution, depth: int
    ) -> Iterator[tuple[_Tree, Substitution]]:
        left, right = sides(atom)
        if (met := terms.unify(left, right, found)) is not None:
            yield None, met
        wanted, sort = ("", left, right), self._vocabulary.sort_of(left)
        self._budget.spend(2 + len(self._rules) // 6)
        for clause, variables, pair, forward in self._rules:
            if clause.conditions and not depth:
                break
            if terms.unify(pair, wanted) is None or self._vocabulary.sort_of(pair[1]) != sort:
                continue
            self._budget.spend(4)
            values = self.renamed(variables)
            unifier = terms.unify(terms.substitute(pair, values), wanted, found) or {}
            conditions = [terms.substitute(each, values) for each in clause.conditions]
            for trees, final in self.all(conditions, unifier, depth - 1):
                yield (clause, values, trees, forward), final


def _citation(tree: _Tree, unifier: Substitution) -> Citation:
    assert tree
    clause, values, trees, _ = tree
    proofs = []
    for each in trees:
        chain = (Fact.cited(_citation(each, unifier)).link(),) if each else ()
        proofs.append(chain if each and each[3] else reverse(chain))
    resolved = {var: terms.resolve(value, unifier) for var, value in values.items()}
    return Citation(clause, resolved, tuple(proofs))


def chain_backward(
    vocabulary: Vocabulary, clauses: Sequence[Clause], budget: Budget, deepest: int = 5
) -> Citation | None:
    """Applies clauses to the goal as they stand, as `apply` would, without rewriting."""
    chaining = _Chaining(vocabulary, clauses, budget)
    for depth in range(deepest + 1):
        for root in clauses:
            if root.conclusion == FALSE and (root.premise is None or depth < 2):
                values = chaining.renamed(root.variables)
                conditions = [terms.substitute(each, values) for each in root.conditions]
                # Ruling out a clash of constructors is rarely the way, and is dear.
                limit = min(depth, 1) if terms.variables(*conditions) else depth
                for trees, unifier in chaining.all(conditions, {}, limit):
                    return _citation((root, values, trees, True), unifier)
    return None
