"""Terms, orders, completion and finite models, checked against each other without Lean."""

import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from lean.prover.budget import Budget, Spent
from lean.prover.first_order import term_order, terms
from lean.prover.first_order.layout import lay_out
from lean.prover.first_order.models import Model, find_model
from lean.prover.first_order.strategies import Sequent, completing
from lean.prover.first_order.terms import EQ, NOT
from lean.prover.first_order.vocabulary import Premise, Symbol, Vocabulary

X, Y, Z = (terms.variable(index, 1) for index in range(3))
A, B = ("a",), ("b",)
VOCABULARY = Vocabulary(
    ("Prop", "G"),
    {
        name: Symbol(name, (1,) * arity, 1)
        for name, arity in {"mul": 2, "inv": 1, "a": 0, "b": 0}.items()
    },
)
RANKS = term_order.precedence(VOCABULARY, [])
ORDERS = [
    term_order.knuth_bendix(RANKS),
    term_order.knuth_bendix(RANKS, "inv"),
    term_order.lexicographic_path(RANKS),
]


def built_from(*leaves):
    return st.recursive(
        st.sampled_from(leaves),
        lambda part: st.tuples(st.just("mul"), part, part) | st.tuples(st.just("inv"), part),
        max_leaves=4,
    )


OPEN, GROUND = built_from(X, Y, Z, A), built_from(A, B)
LAWS = st.tuples(st.just(EQ), built_from(X, Y), built_from(X, Y)).map(terms.closed)


@given(OPEN, OPEN)
def test_a_unifier_makes_both_terms_equal(s, t):
    if (unifier := terms.unify(s, t)) is not None:
        assert terms.resolve(s, unifier) == terms.resolve(t, unifier)


@given(OPEN, GROUND, GROUND, GROUND)
def test_a_term_matches_and_unifies_with_its_instances(term, x, y, z):
    instance = terms.substitute(term, {X: x, Y: y, Z: z})
    assert terms.substitute(term, terms.match(term, instance)) == instance
    assert terms.unify(term, instance) is not None


@given(st.sampled_from(ORDERS), OPEN, OPEN, GROUND, GROUND)
def test_orders_are_stable_and_total_on_ground_terms(greater, s, t, x, y):
    assert (greater(x, y), x == y, greater(y, x)).count(True) == 1
    if greater(s, t):
        s, t = (terms.substitute(("mul", it, Z), {X: x, Y: y, Z: B}) for it in (s, t))
        assert greater(s, t)


def all_models():
    for a, b, *cells in itertools.product(range(2), repeat=8):
        mul = dict(zip(itertools.product(range(2), repeat=2), cells, strict=False))
        inv = {(0,): cells[4], (1,): cells[5]}
        yield Model({1: 2}, {"a": {(): a}, "b": {(): b}, "mul": mul, "inv": inv})


@settings(max_examples=40)
@given(LAWS, LAWS)
def test_a_model_is_found_exactly_when_there_is_one(law, conjecture):
    formulas = [law, (NOT, conjecture)]
    model = find_model(VOCABULARY, formulas, {1: 2}, Budget(10**6))
    assert bool(model) == any(all(map(each.value, formulas)) for each in all_models())
    assert not model or all(map(model.value, formulas))


@settings(max_examples=60)
@given(LAWS, GROUND, GROUND, st.booleans(), st.booleans())
def test_each_step_of_a_completion_proof_is_an_instance(law, left, right, by_path, directed):
    sequent = Sequent(VOCABULARY, [Premise("law", law)], (EQ, left, right))
    try:
        found = completing(sequent, Budget(2000), by_path=by_path, directed=directed)
    except Spent:
        return
    if found:
        layout = lay_out(found)
        claims = [(it.conclusion, steps) for it, steps in layout.helpers.items()]
        for (_, start, end), steps in [*claims, (sequent.goal, layout.main.proofs[0])]:
            for step in steps:
                _, *ends = terms.substitute(step.use.clause.conclusion, step.use.values)
                old, new = ends if step.forward else ends[::-1]
                assert (step.before, terms.at(start, step.path)) == (start, old)
                assert step.after == (start := terms.replace(start, step.path, new))
            assert start == end


def test_definitions_that_lead_in_a_circle_are_not_unfolded():
    def constant(name, definition):
        blank = {"arguments": [], "result": 1, "template": name, "wrappedIn": [], "kind": "defined"}
        return blank | {"name": name, "definition": definition}

    symbols = [constant("a", [1]), constant("b", [0]), constant("c", [3]), constant("d", None)]
    vocabulary = Vocabulary.from_json({"sorts": ["Prop", "G"], "symbols": symbols})
    assert [vocabulary.unfold((name,)) for name in "ac"] == [A, ("d",)]
