"""Attempts a problem with each prover, and records how that ends."""

import asyncio
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from blocks.meter import OverBudget
from blocks.provers.prover import Prover, notes_of
from flows.attempt import Assignment, Result, attempt, stored_result
from flows.theory.derived import passages, rebase
from flows.theory.model import events as e
from flows.theory.model.events import Turn
from flows.theory.model.turns import failure
from flows.theory.steps.admission import offer
from flows.theory.steps.keeping import commit, salvage
from flows.theory.steps.posing import Posed, Shelved, pose, up_to_date
from flows.theory.theory import Theory
from lean.tools.tool import clipped

#: Seconds for which the free prover works alone, before a paid one joins it.
HEAD_START = 5.0
#: How many of the lemmas that one unfinished proof left open become problems.
_MOST_STEPS = 8
_REASON_CHARS = 1500
_OUTCOMES = {"timed_out": "ran out of time", "over_budget": "used up its share of the cap"}
_LEMMA_ROUNDS = 2
#: In seconds. The free prover counts its own work; this is for a tactic that does not.
_BACKSTOPS = {"quick": 20.0, "normal": 90.0, "high": math.inf}


@dataclass(frozen=True)
class Allowance:
    """What one attempt may take."""

    seconds: float
    dollars: float | None


@dataclass(frozen=True)
class Provers:
    #: By name, in the order in which they are tried.
    chain: Mapping[str, Prover]
    lemma: Allowance
    main_theorem: Allowance
    #: By name, the folders of prompts that replace the theory's.
    prompts: Mapping[str, Path] = field(default_factory=dict)

    @property
    def paid(self) -> bool:
        return any(prover.paid for prover in self.chain.values())


async def settle(theory: Theory, provers: Provers, problem_id: str, turn: Turn) -> None:
    """Prove it, refute it, or fail."""
    state = theory.state
    problem = state.problems[problem_id]
    if problem.withdrawn:
        return None
    this = _Try(theory, provers, problem, turn)
    posed = await pose(theory, problem, problem_id in state.plans, turn)
    if not isinstance(posed, Posed):
        return await theory.record(posed)
    free = [name for name, prover in provers.chain.items() if not prover.paid]
    paid = [name for name in provers.chain if name not in free and turn == "full"]
    if not paid:
        await this.by(free, posed)
    elif problem.failures and not (problem.stale or state.news.get(problem_id)):
        # The free prover has failed on it with all that bears on it.
        await this.by(paid, posed)
    else:
        await this.side_by_side(free, paid, posed)
    if not this.over:
        failed = failure(theory.state, problem_id, turn, this.seen, provers.paid)
        await theory.record(failed.model_copy(update={"reason": this.reason}))
    return None


