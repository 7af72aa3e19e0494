"""Draws consequences from the laws themselves, where examples are of no use."""

import contextlib
import heapq
import itertools
from collections.abc import Iterator, Sequence

from lean.explore import formulas
from lean.explore.setting import Setting
from lean.explore.testing.obvious import Known
from lean.prover.budget import STEPS_PER_SECOND, Budget, Spent
from lean.prover.first_order import term_order, terms
from lean.prover.first_order.clauses import Clause, Clausifier
from lean.prover.first_order.completion import Completion
from lean.prover.first_order.terms import EQ, TRUE, Substitution, Term
from lean.prover.first_order.vocabulary import Premise

_SECONDS = 1
_HEAVIEST_EQUATION = 12
#: A fact may be stated up to the first weight, and be a stepping stone up to the second.
_HEAVIEST_FACT, _HEAVIEST_STEP = 16, 24


def deduced(setting: Setting) -> list[Term]:
    """Facts about relations, then equations, each in the order in which they were derived."""
    laws = filter(setting.is_first_order, setting.laws)
    clausifier = Clausifier(setting.vocabulary, unfolding=False)
    clauses = clausifier.premises(Premise("law", terms.closed(law)) for law in laws)
    found: list[Term] = []
    with contextlib.suppress(Spent, RecursionError):
        for fact in _facts(setting, clauses):
            found += [fact] * (formulas.weight(fact) <= _HEAVIEST_FACT)
    ranks = term_order.precedence(clausifier.vocabulary, (it.conclusion for it in clauses))
    budget = Budget(_SECONDS * STEPS_PER_SECOND)
    completion = Completion(clausifier.vocabulary, clauses, term_order.knuth_bendix(ranks), budget)
    with contextlib.suppress(Spent, RecursionError):
        completion.run()
    equations = ((EQ, it.left, it.right) for it in completion.history if it.right != TRUE)
    found += (it for it in equations if formulas.weight(it) <= _HEAVIEST_EQUATION)
    return [formulas.renumbered(it) for it in found if setting.is_first_order(it)]


def _facts(setting: Setting, clauses: Sequence[Clause]) -> Iterator[Term]:
    """Applies the rules to the facts so far, and goes on with the lightest result."""
    rules = [it for it in clauses if terms.head(it.conclusion) in setting.operations]
    budget, age = Budget(_SECONDS * STEPS_PER_SECOND), itertools.count()
    queue = [(0, next(age), it.conclusion) for it in rules if not it.conditions]
    known, padded = Known(), Known()
    facts: list[Term] = []
    while queue:
        fact = heapq.heappop(queue)[2]
        cores = list(_cores(setting, fact))
        budget.spend(len(facts))
        # Padding may be needed for one step, but padding upon padding never ends.
        if known.covers(fact) or any(map(padded.covers, cores)):
            continue
        if any(map(known.covers, cores)):
            padded.add(fact)
        elif not _is_diluted(setting, fact, known):
            yield fact
        known.add(fact)
        facts.append(fact)
        for rule in (it for it in rules if it.conditions):
            for newest in range(len(rule.conditions)):
                choices = [[fact] if at == newest else facts for at in range(len(rule.conditions))]
                for unifier in _met(rule.conditions, choices, {}, budget):
                    new = formulas.renumbered(terms.resolve(rule.conclusion, unifier))
                    if (weight := formulas.weight(new)) <= _HEAVIEST_STEP:
                        heapq.heappush(queue, (weight, next(age), new))


def _met(
    conditions: Sequence[Term], choices: Sequence[list[Term]], found: Substitution, budget: Budget
) -> Iterator[Substitution]:
    if not conditions:
        yield found
        return
    for fact in choices[0]:
        budget.spend(2)
        apart = terms.substitute(fact, terms.renaming(fact, start=1000 * len(conditions)))
        if (unifier := terms.unify(conditions[0], apart, found)) is not None:
            yield from _met(conditions[1:], choices[1:], unifier, budget)


def _is_diluted(setting: Setting, fact: Term, known: Known) -> bool:
    """Several of its variables play no part, or a known fact stands inside it."""
    parts = formulas.parts_of(fact)
    if sum(parts.count(var) == 1 for var in terms.variables(fact)) > 1:
        return True
    argument, *others = terms.arguments(fact) or (0,)
    inner = formulas.parts_of(argument)[1:]
    fitting = (it for it in inner if setting.sort_of(it) == setting.sort_of(argument))
    return not others and any(known.covers((terms.head(fact), it)) for it in fitting)


def _cores(setting: Setting, fact: Term) -> Iterator[Term]:
    """The fact about the end of its term. If that is known, the rest is mere padding."""
    for at, argument in enumerate(terms.arguments(fact), 1):
        for part in terms.arguments(argument)[-1:]:
            if setting.sort_of(part) == setting.sort_of(argument):
                yield terms.replace(fact, (at,), part)
