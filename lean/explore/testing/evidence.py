"""Decides whether a guess is a law: by examples, by countermodels and by completion."""

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from lean.explore import formulas
from lean.explore.setting import Setting
from lean.explore.testing import counting
from lean.explore.testing.evaluator import World
from lean.explore.testing.examples import Examples
from lean.prover.budget import STEPS_PER_SECOND, Budget, Spent
from lean.prover.first_order import terms
from lean.prover.first_order.models import Model, find_model, size_choices
from lean.prover.first_order.strategies import QUICK, THOROUGH, Schedule, Sequent
from lean.prover.first_order.terms import AND, EQ, NOT, Term
from lean.prover.first_order.vocabulary import Premise, Symbol

#: `likely` where only examples can tell, `doubtful` where neither search came to an end, and
#: `contingent` where it follows from what is doubtful.
Belief = Literal["proved", "likely", "doubtful", "contingent", "false"]

_QUICK: Schedule = [(name, search, seconds / 2) for name, search, seconds in QUICK]
_THOROUGH: Schedule = [(name, search, seconds / 3) for name, search, seconds in THOROUGH]
#: The searches for a proof, then steps and the largest size for a countermodel.
_EFFORTS = ((_QUICK, 12_000, 5), (_THOROUGH, 60_000, 8))
#: After so many searches in vain, only the first effort is made.
_PATIENCE = 6
_GLANCE = 2_500
_MAX_WORLDS = 60


