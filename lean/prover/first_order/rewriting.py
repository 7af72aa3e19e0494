"""Equations with their derivations, and ordered rewriting with a set of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from lean.prover.budget import Budget
from lean.prover.first_order import terms
from lean.prover.first_order.clauses import Clause, sides
from lean.prover.first_order.term_order import TermOrder
from lean.prover.first_order.terms import Path, Substitution, Term
from lean.prover.first_order.vocabulary import Premise, Vocabulary


class Link(NamedTuple):
    """`before = after`, by an instance of `fact` at `path`."""

    before: Term
    after: Term
    fact: Fact
    forward: bool
    path: Path


Chain = tuple[Link, ...]


@dataclass(frozen=True)
class Citation:
    """An instance of a clause, with a chain for each condition."""

    clause: Clause
    values: Substitution
    proofs: tuple[Chain, ...] = ()


@dataclass(frozen=True, eq=False)
class Fact:
    left: Term
    right: Term
    why: Citation | Chain

    @staticmethod
    def cited(citation: Citation) -> Fact:
        conclusion = terms.substitute(citation.clause.conclusion, citation.values)
        return Fact(*sides(conclusion), citation)

    @staticmethod
    def given(clause: Clause) -> Fact:
        return Fact.cited(Citation(clause, {var: var for var in clause.variables}))

    def link(self) -> Link:
        return Link(self.left, self.right, self, True, ())


def reverse(chain: Iterable[Link]) -> Chain:
    return tuple(Link(b, a, fact, not forward, path) for a, b, fact, forward, path in chain)[::-1]


def instantiate(chain: Iterable[Link], values: Substitution) -> Chain:
    return tuple(
        Link(terms.substitute(a, values), terms.substitute(b, values), fact, forward, path)
        for a, b, fact, forward, path in chain
    )


class Rule(NamedTuple):
    """One direction of a fact."""

    left: Term
    right: Term
    fact: Fact
    forward: bool
    #: Whether every instance goes down in the order.
    oriented: bool = False


class Index:
    """A discrimination tree: finds the rules whose left side matches a term."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        # A node is its branches by symbol, its branches by variable, and its rules.
        self._root: tuple[dict[Any, Any], dict[int, Any], list[Rule]] = ({}, {}, [])

    def _leaf(self, rule: Rule) -> list[Rule]:
        node = self._root
        for _, part in terms.subterms(rule.left):
            branches, key = (node[1], part) if isinstance(part, int) else (node[0], part[0])
            node = branches.setdefault(key, ({}, {}, []))
        return node[2]

    def add(self, rule: Rule) -> None:
        self._leaf(rule).append(rule)

    def remove(self, rule: Rule) -> None:
        self._leaf(rule).remove(rule)

    def matches(self, term: Term) -> Iterator[tuple[Rule, Substitution]]:
        # What is left of the term is a linked list, so that a branch costs no copy.
        stack: list[tuple[Any, Any, Substitution]] = [(self._root, (term, None), {})]
        while stack:
            node, todo, values = stack.pop()
            if todo is None:
                for rule in node[2]:
                    left = rule.left
                    if type(left) is not int or (
                        terms.variable_sort(left) == self._vocabulary.sort_of(term)
                    ):
                        yield rule, values
                continue
            part, rest = todo
            for var, child in node[1].items():
                if var not in values:
                    stack.append((child, rest, {**values, var: part}))
                elif values[var] == part:
                    stack.append((child, rest, values))
            if type(part) is not int and (child := node[0].get(part[0])):
                for argument in part[:0:-1]:
                    rest = (argument, rest)
                stack.append((child, rest, values))


class Evaluator:
    """Rewrites with defining equations, from left to right."""

    def __init__(self, vocabulary: Vocabulary, premises: Iterable[Premise], budget: Budget) -> None:
        self._index = Index(vocabulary)
        self._budget = budget
        for premise in premises:
            body = terms.opened(premise.formula or terms.TRUE)[1]
            if premise.kind == "definition" and terms.head(body) in (terms.EQ, terms.IFF):
                left, right = terms.arguments(body)
                if set(terms.variables(right)) <= set(terms.variables(left)):
                    self._index.add(Rule(left, right, Fact(left, right, ()), True))

    def __call__(self, term: Term) -> Term:
        if isinstance(term, int):
            return term
        term = (term[0], *map(self, term[1:]))
        for rule, values in self._index.matches(term):
            self._budget.spend()
            return self(terms.substitute(rule.right, values))
        return term


