"""Ordered completion for Horn clauses.

Only equations without conditions rewrite and overlap. A conditional clause waits while they
narrow its conditions away, one after the other. A goal is a clause that concludes `FALSE`.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from lean.prover.budget import Budget
from lean.prover.first_order import terms
from lean.prover.first_order.clauses import Clause, sides
from lean.prover.first_order.rewriting import (
    Chain,
    Citation,
    Fact,
    Link,
    Rewriter,
    Rule,
    instantiate,
    reverse,
)
from lean.prover.first_order.term_order import TermOrder
from lean.prover.first_order.terms import EQ, FALSE, TRUE, Path, Substitution, Term
from lean.prover.first_order.vocabulary import Vocabulary

#: Variables that are renamed apart start here, and those that only a derivation has, here.
_APART, _UNUSED = 1000, 2000
_MAX_WEIGHT = 120


@dataclass(frozen=True, eq=False)
class _Waiting:
    """An instance of a clause. `left = right` is what remains of the next condition."""

    clause: Clause
    values: Substitution
    proofs: tuple[Chain, ...]
    left: Term
    right: Term
    from_left: Chain = ()
    from_right: Chain = ()

    @staticmethod
    def start(clause: Clause, values: Substitution, proofs: tuple[Chain, ...]) -> _Waiting:
        condition = terms.substitute(clause.conditions[len(proofs)], values)
        return _Waiting(clause, values, proofs, *sides(condition))

    def instantiate(self, values: Substitution) -> _Waiting:
        return _Waiting(
            self.clause,
            {var: terms.substitute(value, values) for var, value in self.values.items()},
            tuple(instantiate(proof, values) for proof in self.proofs),
            terms.substitute(self.left, values),
            terms.substitute(self.right, values),
            instantiate(self.from_left, values),
            instantiate(self.from_right, values),
        )

    def moved(self, on_left: Chain, on_right: Chain) -> _Waiting:
        return _Waiting(
            self.clause,
            self.values,
            self.proofs,
            on_left[-1].after if on_left else self.left,
            on_right[-1].after if on_right else self.right,
            self.from_left + on_left,
            self.from_right + on_right,
        )

    @property
    def rest(self) -> Term:
        """The conclusion and the conditions after the next."""
        later = self.clause.conditions[len(self.proofs) + 1 :]
        return terms.substitute(("", self.clause.conclusion, *later), self.values)


@dataclass(frozen=True)
class _Side:
    """A term that rules may overlap into, with its partner and what waits for the two."""

    owner: Fact | _Waiting
    forward: bool
    term: Term
    other: Term
    oriented: bool
    rest: Term | None
    positions: list[tuple[Path, Any]]


def _solved(unifier: Substitution) -> Substitution:
    return {var: terms.resolve(var, unifier) for var in unifier}


def _canonical(statement: Term, derivation: Iterable[Term]) -> Substitution:
    values = terms.renaming(statement)
    unused = (var for var in terms.variables(*derivation) if var not in values)
    return values | terms.renaming(*unused, start=_UNUSED)


def _stops(*chains: Chain) -> Iterator[Term]:
    return (term for chain in chains for link in chain for term in link[:2])


class Completion:
    """`run` it for a refutation, or until its budget is `Spent`; `rewriter` stays usable."""

    def __init__(
        self, vocabulary: Vocabulary, clauses: Iterable[Clause], greater: TermOrder, budget: Budget
    ) -> None:
        self.rewriter = Rewriter(vocabulary, greater, budget)
        #: Every equation that has been a rule, oldest first.
        self.history: list[Fact] = []
        self._vocabulary = vocabulary
        self._budget = budget
        self._queue: list[tuple[float, int, Any]] = []
        self._age = itertools.count()
        self._queued: set[Term] = set()
        self._taken: set[Term] = set()
        #: Each active fact's rules, as indexed and as renamed apart.
        self._rules: dict[Fact, tuple[list[Rule], list[Rule]]] = {}
        self._sides: dict[Fact | _Waiting, list[_Side]] = {}
        self._laws: set[tuple[str, str]] = set()
        self._found: Citation | None = None
        for clause in clauses:
            # There may be a hundred theorems, so they take their turn among what is derived.
            optional = clause.premise and clause.premise.kind == "theorem"
            same: Substitution = {var: var for var in clause.variables}
            self._conclude(clause, same, (), 0.5 if optional else 0.001)

    def run(self) -> Citation | None:
        """An instance of a clause that concludes `FALSE`. `None` if there is no such thing."""
        while self._queue and not self._found:
            item = heapq.heappop(self._queue)[2]
            if isinstance(item, tuple) and isinstance(item[0], _Side):
                item = self._overlap(*item)
            if isinstance(item, _Waiting):
                self._take_waiting(item)
            else:
                self._take_equation(item)
        return self._found

    def _push(self, weight: float, item: object) -> None:
        heapq.heappush(self._queue, (weight, next(self._age), item))

    def _conclude(
        self, clause: Clause, values: Substitution, proofs: tuple[Chain, ...], haste: float = 1
    ) -> None:
        if len(proofs) < len(clause.conditions):
            waiting = _Waiting.start(clause, values, proofs)
            weight = self._weight(waiting.left, waiting.right, waiting.rest)
            self._push(weight * haste, waiting)
        elif clause.conclusion == FALSE:
            self._found = self._found or Citation(clause, values, proofs)
        else:
            fact = Fact.cited(Citation(clause, values, proofs))
            weight = self._weight(fact.left, fact.right, None)
            self._push(weight * haste, (fact.link(),))

    def _weight(self, left: Term, right: Term, rest: Term | None) -> float:
        a, b = terms.size(left), terms.size(right)
        if rest is None:
            return 1.5 * max(a, b) + 0.5 * min(a, b)
        if terms.at(rest, (1,)) == FALSE:
            return 0.8 * (a + b + terms.size(rest))
        return 1.25 * (a + b + terms.size(rest))

    def _take_equation(self, chain: Chain) -> None:
        start, end = chain[0].before, chain[-1].after
        if self._redundant(self.rewriter.normal(start), self.rewriter.normal(end)):
            return
        left, on_left = self.rewriter.trace(start)
        right, on_right = self.rewriter.trace(end)
        chain = reverse(on_left) + chain + on_right
        if left == TRUE or self.rewriter.greater(right, left):
            left, right, chain = right, left, reverse(chain)
        chain = instantiate(chain, _canonical((EQ, left, right), _stops(chain)))
        self._budget.spend(4 * len(chain))
        self._activate(Fact(chain[0].before, chain[-1].after, chain))

    def _redundant(self, left: Term, right: Term) -> bool:
        if left == right or self.rewriter.instance(left, right):
            return True
        # Three small laws sort any sum; larger permutations add nothing.
        return bool(self._laws) and terms.size(left) > 5 and self._bag(left) == self._bag(right)

    def _bag(self, term: Any) -> Any:
        if type(term) is int:
            return term
        parts = [self._bag(part) for part in term[1:]]
        if (term[0], "commutes") in self._laws and (term[0], "associates") in self._laws:
            nested = (part[1:] if terms.head(part) == term[0] else (part,) for part in parts)
            parts = sorted(itertools.chain.from_iterable(nested), key=hash)
        return (term[0], *parts)

    def _note_law(self, fact: Fact) -> None:
        name, parts = terms.head(fact.left), terms.variables(fact.left)
        if name and len(parts) == 2 and fact.left == (name, *parts):
            if fact.right == (name, *parts[::-1]):
                self._laws.add((name, "commutes"))
        elif name and len(parts) == 3:
            x, y, z = parts
            if {fact.left, fact.right} == {(name, (name, x, y), z), (name, x, (name, y, z))}:
                self._laws.add((name, "associates"))

    def _activate(self, fact: Fact) -> None:
        self.history.append(fact)
        rules = self.rewriter.add(fact)
        self._note_law(fact)
        self._retire_what_reduces(rules)
        apart = terms.renaming(fact.left, fact.right, start=_APART)
        renamed = [
            rule._replace(
                left=terms.substitute(rule.left, apart), right=terms.substitute(rule.right, apart)
            )
            for rule in rules
        ]
        own = [self._side(fact, it.forward, it.left, it.right, it.oriented, None) for it in rules]
        self._infer(own, [rule for _, others in self._rules.values() for rule in others])
        self._rules[fact] = rules, renamed
        self._sides[fact] = own
        self._infer([side for each in self._sides.values() for side in each], renamed)

    def _retire_what_reduces(self, rules: list[Rule]) -> None:
        def reduces(part: Any) -> bool:
            for rule in rules:
                if type(rule.left) is int:
                    if terms.variable_sort(rule.left) != self._vocabulary.sort_of(part):
                        continue
                elif terms.head(rule.left) != part[0]:
                    continue
                values = terms.match(rule.left, part)
                if values is not None and self.rewriter.apply(rule, values, part) is not None:
                    return True
            return False

        for owner, own in list(self._sides.items()):
            self._budget.spend()
            if any(reduces(part) for side in own for _, part in side.positions):
                del self._sides[owner]
                if isinstance(owner, Fact):
                    self.rewriter.remove(self._rules.pop(owner)[0])
                    self._push(0, (owner.link(),))
                else:
                    self._push(0, owner)

    def _take_waiting(self, waiting: _Waiting) -> None:
        rewriter = self.rewriter
        waiting = waiting.moved(rewriter.trace(waiting.left)[1], rewriter.trace(waiting.right)[1])
        if waiting.left != waiting.right and (
            link := rewriter.instance(waiting.left, waiting.right)
        ):
            waiting = waiting.moved((link,), ())
        statement: Term = ("", waiting.left, waiting.right, self._normal_rest(waiting.rest))
        chains = (*waiting.proofs, waiting.from_left, waiting.from_right)
        values = _canonical(statement, [*waiting.values.values(), *_stops(*chains)])
        self._budget.spend(8 + 4 * sum(map(len, chains)))
        statement = terms.substitute(statement, values)
        if statement in self._taken or self._idle(*terms.arguments(statement)):
            return
        self._taken.add(statement)
        waiting = waiting.instantiate(values)
        left, right = waiting.left, waiting.right
        if (unifier := terms.unify(left, right)) is not None:
            met = waiting.instantiate(_solved(unifier))
            proof = met.from_left + reverse(met.from_right)
            self._conclude(met.clause, met.values, (*met.proofs, proof))
        if left != right:
            rest = terms.at(statement, (3,))
            self._sides[waiting] = own = [
                self._side(waiting, forward, a, b, rewriter.greater(a, b), rest)
                for forward, a, b in ((True, left, right), (False, right, left))
                if not rewriter.greater(b, a)
            ]
            self._infer(own, [rule for _, others in self._rules.values() for rule in others])

    def _normal_rest(self, rest: Term) -> Term:
        return ("", *map(self.rewriter.normal, terms.arguments(rest)))

    @staticmethod
    def _idle(left: Term, right: Term, rest: Term) -> bool:
        """Whether the conclusion is known, or is the condition itself."""
        a, b = sides(terms.at(rest, (1,)))
        return a == b or (a, b) in ((left, right), (right, left))

    @staticmethod
    def _side(
        owner: Fact | _Waiting,
        forward: bool,
        term: Term,
        other: Term,
        oriented: bool,
        rest: Term | None,
    ) -> _Side:
        positions = [(path, part) for path, part in terms.subterms(term) if type(part) is not int]
        return _Side(owner, forward, term, other, oriented, rest, positions)

    def _infer(self, targets: list[_Side], rules: list[Rule]) -> None:
        by_head: dict[str | None, list[Rule]] = {}
        for rule in rules:
            by_head.setdefault(terms.head(rule.left), []).append(rule)
        anywhere = by_head.get(None, [])
        for side in targets:
            for path, part in side.positions:
                fitting = by_head.get(part[0], [])
                if anywhere:
                    sort = self._vocabulary.sort_of(part)
                    fitting = fitting + [
                        rule for rule in anywhere if self._vocabulary.sort_of(rule.left) == sort
                    ]
                self._budget.spend(len(fitting) // 3)
                for rule in fitting:
                    if (unifier := terms.unify(part, rule.left)) is not None:
                        self._consider(side, path, rule, unifier)

    def _consider(self, side: _Side, path: Path, rule: Rule, unifier: Substitution) -> None:
        """Queue an overlap by the weight of its normal form. Few are ever built in full."""
        self._budget.spend(3)
        greater, normal = self.rewriter.greater, self.rewriter.normal
        peak, other = terms.resolve(side.term, unifier), terms.resolve(side.other, unifier)
        new = terms.resolve(rule.right, unifier)
        if not rule.oriented and greater(new, terms.at(peak, path)):
            return
        if not side.oriented and greater(other, peak):
            return
        left, right = normal(terms.replace(peak, path, new)), normal(other)
        rest = None
        if side.rest is not None:
            rest = self._normal_rest(terms.resolve(side.rest, unifier))
            if self._idle(left, right, rest):
                return
        elif left == right:
            return
        weight = self._weight(left, right, rest)
        if rest is not None and (met := terms.unify(left, right)) is not None:
            # The condition is as good as gone, so only what waits for it counts.
            weight = min(weight, terms.size(terms.resolve(rest, met)))
        if weight <= _MAX_WEIGHT:
            key = ("", left, right, rest or TRUE)
            if key not in self._queued:
                self._queued.add(key)
                self._push(weight, (side, path, rule))

    @staticmethod
    def _overlap(side: _Side, path: Path, rule: Rule) -> Chain | _Waiting:
        values = _solved(terms.unify(terms.at(side.term, path), rule.left) or {})
        peak = terms.substitute(side.term, values)
        after = terms.replace(peak, path, terms.substitute(rule.right, values))
        step = Link(peak, after, rule.fact, rule.forward, path)
        if isinstance(side.owner, Fact):
            other = terms.substitute(side.other, values)
            return (Link(other, peak, side.owner, not side.forward, ()), step)
        waiting = side.owner.instantiate(values)
        return waiting.moved((step,), ()) if side.forward else waiting.moved((), (step,))
