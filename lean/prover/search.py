"""Looks for the tactics that close one `sorry`, with more effort each time that it is asked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from lean.prover import citing
from lean.prover.budget import searched
from lean.prover.case_splits import applications, case_splits
from lean.prover.citing import Tactic
from lean.prover.first_order import strategies
from lean.prover.first_order.layout import Layout, lay_out
from lean.prover.first_order.strategies import Derivation, Schedule
from lean.prover.first_order.writing import Unwritable, Writer, indented
from lean.prover.goal import Goal, Route, Text
from lean.syntax.tokens import words

#: The seconds that each level may spend, as the searches count them rather than by the clock.
ALLOWANCE = (1.5, 4.0, 15.0, 150.0)
_SCALE = (1, 1, 3, 30)
#: The same for the search in Lean, in thousands of heartbeats.
_HEARTBEATS = (12_000, 80_000, 300_000, 3_000_000)
_LIBRARY_LEVEL = 2
#: For citing retrieved theorems: the heartbeats when that comes first and when it comes last.
_CITING = (16_000, 40_000)
_RETRIEVED = 16
#: In a library, the other searches get only so many theorems.
_NEARBY = 40
_QUERY_COST = 0.02
#: A case gets this share of a whole theorem's search.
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


def _opened(goal: Goal, proof: list[str]) -> list[str]:
    """After the goal's opening, less a `rename_i` whose names nothing uses."""
    used = set(words("\n".join(proof)))
    idle = [it for it in goal.opening if it.startswith("rename_i") and not used & set(words(it))]
    return [*(it for it in goal.opening if it not in idle), *proof]


class Search:
    """What it has found or tried stays known from one level to the next."""

    def __init__(
        self, text: Text, hole: int, say: Callable[[str], object], abstract: bool = True
    ) -> None:
        """An `abstract` goal is about operations and their laws, and about no data."""
        self._text = text
        self._hole = hole
        self._say = say
        self._abstract = abstract
        self._goals: dict[Route, Goal | int | None] = {}
        self._proofs: dict[Route, list[str]] = {}
        self._tried: set[tuple[Route, object]] = set()
        self._left = 0.0

    async def one_step(self) -> list[str] | None:
        return await self._one_step(())

    async def run(self, level: int, last: int, depth: int | None = None) -> list[str] | None:
        """One level of those up to `last`. `depth` bounds the nesting of first-order splits."""
        self._left = ALLOWANCE[level]
        if proof := await self._citing(anywhere=False):
            return proof
        # The search in Lean goes through the levels by itself, and keeps its lemmas.
        proof = None if self._abstract else await self._in_lean((), last)
        proof = proof or await self._solve((), level, level + 2 if depth is None else depth, False)
        if not proof and level in (0, last):
            proof = await self._in_lean((), level if self._abstract else last)
        return proof or (await self._from_library() if level == _LIBRARY_LEVEL else None)

    async def _in_lean(self, route: Route, level: int, share: float = 1.0) -> list[str] | None:
        """The search of `Theorymill/Search/`, on Lean's own terms."""
        if (route, level) in self._tried:
            return None
        self._tried.add((route, level))
        heartbeats = int(_HEARTBEATS[level] * share)
        answer = await self._text.ask(
            "prove", hole=self._hole, path=route, level=level, heartbeats=heartbeats
        )
        for note in answer.value["notes"] if answer.value else [answer.check.complaint]:
            self._say(note)
        lines: list[str] | None = answer.value and answer.value["lines"]
        return lines

    async def _citing(self, anywhere: bool) -> list[str] | None:
        """From retrieved theorems. In a library that comes first, and the other searches get them
        too. A theory that stands on Lean's core alone seldom needs them, and is not held up."""
        if ((), ("cite", anywhere)) in self._tried:
            return None
        self._tried.add(((), ("cite", anywhere)))
        how = {"anywhere": anywhere, "abstract": self._abstract, "heartbeats": _CITING[anywhere]}
        answer = await self._text.ask("cite", hole=self._hole, path=(), limit=_RETRIEVED, **how)
        if not answer.value:
            return None
        self._say(f"Retrieved: {', '.join(answer.value['premises'])}")
        old = self._text.selection
        also = (*old.also, *answer.value["premises"])
        wider = replace(old, also=also, limit=min(old.limit, _NEARBY + len(old.also)))
        self._text = replace(self._text, selection=wider)
        lines: list[str] | None = answer.value["lines"]
        return lines

    async def _from_library(self) -> list[str] | None:
        if proof := await self._citing(anywhere=True):
            return proof
        goal = await self._goal(())
        if not isinstance(goal, Goal):
            return None
        found = await self._first(goal, [Tactic("exact?", (), 100_000)])
        lines = citing.suggestion(found["said"]) if found else []
        proof = await self._accepted(goal, [Tactic(line, (), 20_000) for line in lines])
        return proof and _opened(goal, proof)

    async def _one_step(self, route: Route) -> list[str] | None:
        self._left = ALLOWANCE[0]
        goal = await self._goal(route)
        if not isinstance(goal, Goal):
            return None
        proof = await self._first_order(goal, strategies.ONE_STEP, 1)
        proof = proof or await self._accepted(goal, list(citing.one_step(goal)))
        return proof and _opened(goal, proof)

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
            self._proofs[route] = _opened(goal, proof)
        return self._proofs[route]

    async def _attack(self, goal: Goal, level: int, depth: int, inner: bool) -> list[str] | None:
        scale = _SCALE[level] * (_INNER_SHARE if inner else 1.0)
        quick = strategies.QUICK if self._abstract else strategies.QUICK_ON_DATA
        if proof := await self._first_order(goal, quick[:1] if goal.safe else quick, 1):
            return proof
        if goal.safe:
            # An equation between sets may follow from theorems without a look at the elements.
            proof = await self._move(goal, goal.safe, level, depth, inner)
            return proof or await self._first_order(goal, quick, 1)
        if level:
            thorough = strategies.THOROUGH if self._abstract else strategies.THOROUGH_ON_DATA
            proof = await self._first_order(goal, thorough, scale)
        # Of several cases, Lean may be better at some.
        if not proof and level and self._abstract and len(goal.route) > len(goal.opening):
            self._left -= ALLOWANCE[0] / 10
            proof = await self._in_lean(goal.route, 0, _INNER_SHARE)
        moves = [*case_splits(goal)[: 2 if inner else 3 * level], *applications(goal) * (not inner)]
        for move in moves if level and depth else ():
            proof = proof or await self._move(goal, move, level, depth - 1, True)
        return proof

    async def _move(
        self, goal: Goal, move: str, level: int, depth: int, inner: bool
    ) -> list[str] | None:
        first = await self._goal((*goal.route, (move, 0))) if self._left > 0 else None
        if first is None:
            return None
        lines, count = [move], first.count if isinstance(first, Goal) else 0
        for index in range(count):
            proof = await self._solve((*goal.route, (move, index)), level, depth, inner)
            if proof is None:
                self._say(f"`{move}`: case {index + 1} stays open")
                return None
            lines += proof if count == 1 else [f"· {proof[0]}", *indented(proof[1:])]
        return lines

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
        hints = tuple(dict.fromkeys(citing.hint(goal, premise) for premise in cited))
        if len(scripts[0]) > (1 if unfolds else _LONG_PROOF) and not any(it.have for it in hints):
            options.insert(0, Tactic("simp only{}", hints, 2000))
        return await self._accepted(goal, options)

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
