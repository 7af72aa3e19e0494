"""Tells whether a law says nothing beyond a step or two from what is known."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lean.explore import formulas
from lean.explore.formulas import Rule
from lean.prover.first_order import terms
from lean.prover.first_order.terms import EQ, FALSE, TRUE, Term

_MAX_NODES = 70
_MAX_MATCHES = 150

Node = tuple[object, ...]


def _faces(atom: Term) -> tuple[Term, ...]:
    return (atom, (EQ, *terms.arguments(atom)[::-1])) if terms.head(atom) == EQ else (atom,)


@dataclass(frozen=True)
class _Move:
    """Where `triggers` are found and `premises` hold, `conclusion` does."""

    premises: tuple[Term, ...]
    triggers: tuple[Term, ...]
    conclusion: Term
    heads: frozenset[str]


def _moves(rule: Rule) -> Iterator[_Move]:
    premises, conclusion = rule
    if formulas.bound_variables(formulas.implication(*rule)):
        return
    sides = tuple(it for it in terms.arguments(conclusion) if not isinstance(it, int))
    options = [(side,) for side in sides] if terms.head(conclusion) == EQ else []
    if premises or terms.head(conclusion) != EQ:
        options = [sides if terms.head(conclusion) != EQ else sides[:1], *options[1:]]
        options += [(conclusion,)] * (terms.head(conclusion) != EQ)
    for triggers in options:
        if set(terms.variables(conclusion)) <= set(terms.variables(*premises, *triggers)):
            heads = frozenset(terms.symbols(*premises, *triggers))
            yield _Move(premises, triggers, conclusion, heads)


class Known:
    """Laws that need not be stated again."""

    def __init__(self, laws: Iterable[Term] = ()) -> None:
        self.laws: list[Term] = []
        self._keys: set[str] = set()
        self._rules: defaultdict[str | None, list[Rule]] = defaultdict(list)
        self._moves: list[_Move] = []
        for law in laws:
            self.add(law)

    def add(self, law: Term) -> None:
        if not self.states(law):
            self.laws.append(law)
            self._keys.add(formulas.key(law))
            for rule in formulas.rules(law):
                self._rules[terms.head(rule[1])].append(rule)
                self._moves += _moves(rule)

    def states(self, law: Term) -> bool:
        return formulas.key(law) in self._keys

    def covers(self, law: Term) -> bool:
        """Whether each part of it is an instance of a known law."""
        return all(map(self._covers, formulas.rules(law)))

    def _covers(self, rule: Rule) -> bool:
        facts = [face for premise in rule[0] for face in _faces(premise)]

        def met(wanted: tuple[Term, ...], found: terms.Substitution | None) -> bool:
            if found is None or not wanted:
                return found is not None
            return any(met(wanted[1:], _match(wanted[0], fact, found)) for fact in facts)

        return rule[1] in facts or any(
            met(premises, _match(conclusion, face, {}))
            for premises, conclusion in self._rules[terms.head(rule[1])]
            for face in _faces(rule[1])
        )

    def yields(self, law: Term, rounds: int = 2) -> bool:
        """Whether a few rounds of applying all known laws at once reach it."""
        return all(_Graph(self._moves).reaches(rule, rounds) for rule in formulas.rules(law))


def _match(pattern: Term, term: Term, found: terms.Substitution) -> terms.Substitution | None:
    matched = terms.match(pattern, term, found)
    # Only an equation between variables could be matched across sorts.
    crossed = matched and any(
        isinstance(value, int) and terms.variable_sort(var) != terms.variable_sort(value)
        for var, value in matched.items()
    )
    return None if crossed else matched


class _Graph:
    """The terms of one goal, and the terms met on the way, in classes of equals."""

    def __init__(self, moves: list[_Move]) -> None:
        self._moves = moves
        self._parents: list[int] = []
        self._nodes: dict[Node, int] = {}
        self._by_head: defaultdict[object, list[tuple[Node, int]]] = defaultdict(list)
        self._by_class: defaultdict[tuple[object, int], list[Node]] = defaultdict(list)

    def _find(self, member: int) -> int:
        while self._parents[member] != member:
            member = self._parents[member]
        return member

    def _enter(self, term: Term, values: dict[int, int] | None = None) -> int:
        if isinstance(term, int):
            if values is not None:
                return self._find(values[term])
            node: Node = (term,)
        else:
            node = (term[0], *[self._enter(part, values) for part in term[1:]])
        if node not in self._nodes:
            self._nodes[node] = len(self._parents)
            self._parents.append(len(self._parents))
        return self._find(self._nodes[node])

    def _sides(self, atom: Term, values: dict[int, int] | None = None) -> tuple[int, int]:
        left, right = terms.arguments(atom) if terms.head(atom) == EQ else (atom, TRUE)
        first, second = self._enter(left, values), self._enter(right, values)
        return self._find(first), second

    def _state(self, atom: Term, values: dict[int, int] | None = None) -> None:
        first, second = self._sides(atom, values)
        self._parents[max(first, second)] = min(first, second)

    def _close(self) -> None:
        """Merge what has equal arguments, and index the result."""
        merged = True
        while merged:
            merged, old, self._nodes = False, self._nodes, {}
            for (head, *parts), member in old.items():
                own = self._find(member)
                node = (head, *[self._find(part) for part in parts])  # type: ignore[arg-type]
                other = self._find(self._nodes.setdefault(node, own))
                if other != own:
                    merged, self._parents[max(own, other)] = True, min(own, other)
        self._by_head.clear()
        self._by_class.clear()
        for node, member in self._nodes.items():
            self._by_head[node[0]].append((node, self._find(member)))
            self._by_class[node[0], self._find(member)].append(node)

    def _within(self, pattern: Term, member: object, found: dict[int, int]) -> list[dict[int, int]]:
        assert isinstance(member, int)
        if isinstance(pattern, int):
            if pattern not in found:
                return [{**found, pattern: member}]
            return [found] if found[pattern] == member else []
        nodes = self._by_class.get((pattern[0], member), ())
        return [each for node in nodes for each in self._below(pattern, node, found)]

    def _below(self, pattern: Term, node: Node, found: dict[int, int]) -> list[dict[int, int]]:
        partial = [found]
        for part, member in zip(terms.arguments(pattern), node[1:], strict=True):
            partial = [more for each in partial for more in self._within(part, member, each)]
        return partial

    def _anywhere(self, pattern: Term, found: dict[int, int]) -> list[tuple[int, dict[int, int]]]:
        nodes = self._by_head.get(terms.head(pattern), ())
        return [(at, each) for node, at in nodes for each in self._below(pattern, node, found)]

    def _holding(self, atom: Term, found: dict[int, int]) -> list[dict[int, int]]:
        if terms.head(atom) != EQ:
            return self._within(atom, self._enter(TRUE), found)
        left, right = sorted(terms.arguments(atom), key=lambda it: isinstance(it, int))
        matches = self._anywhere(left, found)
        return [more for member, each in matches for more in self._within(right, member, each)]

    def _applications(self, move: _Move) -> list[dict[int, int]]:
        partial: list[dict[int, int]] = [{}]
        for premise in move.premises:
            partial = [more for each in partial for more in self._holding(premise, each)]
            del partial[_MAX_MATCHES:]
        for trigger in move.triggers:
            partial = [more for each in partial for _, more in self._anywhere(trigger, each)]
        return partial[:_MAX_MATCHES]

    def reaches(self, rule: Rule, rounds: int) -> bool:
        premises, conclusion = rule
        self._enter(TRUE)
        self._sides(conclusion)
        for premise in premises:
            self._state(premise)
        for round_ in itertools.count():
            self._close()
            if any(len(set(self._sides(goal))) == 1 for goal in (conclusion, FALSE)):
                return True
            if round_ == rounds or len(self._nodes) > _MAX_NODES:
                break
            heads = self._by_head.keys()
            steps = [
                (move.conclusion, values)
                for move in self._moves
                if heads >= move.heads
                for values in self._applications(move)
            ]
            for step in steps:
                self._state(*step)
        return False
