"""Goes through the guesses of one setting in order, and keeps those that are worth stating."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from lean.explore import formulas
from lean.explore.generators import extra_axioms
from lean.explore.generators.deduction import deduced
from lean.explore.generators.enumeration import Enumeration
from lean.explore.generators.forms import Forms
from lean.explore.law import Law
from lean.explore.rubric import subject
from lean.explore.setting import Setting
from lean.explore.testing.evidence import Evidence
from lean.explore.testing.obvious import Known
from lean.explore.testing.redundancy import Critic
from lean.prover.first_order import terms
from lean.prover.first_order.terms import EQ, IFF, IMPLIES, PROP, Term

#: For each rank, the weights of the enumerated equations, relations and conditionals.
_WEIGHTS = {
    1: (range(2, 8), range(2, 6), range(0)),
    2: (range(8, 10), range(6, 7), range(4, 8)),
    3: (range(10, 12), range(7, 8), range(8, 10)),
    4: (range(12, 14), range(8, 9), range(10, 11)),
}
RANKS = tuple(_WEIGHTS)
_LESSER = 5
#: How many enumerated guesses of one stage and rank may be looked at closely, kept, and doubted.
_QUOTAS = {"examined": 250, "kept": 20, "doubted": 4}
_MAX_OPERATIONS = 24


def _arithmetic(setting: Setting) -> Iterator[Term]:
    """What only rearranges a sum or product of numbers is no news."""
    for name in setting.library:
        if (each := setting.operations[name]).kind in ("Nat.add", "Nat.mul"):
            a, b, c = (terms.variable(index, each.result) for index in range(3))
            yield EQ, (name, a, b), (name, b, a)
            yield EQ, (name, (name, a, b), c), (name, a, (name, b, c))


class Survey:
    def __init__(self, setting: Setting, wanted: Iterable[str] = ()) -> None:
        """Of a very large signature, the `wanted` operations and the oldest are explored."""
        self.setting = setting
        self.evidence = Evidence(setting)
        own = list(dict.fromkeys([*wanted, *setting.own]))[:_MAX_OPERATIONS]
        self._operations = [*(it for it in setting.own if it in own), *setting.library]
        self._forms = Forms(self.evidence, self._operations)
        self._enumeration = Enumeration(setting, self._operations, self.evidence.examples)
        self._known = Known([*setting.laws, *_arithmetic(setting)])
        self._doubted = Known()
        self._inherited = Known()
        #: Enumerated guesses that were passed over as obvious.
        self._spare: list[Term] = []
        self._postponed: defaultdict[int, list[Law]] = defaultdict(list)

    def inherit(self, law: Term) -> None:
        """Take note of a law that is stated in a more general setting."""
        self._known.add(law)
        self._inherited.add(law)
        self.evidence.assume(law)

    def laws(self, rank: int) -> Iterator[Law | None]:
        """Each law after those that help to prove it. `None` stands for a dropped guess."""
        yield from self._tested(rank) if self.setting.own else ()
        if rank == 2 and self.setting.untestable:
            yield from itertools.islice(self._deduced(self.setting.untestable), _QUOTAS["kept"])

    def remainder(self) -> Iterator[Law | None]:
        """Lesser laws, for a theory that has few."""
        lesser = (law for law in self._forms.laws if law.shape and law.shape.rank == _LESSER)
        yield from self._sift(lesser, _LESSER)
        yield from itertools.chain(*self._postponed.values())
        for formula in self._spare:
            yield None
            law = self._forms.dressed(formula)
            fits = self._is_own(law) and not self._known.covers(law.formula)
            if fits and not self._forms.repeats(law, self._known) and self._is_true(law):
                self._known.add(law.formula)
                yield law
        yield from self._deduced(self.setting.own)

    def _deduced(self, about: tuple[str, ...]) -> Iterator[Law]:
        for formula in deduced(self.setting):
            if terms.symbols(formula) & {*about} and not self._known.covers(formula):
                self._known.add(formula)
                yield Law(self.setting.index, formula)

    def _tested(self, rank: int) -> Iterator[Law | None]:
        shaped = [law for law in self._forms.laws if law.shape and law.shape.rank == rank]
        if self.evidence.is_axiomatic:
            if rank == 1 and not all(map(self.setting.is_abstract, self.setting.own)):
                # Only examples can test a law about powers, so gather models of every kind.
                extra_axioms.properties(self.evidence, self._forms.instantiator)
            # The countermodels of these guesses sharpen the examples for the enumeration.
            yield from self._sift(sorted(shaped, key=self._stage), rank)
            yield from self._sift(self._consequences if rank == 2 else (), rank)
            yield from self._sift(self._enumerated(rank), rank)
        else:
            yield from self._sift(sorted([*shaped, *self._enumerated(rank)], key=self._stage), rank)
        postponed = self._postponed.pop(rank, [])
        yield from (law for law in postponed if not self._inherited.states(law.formula))

    def _enumerated(self, rank: int) -> Iterator[Law]:
        found = self._enumeration
        kinds = (found.equations, found.facts, found.conditionals)
        for kind, weights in zip(kinds, _WEIGHTS[rank], strict=True):
            yield from (Law(self.setting.index, it) for it in (kind(weights) if weights else ()))

    def _stage(self, law: Law) -> tuple[int, int]:
        """Equations come first, unless the axioms speak of a relation."""
        described, head = self.setting.operations, terms.head(law.formula)
        if head == IFF:
            stage = 3
        elif any(described[name].result == PROP for name in terms.symbols(law.formula)):
            assumed = any(it.kind == "opaque" and it.result == PROP for it in described.values())
            stage = 0 if assumed else 2
        else:
            stage = 1 if head == EQ else 2
        return stage, self.setting.level(law.formula)

    def _sift(self, guesses: Iterable[Law], rank: int) -> Iterator[Law | None]:
        counts: defaultdict[object, Counter[str]] = defaultdict(Counter)
        for law in guesses:
            yield None
            count = counts[self._stage(law)] if law.is_enumerated else Counter()
            if any(count[it] >= quota for it, quota in _QUOTAS.items()) or not self._is_news(law):
                continue
            count["examined"] += 1
            if law.is_enumerated:
                if self._known.yields(law.formula, 3):
                    if terms.head(law.formula) != IFF and subject(self.setting, law.formula):
                        self._spare.append(law.formula)
                    continue
                law = self._forms.dressed(law.formula)
            if not self._is_own(law):
                self._known.add(law.formula)
                continue
            finding = self.evidence.decide(law.formula)
            if finding == "false" or self.evidence.is_inherited(law.formula):
                continue
            if finding in ("doubtful", "contingent") and not law.name:
                count["doubted"] += 1
                self._doubted.add(law.formula)
                # The prover searches longer than we do, and will have more lemmas by then.
                if finding == "doubtful":
                    self._postponed[rank + 1].append(law)
                elif law.is_classic and rank <= 2:
                    # It may be the easier way to the law on which it hangs, so they go together.
                    self._postponed[2].append(law)
                continue
            count["kept"] += 1
            obvious = not law.characterizes and self._known.yields(law.formula)
            self._known.add(law.formula)
            if obvious:
                self._postponed[rank if law.is_classic else max(rank + 1, 3)].append(law)
            else:
                yield law

    def _is_own(self, law: Law) -> bool:
        return not terms.symbols(law.formula).isdisjoint(self.setting.own)

    def _is_news(self, law: Law, known: Known | None = None) -> bool:
        known = known or self._known
        return (
            self.evidence.examples.holds(law.formula)
            and (law.characterizes or not known.covers(law.formula))
            and self._is_worth_stating(law)
            and not self._forms.repeats(law, known)
            and not self._forms.repeats(law, self._doubted)
        )

    def _is_worth_stating(self, law: Law) -> bool:
        """Poor examples make every law look trivial, so a well-known form gets a fair hearing."""
        holds = self.evidence.withstands if law.shape else self.evidence.examples.holds
        return bool(law.name) or Critic(self.setting, holds).accepts(law.formula, law.shape)

    def _is_true(self, law: Law) -> bool:
        return self.evidence.decide(law.formula) in ("proved", "likely")

    @functools.cached_property
    def _consequences(self) -> list[Law]:
        return extra_axioms.consequences(self.evidence, self._forms.instantiator)

    def characterizations(self, rank: int) -> list[Law]:
        """The candidates for a main theorem, once the exploration has come as far as `rank`."""
        return self._characterizations + [
            law for law in (self._consequences if rank > 1 else ()) if law.characterizes
        ]

    @functools.cached_property
    def _characterizations(self) -> list[Law]:
        known = Known(self.setting.laws)
        found = []
        for law in self._forms.laws:
            fits = law.characterizes and self._is_own(law) and not known.covers(law.formula)
            if fits and self._is_news(law, known) and self._is_true(law):
                known.add(law.formula)
                found.append(law)
        return found

    def relatives(self, formula: Term, holds: bool) -> list[Law]:
        """Of a theorem, its converse and mirror image. Of a refuted law, when it does hold."""
        premises, conclusion = formulas.split(formula)
        if formulas.bound_variables(formula) or not terms.symbols(formula) <= {*self._operations}:
            return []
        guesses: list[Term] = [(IMPLIES, conclusion, *premises)] * (len(premises) == 1)
        if holds:
            guesses.append(self._forms.mirrored(formula))
        elif premises or terms.head(formula) == IFF:
            guesses += itertools.starmap(formulas.implication, formulas.rules(formula))
        else:
            atom = formulas.renumbered(formula)
            guesses += [(IFF, atom, it) for it in self._enumeration.equivalents(atom)]
        known = Known([*self.setting.laws, *[formula] * holds])
        laws = map(self._forms.dressed, filter(self.evidence.examples.holds, guesses))
        return [law for law in laws if self._is_news(law, known) and self._is_true(law)]