class _Try:
    """One turn of a problem: an attempt by each prover, until one settles it."""

    def __init__(self, theory: Theory, provers: Provers, problem: e.Problem, turn: Turn) -> None:
        state = theory.state
        self.theory, self.provers, self.problem, self.turn = theory, provers, problem, turn
        self.seen, self.plan = len(state.additions), state.plans.get(problem.id)
        self.in_session = state.session is not None and state.session.problem_id == problem.id
        self.work = f"{theory.journal.folder}/work/{theory.base.compiled.digest[:12]}/{problem.id}"
        #: Its end is recorded, or is about to be.
        self.over = False
        self.reason = ""

    def _called_off(self) -> bool:
        return self.over or self.theory.state.problems[self.problem.id].withdrawn

    async def side_by_side(self, free: Sequence[str], paid: Sequence[str], posed: Posed) -> None:
        """Neither's fault or cap takes the other's work away."""
        ahead = asyncio.create_task(self.by(free, posed))

        async def behind() -> None:
            await asyncio.wait([ahead], timeout=HEAD_START)
            # A fault that shows at once costs nothing.
            if not (ahead.done() and ahead.exception()):
                await self.by(paid, posed)

        for ended in await asyncio.gather(ahead, behind(), return_exceptions=True):
            if ended and not (self.over and isinstance(ended, Shelved | OverBudget)):
                raise ended

    async def by(self, names: Sequence[str], posed: Posed) -> None:
        theory = self.theory
        for name in names:
            paid = self.provers.chain[name].paid
            # It must not pay to prove again what has been added meanwhile.
            now = await up_to_date(theory, posed) if paid else posed
            if self._called_off():
                return None
            if not isinstance(now, Posed):
                self.over = True
                return await theory.record(now)
            result = await attempt(theory.context, await self._assignment(name, now))
            if self.over:
                return None
            if result.outcome == "error":
                raise Shelved(self.problem, result.detail)
            if not result.final:
                raise OverBudget
            self.over = result.outcome in ("proved", "refuted")
            if result.outcome == "proved":
                return await commit(theory, now, name, result, self.provers.paid)
            if result.outcome == "refuted":
                disproof = "".join([*now.definitions, result.solution])
                found = {"attempt_id": result.attempt_id, "disproof": disproof}
                return await theory.record(e.Refuted(problem_id=self.problem.id, **found))
            await self._learn_from(name, now, result, paid)
        return None

    async def _assignment(self, name: str, posed: Posed) -> Assignment:
        theory, problem, turn, plan = self.theory, self.problem, self.turn, self.plan
        prover, work = self.provers.chain[name], self.work
        budget = self.provers.main_theorem if self.in_session else self.provers.lemma
        effort: Literal["quick", "normal", "high"] = "quick" if turn == "short" else "normal"
        if turn == "full" and problem.failures and not self.in_session:
            effort = "high"
        number = str(problem.tries + 1) if turn == "full" else f"{turn}-{problem.free_tries + 1}"
        earlier = None
        if prover.paid and problem.tries:
            earlier = await stored_result(theory.context.recorder, f"{work}/{problem.tries}/{name}")
        refuted = (it for it in theory.state.having("refuted") if it.parent == problem.id)
        false = "".join(f"\n`{it.conjecture.name}` was refuted." for it in refuted if prover.paid)
        return Assignment(
            key=f"{work}/{number}/{name}",
            problem=problem.conjecture.name,
            challenge=posed.challenge,
            prover_name=name,
            prover=prover,
            timeout=budget.seconds if prover.paid else min(budget.seconds, _BACKSTOPS[effort]),
            trial=problem.tried + 1,
            max_rounds=None if self.in_session else _LEMMA_ROUNDS,
            max_cost=budget.dollars,
            plan=passages.with_new_names(plan.text if plan else "", posed.renamed) + false,
            avoid=tuple(posed.renamed.get(it, it) for it in plan.avoid) if plan else (),
            effort=effort,
            prompts=self.provers.prompts.get(name, theory.folder.prompts),
            memory=f"{work}/memory",
            kernels=theory.kernels,
            draft=await rebase.draft(theory, posed.challenge, earlier.solution) if earlier else "",
            called_off=self._called_off,
        )

    async def _learn_from(self, name: str, posed: Posed, result: Result, paid: bool) -> None:
        """Keep what an unfinished attempt has achieved, and say why it is unfinished."""
        theory = self.theory
        steps = await salvage(theory, posed, name, result, paid) if paid or posed.is_main else []
        if not paid:
            self.reason = self.reason or f"The {name} prover found no proof."
            return
        left = ", ".join(f"`{each.name}`" for each in steps)
        parts = [
            f"{name} {_OUTCOMES.get(result.outcome, 'found no proof')}.",
            left and f"It left open {left}.",
            result.detail if result.outcome == "rejected" else "",
            await notes_of(theory.context.recorder, f"{self.work}/memory"),
        ]
        self.reason = clipped(" ".join(filter(None, parts)), _REASON_CHARS)
        # A step's own steps stay in its draft, or one hard theorem could fill the pool.
        if steps and not (self.problem.parent or self._called_off()):
            await offer(theory, "skeleton", self.problem.id, steps[:_MOST_STEPS])
