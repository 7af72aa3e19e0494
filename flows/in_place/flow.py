"""Fills what it can of some files' sorries: one attempt for each declaration, in import order."""

import asyncio
import contextlib
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from blocks.meter import Meter
from blocks.provers.symbolic import SymbolicProver
from blocks.settings import Settings
from flows.activity import working
from flows.attempt import Assignment, Result, RunContext, attempt
from flows.duration import seconds
from flows.in_place.files import count_sorries, home_of, root_of
from flows.in_place.open_file import EDITED, OpenFile, Posed, Refused, Unit, UserFile, opened
from flows.in_place.summary import Choice, Summary, TheoremStatus
from flows.progress import say
from flows.prove import next_trial
from flows.provers import Tables
from flows.runs import DEFAULT_CAP, check_cap, recorded, sandbox_for
from flows.service.cancellation import cancellable
from flows.service.lease import holding
from flows.service.supervised import supervised_flow
from flows.sweep.contestant import Contestant
from lean.errors import BadInput, Fault
from lean.runtime.project import open_project
from lean.syntax.challenge import digest
from lean.syntax.sorries import shown
from lean.syntax.source import header, read_text
from lean.workbench import compile_programs
from warehouse.records import Run, now
from warehouse.store.recorder import Recorder

#: An attempt gets an equal share of the time and money that are left, but at least this much.
_LEAST_SHARE = 1 / 4
_PLAN = (
    "This is the user's own file, cut off after the declaration to prove. Replace only that "
    "declaration's sorries, and keep every word around them: other changes are not taken over. You "
    "may add lemmas above it or in modules of your own, but no macro, notation or instance."
)
_CUT_SHORT = ("timed_out", "over_budget")


@dataclass(frozen=True)
class _Pass:
    quick: bool = False
    assuming: bool = False
    #: Only those whose share ran out, with what the others have left.
    leftovers: bool = False


def _passes(free: bool, assume: bool) -> list[_Pass]:
    thorough = [_Pass(assuming=assume), _Pass(assuming=assume, leftovers=True)]
    if not free:
        return thorough
    # Unless it is asked for, the last pass writes nothing: it finds what a proof would rest on.
    return [_Pass(quick=True), *thorough, *([] if assume else [_Pass(quick=True, assuming=True)])]


@supervised_flow("prove-in-place", about="paths", persist_result=False)
async def prove_in_place(
    paths: list[str],
    files: dict[str, str],
    prover: str = "symbolic",
    max_time: str = "1h",
    max_cost: float | None = None,
    only: Sequence[str] = (),
    skip: Sequence[str] = (),
    assume_sorries: bool = False,
    prompts: str | None = None,
    no_sandbox: bool = False,
    config: str | None = None,
) -> Summary:
    """Fill the sorries of `files`, which are those of `paths` as `with_sorries` found them."""
    settings, given = Settings(), [Path(it) for it in paths]
    named = Tables.read(Path(config) if config else None, home_of(given)).named(prover)
    named = replace(named, prompts=Path(prompts)) if prompts else named
    check_cap(max_cost)
    cap = DEFAULT_CAP if max_cost is None and named.prover.paid else max_cost
    versions, sandbox = await named.prover.preflight(), await sandbox_for(no_sandbox)
    roots = {name: root_of(Path(name), given) for name in files}
    projects = {
        root: await open_project(root, sandbox, settings.lean_memory_mb)
        for root in {*roots.values()}
    }
    for project in projects.values():
        await compile_programs(project)
    started = time.monotonic()
    # A file imports more than any file that it imports.
    ordered = [UserFile(Path(name), projects[roots[name]], seen) for name, seen in files.items()]
    ordered.sort(key=lambda file: len(file.below))
    setup = named.prover.model_dump(mode="json")
    run = Run(
        kind="prove",
        name=given[0].resolve().name,
        started_at=now(),
        config={"prover": prover, "settings": setup, "max_time": max_time, "max_cost": cap},
        versions=versions | {"lean": ordered[0].project.toolchain.version},
    )
    subject = f"prove-{digest(str(ordered[0].project.root))[:12]}"
    lease = f"proofs/{subject}/lease-{digest(repr(sorted(it.resolve() for it in given)))[:12]}"
    async with (
        cancellable(),
        recorded(subject, run) as record,
        holding(record.recorder.store, lease, f"A proof of {run.name}"),
    ):
        if named.prover.paid:
            say(f"The cap is ${cap:.2f}.")
        filling = _Filling(
            named,
            record.recorder,
            subject,
            Meter(cap),
            started + seconds(max_time),
            Summary(Choice.of(only, skip)),
            assume_sorries,
            ordered,
        )
        summary = await filling.run(settings.workers)
        summary.seconds = time.monotonic() - started
        record.stop_reason = summary.outcome
        return summary


