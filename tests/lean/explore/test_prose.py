from lean.explore.wording.prose import sentence
from lean.prover.first_order.terms import EQ, IMPLIES, variable

a = variable(0, 1)


def test_a_conditional_is_cut_only_outside_brackets():
    law = (IMPLIES, ("p", a), ("q", a))
    text = "∀ (f : α → β) (a : α × α), p (fun x => x → x) (a, a) → q a"
    assert sentence(law, text) == "If `p (fun x => x → x) (a, a)`, then `q a`."


def test_an_equation_without_binders_simplifies_to_its_smaller_side():
    assert sentence((EQ, ("f", ("e",)), ("e",)), "f e = e") == "`f e` simplifies to `e`."
