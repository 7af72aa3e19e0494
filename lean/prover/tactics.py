"""Which of Lean's own tactics to try on a goal, and with which lemmas."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from lean.prover.first_order import terms
from lean.prover.first_order.strategies import related
from lean.prover.first_order.terms import EQ, IFF, PROP, Term
from lean.prover.first_order.vocabulary import Premise, Vocabulary
from lean.prover.first_order.writing import WIDTH, fresh_names
from lean.prover.goal import Goal

#: Of Mathlib's: where it is not imported, they fail to parse and cost nothing.
_MATHLIB_QUICK = ("norm_num{}", "ring", "linarith", "positivity", "tauto", "abel", "group")
_MATHLIB_SLOW = ("nlinarith", "field_simp\nring", "noncomm_ring", "order", "gcongr", "aesop")


@dataclass(frozen=True)
class Hint:
    #: In the tactic's list. It is empty for a fact that need only be in the context.
    name: str
    #: The line that states it, if it has no name of its own.
    have: str = ""
    #: The theorem that a proof must mention if it made use of this.
    declaration: str = ""


@dataclass(frozen=True)
class Tactic:
    #: Lines, with `{}` for the list of hints.
    template: str
    hints: tuple[Hint, ...] = ()
    heartbeats: int = 1500

    @property
    def lines(self) -> list[str]:
        if not self.hints:
            return self.template.replace("{}", "").split("\n")
        rows = [""]
        for name in dict.fromkeys(hint.name for hint in self.hints if hint.name):
            if len(rows[-1] + name) > WIDTH - 20:
                rows.append("")
            rows[-1] += f"{name}, "
        listed = "\n  ".join(map(str.rstrip, rows)).rstrip(",")
        text = self.template.replace("{}", f" [{listed}]" if listed else "")
        return [hint.have for hint in self.hints if hint.have] + text.split("\n")

    @property
    def cost(self) -> float:
        """About the seconds that it takes to fail."""
        return self.heartbeats / (100_000 if "grind" in self.template else 300_000)

    def without(self, unwanted: Iterable[Hint]) -> Tactic:
        dropped = set(unwanted)
        return replace(self, hints=tuple(hint for hint in self.hints if hint not in dropped))


def _restated(goal: Goal, formula: Term, proof: str) -> Hint:
    """Tactics do not see through notation, so its defining equations are stated in it."""
    vocabulary = goal.sequent.vocabulary
    bound, body = terms.opened(formula)
    left = terms.at(body, (1,))
    parts = [terms.head(part) for part in (left, *terms.arguments(left)) if terms.head(part)]
    words = [re.sub(r"#\d+|\W", "", str(part)) for part in parts]
    name = next(fresh_names(["_".join(words if words[1:] else [*words, "def"])], goal.locals))
    names = dict(zip(terms.variables(formula), fresh_names("xyzwuv", goal.locals), strict=False))
    signature = f"{name} {vocabulary.binders(bound, names)}".strip()
    return Hint(name, f"have {signature} : {vocabulary.show(body, names)} := {proof}")


def _is_notation(vocabulary: Vocabulary, name: str | None) -> bool:
    symbol = vocabulary.symbols.get(name or "")
    return bool(symbol and symbol.name.split("#")[0] not in symbol.template)


def hint(goal: Goal, premise: Premise) -> Hint:
    """How `simp` is told of a premise."""
    if premise.kind != "definition":
        return Hint(premise.name, declaration=premise.declaration * (premise.kind != "constructor"))
    if premise.formula is not None:
        body = terms.opened(premise.formula)[1]
        if terms.head(body) in (EQ, IFF):
            symbol = terms.head(terms.at(body, (1,)))
            if _is_notation(goal.sequent.vocabulary, symbol):
                by_name = " ".join([premise.name, ".."])
                proof = (
                    ("rfl" if terms.head(body) == EQ else "Iff.rfl") if premise.by_rfl else by_name
                )
                return _restated(goal, premise.formula, proof)
    return Hint(premise.name.rpartition(".")[0])


def _definitions(goal: Goal) -> list[Hint]:
    vocabulary = goal.sequent.vocabulary
    found = [hint(goal, it) for it in goal.sequent.premises if it.kind == "definition"]
    mentioned = terms.symbols(*(it.formula for it in _hypotheses(goal) if it.formula))
    mentioned |= terms.symbols(goal.sequent.goal or terms.TRUE)
    for name, symbol in vocabulary.symbols.items():
        unfolds = symbol.definition is not None and symbol.result == PROP
        if unfolds and name in mentioned and _is_notation(vocabulary, name):
            call = (name, *(terms.variable(*each) for each in enumerate(symbol.arguments)))
            formula = terms.closed((IFF, call, symbol.definition))
            found.append(_restated(goal, formula, "Iff.rfl"))
    return list(dict.fromkeys([*map(Hint, goal.definitions), *found]))


def _hypotheses(goal: Goal) -> list[Premise]:
    return [premise for premise in goal.sequent.premises if premise.kind == "hypothesis"]


def _simplifies(premise: Premise) -> bool:
    """Whether `simp` can use it without going round in circles."""
    if premise.formula is None:
        return True
    body = terms.opened(premise.formula)[1]
    if terms.head(body) not in (EQ, IFF):
        return terms.head(body) not in (terms.IMPLIES, terms.OR, terms.EXISTS)
    left, right = terms.arguments(body)
    loops = any(terms.match(left, part) is not None for _, part in terms.subterms(right))
    permutes = terms.match(left, right) is not None and terms.match(right, left) is not None
    return (permutes or not loops) and set(terms.variables(right)) <= set(terms.variables(left))


def _for_grind(premise: Premise) -> Hint | None:
    """`grind` refuses a lemma with a variable that no pattern can find."""
    if not premise.declaration or " " in premise.name:
        return Hint("", f"have := {premise.name}")
    if premise.formula is not None:
        bound, body = terms.opened(premise.formula)
        calls = [
            part
            for _, part in terms.subterms(body)
            if terms.head(part) not in (None, *terms.CONNECTIVES)
        ]
        if not set(bound) <= set(terms.variables(*calls)):
            return None
    return Hint(premise.name, declaration=premise.declaration)


def computes(goal: Goal) -> bool:
    """Whether Lean knows more about the goal than its first-order premises say."""
    sequent = goal.sequent
    formulas = [sequent.goal, *(premise.formula for premise in _hypotheses(goal))]
    if None in formulas or goal.splits or goal.inductions:
        return True
    known = terms.symbols(
        *(it.formula for it in sequent.premises if it.formula and it.kind == "axiom")
    )
    symbols = (sequent.vocabulary.symbols[name] for name in terms.symbols(*filter(None, formulas)))
    # Notation whose instance is beyond first order looks opaque.
    kinds = ("defined", "constructor", *["opaque"] * bool(goal.notations))
    return any(
        symbol.kind in kinds and symbol.definition is None
        for symbol in symbols
        if symbol.name not in known
    )


def _lemmas(goal: Goal) -> list[Premise]:
    near = related(goal.sequent, strictly=True)
    return [
        premise
        for premise in goal.sequent.premises
        if premise.kind in ("axiom", "theorem") and (premise.formula is None or premise in near)
    ]


def _unique(hints: Iterable[Hint | None]) -> tuple[Hint, ...]:
    return tuple(dict.fromkeys(filter(None, hints)))


def one_step(goal: Goal) -> Iterator[Tactic]:
    lemmas = _unique(hint(goal, it) for it in _lemmas(goal) if _simplifies(it))
    yield Tactic("simp only{}", lemmas, 1000)
    for premise in _lemmas(goal)[:24]:
        if premise.formula is None:
            yield Tactic(f"apply {premise.name} <;> assumption", (), 500)
        elif _ties_laws(premise.formula):
            cited = f"({premise.name} ..)" if premise.fixed else premise.name
            yield from (Tactic(f"apply {cited}.{it} ‹_›", (), 500) for it in ("mp", "mpr"))


def _ties_laws(formula: Term) -> bool:
    """An equivalence of quantified laws is no Horn clause."""
    sides = terms.arguments(formula) if terms.head(formula) == IFF else ()
    return any(terms.head(side) == terms.FORALL for side in sides)


def portfolio(goal: Goal, level: int) -> Iterator[Tactic]:
    """The tactics that are new at this level of effort."""
    definitions = _unique(_definitions(goal))
    lemmas = _lemmas(goal)
    hypotheses = _unique(Hint(it.name) for it in _hypotheses(goal) if _simplifies(it))
    rules = _unique(hint(goal, it) for it in lemmas if _simplifies(it))
    laws = _unique(_for_grind(it) for it in lemmas if it.kind == "axiom")
    theorems = _unique(_for_grind(it) for it in lemmas if it.kind == "theorem")
    rules_of = [it for it in goal.sequent.premises if it.kind == "constructor"]
    intros = _unique(Hint(it.name) for it in rules_of if not it.name.endswith(".inj"))
    if level == 0 and computes(goal):
        yield from (Tactic(it, (), 1000) for it in ("rfl", "contradiction", "omega", "decide"))
        for hints in dict.fromkeys((definitions, definitions + rules[:40])):
            yield Tactic("simp{}", hints + hypotheses + intros)
            yield Tactic("simp{}\nomega", hints + hypotheses)
            if _hypotheses(goal):
                # It uses the whole context, and would call a fact unused if that is also listed.
                stated = tuple(replace(it, name="") if it.have else it for it in hints)
                yield Tactic("simp_all{}", stated + intros)
                yield Tactic("simp_all{}\nomega", stated)
        yield from (Tactic(it, (), 2000) for it in _MATHLIB_QUICK)
        yield Tactic("grind{}", definitions + intros + laws, 4000)
        if goal.notations:
            unfolding = tuple(map(Hint, (*goal.notations, *goal.definitions)))
            yield Tactic("simp{}", unfolding)
            yield Tactic(f"simp only{{}}{' at *' if _hypotheses(goal) else ''}\ngrind", unfolding)
    elif level == 1:
        for count in (0, 6, 24):
            if len(theorems) > count // 4 or not (count or computes(goal)):
                yield Tactic("grind{}", definitions + intros + laws + theorems[:count], 8000)
        if computes(goal):
            yield Tactic("simp only{}\nsplit <;> simp_all", definitions)
            yield Tactic("ext\nsimp{}", definitions + hypotheses)
            yield Tactic("ext\ngrind{}", definitions, 8000)
            yield Tactic("decide +kernel", (), 20000)
    elif level >= 2:
        heartbeats = 40_000 * (level - 1)
        yield Tactic(
            "grind (splits := 30){}", definitions + intros + laws + theorems[:40], heartbeats
        )
        if computes(goal):
            yield from (Tactic(it, (), heartbeats) for it in _MATHLIB_SLOW)
            yield Tactic("exact?", (), 200_000)


def suggestion(said: Sequence[str]) -> list[str]:
    """The tactic in a message of `exact?`."""
    found = re.search(r"\bexact .*", "\n".join(said), re.DOTALL)
    return [" ".join(found[0].split())] if found else []
