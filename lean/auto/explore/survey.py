"""Goes through the guesses of one setting in order, and keeps those that are worth stating."""

from __future__ import annotations

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from lean.auto import terms
from lean.auto.explore import formulas, naming
from lean.auto.explore.enumeration import Enumeration
from lean.auto.explore.evidence import Evidence
from lean.auto.explore.obvious import Known
from lean.auto.explore.setting import Setting
from lean.auto.explore.shapes import Instance, Instantiator, Shape, shapes
from lean.auto.explore.worth import is_worth_stating
from lean.auto.terms import EQ, IFF, IMPLIES, PROP, Term

#: For each rank, the weights of the enumerated equations, relations and conditionals.
_WEIGHTS = {
    1: (range(2, 8), range(2, 6), range(0)),
    2: (range(8, 10), range(6, 7), range(4, 8)),
    3: (range(10, 12), range(7, 8), range(8, 10)),
    4: (range(12, 14), range(8, 9), range(10, 11)),
}
RANKS = tuple(_WEIGHTS)
#: How many enumerated guesses of one kind and rank are looked at closely, and how many are kept.
_MAX_EXAMINED, _MAX_KEPT = 250, 20
_MAX_OPERATIONS = 24
_MAX_PROPERTIES = 8
_MAX_VARIANTS = 32


@dataclass(frozen=True)
class Law:
    setting: int
    formula: Term
    doc: str
    instance: Instance | None = None
    #: Set where neither the form nor the formula gives a good name.
    name: str | None = None
    characterizes: bool = False

    @property
    def shape(self) -> Shape | None:
        return self.instance.shape if self.instance else None

    @property
    def is_enumerated(self) -> bool:
        return not (self.instance or self.name)


