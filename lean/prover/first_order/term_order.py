"""The term orders that say which way an equation simplifies."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from lean.prover.first_order import terms
from lean.prover.first_order.terms import EQ, PROP, TRUE, Term
from lean.prover.first_order.vocabulary import Vocabulary

TermOrder = Callable[[Term, Term], bool]


def precedence(vocabulary: Vocabulary, equations: Iterable[Term]) -> dict[str, int]:
    """Ranks symbols so that an operation is above those that it distributes over or unfolds to."""
    below: dict[str, set[str]] = {name: set() for name in vocabulary.symbols}
    for equation in equations:
        if terms.head(equation) == EQ:
            left, right = terms.arguments(equation)
            if terms.size(left) > terms.size(right):
                left, right = right, left
            if (name := terms.head(left)) in below and terms.head(right) != name:
                below[name] |= terms.symbols(right) - {name}
    for _ in range(3):
        below = {
            name: own.union(*(below.get(other, ()) for other in own)) for name, own in below.items()
        }

    def rank(name: str) -> tuple[object, ...]:
        symbol = vocabulary.symbols[name]
        arity = len(symbol.arguments)
        if symbol.kind == "constructor" or not arity:
            return (False, arity, symbol.kind == "local")
        unary_law = arity == 1 and symbol.kind != "defined"
        return (True, symbol.result == PROP, symbol.kind == "defined", unary_law, len(below[name]))

    ranks = {name: index for index, name in enumerate(sorted(below, key=rank), 1)}
    return dict.fromkeys(terms.CONNECTIVES, len(ranks) + 1) | ranks | {"True": 0}


def knuth_bendix(ranks: Mapping[str, int], weightless: str | None = None) -> TermOrder:
    """By size, then precedence. `weightless` is a unary symbol that outranks all others."""

    def weigh(term: Term, counts: dict[int, int], sign: int) -> int:
        total = 0
        stack: list[Any] = [term]
        while stack:
            part = stack.pop()
            if type(part) is int:
                counts[part] = counts.get(part, 0) + sign
                total += 1
            else:
                total += part[0] != weightless
                stack += part[1:]
        return total

    def greater(s: Any, t: Any) -> bool:
        if type(s) is int:
            return False
        counts: dict[int, int] = {}
        difference = weigh(s, counts, 1) - weigh(t, counts, -1)
        if difference < 0 or (counts and min(counts.values()) < 0):
            return False
        if difference or type(t) is int:
            return True
        if s[0] != t[0]:
            return t[0] != weightless and (s[0] == weightless or ranks[s[0]] > ranks[t[0]])
        return next((greater(a, b) for a, b in zip(s, t, strict=True) if a != b), False)

    return greater


def lexicographic_path(ranks: Mapping[str, int]) -> TermOrder:
    """By precedence first, so that it multiplies out and unfolds even where terms grow."""

    def contains(s: Any, var: int) -> bool:
        return s == var if type(s) is int else any(contains(part, var) for part in s[1:])

    def greater(s: Any, t: Any) -> bool:
        if type(s) is int:
            return False
        if type(t) is int:
            return contains(s, t)
        start = 1
        if s[0] == t[0]:
            while start < len(s) and s[start] == t[start]:
                start += 1
            if start == len(s):
                return False
            if greater(s[start], t[start]):
                return all(greater(s, part) for part in t[start + 1 :])
            start += 1
        elif t == TRUE or ranks[s[0]] > ranks[t[0]]:
            return all(greater(s, part) for part in t[1:])
        return any(part == t or greater(part, t) for part in s[start:])

    return greater