@dataclass
class _Filling:
    named: Contestant
    recorder: Recorder
    subject: str
    meter: Meter
    ends: float
    summary: Summary
    assume: bool
    files: list[UserFile]
    #: For each file that Lean has read, how each of its chosen units stands.
    states: dict[Path, dict[str, TheoremStatus]] = field(default_factory=dict)
    #: What this pass has yet to try.
    waiting: dict[Path, int] = field(default_factory=dict)
    proved: set[str] = field(default_factory=set)
    refuted: set[str] = field(default_factory=set)

    @property
    def free(self) -> bool:
        return isinstance(self.named.prover, SymbolicProver)

    @property
    def time_left(self) -> float:
        return self.ends - time.monotonic()

    async def run(self, workers: int) -> Summary:
        async with contextlib.AsyncExitStack() as stack:
            current: OpenFile | None = None
            for turn in _passes(self.free, self.assume):
                self.waiting = {it.path: self._count(it, turn) for it in self.files}
                for file in self.files:
                    done: set[str] = set()
                    self.waiting[file.path] = self._count(file, turn)
                    while self.waiting[file.path] and self.time_left > 0:
                        if not current or current.file is not file:
                            await stack.aclose()
                            current = await self._open(stack, file, workers)
                        if current and await self._work_on(current, turn, done):
                            current = None
                        else:
                            self.waiting[file.path] = 0
        for file in self.files:
            if file.path not in self.states:
                self.summary.unread.append(str(file.path))
            self.summary.theorems += self.states.get(file.path, {}).values()
            self.summary.written += [str(file.path)] * file.written
        return self.summary

    def _count(self, file: UserFile, turn: _Pass) -> int:
        if file.path in self.states:
            return sum(self._is_due(it, turn) for it in self.states[file.path].values())
        with contextlib.suppress(BadInput):
            return max(count_sorries(read_text(file.path)), 1)
        return 1

    def _is_due(self, theorem: TheoremStatus, turn: _Pass) -> bool:
        if theorem.settled:
            return False
        if turn.leftovers and theorem.rests_on:
            return self.proved.issuperset(theorem.rests_on)
        if turn.leftovers:
            # The symbolic prover starts afresh, so the same time again would be no use.
            has_time = not self.free or self.time_left > 2 * theorem.seconds
            return theorem.outcome in _CUT_SHORT and has_time and self.meter.left > 0
        return theorem.may_assume if turn.assuming and not self.assume else True

    async def _open(
        self, stack: contextlib.AsyncExitStack, file: UserFile, workers: int
    ) -> OpenFile | None:
        try:
            with working(f"reading {file.path} and building its imports"):
                async with asyncio.timeout(self.time_left):
                    current = await stack.enter_async_context(opened(file, workers))
        except TimeoutError:
            return None
        except (BadInput, Fault) as error:
            self.summary.faults[str(file.path)] = str(error)
            for theorem in self.states.setdefault(file.path, {}).values():
                theorem.settled = True
            return None
        states = self.states.setdefault(file.path, {})
        units = list(current.units())
        known = [name for unit in units for name in unit.names]
        for unit in units:
            if self.summary.choice.takes(unit.names, known):
                states.setdefault(unit.key, TheoremStatus(str(file.path), unit.names, unit.line))
        return current

    async def _work_on(self, current: OpenFile, turn: _Pass, done: set[str]) -> bool:
        """Says whether the file has got new imports, and so must be opened anew to go on."""
        states, imports = self.states[current.file.path], header(current.source)
        while header(current.source) == imports:
            due = [
                unit
                for unit in current.units()
                if unit.key in states.keys() - done and self._is_due(states[unit.key], turn)
            ]
            if not due or self.time_left <= 0:
                self._note(current)
                return False
            self.waiting[current.file.path] = len(due)
            unit, theorem = due[0], states[due[0].key]
            done.add(unit.key)
            try:
                await self._settle(current, unit, theorem, turn)
            except Refused as why:
                theorem.stands("unproved", str(why), settled=True)
            except Fault as fault:
                theorem.stands("error", str(fault), settled=True)
            if theorem.settled or not turn.quick:
                say(f"{theorem.file}: {', '.join(theorem.names)}: {theorem.outcome}")
        return True

    def _note(self, current: OpenFile) -> None:
        """Where the sorries stand by now, and which finished proofs lean on one."""
        states = self.states[current.file.path]
        for unit in current.units():
            if unit.key in states:
                states[unit.key].line = unit.line
        self.summary.resting[str(current.file.path)] = {
            shown(it.names[0]): current.owners(it.rests_on)
            for it in current.commands
            if it.rests_on and it.names and not it.open and it.names[0] not in states
        }

    async def _settle(
        self, current: OpenFile, unit: Unit, theorem: TheoremStatus, turn: _Pass
    ) -> None:
        if current.edited:
            raise Refused(EDITED)
        posed = await current.pose(unit)
        barred, rests_on = posed.challenge.barred, posed.commands[-1].rests_on
        lemmas = tuple(it for it in barred if not self.refuted & {*current.owners([it])})
        theorem.may_assume = bool(lemmas) and not rests_on
        if turn.assuming:
            others = tuple(it for it in barred if it not in lemmas)
            posed = replace(
                posed, challenge=replace(posed.challenge, assumed=lemmas, barred=others)
            )
        if not set(rests_on) <= set(posed.challenge.assumed):
            theorem.leans(current.owners(rests_on), false=not set(rests_on) <= set(lemmas))
            return
        result = await self._attempt(current, posed, turn)
        theorem.attempt_id, theorem.seconds = result.attempt_id, result.seconds
        if turn.assuming and not self.assume:
            if result.outcome == "proved" and result.verdict:
                theorem.leans(current.owners({*result.verdict.axioms} & {*lemmas}))
            return
        theorem.rests_on = []
        theorem.stands(result.outcome, result.detail, settled=result.outcome == "refuted")
        if result.outcome == "refuted":
            self.refuted |= set(unit.names)
        else:
            await self._keep(current, posed, theorem, result)

    async def _keep(
        self, current: OpenFile, posed: Posed, theorem: TheoremStatus, result: Result
    ) -> None:
        """Write what the attempt has found, however it ended."""
        try:
            patch = await current.patch(posed, result, trusted=self.free)
        except Refused as why:
            if result.outcome == "proved":
                theorem.stands("rejected", f"A proof was found, but is not written. {why}")
            return
        rests_on = current.owners(sorted({*patch.verdict.axioms} & {*posed.challenge.assumed}))
        self.summary.written += map(str, current.write(patch))
        if patch.verdict.accepted:
            self.proved |= set(theorem.names)
            theorem.rests_on = rests_on
            detail = f"It holds if these do: {', '.join(rests_on)}." if rests_on else ""
            theorem.stands("conditional" if rests_on else "proved", detail, settled=True)
        else:
            theorem.filled_some = True

    async def _attempt(self, current: OpenFile, posed: Posed, turn: _Pass) -> Result:
        named, challenge, file = self.named, posed.challenge, current.file
        work = (str(file.path.resolve()), posed.unit.key, posed.text, named.stamp)
        folder = f"proofs/{self.subject}/{digest(repr((work, turn.quick, turn.assuming)))[:16]}"

        async def stands(earlier: Result) -> bool:
            """The file around it may have changed since."""
            solution, modules = earlier.solution, earlier.modules
            verdict = await current.lean.judge.rule(challenge, solution, modules, disproof=True)
            earlier.verdict = verdict
            if not verdict.accepted or verdict.claim == "disproof":
                return verdict.accepted
            with contextlib.suppress(Refused):
                return bool(await current.patch(posed, earlier, trusted=self.free))
            return False

        trial, earlier = await next_trial(self.recorder, folder, stands, math.inf)
        if earlier and earlier.final:
            self.summary.count(trial, earlier, earlier.cost_usd or 0)
            return earlier
        share = max(1 / max(sum(self.waiting.values()), 1), _LEAST_SHARE)
        spent = await self.recorder.spent(earlier.attempt_id) if earlier else 0.0
        assignment = Assignment(
            key=f"{folder}/{trial}",
            problem=f"{posed.unit.names[0]} in {file.path.name}",
            challenge=challenge,
            prover_name=named.name,
            prover=named.prover,
            timeout=(earlier.seconds if earlier else 0) + share * max(self.time_left, 0),
            trial=trial,
            max_cost=spent + share * self.meter.left if named.prover.paid else None,
            plan="" if self.free else _PLAN + self._citing(current, posed),
            effort="quick" if turn.quick else None,
            prompts=named.prompts,
        )
        context = RunContext(current.lean, self.recorder, self.meter, self.ends)
        result = await attempt(context, assignment)
        self.summary.count(trial, result, spent)
        return result

    def _citing(self, current: OpenFile, posed: Posed) -> str:
        assumed, barred = map(current.owners, (posed.challenge.assumed, posed.challenge.barred))
        return "".join(
            f" {sentence}: {', '.join(names[-50:])}."
            for sentence, names in (
                ("You may cite these, though they are not proved yet", assumed),
                ("These rest on a `sorry`, so do not use them", barred),
            )
            if names
        )
