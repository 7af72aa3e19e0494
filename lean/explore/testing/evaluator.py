"""Runs a setting's definitions over one finite model of its axioms."""

from __future__ import annotations

import itertools
import math
import operator
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from lean.explore import formulas
from lean.explore.setting import CASES, IF, LAMBDA, Operation, Setting
from lean.prover.first_order import terms
from lean.prover.first_order.models import Model
from lean.prover.first_order.terms import AND, EQ, EXISTS, FORALL, IFF, IMPLIES, NOT, OR, Term

#: A number for an element or a constructed value, a truth value, a function's table, or a
#: Python function where the domain is infinite.
Value = Any
Code = Callable[[dict[int, Value]], Value]

_FUEL = 1500
_MAX_DEPTH = 90
_MAX_FINITE = 600
_SAMPLES = 24
_FEW = 14


class TooBig(Exception):
    """The value is not worth the work."""


def _power(base: int, exponent: int) -> int:
    if exponent * base.bit_length() > 256:
        raise TooBig
    return int(base**exponent)


ARITHMETIC: dict[str, Callable[..., Value]] = {
    "Nat.zero": lambda: 0,
    "Nat.succ": lambda a: a + 1,
    "Nat.add": operator.add,
    "Nat.sub": lambda a, b: max(a - b, 0),
    "Nat.mul": operator.mul,
    "Nat.div": lambda a, b: a // b if b else 0,
    "Nat.mod": lambda a, b: a % b if b else a,
    "Nat.pow": _power,
    "Nat.gcd": math.gcd,
    "Nat.le": operator.le,
    "Nat.ble": operator.le,
    "Nat.lt": operator.lt,
    "Nat.beq": operator.eq,
}


