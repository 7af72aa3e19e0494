"""The well-known forms that seem to hold in a setting, and what commutativity does to a law."""

import functools
import itertools
from collections.abc import Iterator, Sequence

from lean.auto import terms
from lean.auto.explore import formulas, naming
from lean.auto.explore.examples import Examples
from lean.auto.explore.law import Law
from lean.auto.explore.obvious import Known
from lean.auto.explore.setting import Setting
from lean.auto.explore.shapes import Instance, Instantiator, shapes
from lean.auto.terms import EQ, PROP, Term

_MAX_VARIANTS = 32


class Forms:
    def __init__(self, setting: Setting, operations: Sequence[str], examples: Examples) -> None:
        self._setting = setting
        self._operations = operations
        self._examples = examples
        self.instantiator = Instantiator(setting, operations, self._constants(), self._commutes)

    def _constants(self) -> list[Term]:
        """Also such as `succ zero` and `-1`, if they have no name."""
        setting, described = self._setting, self._setting.operations
        named: list[Term] = [(it,) for it in self._operations if not described[it].arguments]
        values = {(setting.sort_of(it), self._examples.values(it)) for it in named}
        compound: list[Term] = [
            (name, constant)
            for name, constant in itertools.product(self._operations, named)
            if described[name].arguments
            == (described[name].result,)
            == (setting.sort_of(constant),)
            and described[name].kind != "defined"
        ]
        return named + [
            it for it in compound if (setting.sort_of(it), self._examples.values(it)) not in values
        ]

    def _commutes(self, name: str) -> bool:
        each = self._setting.operations.get(name)
        if not each or name not in self._operations or each.result == PROP:
            return False
        if len(each.arguments) != 2 or len({*each.arguments}) != 1:
            return False
        a, b = each.parameters
        return self._examples.holds((EQ, (name, a, b), (name, b, a)))

    @functools.cached_property
    def laws(self) -> list[Law]:
        def awkwardness(instance: Instance) -> tuple[int, int]:
            # A newer operation is better explained by an older one than the other way round.
            outer = terms.head(instance.chosen.get("f", 0)) or ""
            return len(instance.flipped), -self._setting.levels.get(outer, 0)

        return [
            Law(self._setting.index, it.law, naming.phrase(self._setting, it), it)
            for shape in shapes()
            if shape.rank
            for it in sorted(self.instantiator.instances(shape), key=awkwardness)
            if self._examples.holds(it.law)
        ]

    @functools.cached_property
    def _by_key(self) -> dict[str, Law]:
        return {formulas.key(law.formula): law for law in reversed(self.laws)}

    def dressed(self, formula: Term) -> Law:
        """An enumerated law in its well-known form if it has one, or else tidied up."""
        for variant in itertools.islice(self._variants(formula), _MAX_VARIANTS):
            if law := self._by_key.get(formulas.key(variant)):
                return law
        formula = self._constants_last(formula)
        if terms.head(formula) == EQ:
            left, right = terms.arguments(formula)
            newest = self._setting.levels.get(terms.head(right) or "", 0)
            if terms.variables(right) and newest > self._setting.level(left):
                formula = (EQ, right, left)
        formula = formulas.renumbered(formula)
        return Law(self._setting.index, formula, naming.description(self._setting, formula))

    def _constants_last(self, term: Term) -> Term:
        if isinstance(term, int):
            return term
        parts = [self._constants_last(part) for part in term[1:]]
        if self._commutes(term[0]):
            parts.sort(key=lambda part: not terms.variables(part))
        return (term[0], *parts)

    def _variants(self, term: Term) -> Iterator[Term]:
        """With the arguments of commutative operations in every order."""
        if isinstance(term, int):
            yield term
            return
        swaps = self._commutes(term[0])
        for parts in itertools.product(*map(self._variants, term[1:])):
            yield from [(term[0], *parts), (term[0], *parts[::-1])][: 1 + swaps]

    def repeats(self, law: Law, known: Known) -> bool:
        """Whether only commutativity sets it apart from a known law, and not in a customary way."""
        count = 1 if law.shape and law.shape.has_mirror_image else _MAX_VARIANTS
        return any(map(known.states, itertools.islice(self._variants(law.formula), count)))

    def mirrored(self, term: Term) -> Term:
        if isinstance(term, int):
            return term
        each, parts = self._setting.operations.get(term[0]), [*map(self.mirrored, term[1:])]
        swaps = each is not None and each.arguments == (each.result,) * 2
        return (term[0], *parts[:: -1 if swaps else 1])
