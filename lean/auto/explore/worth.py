"""Tells a law from its vacuous, padded and overly special variants, by the examples."""

import itertools
from collections.abc import Iterable, Iterator

from lean.auto import terms
from lean.auto.explore import formulas
from lean.auto.explore.examples import Examples
from lean.auto.explore.setting import Setting
from lean.auto.explore.shapes import Shape
from lean.auto.terms import AND, EQ, IFF, IMPLIES, NOT, OR, PROP, Term

_SPARE = 7


def is_worth_stating(law: Term, setting: Setting, examples: Examples, shape: Shape | None) -> bool:
    """The law must hold on the examples."""
    # A law that has a name of its own is stated even if a more general one holds.
    classic = shape and shape.is_classic and shape.name
    return not (
        _is_idle(law, examples)
        or _is_padded(law, setting, examples)
        or _is_collapsed(law, setting, examples, shaped=shape is not None)
        or (not classic and any(map(examples.holds, _generalizations(law, setting))))
    )


def _atoms(formula: Term) -> Iterator[Term]:
    if terms.head(formula) in (NOT, AND, OR, IMPLIES, IFF):
        for part in terms.arguments(formula):
            yield from _atoms(part)
    else:
        yield formula


def _is_idle(law: Term, examples: Examples) -> bool:
    """A part never or always holds, or is not needed."""
    atoms = list(_atoms(law))
    if len(atoms) == 1:
        same = terms.head(law) == EQ and len({*terms.arguments(law)}) == 1
        return same or not examples.happens(law)
    if any(examples.holds(atom) or not examples.happens(atom) for atom in atoms):
        return True
    premises, conclusion = formulas.split(law)
    if premises and not examples.happens((NOT, formulas.implication(premises, terms.FALSE))):
        return True
    weaker = [
        formulas.implication(premises[:at] + premises[at + 1 :], conclusion)
        for at in range(len(premises))
    ]
    if terms.head(conclusion) == OR:
        weaker += [formulas.implication(premises, it) for it in terms.arguments(conclusion)]
    if terms.head(law) == IFF:
        left, right = terms.arguments(law)
        weaker += [(IFF, left, it) for it in _atoms(right) if terms.head(right) in (AND, OR)]
    return any(map(examples.holds, weaker))


def _is_padded(law: Term, setting: Setting, examples: Examples) -> bool:
    """An argument inside it is a long way to write one of its own parts, or a constant."""
    for atom in _atoms(law):
        if formulas.bound_variables(atom):
            continue
        sides = terms.arguments(atom)
        inner = [part for side in sides for part in terms.arguments(side)]
        for term in inner if atom == law and terms.head(law) == EQ else sides:
            for part in formulas.parts_of(term):
                if terms.arguments(part) and _shrinks(part, setting, examples):
                    return True
    return False


def _shrinks(term: Term, setting: Setting, examples: Examples) -> bool:
    sort = setting.sort_of(term)
    smaller = [*formulas.parts_of(term)[1:], *_constants(setting)]
    return any(setting.sort_of(it) == sort and examples.holds((EQ, term, it)) for it in smaller)


def _is_collapsed(law: Term, setting: Setting, examples: Examples, *, shaped: bool) -> bool:
    """The premises only say in disguise what one variable is, and the law does not admit it."""
    premises, conclusion = formulas.split(law)
    if not premises or formulas.bound_variables(law):
        return False
    if len(premises) == 1 and terms.head(premises[0]) == EQ:
        pairs = itertools.permutations(terms.arguments(premises[0]))
        if any(isinstance(a, int) and a not in terms.variables(b) for a, b in pairs):
            return True

    def forced(pairs: Iterable[tuple[Term, Term]]) -> bool:
        fitting = ((a, b) for a, b in pairs if setting.sort_of(a) == setting.sort_of(b))
        return any(examples.holds(formulas.implication(premises, (EQ, *it))) for it in fitting)

    given = terms.variables(*premises)
    sides = terms.arguments(conclusion) if terms.head(conclusion) == EQ else ()
    others = [side for side in sides if not isinstance(side, int)]
    if forced(itertools.product(given, _constants(setting))):
        return not shaped or len(others) != 1 or bool(terms.variables(*others))
    return forced(itertools.combinations(given, 2)) and (not sides or bool(others))


def _constants(setting: Setting) -> list[Term]:
    names = (*setting.own, *setting.library)
    return [(name,) for name in names if not setting.operations[name].arguments]


def _generalizations(law: Term, setting: Setting) -> Iterator[Term]:
    """A variable for a term, or two variables for one."""
    if formulas.bound_variables(law):
        return
    for part in dict.fromkeys(formulas.parts_of(law)):
        if (sort := setting.sort_of(part)) == PROP:
            continue
        spare = terms.variable(_SPARE, sort)
        if not isinstance(part, int):
            yield formulas.renumbered(formulas.swapped(law, part, spare))
            continue
        places = [path for path, it in terms.subterms(law) if it == part]
        for count in (1, 2):
            for some in itertools.combinations(places, count) if count < len(places) < 6 else ():
                changed = law
                for path in some:
                    changed = terms.replace(changed, path, spare)
                yield formulas.renumbered(changed)
