"""Moves for a first-order goal that resists: a case distinction, or a lemma beyond first order."""

import itertools

from lean.prover.first_order import terms
from lean.prover.first_order.clauses import Clause, Clausifier
from lean.prover.first_order.terms import OR, Term
from lean.prover.first_order.writing import fresh_names
from lean.prover.goal import Goal


def _clauses(goal: Goal, *kinds: str) -> list[Clause]:
    premises = [premise for premise in goal.sequent.premises if premise.kind in kinds]
    clauses = Clausifier(goal.sequent.vocabulary).premises(premises)
    return [clause for clause in clauses if clause.premise and not clause.conditions]


def applications(goal: Goal) -> list[str]:
    """The most relevant lemmas that only Lean can match with the goal, such as extensionality."""
    beyond = (it for it in goal.sequent.premises if it.formula is None)
    return [f"apply {it.name}" for it in beyond if it.kind != "definition"][:4]


def case_splits(goal: Goal) -> list[str]:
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
                moves.append(f"rcases {cited} with {name} | {name}")
    return moves
