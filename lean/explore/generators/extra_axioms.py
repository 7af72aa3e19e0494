"""Finds what follows from adding a well-known law to the axioms."""

from lean.explore import formulas
from lean.explore.generators.shapes import Instance, Instantiator, shapes
from lean.explore.law import Law
from lean.explore.setting import Setting
from lean.explore.testing.evidence import Evidence
from lean.explore.testing.obvious import Known
from lean.explore.wording import naming
from lean.prover.first_order import terms
from lean.prover.first_order.terms import IFF, IMPLIES, Term

_MAX_PROPERTIES = 8
_MAX_CONSEQUENCES = 6


def properties(evidence: Evidence, instantiator: Instantiator) -> list[Instance]:
    """Laws that some models obey, and others do not."""
    found: dict[str, Instance] = {}
    for shape in (it for it in shapes() if not it.rank):
        for instance in instantiator.instances(shape):
            law = instance.law
            if instance.flipped or len(found) == _MAX_PROPERTIES or not evidence.is_abstract(law):
                continue
            if terms.symbols(law).isdisjoint(evidence.setting.own):
                continue
            if evidence.is_possible(law) and evidence.decide(law) != "proved":
                found.setdefault(formulas.key(law), instance)
    return list(found.values())


def consequences(evidence: Evidence, instantiator: Instantiator) -> list[Law]:
    """Implications and equivalences. Of equivalent properties, only the first is pursued."""
    setting = evidence.setting

    def follows(assumed: Instance, result: Instance) -> bool:
        # Where no model breaks the result, no model could speak against the implication either.
        testable = evidence.decide(result.law) == "false"
        finding = evidence.decide(_law(setting, IMPLIES, assumed, result).formula)
        return finding == "proved" or (finding == "doubtful" and testable)

    def is_immediate(assumed: Instance, result: Instance) -> bool:
        return Known([assumed.law, *(each.law for each in setting.given)]).yields(result.law)

    found: list[Law] = []
    distinct: list[Instance] = []
    for new in properties(evidence, instantiator) if evidence.is_axiomatic else ():
        if len(found) >= _MAX_CONSEQUENCES:
            break
        for old in distinct:
            true = [pair for pair in ((new, old), (old, new)) if follows(*pair)]
            found += [_law(setting, IMPLIES, *pair) for pair in true if not is_immediate(*pair)]
            if len(true) == 2:
                found.append(_law(setting, IFF, old, new))
                break
        else:
            distinct.append(new)
    return found


def _law(setting: Setting, connective: str, assumed: Instance, result: Instance) -> Law:
    first, second = (naming.phrase(setting, it) for it in (assumed, result))
    one, other = (next(naming.names(setting, it.law, it)) for it in (assumed, result))
    axiom = _quantified(assumed.law, 10)
    if connective == IMPLIES:
        doc = f"If {first}, then {second}."
        return Law(setting.index, (IMPLIES, axiom, result.law), doc, name=f"{other}_of_{one}")
    formula = (IFF, axiom, _quantified(result.law, 20))
    doc = f"{first[0].upper()}{first[1:]} exactly when {second}."
    return Law(setting.index, formula, doc, name=f"{one}_iff_{other}")


def _quantified(law: Term, start: int) -> Term:
    return terms.closed(terms.substitute(law, terms.renaming(law, start=start)))
