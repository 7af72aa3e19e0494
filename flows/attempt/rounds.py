"""One attempt: prove, judge, feed back, record. It owns the deadline and the retries."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import time
from functools import partial
from pathlib import Path

from blocks.meter import OverBudget
from blocks.provers.prover import SOLUTION, Job
from blocks.trace import Trace
from flows.activity import working
from flows.attempt.assignment import Assignment, RunContext
from flows.attempt.ending import ending
from flows.attempt.result import Result, attempt_row, stored_result
from flows.attempt.workspace import Backup, collect
from flows.progress import log
from flows.tasks import step
from lean.errors import BadInput
from lean.judge import comparator
from lean.judge.case import Case
from lean.runtime.scratch import scratch_folder
from warehouse.errors import WarehouseError
from warehouse.records import Attempt, Entry, Outcome

_SAVE_EVERY = 2.0
#: A running attempt's record may lag behind by this share of its time.
_LAG = 0.05
_TICK = 0.25
#: Without `max_rounds`, an attempt ends when this many rounds in a row leave the same files.
_STALE_ROUNDS = 3


async def attempt(context: RunContext, assignment: Assignment) -> Result:
    """A fault that outlasts the retries is the outcome `error`; `BadInput` ends the run."""
    title = f"{assignment.problem} by {assignment.prover_name}, trial {assignment.trial}"
    try:
        with working(title, lambda: context.meter.spent, overall=True):
            ended = partial(ending, context.recorder, assignment)
            return await step("attempt", title, lambda: _take_up(context, assignment), ended)
    except (BadInput, WarehouseError):
        raise
    except Exception as fault:
        result = await stored_result(context.recorder, assignment.key) or Result()
        return result.model_copy(update={"outcome": "error", "detail": _describe(fault)})


def _describe(fault: Exception) -> str:
    return f"{type(fault).__name__}: {fault}"


async def _take_up(context: RunContext, assignment: Assignment) -> Result:
    earlier = await stored_result(context.recorder, assignment.key)
    if earlier and earlier.final:
        return earlier
    with scratch_folder() as folder:
        return await _Attempt(context, assignment, folder, earlier).run()


class _Attempt:
    def __init__(
        self, context: RunContext, assignment: Assignment, workspace: Path, earlier: Result | None
    ) -> None:
        self.context = context
        self.assignment = assignment
        self.workspace = workspace
        self.resumed = earlier is not None
        self.gave_up = False
        self.result = earlier or Result(closed_book=True)
        if not (assignment.prover.closed_book and context.lean.project.sandbox.bwrap):
            self.result.closed_book = False
        self.started = self._now() - self.result.seconds
        self.trace = Trace(
            context.recorder,
            context.meter.within(assignment.max_cost),
            self.result.attempt_id,
            cost_complete=self.result.cost_complete,
        )
        self.backup = Backup(context.recorder, self.trace.id, workspace, assignment.prover.redact)

    def _now(self) -> float:
        """The attempt's clock. It stands while a paid prover has to wait for the store."""
        return time.monotonic() - (self.context.recorder.away if self.assignment.prover.paid else 0)

    @property
    def deadline(self) -> float:
        if self.assignment.called_off():
            return time.monotonic()
        return time.monotonic() + self.assignment.timeout - (self._now() - self.started)

    async def run(self) -> Result:
        await self._begin()
        result = self.result
        try:
            result.outcome = await self._rounds()
        except Exception as fault:
            result.outcome, result.detail = "error", _describe(fault)
            self.trace.say(Entry(role="note", text=result.detail))
            log(f"A fault ended attempt {result.attempt_id}: {result.detail}", logging.ERROR)
            await self._end()
            raise
        own_cap = self.trace.meter.cap
        result.final = result.outcome != "over_budget" or (
            own_cap is not None and self.trace.meter.spent >= own_cap
        )
        await self._end()
        return result

    async def _begin(self) -> None:
        recorder, source = self.context.recorder, self.assignment.challenge.source
        self.context.lean.judge.expect(self.assignment.challenge)
        (self.workspace / SOLUTION).write_text(self.assignment.draft or source, encoding="utf-8")
        if self.resumed:
            await self.backup.restore()
            if self.assignment.prover.paid:
                self.trace.spent = self.trace.meter.spent = await recorder.spent(self.trace.id)
                self.trace.cost_complete &= not await recorder.in_flight(self.trace.id)
            self.trace.say(Entry(role="note", text="Resumed from the saved workspace."))
        else:
            await recorder.put(f"attempts/{self.trace.id}/Challenge.lean", source)
            await self._save_progress()
        await recorder.confirm()
        recorder.note(self._row(None))

    async def _rounds(self) -> Outcome:
        result, assignment = self.result, self.assignment
        stale, started = 0, collect(self.workspace)[0] != assignment.challenge.source
        # What an interrupted run left may be a proof already, and must not be paid for twice.
        if self.resumed and started and not result.unjudged:
            earlier = result.verdict, result.solution, result.modules
            if await self._judge() and result.verdict and result.verdict.accepted:
                result.unjudged = True
            else:
                result.verdict, result.solution, result.modules = earlier
        while True:
            cut_short = None if result.unjudged else await self._work()
            stale = 1 if await self._judge() else stale + 1
            assert result.verdict
            result.unjudged, result.detail = False, result.verdict.detail
            if result.verdict.accepted or cut_short != "over_budget":
                result.rounds += 1
            if result.verdict.accepted:
                return "proved" if result.verdict.claim == "proof" else "refuted"
            if cut_short:
                return cut_short
            if assignment.max_rounds:
                exhausted = result.rounds >= assignment.max_rounds
            else:
                exhausted = stale >= _STALE_ROUNDS
            hopeless = self.gave_up or not assignment.prover.learns
            if exhausted or hopeless or time.monotonic() >= self.deadline:
                return "unproved" if result.verdict.unfinished else "rejected"

    async def _judge(self) -> bool:
        """Rule on the workspace, if it has changed since the last ruling. Says whether it had."""
        result, left = self.result, await self.backup.save()
        if result.verdict and left == (result.solution, result.modules):
            return False
        lean, work, seconds = self.context.lean, self.assignment, self.assignment.judge_timeout
        verdict = await lean.judge.rule(work.challenge, *left, disproof=True, timeout=seconds)
        verdict = verdict if work.metaprograms else verdict.without_metaprograms()
        case = Case.of(lean.project, work.challenge, *left, disproof=True)
        verdict = await comparator.confirmed(verdict, case, work.kernels, seconds)
        result.verdict = self.trace.judged(verdict)
        result.solution, result.modules = left
        return True

    async def _work(self) -> Outcome | None:
        """One round of the prover. Says what cut it short, if anything did."""
        assignment = self.assignment
        job = Job(
            challenge=assignment.challenge,
            workspace=self.workspace,
            lean=self.context.lean,
            trace=self.trace,
            deadline=self.deadline,
            memory=assignment.memory or f"{assignment.key}/memory",
            round=self.result.rounds + 1,
            feedback=self.result.verdict,
            plan=assignment.plan,
            avoid=assignment.avoid,
            effort=assignment.effort,
            run_ends=self.context.ends,
            prompts=assignment.prompts,
        )
        done = asyncio.Event()
        saving = asyncio.create_task(self._keep_saving(done))
        clock = asyncio.timeout(self.deadline - time.monotonic())
        waiting = asyncio.create_task(self._wait_out_outages(clock))
        try:
            async with clock:
                if assignment.prover.paid:
                    self.trace.meter.admit()
                self.gave_up = await assignment.prover.work(job) == "gave_up"
            self.result.unjudged = True
        except TimeoutError:
            if not clock.expired():
                raise
            if not assignment.called_off():
                return "timed_out"
            self.trace.say(Entry(role="note", text="Stopped: the proof is no longer wanted."))
            return "unproved"
        except OverBudget as cap:
            self.trace.say(Entry(role="note", text=f"Stopped: {cap}."))
            return "over_budget"
        finally:
            waiting.cancel()
            done.set()
            await saving
        return None

    async def _wait_out_outages(self, clock: asyncio.Timeout) -> None:
        while True:
            await asyncio.sleep(_TICK)
            if not clock.expired():
                clock.reschedule(self.deadline)

    async def _keep_saving(self, done: asyncio.Event) -> None:
        while not done.is_set():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(done.wait(), _SAVE_EVERY)
            # A store that is away for a moment must not stop the prover; the next save makes up.
            with contextlib.suppress(WarehouseError, OSError):
                await self.backup.save()
                lag = self._now() - self.started - self.result.seconds
                # A change of cost needs no save: a resumed attempt sums the rows of its calls.
                doubt = self.trace.cost_complete != self.result.cost_complete
                if done.is_set() or doubt or lag > _LAG * self.result.seconds:
                    await self._save_progress()

    async def _save_progress(self) -> None:
        self._tally()
        progress = self.result.model_dump_json()
        await self.context.recorder.put(f"{self.assignment.key}/attempt.json", progress)

    def _tally(self) -> None:
        self.result.seconds = self._now() - self.started
        self.result.cost_usd = self.trace.cost_usd
        self.result.cost_complete = self.trace.cost_complete

    async def _end(self) -> None:
        # The row first: once the result is final, nobody comes back to write it.
        self._tally()
        await self.context.recorder.confirm()
        await self.context.recorder.commit(self._row(self.result.outcome))
        await self._save_progress()

    def _row(self, outcome: Outcome | None) -> Attempt:
        work = self.assignment
        return attempt_row(work.problem, work.prover_name, work.trial, self.result, outcome)
