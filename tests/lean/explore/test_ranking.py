from dataclasses import replace

import pytest

from lean.explore.mined import ranking
from lean.explore.mined.mined_law import MinedLaw, Node

a, b, c, d = map(Node, "abcd")


def symbol(head, role):
    return lambda *parts: Node(" ".join([head, *(it.text for it in parts)]), head, role, 1, parts)


step, typed = symbol("Step", "inductive"), symbol("Typed", "inductive")
add, shift = symbol("add", "constructor"), symbol("shift", "function")
eq, either, denied = (symbol(head, "logic") for head in ("eq", "or", "not"))


def law(*parts, cost=5):
    return MinedLaw(" → ".join(it.text for it in parts), parts[:-1], parts[-1], cost, 1, False, ())


PRESERVATION = law(step(a, b), typed(a, c), typed(b, c))


@pytest.mark.parametrize(
    "contrived",
    [
        law(step(add(a, b), c), step(add(a, c), b), eq(b, c)),
        law(step(shift(a), b), step(a, b)),
        law(step(a, b), denied(step(b, a))),
        law(typed(a, c), typed(b, c), either(step(a, b), step(b, a))),
        law(typed(a, b), typed(add(add(a, c), d), b)),
    ],
    ids=lambda it: it.statement,
)
def test_a_contrived_law_goes_after_longer_ones_and_a_famous_one_before_shorter_ones(contrived):
    congruence = law(step(a, b), step(shift(a), shift(b)), cost=7)
    shorter = law(step(a, b), step(a, c), eq(b, c), cost=4)
    ranked = ranking.by_merit([shorter, contrived, PRESERVATION, congruence])
    assert ranked == [PRESERVATION, shorter, congruence, contrived]


def test_a_contrived_law_that_is_long_or_a_corollary_is_not_stated():
    short = law(step(shift(a), b), step(a, b))
    long, corollary = replace(short, cost=11), replace(short, is_corollary=True)
    plain = law(step(a, b), step(shift(a), shift(b)), cost=12)
    assert ranking.by_merit([long, corollary, short, plain]) == [short, plain]


def test_two_paths_from_one_start_may_be_joined():
    exists, both = symbol("exists", "logic"), symbol("and", "logic")
    joined = exists(d, both(step(b, d), step(c, d)))
    assert not ranking.is_contrived(law(step(a, b), step(a, c), joined))
    assert ranking.is_contrived(law(step(a, b), step(c, a), joined))
