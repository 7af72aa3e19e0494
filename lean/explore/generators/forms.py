"""The well-known forms that seem to hold in a setting, and what commutativity does to a law."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lean.explore import formulas
from lean.explore.generators.shapes import Instance, Instantiator, shapes
from lean.explore.law import Law
from lean.explore.testing.evidence import Evidence
from lean.explore.testing.obvious import Known
from lean.explore.wording import naming
from lean.prover.first_order import terms
from lean.prover.first_order.terms import EQ, IMPLIES, PROP, Term

_MAX_VARIANTS = 32
_OF_ORDER = re.compile("bound|creasing|monotone|antitone|order-|least|greatest|One half")


class Forms:
    def __init__(self, evidence: Evidence, operations: Sequence[str]) -> None:
        self._setting = setting = evidence.setting
        self._operations = operations
        self._evidence = evidence
        self._examples = evidence.examples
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
        return self._swaps(name) and self._setting.operations[name].result != PROP

    def _is_symmetric(self, name: str) -> bool:
        return self._swaps(name) and self._setting.operations[name].result == PROP

    def _swaps(self, name: str) -> bool:
        each = self._setting.operations.get(name)
        if not each or name not in self._operations:
            return False
        if len(each.arguments) != 2 or len({*each.arguments}) != 1:
            return False
        a, b = each.parameters
        law = (IMPLIES if each.result == PROP else EQ, (name, a, b), (name, b, a))
        # The first models are often commutative, or discrete, by accident.
        return self._evidence.withstands(law, steps=40_000, largest=8)

    @functools.cached_property
    def laws(self) -> list[Law]:
        def awkwardness(instance: Instance) -> tuple[int, int]:
            # A newer operation is better explained by an older one than the other way round.
            outer = terms.head(instance.chosen.get("f", 0)) or ""
            return len(instance.flipped), -self._setting.levels.get(outer, 0)

        found = [
            self._law(it)
            for shape in shapes()
            if shape.rank
            for it in sorted(self.instantiator.instances(shape), key=awkwardness)
            if self._examples.holds(it.law) and self._suits(it)
        ]
        # A form with its arguments swapped gives way to another that says the same as it stands.
        straight = Known(it.formula for it in found if it.instance and not it.instance.flipped)
        return [
            it
            for it in found
            if not (it.instance and it.instance.flipped and it.is_classic)
            or it.instance.shape.has_mirror_image
            or not self.repeats(it, straight)
        ]

    def _suits(self, instance: Instance) -> bool:
        """A law holds "up to" an equivalence, not up to an order."""
        relation = terms.head(instance.chosen.get("R", 0)) or ""
        return " up to " not in instance.shape.doc or self._is_symmetric(relation)

    def _law(self, instance: Instance) -> Law:
        """The words of order do not suit a relation that is symmetric or not transitive."""
        shape = instance.shape
        relations = [terms.head(it) or "" for key, it in instance.chosen.items() if key in "RS"]
        unfit = _OF_ORDER.search(shape.doc) and not all(map(self._orders, relations))
        if shape.name and "_mono" in shape.name and all(map(self._is_symmetric, relations)):
            shape = replace(shape, name=shape.name.replace("_mono", "_congr"))
            instance = replace(instance, shape=shape)
        doc = "" if unfit else naming.phrase(self._setting, instance)
        return Law(self._setting.index, instance.law, doc, instance)

    def _orders(self, name: str) -> bool:
        sorts = self._setting.operations[name].arguments
        if len({*sorts}) != 1 or self._is_symmetric(name):
            return False
        a, b, c = (terms.variable(index, sorts[0]) for index in range(3))
        chained = formulas.implication([(name, a, b), (name, b, c)], (name, a, c))
        return self._examples.holds(chained)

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
            # A law about the newest operation has it on the left, also under an older one.
            if {*terms.variables(left)} <= {*terms.variables(right)}:
                newest = self._setting.level(right)
            if terms.variables(right) and newest > self._setting.level(left):
                formula = (EQ, right, left)
        formula = formulas.renumbered(formula)
        return Law(self._setting.index, formula)

    def _constants_last(self, term: Term) -> Term:
        if isinstance(term, int):
            return term
        parts = [self._constants_last(part) for part in term[1:]]
        if self._commutes(term[0]):
            parts.sort(key=lambda part: not terms.variables(part))
        return (term[0], *parts)

    def _variants(self, term: Term, *, commuting: bool = True) -> Iterator[Term]:
        """With the arguments of commutative operations and symmetric relations in every order."""
        if isinstance(term, int):
            yield term
            return
        swaps = self._swaps(term[0]) if commuting else self._is_symmetric(term[0])
        options = (self._variants(part, commuting=commuting) for part in term[1:])
        for parts in itertools.product(*options):
            yield from [(term[0], *parts), (term[0], *parts[::-1])][: 1 + swaps]

    def repeats(self, law: Law, known: Known) -> bool:
        """Whether only commutativity sets it apart from a known law, and not in a customary way."""
        customary = law.shape and law.shape.has_mirror_image
        variants = self._variants(law.formula, commuting=not customary)
        return any(map(known.states, itertools.islice(variants, _MAX_VARIANTS)))

    def mirrored(self, term: Term) -> Term:
        if isinstance(term, int):
            return term
        each, parts = self._setting.operations.get(term[0]), [*map(self.mirrored, term[1:])]
        swaps = each is not None and each.arguments == (each.result,) * 2
        return (term[0], *parts[:: -1 if swaps else 1])