class Survey:
    def __init__(self, setting: Setting, wanted: Iterable[str] = ()) -> None:
        """Of a very large signature, the `wanted` operations and the oldest are explored."""
        self.setting = setting
        self.evidence = Evidence(setting)
        self.known = Known([*(each.law for each in setting.given), *setting.definitions])
        self._definitions = Known(setting.definitions)
        self._examples = self.evidence.examples
        own = list(dict.fromkeys([*wanted, *setting.own]))[:_MAX_OPERATIONS]
        self._operations = [*(it for it in setting.own if it in own), *setting.library]
        self._enumeration = Enumeration(setting, self._operations, self._examples)
        self._postponed: defaultdict[int, list[Law]] = defaultdict(list)

    def laws(self, rank: int) -> Iterator[Law | None]:
        """Each law after those that help to prove it. `None` stands for a guess that was dropped."""
        shaped = (self._shaped(it) for it in self._instances if it.shape.rank == rank)
        if self.evidence.is_axiomatic:
            # The countermodels of these guesses sharpen the examples for the enumeration.
            yield from self._sift(sorted(shaped, key=self._stage), rank)
            if rank == 2:
                yield from self._sift(self._consequences, rank)
            for kind in self._enumerated(rank):
                yield from self._sift(kind, rank)
        else:
            guesses = [*shaped, *itertools.chain(*self._enumerated(rank))]
            yield from self._sift(sorted(guesses, key=self._stage), rank)
        yield from self._postponed.pop(rank, ())

    def inherit(self, law: Term) -> None:
        """Take note of a law that is stated in a more general setting."""
        self.known.add(law)
        self.evidence.assume(law)

    def relatives(self, formula: Term, holds: bool) -> list[Law]:
        """Of a theorem, its converse and mirror image. Of a refuted law, when it does hold."""
        premises, conclusion = formulas.split(formula)
        if formulas.bound_variables(formula) or not terms.symbols(formula) <= {*self._operations}:
            return []
        if holds:
            guesses = [self._mirrored(formula)]
            guesses += [(IMPLIES, conclusion, *premises)] * (len(premises) == 1)
        elif premises or terms.head(formula) == IFF:
            guesses = [formulas.implication(*rule) for rule in formulas.rules(formula)]
            guesses += [(IMPLIES, conclusion, *premises)] * (len(premises) == 1)
        else:
            atom = formulas.renumbered(formula)
            guesses = [(IFF, atom, it) for it in self._enumeration.equivalents(atom)]
        return [
            Law(self.setting.index, guess, naming.description(self.setting, guess))
            for guess in map(formulas.renumbered, guesses)
            if self._is_news(Law(self.setting.index, guess, ""))
            and self.evidence.decide(guess) in ("proved", "likely")
        ]

    def _mirrored(self, term: Term) -> Term:
        if isinstance(term, int):
            return term
        each, parts = self.setting.operations.get(term[0]), map(self._mirrored, term[1:])
        swaps = each is not None and each.arguments == (each.result,) * 2
        return (term[0], *[*parts][:: -1 if swaps else 1])

    def _enumerated(self, rank: int) -> Iterator[list[Law]]:
        found = self._enumeration
        for kind, weights in zip(
            (found.equations, found.facts, found.conditionals), _WEIGHTS[rank], strict=True
        ):
            yield [Law(self.setting.index, it, "") for it in (kind(weights) if weights else ())]

    def _stage(self, law: Law) -> tuple[int, int]:
        """Equations come first, unless the axioms speak of a relation."""
        used = terms.symbols(law.formula)
        related = any(self.setting.operations[name].result == PROP for name in used)
        if terms.head(law.formula) == IFF:
            stage = 3
        elif related:
            stage = 0 if self._is_relational else 2
        else:
            stage = 1 if terms.head(law.formula) == EQ else 2
        return stage, max((self._levels.get(name, 0) for name in used), default=0)

    @functools.cached_property
    def _is_relational(self) -> bool:
        described = self.setting.operations.values()
        return any(each.kind == "opaque" and each.result == PROP for each in described)

    @functools.cached_property
    def _levels(self) -> dict[str, int]:
        """A definition is above those that it uses and those that were written before it."""
        setting = self.setting
        defined = [
            it for it in setting.own if setting.operations[it].kind in ("defined", "inductive")
        ]

        def place(name: str) -> tuple[int, int]:
            reached = setting.needs(name) | {name}
            return max(defined.index(it) for it in defined if it in reached), len(reached)

        return {name: level for level, name in enumerate(sorted(defined, key=place), 1)}

    def _sift(self, guesses: Iterable[Law], rank: int) -> Iterator[Law | None]:
        examined: defaultdict[object, int] = defaultdict(int)
        kept: defaultdict[object, int] = defaultdict(int)
        for law in guesses:
            yield None
            formula, stage = law.formula, self._stage(law)
            if law.is_enumerated and (examined[stage] > _MAX_EXAMINED or kept[stage] > _MAX_KEPT):
                continue
            if not self._is_news(law):
                continue
            examined[stage] += law.is_enumerated
            law = self._forms.get(formulas.key(formula), law) if law.is_enumerated else law
            obvious = not law.characterizes and self.known.yields(formula, 2 + law.is_enumerated)
            if law.is_enumerated and (obvious or self._definitions.yields(formula, 6)):
                continue
            if not terms.symbols(formula) & {*self.setting.own}:
                self.known.add(formula)
                continue
            finding = self.evidence.decide(formula)
            if finding == "false" or self.evidence.is_inherited(formula):
                continue
            law = replace(law, doc=law.doc or naming.description(self.setting, formula))
            if finding == "doubtful":
                if not law.is_enumerated:
                    self._postponed[rank + 1].append(law)
                continue
            self.known.add(formula)
            kept[stage] += law.is_enumerated
            if obvious:
                classic = law.shape is None or law.shape.is_classic
                self._postponed[rank if classic else max(rank + 1, 3)].append(law)
            else:
                yield law

    def _is_news(self, law: Law) -> bool:
        formula = law.formula
        return (
            self._examples.holds(formula)
            and (law.characterizes or not self.known.covers(formula))
            and self._is_worth_stating(law)
            and not self._repeats(law, self.known)
        )

    def _is_worth_stating(self, law: Law) -> bool:
        return bool(law.name) or is_worth_stating(
            law.formula, self.setting, self._examples, law.shape
        )

    def _variants(self, term: Term) -> Iterator[Term]:
        """With the arguments of commutative operations in every order."""
        if isinstance(term, int):
            yield term
            return
        swaps = len(term) == 3 and term[0] in self.setting.operations and self._commutes(term[0])
        for parts in itertools.product(*map(self._variants, term[1:])):
            yield from [(term[0], *parts), (term[0], *parts[::-1])][: 1 + swaps]

    def _repeats(self, law: Law, known: Known) -> bool:
        variants = itertools.islice(self._variants(law.formula), _MAX_VARIANTS)
        if law.shape and law.shape.has_mirror_image:
            variants = itertools.islice(variants, 1)
        return any(map(known.states, variants))

    def _commutes(self, name: str) -> bool:
        a, b = self.setting.operations[name].parameters
        if terms.variable_sort(a) != terms.variable_sort(b) or name not in self._operations:
            return False
        # Not a symmetric relation: `R a b → R b a` would be a variant of `R a b → R a b`.
        commutes = (EQ, (name, a, b), (name, b, a))
        return self.setting.operations[name].result != PROP and self._examples.holds(commutes)

    def _shaped(self, instance: Instance) -> Law:
        doc, main = naming.phrase(self.setting, instance), instance.shape.characterizes
        return Law(self.setting.index, instance.law, doc, instance, characterizes=main)

    @functools.cached_property
    def _instantiator(self) -> Instantiator:
        described = self.setting.operations

        constants: list[Term] = [(it,) for it in self._operations if not described[it].arguments]
        # Such as `succ zero` and `-1`.
        derived: list[Term] = [
            (name, constant)
            for name in self._operations
            for constant in constants
            if described[name].arguments == (described[name].result,)
            and described[name].result == self.setting.sort_of(constant)
            and described[name].kind != "defined"
        ]
        values = {(self.setting.sort_of(it), self._examples.values(it)) for it in constants}
        for term in derived:
            if (self.setting.sort_of(term), self._examples.values(term)) not in values:
                constants.append(term)
        return Instantiator(self.setting, self._operations, constants, self._commutes)

    @functools.cached_property
    def _instances(self) -> list[Instance]:
        return [
            instance
            for shape in shapes()
            if shape.rank
            for instance in sorted(self._instantiator.instances(shape), key=self._awkwardness)
            if self._examples.holds(instance.law)
        ]

    def _awkwardness(self, instance: Instance) -> tuple[int, int]:
        """A newer operation is better explained by an older one than the other way round."""
        outer = terms.head(instance.chosen.get("f", 0)) or ""
        return len(instance.flipped), -self._levels.get(outer, 0)

    @functools.cached_property
    def _forms(self) -> dict[str, Law]:
        return {formulas.key(it.law): self._shaped(it) for it in reversed(self._instances)}

    @functools.cached_property
    def characterizations(self) -> list[Law]:
        """The candidates for a main theorem."""
        given = Known([*(each.law for each in self.setting.given), *self.setting.definitions])
        guesses = [self._shaped(it) for it in self._instances if it.shape.characterizes]
        found = []
        for law in [*guesses, *(it for it in self._consequences if it.characterizes)]:
            if (
                terms.symbols(law.formula) & {*self.setting.own}
                and not (given.covers(law.formula) or self._repeats(law, given))
                and self._is_worth_stating(law)
                and self.evidence.decide(law.formula) in ("proved", "likely")
            ):
                given.add(law.formula)
                found.append(law)
        return found

    @functools.cached_property
    def _properties(self) -> list[Instance]:
        """Laws that some models obey, and others do not."""
        found: dict[str, Instance] = {}
        evidence = self.evidence
        for shape in (it for it in shapes() if not it.rank and evidence.is_axiomatic):
            for instance in self._instantiator.instances(shape):
                law = instance.law
                if (
                    instance.flipped
                    or len(found) == _MAX_PROPERTIES
                    or not evidence.is_abstract(law)
                ):
                    continue
                if evidence.is_possible(law) and evidence.decide(law) in ("false", "doubtful"):
                    found.setdefault(formulas.key(law), instance)
        return list(found.values())

    @functools.cached_property
    def _consequences(self) -> list[Law]:
        """What follows from a law that is added to the axioms."""
        found: list[Law] = []
        distinct: list[Instance] = []
        for new in self._properties:
            for old in distinct:
                pairs = [(new, old), (old, new)]
                true = [it for it in pairs if self._follows(*it)]
                found += [self._added(*it) for it in true if not self._is_immediate(*it)]
                if len(true) == 2:
                    found.append(self._added(old, new, both_ways=True))
                    break
            else:
                distinct.append(new)
        return found

    def _follows(self, assumed: Instance, result: Instance) -> bool:
        return self.evidence.decide(self._added(assumed, result).formula) == "proved"

    def _is_immediate(self, assumed: Instance, result: Instance) -> bool:
        given = (each.law for each in self.setting.given)
        return Known([assumed.law, *given]).yields(result.law)

    def _added(self, assumed: Instance, result: Instance, *, both_ways: bool = False) -> Law:
        first, second = (naming.phrase(self.setting, it) for it in (assumed, result))
        one, other = (next(naming.names(self.setting, it.law, it)) for it in (assumed, result))
        law = _quantified(assumed.law, 10)
        if both_ways:
            formula: Term = (IFF, law, _quantified(result.law, 20))
            doc, name = (
                f"{first[0].upper()}{first[1:]} exactly when {second}.",
                f"{one}_iff_{other}",
            )
        else:
            formula = (IMPLIES, law, result.law)
            doc, name = f"If {first}, then {second}.", f"{other}_of_{one}"
        return Law(self.setting.index, formula, doc, name=name, characterizes=both_ways)


def _quantified(law: Term, start: int) -> Term:
    return terms.closed(terms.substitute(law, terms.renaming(law, start=start)))