class World:
    def __init__(self, setting: Setting, model: Model) -> None:
        self.setting = setting
        self.model = model
        #: A constructed value is its place in this list, so that comparing it costs nothing.
        self._cells: list[tuple[str, tuple[Value, ...]]] = []
        self._functions: dict[str, Callable[..., Value]] = {}
        self._finite: dict[int, list[Value] | None] = {}
        self._samples: dict[int, list[Value]] = {}
        self._fuel = _FUEL
        self._depth = 0

    def elements(self, sort: int) -> list[Value] | None:
        """All of them, if they are few."""
        if sort not in self._finite:
            # A sort that is reached again from itself is infinite.
            self._finite[sort] = None
            self._finite[sort] = self._list(sort)
        return self._finite[sort]

    def _list(self, sort: int) -> list[Value] | None:
        described = self.setting.sorts[sort]
        if described.kind in ("prop", "bool"):
            return [False, True]
        if described.kind == "abstract":
            return list(range(self.model.sizes[sort]))
        if described.kind == "function":
            domain, values = map(self.elements, described.sides)
            if domain is None or values is None or len(values) ** len(domain) > _MAX_FINITE:
                return None
            return list(itertools.product(values, repeat=len(domain)))
        found: list[Value] = []
        for name in described.constructors:
            fields = [self.elements(it) for it in self.setting.operations[name].arguments]
            choices = [it for it in fields if it is not None]
            if len(choices) < len(fields) or math.prod(map(len, choices)) > _MAX_FINITE:
                return None
            found += itertools.starmap(self.function(name), itertools.product(*choices))
        return found if described.kind == "data" else None

    def samples(self, sort: int) -> list[Value]:
        """Some elements, small ones first."""
        if (everything := self.elements(sort)) is not None:
            return everything
        if sort not in self._samples:
            found = self._samples.setdefault(sort, [])
            self._sample(sort, found, random.Random(sort))
        return self._samples[sort]

    def _sample(self, sort: int, found: list[Value], dice: random.Random) -> None:
        described = self.setting.sorts[sort]
        if described.kind == "nat":
            found += (*range(10), 12, 17, 40)
        elif described.kind == "function":
            for seed in range(_SAMPLES):
                found.append(
                    self._tabulated(described.sides[0], self._any(described.sides[1], seed))
                )
        for round_ in range(_FEW):
            if round_ >= 6 and len(found) >= _FEW:
                break
            for name in described.constructors:
                # Few different elements, so that they repeat.
                arguments = self.setting.operations[name].arguments
                fields = [self.samples(it)[: None if it == sort else 4] for it in arguments]
                made = {
                    self.function(name)(*map(dice.choice, fields)): None
                    for _ in range(20 if all(fields) else 0)
                }
                new = [value for value in made if value not in found]
                # The newest last: it is the largest, and the next round builds on it.
                found += sorted(new)[-(8 if round_ < 4 else 3) :]

    def _any(self, sort: int, seed: object) -> Callable[..., Value]:
        """An arbitrary function into the sort."""

        def run(*given: Value) -> Value:
            if not (choices := self.samples(sort)):
                raise TooBig
            return random.Random(repr((seed, given))).choice(choices)

        return run

    def _tabulated(self, domain: int, function: Callable[[Value], Value]) -> Value:
        everything = self.elements(domain)
        return function if everything is None else tuple(map(function, everything))

    def total(self, name: str) -> Callable[..., Value]:
        """The operation, with `None` for what is too big to compute."""
        if name in self.model.tables:
            table = self.model.tables[name]
            return lambda *given: table.get(given)
        function = self.function(name)
        known: dict[tuple[Value, ...], Value] = {}

        def run(*given: Value) -> Value:
            if given not in known:
                known[given] = None if None in given else self.attempt(function, *given)
            return known[given]

        return run

    def attempt(self, function: Callable[..., Value], *given: Value) -> Value:
        self._fuel, self._depth = _FUEL, 0
        try:
            return function(*given)
        except (TooBig, RecursionError):
            return None

    def function(self, name: str) -> Callable[..., Value]:
        if name not in self._functions:
            known: dict[tuple[Value, ...], Value] = {}
            meaning: list[Callable[..., Value]] = []

            def run(*given: Value) -> Value:
                if given not in known:
                    self._fuel -= 1
                    self._depth += 1
                    if self._fuel < 0 or self._depth > _MAX_DEPTH:
                        raise TooBig
                    known[given] = meaning[0](*given)
                    self._depth -= 1
                return known[given]

            def construct(*fields: Value) -> Value:
                if fields not in known:
                    known[fields] = len(self._cells)
                    self._cells.append((name, fields))
                return known[fields]

            each = self.setting.operations[name]
            if each.kind == "constructor" and self.setting.sorts[each.result].kind == "data":
                self._functions[name] = construct
            elif each.kind == "inductive":
                self._functions[name] = lambda *given: meaning[0](*given)
                meaning.append(self._derivable(each))
            else:
                # Entered first, because the definition may call it.
                self._functions[name] = run
                meaning.append(self._meaning(name, each))
        return self._functions[name]

    def _meaning(self, name: str, each: Operation) -> Callable[..., Value]:
        if name in self.model.tables:
            table = self.model.tables[name]
            return lambda *given: table[given]
        if each.kind == "defined":
            code, parameters = self.compile(each.body[0]), each.parameters
            return lambda *given: code(dict(zip(parameters, given, strict=True)))
        if each.kind == "constructor":
            return lambda: each.word == "true"
        if each.kind == "call":
            domain = self.elements(each.arguments[1])
            if domain is None:
                return lambda function, value: function(value)
            return lambda table, value: table[domain.index(value)]
        return ARITHMETIC.get(each.kind) or self._any(each.result, name)

    def compile(self, term: Term) -> Code:
        if isinstance(term, int):
            return operator.itemgetter(term)
        head, *parts = term
        if head.startswith("#"):
            numeral = int(head[1:])
            return lambda _: numeral
        if head in (FORALL, EXISTS, LAMBDA):
            return self._binder(head, *parts)
        if head == CASES:
            return self._cases(*parts)
        codes = [self.compile(part) for part in parts]
        if head in self.setting.operations:
            function = self.function(head)
            return lambda values: function(*[code(values) for code in codes])
        a, b, c = (*codes, *[operator.not_] * 3)[:3]
        logic: dict[str, Code] = {
            EQ: lambda values: a(values) == b(values),
            IFF: lambda values: a(values) == b(values),
            NOT: lambda values: not a(values),
            AND: lambda values: a(values) and b(values),
            OR: lambda values: a(values) or b(values),
            IMPLIES: lambda values: not a(values) or b(values),
            IF: lambda values: b(values) if a(values) else c(values),
            "True": lambda _: True,
            "False": lambda _: False,
        }
        return logic[head]

    def _binder(self, head: str, var: int, body: Term) -> Code:
        code, sort = self.compile(body), terms.variable_sort(var)
        if head == LAMBDA:
            return lambda values: self._tabulated(sort, lambda it: code({**values, var: it}))
        fold = all if head == FORALL else any
        return lambda values: fold(code({**values, var: it}) for it in self._near(sort, values))

    def _near(self, sort: int, values: dict[int, Value]) -> Sequence[Value]:
        """Where a witness is sought: among the samples and the parts of the values at hand."""
        if (everything := self.elements(sort)) is not None:
            return everything
        found = dict.fromkeys(self.samples(sort))
        todo = [(terms.variable_sort(var), value) for var, value in values.items()]
        for own, value in todo:
            kind = self.setting.sorts[own].kind
            if len(todo) > _MAX_DEPTH or (kind == "nat" and value > _MAX_DEPTH):
                raise TooBig
            if own == sort:
                found |= dict.fromkeys(range(value + 2) if kind == "nat" else [value])
            if kind == "data":
                name, fields = self._cells[value]
                todo += zip(self.setting.operations[name].arguments, fields, strict=True)
        return list(found)

    def _cases(self, subject: Term, *alternatives: Term) -> Code:
        value_of = self.compile(subject)
        branches = list(zip(alternatives[::2], map(self.compile, alternatives[1::2]), strict=True))

        def run(values: dict[int, Value]) -> Value:
            value = value_of(values)
            for pattern, code in branches:
                bound: dict[int, Value] = {}
                if self._matches(pattern, value, bound):
                    return code(values | bound)
            raise TooBig

        return run

    def _matches(self, pattern: Term, value: Value, bound: dict[int, Value]) -> bool:
        """False if the value is not of that form. What is no constructor is passed over."""
        if isinstance(pattern, int):
            return bool(bound.setdefault(pattern, value) == value)
        head, *parts = pattern
        each = self.setting.operations.get(head)
        if not parts:
            return bool((self.function(head)() if each else head == "True") == value)
        if each and each.kind == "constructor":
            name, fields = self._cells[value]
            pairs = zip(parts, fields, strict=True)
            return name == head and all(self._matches(*pair, bound) for pair in pairs)
        if each and each.kind in ("Nat.succ", "Nat.add") and not terms.variables(*parts[1:]):
            step = self.compile(parts[1])({}) if parts[1:] else 1
            return value >= step and self._matches(parts[0], value - step, bound)
        return True

    def _derivable(self, relation: Operation) -> Callable[..., bool]:
        """Searches backwards through the rules of an inductive relation."""
        rules = []
        for rule in map(formulas.opened, relation.body):
            premises, conclusion = formulas.split(rule)
            patterns = terms.arguments(conclusion)
            codes = [list(map(self.compile, part)) for part in (patterns, premises)]
            rules.append((patterns, formulas.free_variables(rule), *codes))
        derived: set[tuple[Value, ...]] = set()
        underivable: set[tuple[Value, ...]] = set()
        visited: set[tuple[Value, ...]] = set()

        def derivations(given: tuple[Value, ...]) -> Iterator[bool]:
            for patterns, variables, results, premises in rules:
                bound: dict[int, Value] = {}
                if all(self._matches(*pair, bound) for pair in zip(patterns, given, strict=True)):
                    rest = [var for var in variables if var not in bound]
                    around = dict(zip(relation.parameters, given, strict=True))
                    near = (self._near(terms.variable_sort(var), around) for var in rest)
                    for guess in itertools.islice(itertools.product(*near), _MAX_FINITE):
                        values = bound | dict(zip(rest, guess, strict=True))
                        yield tuple(code(values) for code in results) == given and all(
                            code(values) for code in premises
                        )

        def visit(given: tuple[Value, ...]) -> bool:
            if given not in derived and given not in underivable and given not in visited:
                visited.add(given)
                self._fuel -= 1
                if self._fuel < 0:
                    raise TooBig
                if any(derivations(given)):
                    derived.add(given)
            return given in derived

        def run(*given: Value) -> bool:
            if visited:
                return visit(given)
            # A goal that leads back to itself counts as false, so repeat until nothing is new.
            try:
                before = -1
                while before < len(derived):
                    before = len(derived)
                    visited.clear()
                    if visit(given):
                        return True
                underivable.update(visited - derived)
                return False
            finally:
                visited.clear()

        return run
