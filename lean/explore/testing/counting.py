"""Gives finite models a hold on axioms that count: those with `a ^ n`, `n • a` or a cast."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace

from lean.explore import formulas
from lean.explore.setting import CASES, IF, Operation, Setting
from lean.explore.testing.evaluator import ARITHMETIC
from lean.prover.first_order import terms
from lean.prover.first_order.terms import EQ, FALSE, TRUE, Term

_SUMS = ("Nat.zero", "Nat.succ", "Nat.add", "Nat.sub", "Nat.mul")
#: A model finder needs a variable for each subterm, so long instances are of no use to it.
_HEAVIEST = 24


def _number(term: Term) -> int | None:
    head = terms.head(term) or ""
    return int(head[1:]) if head.startswith("#") else None


def _computed(setting: Setting, term: Term, values: Mapping[int, Term]) -> Term:
    """With each definition unfolded whose numbers are known. It may raise `RecursionError`."""
    if isinstance(term, int):
        return values.get(term, term)
    if term[0] in (CASES, IF):
        subject = _computed(setting, term[1], values)
        if term[0] == IF and subject in (TRUE, FALSE):
            return _computed(setting, term[2 if subject == TRUE else 3], values)
        if term[0] == CASES and (count := _number(subject)) is not None:
            # The cases of a number are `0` and `n + 1`, in this order.
            rest: dict[int, Term] = dict.fromkeys(terms.variables(term[4]), (f"#{count - 1}",))
            return _computed(setting, term[5 if count else 3], {**values, **rest})
        return term
    parts = [_computed(setting, part, values) for part in term[1:]]
    numbers = [number for number in map(_number, parts) if number is not None]
    each = setting.operations.get(term[0])
    if term[0] == EQ and len(numbers) == 2:
        return TRUE if parts[0] == parts[1] else FALSE
    if each and each.kind in _SUMS and len(numbers) == len(parts):
        return (f"#{ARITHMETIC[each.kind](*numbers)}",)
    if each and each.kind == "defined" and not formulas.bound_variables(each.body[0]):
        return _computed(setting, each.body[0], dict(zip(each.parameters, parts, strict=True)))
    return (term[0], *parts)


def numeric_variables(setting: Setting, law: Term) -> list[int]:
    free = formulas.free_variables(law)
    return [var for var in free if setting.sorts[terms.variable_sort(var)].kind == "nat"]


def instances(setting: Setting, law: Term) -> Iterator[Term]:
    """What it says for the smallest numbers, written out: `a ^ 2 = 1` is `1 * a * a = 1`."""
    counters = numeric_variables(setting, law)
    for numbers in itertools.product(range(5 - min(len(counters), 3)), repeat=len(counters)):
        values: dict[int, Term] = {it: (f"#{n}",) for it, n in zip(counters, numbers, strict=True)}
        try:
            found = _computed(setting, law, values)
        except RecursionError:
            return
        sides = terms.arguments(found)
        is_trivial = found == TRUE or (terms.head(found) == EQ and sides[0] == sides[1])
        if not is_trivial and (not counters or formulas.weight(found) <= _HEAVIEST):
            yield found


def with_recursions(setting: Setting) -> Setting:
    """An operation is defined, not opaque, if axioms give it at `0` and at each next number."""
    defined = {
        name: replace(each, kind="defined", body=(body,))
        for name, each in setting.operations.items()
        if each.kind == "opaque" and (body := _recursion(setting, name, each))
    }
    return replace(setting, operations={**setting.operations, **defined})


def _recursion(setting: Setting, name: str, each: Operation) -> Term | None:
    counters = numeric_variables(setting, (name, *each.parameters))
    if len(counters) != 1:
        return None
    (counter,) = counters
    cases = [*_equations(setting, name, each.parameters, counter)]
    at = {_number(_computed(setting, pattern, {})): (pattern, value) for pattern, value in cases}
    for pattern, value in cases if 0 in at else ():
        # `a ^ (m + n)` says what the next number gives, once `a ^ 1` is known.
        if len(terms.variables(pattern)) == 2 and 1 in at:
            last, (one, first) = terms.variables(pattern)[1], at[1]
            pattern, value = (terms.substitute(it, {last: one}) for it in (pattern, value))
            call = terms.substitute((name, *each.parameters), {counter: one})
            value = formulas.swapped(value, call, first)
        if len(earlier := terms.variables(pattern)) == 1 and _is_successor(setting, pattern):
            call = terms.substitute((name, *each.parameters), {counter: earlier[0]})
            if all(it == call for it in formulas.parts_of(value) if terms.head(it) == name):
                return (CASES, counter, *at[0], pattern, value)
    return None


def _is_successor(setting: Setting, pattern: Term) -> bool:
    (var,) = terms.variables(pattern)
    values = (_number(_computed(setting, pattern, {var: (f"#{n}",)})) for n in (0, 1))
    return [*values] == [1, 2] and terms.arguments(pattern)[0] == var


def _equations(
    setting: Setting, name: str, parameters: tuple[int, ...], counter: int
) -> Iterator[tuple[Term, Term]]:
    """Each number and value that an axiom gives the operation, at its other `parameters`."""
    laws = (it.law for it in setting.given if it.assumed and terms.head(it.law) == EQ)
    for law in laws:
        sides = terms.arguments(terms.substitute(law, terms.renaming(law, start=len(parameters))))
        for call, value in (sides, sides[::-1]):
            if terms.head(call) != name or {*terms.variables(value)} - {*terms.variables(call)}:
                continue
            given = dict(zip(parameters, terms.arguments(call), strict=True))
            pattern = given.pop(counter)
            names: dict[int, Term] = {it: own for own, it in given.items() if isinstance(it, int)}
            if len(names) == len(given):
                yield pattern, terms.substitute(value, names)
