"""Turns a derivation into few named steps: what is short or used once is written in place."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from lean.prover.first_order import terms
from lean.prover.first_order.clauses import Clause
from lean.prover.first_order.rewriting import Chain, Citation, Fact, Link
from lean.prover.first_order.strategies import Derivation
from lean.prover.first_order.terms import EQ, TRUE, Path, Substitution, Term

#: How long a proof that is used once may be to stand in place: inside a term, and at its top.
_INLINE_INSIDE, _INLINE_AT_TOP = 4, 12


@dataclass(frozen=True)
class Use:
    """An instance of a premise or a helper, with the steps that prove each condition."""

    clause: Clause
    values: Substitution
    proofs: tuple[tuple[Rewrite, ...], ...] = ()

    def map(self, change: Callable[[Term], Term]) -> Use:
        return Use(
            self.clause,
            {var: change(value) for var, value in self.values.items()},
            tuple(_without_loops(step.map(change) for step in proof) for proof in self.proofs),
        )

    def uses(self) -> Iterator[Use]:
        yield self
        for proof in self.proofs:
            for step in proof:
                yield from step.use.uses()


class Rewrite(NamedTuple):
    before: Term
    after: Term
    use: Use
    forward: bool
    path: Path

    def map(self, change: Callable[[Term], Term]) -> Rewrite:
        before, after = change(self.before), change(self.after)
        return Rewrite(before, after, self.use.map(change), self.forward, self.path)

    def reversed(self) -> Rewrite:
        return Rewrite(self.after, self.before, self.use, not self.forward, self.path)


Rewrites = tuple[Rewrite, ...]


@dataclass(frozen=True)
class Layout:
    #: Each helper follows those that it uses. Its clause has no text yet.
    helpers: dict[Clause, Rewrites]
    main: Use


def _without_loops(steps: Iterable[Rewrite]) -> Rewrites:
    kept: list[Rewrite] = []
    for step in steps:
        kept.append(step)
        visited = [each.before for each in kept]
        if step.after in visited:
            del kept[visited.index(step.after) :]
    return tuple(kept)


def _links(why: Citation | Chain) -> Iterable[Link]:
    return (link for proof in why.proofs for link in proof) if isinstance(why, Citation) else why


class _Flattener:
    def __init__(self, derivation: Derivation) -> None:
        self._abbreviations = derivation.abbreviations
        self.helpers: dict[Clause, Rewrites] = {}
        self._bodies: dict[Fact, Rewrites] = {}
        self._room: dict[Fact, int] = {}
        pending = list(_links(derivation.citation))
        while pending:
            link = pending.pop()
            fact = link.fact
            self._room[fact] = (
                1 if fact in self._room else _INLINE_INSIDE if link.path else _INLINE_AT_TOP
            )
            if self._room[fact] > 1:
                pending += _links(fact.why)

    def _full(self, term: Term) -> Term:
        if isinstance(term, int) or not self._abbreviations:
            return term
        return self._abbreviations.get(term[0]) or (term[0], *map(self._full, term[1:]))

    def use(self, citation: Citation) -> Use:
        values = {var: self._full(value) for var, value in citation.values.items()}
        return Use(citation.clause, values, tuple(map(self._steps, citation.proofs)))

    def _steps(self, chain: Chain) -> Rewrites:
        return _without_loops(step for link in chain for step in self._in_place(link))

    def _in_place(self, link: Link) -> Iterator[Rewrite]:
        fact, before, after = link.fact, self._full(link.before), self._full(link.after)
        if before == after:
            return
        ends = (terms.at(before, link.path), terms.at(after, link.path))
        statement = ("", self._full(fact.left), self._full(fact.right))
        values = terms.match(statement, ("", *(ends if link.forward else ends[::-1])))
        assert values is not None
        body = self._body(fact)
        for step in body if link.forward else (each.reversed() for each in body[::-1]):
            step = step.map(lambda term: terms.substitute(term, values))
            yield step._replace(
                before=terms.replace(before, link.path, step.before),
                after=terms.replace(before, link.path, step.after),
                path=link.path + step.path,
            )

    def _body(self, fact: Fact) -> Rewrites:
        if fact not in self._bodies:
            left, right = self._full(fact.left), self._full(fact.right)
            if isinstance(fact.why, Citation):
                body = _without_loops([Rewrite(left, right, self.use(fact.why), True, ())])
            else:
                body = self._steps(fact.why)
            length = sum(1 for step in body for _ in step.use.uses())
            nested = len(body) == 1 and self._room[fact] > 1
            if length > self._room[fact] and not nested:
                statement = left if right == TRUE else (EQ, left, right)
                helper = Clause((), statement, ())
                self.helpers[helper] = body
                same: Substitution = {var: var for var in helper.variables}
                body = (Rewrite(left, right, Use(helper, same), True, ()),)
            self._bodies[fact] = body
        return self._bodies[fact]


def lay_out(derivation: Derivation) -> Layout:
    flattener = _Flattener(derivation)
    main = flattener.use(derivation.citation)
    needed = {use.clause for use in main.uses()}
    for helper, steps in reversed(flattener.helpers.items()):
        if helper in needed:
            needed |= {use.clause for step in steps for use in step.use.uses()}
    return Layout({it: steps for it, steps in flattener.helpers.items() if it in needed}, main)
