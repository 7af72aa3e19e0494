from lean.explore import formulas
from lean.explore.testing.obvious import Known
from lean.prover.first_order.terms import EQ, IFF, IMPLIES, variable

a, b, c = (variable(index, 1) for index in range(3))


def mul(left, right):
    return ("mul", left, right)


def le(left, right):
    return ("le", left, right)


COMM = (EQ, mul(a, b), mul(b, a))
ASSOC = (EQ, mul(mul(a, b), c), mul(a, mul(b, c)))


def test_a_key_ignores_names_directions_and_the_order_of_premises():
    law = formulas.implication([le(a, b), le(b, c)], (EQ, a, c))
    assert formulas.key(law) == formulas.key(formulas.implication([le(a, c), le(b, a)], (EQ, c, b)))
    assert formulas.key(law) != formulas.key(formulas.implication([le(a, b), le(c, b)], (EQ, a, c)))


def test_an_equivalence_covers_instances_of_both_directions():
    known = Known([(IFF, le(a, b), (EQ, mul(a, b), a))])
    assert known.covers((IMPLIES, (EQ, c, mul(c, c)), le(c, c)))
    assert known.covers((IMPLIES, le(b, a), (EQ, mul(b, a), b)))
    assert not known.covers((IMPLIES, le(b, a), (EQ, mul(b, a), a)))


def test_a_rearrangement_is_obvious_only_from_the_laws_that_give_it():
    swap = (EQ, mul(a, mul(b, c)), mul(b, mul(a, c)))
    assert Known([COMM, ASSOC]).yields(swap)
    assert not Known([COMM]).yields(swap, rounds=5)
    assert not Known([COMM, ASSOC]).covers(swap)


def test_premises_are_chained_through_conditional_laws():
    known = Known([formulas.implication([le(a, b), le(b, c)], le(a, c)), le(mul(a, b), a)])
    assert known.yields((IMPLIES, le(a, c), le(mul(a, b), c)))
    assert not known.yields((IMPLIES, le(c, a), le(c, mul(a, b))), rounds=5)
