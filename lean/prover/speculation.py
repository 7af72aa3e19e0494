"""Guesses for a goal that is stuck: a more general lemma, a measure, or a case distinction."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator

from lean.prover.budget import Budget, Spent
from lean.prover.first_order import terms
from lean.prover.first_order.clauses import Clause, Clausifier, sides
from lean.prover.first_order.rewriting import Evaluator
from lean.prover.first_order.terms import EQ, OR, Term
from lean.prover.first_order.vocabulary import Vocabulary
from lean.prover.first_order.writing import fresh_names
from lean.prover.goal import Goal, Move

_UNFOLDINGS = 200
_FRESH = 100


def _clauses(goal: Goal, *kinds: str) -> list[Clause]:
    premises = [premise for premise in goal.sequent.premises if premise.kind in kinds]
    clauses = Clausifier(goal.sequent.vocabulary).premises(premises)
    return [clause for clause in clauses if clause.premise and not clause.conditions]


def _fertilized(equation: Term, hypotheses: list[Clause]) -> Iterator[Term]:
    """The equation after a use of an induction hypothesis, in either direction."""
    for clause, order in itertools.product(hypotheses, (1, -1)):
        source, target = sides(clause.conclusion)[::order]
        if isinstance(source, int) or not set(terms.variables(target)) <= set(
            terms.variables(source)
        ):
            continue
        for path, part in terms.subterms(equation):
            if path and (values := terms.match(source, part)) is not None:
                yield terms.replace(equation, path, terms.substitute(target, values))


def _peeled(vocabulary: Vocabulary, equation: Term) -> Term:
    """Without the context that the two sides share."""
    left, right = terms.arguments(equation)
    if terms.head(left) == terms.head(right):
        pairs = zip(terms.arguments(left), terms.arguments(right), strict=True)
        differing = [pair for pair in pairs if pair[0] != pair[1]]
        if len(differing) == 1:
            return _peeled(vocabulary, (EQ, *differing[0]))
    return equation


def _abstracted(vocabulary: Vocabulary, equation: Term, shared: bool) -> Term:
    """Locals become variables; with `shared`, so do the largest calls that are on both sides."""
    left, right = ({part for _, part in terms.subterms(it)} for it in terms.arguments(equation))
    chosen: dict[Term, int] = {}

    def visit(term: Term) -> Term:
        assert not isinstance(term, int)
        symbol = vocabulary.symbols[term[0]]
        common = shared and symbol.kind == "defined" and term[1:] and term in left & right
        if common or (symbol.kind == "local" and not symbol.arguments):
            return chosen.setdefault(term, terms.variable(_FRESH + len(chosen), symbol.result))
        return (term[0], *map(visit, term[1:]))

    return (EQ, *map(visit, terms.arguments(equation)))


def generalizations(goal: Goal, *, shared: bool) -> list[tuple[str, str]]:
    """Names and statements of lemmas, of which the rest of an inductive step is an instance.

    With `shared`, those in which a variable stands for a call that both sides have.
    """
    vocabulary, equation = goal.sequent.vocabulary, goal.sequent.goal
    if equation is None or terms.head(equation) != EQ or not goal.inductions:
        return []
    evaluate = Evaluator(vocabulary, goal.sequent.premises, Budget(_UNFOLDINGS))
    hypotheses = [it for it in _clauses(goal, "hypothesis") if terms.head(it.conclusion) == EQ]
    found: list[Term] = []
    with contextlib.suppress(Spent):
        equation = evaluate(equation)
        for rest in list(_fertilized(equation, hypotheses)) or [equation]:
            rest = _peeled(vocabulary, evaluate(rest))
            plain, bold = (_abstracted(vocabulary, rest, each) for each in (False, True))
            if not shared or bold != plain:
                found.append(bold if shared else plain)
    name = next(fresh_names(["key"], goal.locals))
    lemmas = []
    for lemma in sorted(dict.fromkeys(found), key=terms.size):
        # Between constructors alone it would be trivial or false.
        calls = any(vocabulary.symbols[it].kind != "constructor" for it in terms.symbols(lemma))
        if calls and (bound := terms.variables(lemma)):
            names = dict(zip(bound, fresh_names("xyzwuv", goal.locals), strict=False))
            lemmas.append((name, vocabulary.show(terms.closed(lemma), names)))
    return lemmas


def applications(goal: Goal) -> list[Move]:
    """The most relevant lemmas that only Lean can match with the goal, such as extensionality."""
    beyond = (it for it in goal.sequent.premises if it.formula is None)
    return [Move(f"apply {it.name}") for it in beyond if it.kind != "definition"][:4]


def measurements(goal: Goal) -> list[Move]:
    """An assumed equation under a function that a theorem takes apart, such as `length`."""
    vocabulary = goal.sequent.vocabulary
    laws = [
        (it.premise.name, name, parts[0])
        for it in _clauses(goal, "theorem")
        if it.premise and terms.head(it.conclusion) == EQ
        if (name := terms.head(left := sides(it.conclusion)[0]))
        if len(parts := terms.arguments(left)) == 1 and terms.arguments(parts[0])
    ]
    moves = []
    for it in goal.sequent.premises:
        if it.kind == "hypothesis" and it.formula and terms.head(it.formula) == EQ:
            both = terms.arguments(it.formula)
            for law, name, pattern in laws:
                if any(terms.match(pattern, side) is not None for side in both):
                    measured = vocabulary.show((EQ, *((name, side) for side in both)), {})
                    step = f"replace {it.name} : {measured} := congrArg _ {it.name}"
                    moves.append(Move(f"{step}\nsimp only [{law}] at {it.name}"))
    return moves[:3]


def case_splits(goal: Goal) -> list[Move]:
    """Disjunctive premises, such as totality, at the goal's own elements."""
    vocabulary = goal.sequent.vocabulary
    if goal.sequent.goal is None:
        return []
    parts = dict.fromkeys(part for _, part in terms.subterms(goal.sequent.goal))
    known: set[object] = {it.conclusion for it in _clauses(goal, "hypothesis")}
    elements = [
        (name,)
        for name, it in vocabulary.symbols.items()
        if it.kind == "local" and not it.arguments
    ]
    elements.sort(key=lambda element: element not in parts)
    name = next(fresh_names(["h"], goal.locals))
    moves = []
    for clause in _clauses(goal, "hypothesis", "axiom", "theorem"):
        variables = clause.variables
        if terms.head(clause.conclusion) != OR or not variables or not clause.literal:
            continue
        for chosen in itertools.islice(itertools.permutations(elements, len(variables)), 30):
            values: dict[int, Term] = dict(zip(variables, chosen, strict=True))
            cases = terms.arguments(terms.substitute(clause.conclusion, values))
            fits = all(terms.variable_sort(v) == vocabulary.sort_of(it) for v, it in values.items())
            if fits and not known & {*cases, frozenset(cases)}:
                known.add(frozenset(cases))
                cited = "".join(
                    vocabulary.show(values[piece], {}, "@")
                    if isinstance(piece, int)
                    else str(piece)
                    for piece in clause.text
                )
                moves.append(Move(f"rcases {cited} with {name} | {name}"))
    return moves