class Evidence:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.examples = Examples()
        self._abstract = [at for at, sort in enumerate(setting.sorts) if sort.kind == "abstract"]
        axioms = [each.law for each in setting.given if each.assumed]
        counted = [law for law in axioms if not self.is_abstract(law)]
        instances = [it for law in counted for it in counting.instances(setting, law)]
        self._axioms = [self._unfolded(law) for law in axioms + instances if self.is_abstract(law)]
        #: The search for a model knows only their first instances.
        self._schemes = [
            law
            for law in counted
            if counting.numeric_variables(setting, law)
            and any(map(self.is_abstract, counting.instances(setting, law)))
        ]
        opaque = {
            name: symbol
            for name, symbol in setting.vocabulary.symbols.items()
            if setting.operations[name].kind == "opaque"
        }
        self._modelled = replace(setting.vocabulary, symbols=opaque)
        self._proved = [*filter(self.is_abstract, [*(it.law for it in setting.given), *instances])]
        self._definitions = [
            Premise("definition", terms.closed(law), "definition")
            for law in setting.definitions
            if terms.head(law) == EQ
        ]
        self._doubted: list[Term] = []
        self._beliefs: dict[str, Belief] = {}
        self._glanced = {formulas.key(law) for law in self._proved}
        self._first_worlds()

    @property
    def is_axiomatic(self) -> bool:
        return any(map(self.setting.is_abstract, self._modelled.symbols))

    def is_abstract(self, formula: Term) -> bool:
        """Whether finite tables and first-order reasoning cover all that it says."""
        setting = self.setting
        if not setting.is_first_order(formula):
            return False
        unfolded = setting.vocabulary.unfold(formula)
        return all(
            setting.operations[name].kind == "opaque" and setting.is_abstract(name)
            for name in terms.symbols(unfolded)
        ) and all(terms.variable_sort(var) in self._abstract for var in terms.variables(unfolded))

    def _unfolded(self, law: Term) -> Term:
        return self.setting.vocabulary.unfold(terms.closed(law))

    def _first_worlds(self) -> None:
        if not self.is_axiomatic:
            kinds = {sort.kind for sort in self.setting.sorts}
            # What holds of sets and functions may depend on how many elements there are.
            sets = {"function", "abstract"} <= kinds and "data" not in kinds
            for size in (3, 2, 0) if sets else (3,):
                self._add(Model(dict.fromkeys(self._abstract, size), {}))
            return
        for size in range(2, 9):
            if len(self.examples.rows) < (2 if size < 5 else 1):
                self._search([], dict.fromkeys(self._abstract, size), Budget(20_000))
        if not self.examples.rows:
            # With one element everything holds, and it is left to completion to tell.
            self._add(Model(dict.fromkeys(self._abstract, 1), {}))

    def _add(self, model: Model) -> None:
        if len(self.examples.rows) < _MAX_WORLDS:
            self.examples.add(World(self.setting, model))

    def _search(self, wanted: list[Term], sizes: dict[int, int], budget: Budget) -> bool:
        with contextlib.suppress(Spent):
            if model := find_model(self._modelled, [*wanted, *self._axioms], sizes, budget):
                trial = Examples()
                trial.add(World(self.setting, model))
                if all(map(trial.holds, self._schemes)):
                    self._add(model)
                    return True
        return False

    def find(self, wanted: Sequence[Term], steps: int, largest: int) -> bool:
        """Add a model of the closed formulas to the examples, if one turns up."""
        budget = Budget(steps)
        unfolded = [self.setting.vocabulary.unfold(formula) for formula in wanted]
        choices = (it for it in size_choices(self._abstract, largest) if max(it.values()) > 1)
        return any(budget.left > 0 and self._search(unfolded, it, budget) for it in choices)

    def is_possible(self, law: Term) -> bool:
        """Whether it leaves room for two values of its first variable."""
        first = terms.variables(law)[0]
        trivial = terms.closed((EQ, first + 10 * terms.MAX_SORTS, first + 11 * terms.MAX_SORTS))
        wanted: list[Term] = [terms.closed(law), (NOT, trivial)]
        return self.examples.happens((AND, *wanted)) or self.find(wanted, _GLANCE, 4)

    def withstands(self, formula: Term, steps: int = _GLANCE, largest: int = 4) -> bool:
        """Whether it holds on the examples, and a glance finds no countermodel."""
        if not self.examples.holds(formula):
            return False
        if self.is_axiomatic and self.is_abstract(formula):
            key = formulas.key(formula)
            if key not in self._glanced:
                self._glanced.add(key)
                return not self._refutes(formula, steps, largest)
        return True

    def is_inherited(self, law: Term) -> bool:
        """Whether it follows from the imported classes alone, and so belongs to their library."""
        imported = [each.law for each in self.setting.given if not each.own]
        spoken = terms.symbols(*imported)
        return bool(imported) and terms.symbols(law) <= spoken and self.entails(imported, law)

    def assume(self, law: Term) -> None:
        if self.is_abstract(law):
            self._proved.append(law)

    def decide(self, law: Term) -> Belief:
        if not self.examples.holds(law):
            return "false"
        if (key := formulas.key(law)) not in self._beliefs:
            self._beliefs[key] = self._decide(law)
        return self._beliefs[key]

    def _decide(self, law: Term) -> Belief:
        if not self.examples.confirms(law):
            return "false"
        if not (self.is_axiomatic and self.is_abstract(law)):
            return "likely"
        for effort, (proving, searching, largest) in enumerate(_EFFORTS):
            if self.entails(self._proved, law, proving):
                self._proved.append(law)
                return "proved"
            if self._refutes(law, searching, largest):
                return "false"
            # What an added axiom implies is no less interesting if it might hold without.
            doubted = [] if effort or formulas.bound_variables(law) else self._doubted
            if doubted and self.entails(doubted + self._proved, law):
                return "contingent"
            if len(self._doubted) >= _PATIENCE:
                break
        self._doubted.append(law)
        return "doubtful"

    def _refutes(self, law: Term, steps: int, largest: int) -> bool:
        cases = list(formulas.rules(law))
        for premises, conclusion in cases:
            # A premise that is a law is quicker to satisfy as one.
            laws = [it for it in premises if not formulas.free_variables(it)]
            rest = formulas.implication([it for it in premises if it not in laws], conclusion)
            if self.find([(NOT, terms.closed(rest)), *laws], steps // len(cases), largest):
                return True
        return False

    def entails(self, laws: Iterable[Term], goal: Term, schedule: Schedule = _QUICK) -> bool:
        """Whether the prover's first-order searches get from the laws and definitions to `goal`."""
        axioms = [each.law for each in self.setting.given if each.assumed]
        premises = [
            Premise("law", terms.closed(law), "axiom" if law in axioms else "theorem")
            for law in laws
        ]
        premises += self._definitions
        return all(self._derives(premises, rule, schedule) for rule in formulas.rules(goal))

    def _derives(self, known: list[Premise], rule: formulas.Rule, schedule: Schedule) -> bool:
        vocabulary = self.setting.vocabulary
        free = formulas.free_variables(formulas.implication(*rule))
        local = {var: Symbol(f"x{var}", (), terms.variable_sort(var), kind="local") for var in free}
        symbols = {**vocabulary.symbols, **{it.name: it for it in local.values()}}
        constants = {var: (symbol.name,) for var, symbol in local.items()}
        *given, goal = (terms.substitute(it, constants) for it in (*rule[0], rule[1]))
        premises = [*(Premise("h", it, "hypothesis") for it in given), *known]
        problem = Sequent(replace(vocabulary, symbols=symbols), premises, goal)
        for _, strategy, seconds in schedule:
            with contextlib.suppress(Spent, RecursionError):
                if strategy(problem, Budget(seconds * STEPS_PER_SECOND)):
                    return True
        return False
