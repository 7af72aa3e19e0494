"""Tactics that only cite lemmas: what a first-order proof comes to, or one step from a theorem."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from lean.prover.first_order import terms
from lean.prover.first_order.strategies import related
from lean.prover.first_order.terms import EQ, IFF, Term
from lean.prover.first_order.vocabulary import Premise, Vocabulary
from lean.prover.first_order.writing import WIDTH, fresh_names
from lean.prover.goal import Goal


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


def suggestion(said: Sequence[str]) -> list[str]:
    """The tactic in a message of `exact?`."""
    found = re.search(r"\bexact .*", "\n".join(said), re.DOTALL)
    return [" ".join(found[0].split())] if found else []
