"""Laws as open formulas, whose free variables range over everything."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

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
    Term,
)

#: Premises and a conclusion.
Rule = tuple[tuple[Term, ...], Term]


def implication(premises: Sequence[Term], conclusion: Term) -> Term:
    for premise in reversed(premises):
        conclusion = (IMPLIES, premise, conclusion)
    return conclusion


def split(law: Term) -> Rule:
    premises = []
    while terms.head(law) == IMPLIES:
        premise, law = terms.arguments(law)
        premises.append(premise)
    return tuple(premises), law


def opened(law: Term) -> Term:
    """Without the quantifiers that could stand in front."""
    head, parts = terms.head(law), terms.arguments(law)
    if head == FORALL:
        return opened(parts[1])
    return (IMPLIES, parts[0], opened(parts[1])) if head == IMPLIES else law


def conjuncts(formula: Term) -> tuple[Term, ...]:
    if terms.head(formula) != AND:
        return (formula,)
    return tuple(each for part in terms.arguments(formula) for each in conjuncts(part))


def rules(law: Term, premises: tuple[Term, ...] = ()) -> Iterator[Rule]:
    """Both directions of an equivalence and each part of a conjunction, one by one."""
    head, parts = terms.head(law), terms.arguments(law)
    if head == IMPLIES:
        yield from rules(parts[1], premises + conjuncts(parts[0]))
    elif head == IFF:
        yield from rules((IMPLIES, *parts), premises)
        yield from rules((IMPLIES, *parts[::-1]), premises)
    elif head == AND:
        for part in parts:
            yield from rules(part, premises)
    elif head == FORALL:
        yield from rules(parts[1], premises)
    elif head == NOT:
        yield from rules((IMPLIES, parts[0], FALSE), premises)
    else:
        yield premises, law


def parts_of(term: Term) -> list[Term]:
    """Every subterm, once for each occurrence."""
    found = [term]
    for part in found:
        if type(part) is not int:
            found += terms.arguments(part)
    return found


def bound_variables(formula: Term) -> set[int]:
    binders = (part for part in parts_of(formula) if terms.head(part) in (FORALL, EXISTS))
    return {terms.arguments(binder)[0] for binder in binders}


def free_variables(formula: Term) -> list[int]:
    bound = bound_variables(formula)
    return [var for var in terms.variables(formula) if var not in bound]


def numbering(variables: Iterable[int]) -> dict[int, Term]:
    """Numbers the variables of each sort from zero."""
    seen: Counter[int] = Counter()
    numbers: dict[int, Term] = {}
    for var in variables:
        sort = terms.variable_sort(var)
        numbers[var] = terms.variable(seen[sort], sort)
        seen[sort] += 1
    return numbers


def renumbered(formula: Term) -> Term:
    return terms.substitute(formula, numbering(terms.variables(formula)))


def readings(formula: Term) -> Iterator[Term]:
    """The formula with its equations, equivalences and premises in every order."""
    head, parts = terms.head(formula), terms.arguments(formula)
    if head == IMPLIES:
        premises, conclusion = split(formula)
        for *given, result in itertools.product(*map(readings, (*premises, conclusion))):
            orders = itertools.permutations(given) if len(given) < 4 else [tuple(given)]
            yield from (implication(order, result) for order in orders)
    elif head in (EQ, IFF, AND, OR):
        for left, right in itertools.product(*map(readings, parts)):
            yield from ((head, left, right), (head, right, left))
    elif head in (NOT, FORALL, EXISTS):
        yield from ((head, *parts[:-1], body) for body in readings(parts[-1]))
    else:
        yield formula


def key(law: Term) -> str:
    """Equal for laws that differ only in order, direction and the names of variables."""
    return min(repr(renumbered(each)) for each in itertools.islice(readings(law), 64))


def weight(formula: Term) -> int:
    """How many symbols and variables it has."""
    return sum(terms.head(part) not in terms.CONNECTIVES for part in parts_of(formula))


def swapped(term: Term, old: Term, new: Term) -> Term:
    """With `new` at each occurrence of `old`."""
    if term == old:
        return new
    if isinstance(term, int):
        return term
    return (term[0], *(swapped(part, old, new) for part in term[1:]))
