"""Tells a law from its vacuous, padded and overly special variants."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from lean.explore import formulas
from lean.explore.generators.shapes import Shape
from lean.explore.setting import Setting
from lean.prover.first_order import terms
from lean.prover.first_order.terms import AND, EQ, FALSE, IFF, IMPLIES, NOT, OR, PROP, Term

#: The number of a variable that no law has.
_SPARE = 7


def _atoms(formula: Term) -> Iterator[Term]:
    if terms.head(formula) in (NOT, AND, OR, IMPLIES, IFF):
        for part in terms.arguments(formula):
            yield from _atoms(part)
    else:
        yield formula


def _tower(term: Term) -> frozenset[str | None]:
    """The most different operations that stand one inside the other."""
    towers = (_tower(part) | {terms.head(term)} for part in terms.arguments(term))
    return max(towers, key=len, default=frozenset())


@dataclass(frozen=True)
class Critic:
    setting: Setting
    #: Whether a formula seems to be true throughout.
    holds: Callable[[Term], bool]

    def accepts(self, law: Term, shape: Shape | None) -> bool:
        """`law` is taken to be true. It has no `shape` if it was enumerated."""
        # A law that has a name of its own is stated even if a more general one holds.
        named = shape and shape.is_classic and shape.name
        return not (
            (shape is None and self._is_contrived(law))
            or self._is_idle(law)
            or self._is_padded(law)
            or self._is_collapsed(law, shaped=shape is not None)
            or (not named and any(map(self.holds, self._generalizations(law))))
        )

    def _is_contrived(self, law: Term) -> bool:
        setting, head, parts = self.setting, terms.head(law), terms.arguments(law)
        if head in (IMPLIES, IFF):
            given, concluded = (set(terms.variables(it)) for it in parts)
            if not (given and concluded and concluded <= given):
                return True
        if self._is_far_fetched(law):
            return True
        numbers = {
            part
            for part in formulas.parts_of(law)
            if setting.sorts[setting.sort_of(part)].kind == "nat" and not terms.variables(part)
        }
        if len(numbers) > 1:
            return True
        if head == NOT and terms.head(parts[0]) in setting.library:
            return True
        # Such as `max m n = m`, a long way to say `n ≤ m`.
        absorbs = head == EQ and parts[1] in terms.arguments(parts[0])
        if absorbs and terms.head(parts[0]) in setting.library:
            return True
        cases = [
            terms.arguments(it)[0] for it in setting.definitions if terms.head(it) in (EQ, IFF)
        ]
        computed = [it for it in cases if terms.symbols(*terms.arguments(it))]
        return any(
            terms.match(case, part) is not None
            for part in formulas.parts_of(law)
            for case in computed
        )

    def _is_far_fetched(self, law: Term) -> bool:
        """It piles up unrelated operations, or rests on one particular number."""
        head, library = terms.head(law), self.setting.library
        atoms = list(_atoms(law))
        calls = [it for atom in atoms for it in formulas.parts_of(atom)[1:] if terms.arguments(it)]
        if head in (IMPLIES, IFF):
            constants = (terms.head(it) for it in formulas.parts_of(law) if not terms.arguments(it))
            if any(it in library and self.setting.operations[it].word == "one" for it in constants):
                return True
            sides = (itertools.combinations(terms.arguments(atom), 2) for atom in atoms)
            repeats = any(
                {*terms.variables(left)} & {*terms.variables(right)}
                for left, right in itertools.chain(*sides)
            )
            # Such as `a * b = a + 1`, which holds only by coincidence.
            if repeats and formulas.weight(law) >= 8:
                return True
        if head == NOT and len(calls) > 1:
            return True
        borrowed = len({terms.head(it) for it in calls} & {*library})
        bare = (terms.head(it) or "" for it in calls if not terms.symbols(*terms.arguments(it)))
        kinds = {self.setting.operations[it].kind for it in bare if it in library}
        if len(atoms) > 1 and (borrowed > 1 or kinds & {"Nat.add", "Nat.mul"}):
            return True
        tallest = 3 if head == EQ and borrowed < 2 else 2
        return any(len(_tower(it)) > tallest for it in calls)

    def _is_idle(self, law: Term) -> bool:
        """A part never or always holds, or is not needed."""
        atoms = list(_atoms(law))
        if len(atoms) == 1:
            return terms.head(law) == EQ and len({*terms.arguments(law)}) == 1
        premises, conclusion = formulas.split(law)
        weaker = [*atoms, *((NOT, atom) for atom in atoms)]
        for at in range(len(premises)):
            weaker.append(formulas.implication(premises[:at] + premises[at + 1 :], conclusion))
        if len(premises) > 1:
            weaker.append(formulas.implication(premises, FALSE))
        if terms.head(conclusion) == OR:
            weaker += [formulas.implication(premises, it) for it in terms.arguments(conclusion)]
        if terms.head(law) == IFF:
            left, right = terms.arguments(law)
            weaker += [(IFF, left, it) for it in _atoms(right) if terms.head(right) in (AND, OR)]
        return any(map(self.holds, weaker))

    def _forced(self, premises: tuple[Term, ...], pairs: Iterable[tuple[Term, Term]]) -> bool:
        """Whether the premises make one of the pairs equal."""
        fitting = (it for it in pairs if self.setting.sort_of(it[0]) == self.setting.sort_of(it[1]))
        return any(self.holds(formulas.implication(premises, (EQ, *it))) for it in fitting)

    @property
    def _constants(self) -> list[Term]:
        names = (*self.setting.own, *self.setting.library)
        return [(name,) for name in names if not self.setting.operations[name].arguments]

    def _is_padded(self, law: Term) -> bool:
        """A term in it is a long way to write one of its own parts, or a constant."""
        premises, conclusion = formulas.split(law)
        for atom in (it for it in _atoms(law) if not formulas.bound_variables(it)):
            sides = terms.arguments(atom)
            related = atom == conclusion and terms.head(atom) != EQ
            if related and len({*sides}) == 2 and self._forced(premises, [(sides[0], sides[1])]):
                return True
            if atom == law and not related:
                # One side may well be a long way to write the other.
                short, long = sorted(sides, key=terms.size)
                sides = (short, *terms.arguments(long))
            for term in dict.fromkeys(part for side in sides for part in formulas.parts_of(side)):
                smaller = [*formulas.parts_of(term)[1:], *self._constants]
                pairs = [(term, it) for it in smaller if terms.arguments(term)]
                if self._forced(premises if related else (), pairs):
                    return True
        return False

    def _is_collapsed(self, law: Term, *, shaped: bool) -> bool:
        """The premises only say in disguise what one variable is, and the law does not admit it."""
        premises, conclusion = formulas.split(law)
        if not premises or formulas.bound_variables(law):
            return False
        if len(premises) == 1 and terms.head(premises[0]) == EQ:
            pairs = itertools.permutations(terms.arguments(premises[0]))
            if any(isinstance(a, int) and a not in terms.variables(b) for a, b in pairs):
                return True
        given = terms.variables(*premises)
        sides = terms.arguments(conclusion) if terms.head(conclusion) == EQ else ()
        others = [side for side in sides if not isinstance(side, int)]
        admits_constant = shaped and len(others) == 1 and not terms.variables(*others)
        if not admits_constant and self._forced(
            premises, itertools.product(given, self._constants)
        ):
            return True
        admits_equality = admits_constant or (sides and not others)
        return not admits_equality and self._forced(premises, itertools.combinations(given, 2))

    def _generalizations(self, law: Term) -> Iterator[Term]:
        """A variable for a term, or two variables for one."""
        if formulas.bound_variables(law):
            return
        for part in dict.fromkeys(formulas.parts_of(law)):
            if (sort := self.setting.sort_of(part)) == PROP:
                continue
            spare = terms.variable(_SPARE, sort)
            if not isinstance(part, int):
                yield formulas.renumbered(formulas.swapped(law, part, spare))
                continue
            places = [path for path, it in terms.subterms(law) if it == part]
            for count in (1, 2) if len(places) < 6 else ():
                for some in itertools.combinations(places, count) if count < len(places) else ():
                    changed = law
                    for path in some:
                        changed = terms.replace(changed, path, spare)
                    yield formulas.renumbered(changed)
