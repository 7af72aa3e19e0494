"""Looks for the tactics that close one `sorry`, with more effort each time that it is asked."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from lean.prover import tactics
from lean.prover.budget import searched
from lean.prover.first_order import strategies
from lean.prover.first_order.layout import Layout, lay_out
from lean.prover.first_order.strategies import Derivation, Schedule
from lean.prover.first_order.writing import Unwritable, Writer, indented
from lean.prover.goal import Goal, Move, Route, Text
from lean.prover.speculation import applications, case_splits, generalizations, measurements
from lean.prover.tactics import Tactic

#: The seconds that each level may spend, as the searches count them rather than by the clock.
ALLOWANCE = (1.5, 4.0, 15.0, 150.0)
_SCALE = (1, 1, 3, 30)
_QUERY_COST = 0.02
#: A goal inside an induction or a case gets this share of a whole theorem's search.
_INNER_SHARE = 0.3
_WRITTEN_HEARTBEATS = 100_000
_LONG_PROOF = 6
#: Whether to write types, and whether to do without `rw`; the most readable first.
_STYLES = ((False, False), (True, False), (True, True))


def _write(
    derivation: Derivation, names: tuple[str, ...], _: object
) -> tuple[Layout, list[list[str]]] | None:
    layout = lay_out(derivation)
    writers = (Writer(derivation.vocabulary, names, *style) for style in _STYLES)
    try:
        return layout, [writer.write(layout) for writer in writers]
    except Unwritable:
        return None


class Search:
    """What it has found or tried stays known from one level to the next."""

    def __init__(self, text: Text, hole: int, say: Callable[[str], object]) -> None:
        self._text = text
        self._hole = hole
        self._say = say
        self._goals: dict[Route, Goal | int | None] = {}
        self._proofs: dict[Route, list[str]] = {}
        self._tried: set[tuple[Route, object]] = set()
        self._left = 0.0

    async def one_step(self) -> list[str] | None:
        return await self._one_step(())

    async def run(self, level: int, depth: int | None = None) -> list[str] | None:
        """`depth` bounds how many inductions and case splits are nested."""
        self._left = ALLOWANCE[level]
        return await self._solve((), level, level + 2 if depth is None else depth, inner=False)

    async def _one_step(self, route: Route) -> list[str] | None:
        self._left = ALLOWANCE[0]
        goal = await self._goal(route)
        if not isinstance(goal, Goal):
            return None
        proof = await self._first_order(goal, strategies.ONE_STEP, 1)
        proof = proof or await self._close(goal, tactics.one_step(goal))
        return proof and [*goal.opening, *proof]

    async def _goal(self, route: Route) -> Goal | int | None:
        if route not in self._goals:
            self._left -= _QUERY_COST
            self._goals[route] = await self._text.goal(self._hole, route)
        return self._goals[route]

    async def _solve(self, route: Route, level: int, depth: int, inner: bool) -> list[str] | None:
        if route not in self._proofs:
            if self._left <= 0 or not isinstance(goal := await self._goal(route), Goal):
                return None
            proof = await self._attack(goal, level, depth, inner)
            if proof is None:
                return None
            self._proofs[route] = [*goal.opening, *proof]
        return self._proofs[route]

    async def _attack(self, goal: Goal, level: int, depth: int, inner: bool) -> list[str] | None:
        scale = _SCALE[level] * (_INNER_SHARE if inner else 1.0)
        computes = tactics.computes(goal)
        quick = strategies.QUICK_ON_DATA if computes else strategies.QUICK
        if proof := await self._first_order(goal, quick[:1] if goal.safe else quick, 1):
            return proof
        if proof := await self._close(goal, tactics.portfolio(goal, 0)):
            return proof
        if goal.safe:
            proof = await self._move(goal, goal.safe, level, depth, inner)
            # The halves of an equivalence may need each other in the induction hypothesis.
            if not proof and goal.safe.tactic == "constructor" and goal.inductions and not inner:
                proof = await self._take_apart(goal, level, depth, inner)
            # An equation between sets may follow from theorems without a look at the elements.
            proof = proof or await self._first_order(goal, quick, 1)
            return proof or await self._close(goal, tactics.portfolio(goal, level))
        proof = None
        if level and not computes:
            proof = await self._first_order(goal, strategies.THOROUGH, scale)
        elif level and not inner:
            proof = await self._first_order(goal, strategies.THOROUGH_ON_DATA[:1], scale)
        harder = [it for each in range(1, level + 1) for it in tactics.portfolio(goal, each)]
        if not proof and not goal.inductions:
            proof = await self._close(goal, harder)
        if not proof and depth:
            proof = await self._take_apart(goal, level, depth, inner)
        if not proof and level and computes:
            proof = await self._close(goal, harder)
            proof = proof or await self._first_order(goal, strategies.THOROUGH_ON_DATA, scale)
        return proof

    async def _take_apart(
        self, goal: Goal, level: int, depth: int, inner: bool
    ) -> list[str] | None:
        moves: Sequence[Move]
        if inner:
            nested = goal.inductions[: max(0, level - 1)]
            moves = [*goal.splits[: level + 1], *case_splits(goal)[:2], *nested]
        elif level:
            moves = [*goal.inductions[: 3 * level], *goal.splits[:3]]
            moves += [*case_splits(goal)[: 3 * level], *applications(goal)]
        else:
            moves = goal.inductions[:2] or goal.splits[:1]
        for lemma in generalizations(goal, shared=True)[:level] if inner else ():
            if proof := await self._with_lemma(goal, *lemma, depth):
                return proof
        if level and goal.inductions and not inner:
            # A glance at each way comes before the depths of the likeliest.
            glances = [(it, 0) for it in goal.inductions[2:7]]
            for move, splits in [*glances, *((it, 1) for it in measurements(goal))]:
                if proof := await self._move(goal, move, 0, splits, True):
                    return proof
        for move in moves:
            # A split of a finite type cannot go on for ever.
            finite = not goal.inductions and move.alternatives
            if proof := await self._move(goal, move, level, depth - (not finite), True):
                return proof
        for lemma in generalizations(goal, shared=False)[:level] if inner else ():
            if proof := await self._with_lemma(goal, *lemma, depth):
                return proof
        return None

    async def _move(
        self, goal: Goal, move: Move, level: int, depth: int, inner: bool
    ) -> list[str] | None:
        first = await self._goal((*goal.route, (move.text, 0))) if self._left > 0 else None
        if first is None:
            return None
        proofs = []
        for index in range(first.count if isinstance(first, Goal) else 0):
            proof = await self._solve((*goal.route, (move.text, index)), level, depth, inner)
            if proof is None:
                self._say(f"`{move.tactic}`: case {index + 1} stays open")
                return None
            proofs.append(proof)
        return await self._tidy(goal, move, proofs)

    async def _tidy(self, goal: Goal, move: Move, proofs: list[list[str]]) -> list[str]:
        """Drops a generalization that was not needed, and proves like cases at once."""
        options = []
        if len(proofs) > 1 and all(it == proofs[0] and len(it) == 1 for it in proofs):
            options.append([f"{move.tactic} <;> {proofs[0][0]}"])
        if move.others:
            given = re.compile(
                rf"\b(ih\w*)(?: (?:{'|'.join(map(re.escape, move.others))})(?![\w.]))+"
            )
            fixed = [[given.sub(r"\1", line) for line in proof] for proof in proofs]
            fixed = [[re.sub(r"\((ih\w*)\)", r"\1", line) for line in proof] for proof in fixed]
            options.append(replace(move, others=()).filled(fixed))
        found = await self._first(goal, [Tactic("\n".join(it), (), 20_000) for it in options])
        return options[found["index"]] if found else move.filled(proofs)

    async def _with_lemma(
        self, goal: Goal, name: str, statement: str, depth: int
    ) -> list[str] | None:
        """Prove the goal from a more general statement, and that by an induction of its own."""
        stated = f"have {name} : {statement} := ?_"
        self._say(f"`{goal.target}`: guessing `{statement}`")
        rest = await self._solve((*goal.route, (stated, 0)), 0, 0, True)
        proof = rest and await self._solve((*goal.route, (stated, 1)), 0, depth, False)
        return proof and [f"have {name} : {statement} := by", *indented(proof), *(rest or ())]

    def _is_new(self, goal: Goal, attempt: object) -> bool:
        new = (goal.route, attempt) not in self._tried and self._left > 0
        if new:
            self._tried.add((goal.route, attempt))
        return new

    async def _first_order(self, goal: Goal, schedule: Schedule, scale: float) -> list[str] | None:
        for name, strategy, seconds in schedule if goal.sequent.goal is not None else schedule[:1]:
            if not self._is_new(goal, (strategy, seconds * scale)):
                continue
            allowed, used = min(seconds * scale, self._left), [0.0]
            derivation = await searched(partial(strategy, goal.sequent), allowed, used.append)
            self._left -= used[-1]
            if derivation:
                proof = await self._written(goal, derivation)
                self._say(f"`{goal.target}`: {name} " + ("proves it" if proof else "is refused"))
                if proof:
                    return proof
        return None

    async def _written(self, goal: Goal, derivation: Derivation) -> list[str] | None:
        if not (written := await searched(partial(_write, derivation, goal.locals), 0)):
            return None
        layout, scripts = written
        if scripts[0] == ["exact rfl"]:
            scripts.insert(0, ["rfl"])
        steps = (step for each in layout.helpers.values() for step in each)
        uses = [*layout.main.uses(), *(use for step in steps for use in step.use.uses())]
        cited = list(dict.fromkeys(use.clause.premise for use in uses if use.clause.premise))
        unfolds = any(premise.kind == "definition" for premise in cited)
        options = [Tactic("\n".join(script), (), _WRITTEN_HEARTBEATS) for script in scripts]
        hints = tuple(dict.fromkeys(tactics.hint(goal, premise) for premise in cited))
        if len(scripts[0]) > (1 if unfolds else _LONG_PROOF) and not any(it.have for it in hints):
            options.insert(0, Tactic("simp only{}", hints, 2000))
        return await self._accepted(goal, options)

    async def _close(self, goal: Goal, options: Iterable[Tactic]) -> list[str] | None:
        new = [tactic for tactic in options if self._is_new(goal, tactic)]
        proof = await self._accepted(goal, new)
        self._left -= 0 if proof else sum(tactic.cost for tactic in new)
        if new:
            tried = ", ".join(dict.fromkeys(it.template.split("{")[0].split()[0] for it in new))
            self._say(f"`{goal.target}`: " + (f"`{proof[-1]}`" if proof else f"not by {tried}"))
        return proof

    async def _first(self, goal: Goal, options: Sequence[Tactic]) -> dict[str, Any] | None:
        if not options:
            return None
        texts = [("\n".join(tactic.lines), tactic.heartbeats) for tactic in options]
        answer = await self._text.ask("close", hole=self._hole, path=goal.route, tactics=texts)
        found: dict[str, Any] | None = answer.value
        return found

    async def _accepted(self, goal: Goal, options: Sequence[Tactic]) -> list[str] | None:
        """The first that Lean accepts, without the hints that it does not need."""
        if not (found := await self._first(goal, options)):
            return None
        tactic: Tactic = options[found["index"]]
        if tactic.template == "exact?":
            lines = tactics.suggestion(found["said"])
            return await self._accepted(goal, [Tactic(line, (), 20_000) for line in lines])
        unused = [it for it in tactic.hints if it.declaration not in ("", *found["used"])]
        shorter = [tactic.without(tactic.hints), tactic.without(unused)]
        shorter = [each for each in shorter if each != tactic]
        if found := await self._first(goal, shorter):
            tactic = shorter[found["index"]]
        undecided = list(tactic.hints[::-1])
        while found := await self._first(goal, [tactic.without([it]) for it in undecided]):
            tactic = tactic.without([undecided[found["index"]]])
            undecided = undecided[found["index"] + 1 :]
        return tactic.lines