class Rewriter:
    """An equation that the order cannot orient is used wherever its instance goes down."""

    def __init__(self, vocabulary: Vocabulary, greater: TermOrder, budget: Budget) -> None:
        self.greater = greater
        self.budget = budget
        self._index = Index(vocabulary)
        self._normal: dict[Term, Term] = {}
        #: What a variable becomes if only the right side of a rule has it.
        self._least: dict[int, Term] = {}
        for symbol in vocabulary.symbols.values():
            least = self._least.get(symbol.result)
            if not symbol.arguments and (least is None or greater(least, (symbol.name,))):
                self._least[symbol.result] = (symbol.name,)
        self._spare: dict[Fact, Substitution] = {}

    def rules(self, fact: Fact) -> list[Rule]:
        left, right = fact.left, fact.right
        if self.greater(left, right):
            return [Rule(left, right, fact, True, True)]
        if self.greater(right, left):
            return [Rule(right, left, fact, False, True)]
        both = [Rule(left, right, fact, True), Rule(right, left, fact, False)]
        mirrored = terms.substitute(("", right, left), terms.renaming(right, left))
        return both[:1] if mirrored == ("", left, right) else both

    def add(self, fact: Fact) -> list[Rule]:
        rules = self.rules(fact)
        for rule in rules:
            self._index.add(rule)
        lonely = set(terms.variables(fact.left)) ^ set(terms.variables(fact.right))
        self._spare[fact] = {var: self._least.get(terms.variable_sort(var), var) for var in lonely}
        self._normal.clear()
        return rules

    def remove(self, rules: list[Rule]) -> None:
        for rule in rules:
            self._index.remove(rule)
        self._normal.clear()

    def apply(self, rule: Rule, values: Substitution, term: Term) -> Term | None:
        if rule.oriented:
            return terms.substitute(rule.right, values)
        self.budget.spend()
        result = terms.substitute(rule.right, self._spare[rule.fact] | values)
        return result if self.greater(term, result) else None

    def _step(self, term: Term) -> tuple[Rule, Term] | None:
        self.budget.spend()
        for rule, values in self._index.matches(term):
            if (result := self.apply(rule, values, term)) is not None:
                return rule, result
        return None

    def normal(self, term: Term) -> Term:
        if isinstance(term, int):
            return term
        found = self._normal.get(term)
        if found is None:
            inner = (term[0], *[self.normal(argument) for argument in term[1:]])
            found = self._normal.get(inner)
            if found is None:
                step = self._step(inner)
                found = self._normal[inner] = self.normal(step[1]) if step else inner
            self._normal[term] = found
        return found

    def trace(self, term: Term) -> tuple[Term, Chain]:
        """The normal form, and the way there."""
        chain: list[Link] = []

        def visit(whole: Term, path: Path) -> Term:
            while self.normal(part := terms.at(whole, path)) != part:
                for index in range(len(terms.arguments(part))):
                    whole = visit(whole, (*path, index + 1))
                if step := self._step(terms.at(whole, path)):
                    before, whole = whole, terms.replace(whole, path, step[1])
                    chain.append(Link(before, whole, step[0].fact, step[0].forward, path))
            return whole

        return visit(term, ()), tuple(chain)

    def instance(self, left: Term, right: Term) -> Link | None:
        """One step from `left` to `right` by an equation that has no orientation."""
        path: Path = ()
        a, b = left, right
        while True:
            for rule, values in self._index.matches(a):
                if terms.match(rule.right, b, values) is not None:
                    return Link(left, right, rule.fact, rule.forward, path)
            if isinstance(a, int) or isinstance(b, int) or a[0] != b[0]:
                return None
            differing = [index for index in range(1, len(a)) if a[index] != b[index]]
            if len(differing) != 1:
                return None
            path, a, b = (*path, differing[0]), a[differing[0]], b[differing[0]]
