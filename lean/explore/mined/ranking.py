"""The order in which mined laws are proposed, and which of them are headlines."""

from collections import Counter
from collections.abc import Sequence

from lean.explore.mined import wording
from lean.explore.mined.mined_law import MinedLaw, Node

#: Where the tiers end. Within one, the laws of earlier definitions come first.
_TIERS = (24, 40, 55, 80)
#: How many laws are among the best, and how many are of more than low priority.
BEST, WORTHY = _TIERS[:2]
_HEADLINES = 3
#: What is added to a law's cost.
_CONTRIVED, _FAMOUS = 4, -2
#: A contrived law that costs more is not stated at all.
_DEAREST_CONTRIVED = 10


def peels(law: MinedLaw) -> bool:
    """Whether it is an equivalence that only takes constructors off under a property."""
    if law.conclusion.head != "iff" or any(it.role == "function" for it in law.nodes):
        return False
    sides = law.conclusion.parts
    is_built = any(part.role == "constructor" for it in sides for part in it.parts)
    return is_built and all(len(it.parts) == 1 for it in sides)


def _heads(node: Node) -> Counter[str]:
    return Counter(it.head for it in node.walk())


def _shuffles(claim: Node) -> bool:
    """Whether it equates two arrangements of the same symbols."""
    return claim.head == "eq" and _heads(claim.parts[0]) == _heads(claim.parts[1])


def _repeats(node: Node) -> bool:
    variables = [it for it in node.parts if it.is_variable]
    return len({*variables}) < len(variables)


def _is_fork(premises: Sequence[Node]) -> bool:
    """Whether they lead from one start to two ends, as those of confluence do."""
    starts = [it.parts[0] for it in premises if len(it.parts) == 2]
    return len(starts) == 2 and starts[0] == starts[1]


def is_contrived(law: MinedLaw) -> bool:
    """Whether it has a form that the search finds often and a textbook seldom states."""
    claim, premises, heads = law.conclusion, law.premises, _heads(law.conclusion)
    special = [it for it in premises if it.is_own and any(part.parts for part in it.parts)]
    uses, is_fork = Counter(it for it in law.nodes if it.is_variable), _is_fork(premises)
    return (
        # It assumes something of a call, or of a special term and concludes something else.
        any(node.role == "function" for it in special for node in it.walk())
        or any(it.head != claim.head for it in special)
        or any(it.head == "eq" for it in premises)
        or (_shuffles(claim) and not premises and not wording.form_of(law).name)
        or (claim.head == "or" and not heads["exists"])
        or (claim.head == "exists" and heads["and"] > 0 and bool(premises[1:]) and not is_fork)
        or (claim.head == "not" and any(it.head == claim.parts[0].head for it in premises))
        # It pads a smaller law with idle variables, or ties two places of a larger one.
        or sum(count == 1 for count in uses.values()) > 1
        or (len(law.nodes) > 5 and any(map(_repeats, law.nodes)))
    )


def by_merit(laws: Sequence[MinedLaw]) -> list[MinedLaw]:
    """Lean has ranked them by length, and by how little they follow from each other."""

    def cost(law: MinedLaw) -> int:
        return law.cost + _FAMOUS * wording.form_of(law).is_famous + _CONTRIVED * is_contrived(law)

    def is_filler(law: MinedLaw) -> bool:
        is_minor = law.is_corollary or law.cost > _DEAREST_CONTRIVED
        return is_minor and is_contrived(law) and not wording.form_of(law).is_famous

    return sorted((it for it in laws if not is_filler(it)), key=cost)


def in_tiers(laws: Sequence[MinedLaw]) -> list[MinedLaw]:
    def key(at: int) -> tuple[int, int, bool, int]:
        law = laws[at]
        return sum(at >= end for end in _TIERS), law.level, law.is_corollary, at

    return [laws[at] for at in sorted(range(len(laws)), key=key)]


def headlines(laws: Sequence[MinedLaw]) -> list[MinedLaw]:
    """Laws of a famous kind, on different subjects, that tie most of the theory together.

    They are proposed late, so none is an equivalence that a wider law may need.
    """

    def is_lemma(law: MinedLaw) -> bool:
        defines = law.conclusion.head == "iff" and not law.premises
        return defines and any(law.subjects < it.subjects for it in laws[:BEST])

    def merit(law: MinedLaw) -> int:
        ties = min(len(law.subjects), 3) + len(law.premises)
        return 2 * ties - law.cost - _CONTRIVED * is_contrived(law)

    famous = (it for it in laws if wording.form_of(it).is_famous)
    famous = (it for it in famous if not (it.is_corollary or is_lemma(it)))
    best: dict[frozenset[str], MinedLaw] = {}
    for law in sorted(famous, key=lambda it: (-merit(it), -it.level)):
        best.setdefault(law.subjects, law)
    return sorted([*best.values()][:_HEADLINES], key=lambda it: it.level)
