"""The judge: the only thing that says "proved".

An elaborator turns the challenge into data, another the solution, and the checker rules on both.
`docs/judge.md` says what is trusted.
"""

from __future__ import annotations

import asyncio
import contextlib
import os
import time
from collections.abc import AsyncIterator, Iterator, Mapping

from lean.challenge import Challenge, Prelude
from lean.errors import BadInput, Fault
from lean.judging.case import Case
from lean.judging.finding import Finding, finding, printable
from lean.judging.pool import Processes
from lean.judging.process import CHECKER, ELABORATOR, Died, Exhausted, Process, Reply
from lean.judging.sources import MAX_TOTAL_BYTES, Sources
from lean.programs import fingerprint
from lean.project import Project
from lean.source import MAX_SOURCE_BYTES
from lean.verdict import Verdict

DEFAULT_TIMEOUT = 1800.0
#: For what is not the solution's doing. Importing Mathlib from a cold disk takes minutes.
_OWN_TIMEOUT = 1800.0
_CHALLENGES_KEPT = 256
_NO_PRELUDE = (
    "A `prelude` file could redefine what the kernel takes for granted. "
    "Remove `prelude`, or use --judge comparator."
)


class Judge:
    """An async context manager. Several rulings may be under way at once."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.processes = Processes(project.memory_mb)
        self._slots = asyncio.Semaphore(max(4, os.cpu_count() or 1))
        self._freezing = asyncio.Semaphore(2)
        self._frozen: dict[str, asyncio.Task[bytes]] = {}
        self._expecting = False

    async def __aenter__(self) -> Judge:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._expecting = False
        for task in self._frozen.values():
            task.cancel()
        await asyncio.gather(*self._frozen.values(), return_exceptions=True)
        self._frozen.clear()
        await self.processes.close()

    def expect(self, challenge: Challenge) -> None:
        """Get ready in the background for a ruling on this challenge."""
        case = Case.of(self.project, challenge)
        likely = Sources.of(challenge.solution_module, challenge.source)
        self._expecting = True
        self._freeze(case)
        self.processes.warm(*case.checker(likely))
        if not challenge.prelude:
            self.processes.start_ahead(*case.elaborator("solution", likely))

    async def rule(
        self,
        challenge: Challenge,
        solution: str,
        modules: Mapping[str, str] | None = None,
        *,
        disproof: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
        whole: bool = False,
        challenge_modules: Mapping[str, str] | None = None,
    ) -> Verdict:
        """Rule on `solution`, which may import its own `modules` (sources by module name).

        With `disproof`, a solution that does not prove the challenge may refute one of its
        theorems instead. With `whole`, which a prelude implies, the solution must consist of plain
        declarations, and all of them are judged. A challenge that does not compile raises
        `BadInput`, and a failure of the judge itself raises `Fault`: neither is a verdict.
        """
        case = Case.of(self.project, challenge, challenge_modules)
        whole = whole or challenge.prelude is not None
        module = challenge.prelude.module if challenge.prelude else challenge.solution_module
        # A plain file has no modules of its own: they would not be screened.
        offered = Sources.of(module, solution, None if whole else modules)
        if not (whole or challenge.theorems or challenge.definitions):
            raise BadInput("The challenge names no theorem, so any solution would pass. Name one.")
        clock = _Clock(timeout)
        with clock.stage("total"):
            async with self._slots:
                found = await self._hear(case, offered, clock, whole, disproof)
        if self._expecting and not (whole or offered.own):
            self.processes.start_ahead(*case.elaborator("solution", offered))
        return Verdict(
            found.reason,
            printable(found.detail),
            found.claim,
            found.axioms,
            challenge_hash=case.digest,
            solution_hash=offered.digest,
            lean_version=self.project.toolchain.version,
            judge="builtin",
            judge_version=fingerprint(CHECKER)[:8] + fingerprint(ELABORATOR)[:8],
            sandbox=self.project.sandbox.name,
            timings=clock.timings,
            declared=found.declared,
            illegal=found.illegal,
        )

    async def _hear(
        self, case: Case, offered: Sources, clock: _Clock, whole: bool, disproof: bool
    ) -> Finding:
        freezing = self._freeze(case)
        if offered.too_large:
            limits = f"{MAX_SOURCE_BYTES >> 20} MiB a file, {MAX_TOTAL_BYTES >> 20} MiB in all"
            return Finding("resource_limit", f"The solution is over the limit of {limits}.")
        if case.challenge.prelude:
            # One elaborator serves both, so there is nothing to overlap.
            await clock.waiting_for(freezing)
        self.processes.warm(*case.checker(offered))
        elaborating = asyncio.create_task(self._elaborate(case, offered, clock, whole, disproof))
        try:
            frozen = await clock.waiting_for(freezing)
            elaborated = await elaborating
        finally:
            elaborating.cancel()
            await asyncio.gather(elaborating, return_exceptions=True)
        if isinstance(elaborated, Finding):
            return elaborated
        async with self.processes.shared(*case.checker(offered)) as checker:
            with clock.stage("load"):
                async with _our_own("load the library"):
                    if errors := await checker.loaded():
                        return Finding("build_failed", errors)
                    await self._teach(checker, case)
            try:
                async with clock.limited("check"):
                    request = case.check(whole=whole, disproof=disproof)
                    checked = await checker.ask(request, frozen, elaborated.data)
            except Exhausted as limit:
                return Finding("resource_limit", f"The kernel gave up on the solution. {limit}")
            except Died as death:
                raise Fault(f"The judge's checker crashed. Try again. {death}") from None
        if checked.fields["reason"] == "unfit":
            raise BadInput(f"The challenge cannot be judged. {checked.fields['detail']}")
        return finding(case.challenge, checked, elaborated, whole)

    async def _elaborate(
        self, case: Case, offered: Sources, clock: _Clock, whole: bool, disproof: bool
    ) -> Reply | Finding:
        if offered.has_prelude_header:
            return Finding("build_failed", _NO_PRELUDE)
        request = case.elaboration(offered, whole=whole, disproof=disproof)
        try:
            try:
                reply = await self._run_solution(case, offered, request, clock)
            except Died as death:
                if not death.killed:
                    raise
                # If it is killed again, then it is the solution that does it.
                reply = await self._run_solution(case, offered, request, clock)
        except Exhausted as limit:
            return Finding("resource_limit", f"Lean gave up on the solution. {limit}")
        except Died as death:
            return Finding("build_failed", f"The solution stops Lean. {death}")
        return reply if reply.errors is None else Finding("build_failed", reply.errors)

    async def _run_solution(
        self, case: Case, offered: Sources, request: Mapping[str, object], clock: _Clock
    ) -> Reply:
        prelude = case.challenge.prelude
        lease = self.processes.shared if prelude else self.processes.fresh
        async with lease(*case.elaborator("solution", offered)) as elaborator:
            # Loading runs the solution's code only if it has modules of its own.
            async with clock.limited("modules") if offered.own else _our_own("load the library"):
                if errors := await elaborator.loaded():
                    return Reply({"errors": errors}, b"")
                await _extend(elaborator, prelude)
            async with clock.limited("elaborate"):
                return await elaborator.ask(request, offered.text.encode(), last=not prelude)

    def _freeze(self, case: Case) -> asyncio.Task[bytes]:
        """The challenge's declarations. They are kept, and no one caller can cancel the work."""
        key = case.digest
        task = self._frozen.pop(key, None)
        if task is None or (task.done() and (task.cancelled() or task.exception())):
            task = asyncio.create_task(self._run_challenge(case))
            # If only `expect` asked, nobody else looks at a failure.
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
        self._frozen[key] = task
        oldest = list(self._frozen)[:-_CHALLENGES_KEPT]
        for done in [each for each in oldest if self._frozen[each].done()]:
            del self._frozen[done]
        return task

    async def _run_challenge(self, case: Case) -> bytes:
        if case.sources.has_prelude_header:
            raise BadInput(f"The challenge cannot be judged. {_NO_PRELUDE}")
        recipe = case.elaborator("challenge", case.sources)
        async with (
            self._freezing,
            _our_own("elaborate the challenge"),
            self.processes.shared(*recipe) as elaborator,
        ):
            if not (errors := await elaborator.loaded()):
                await _extend(elaborator, case.challenge.prelude)
                request = case.elaboration(case.sources) | {"file": "Challenge.lean"}
                reply = await elaborator.ask(request, case.sources.text.encode())
                if not (errors := reply.errors):
                    return reply.data
        raise BadInput(f"The challenge does not compile:\n{printable(errors)}")

    async def _teach(self, checker: Process, case: Case) -> None:
        """Have the kernel check the parts of the prelude that `checker` has not seen."""
        prelude = case.challenge.prelude
        if prelude is None or prelude.key in checker.parts:
            return
        async with self.processes.shared(*case.elaborator("prelude", case.sources)) as elaborator:
            await elaborator.loaded()
            await _extend(elaborator, prelude)
            for part in prelude.parts(after=checker.parts):
                added = await elaborator.ask({"op": "part", "key": part.key})
                place = {"key": part.key, "after": part.parent and part.parent.key}
                checked = await checker.ask(place, added.data)
                if errors := added.errors or checked.fields["detail"]:
                    raise _unsound(part, errors)
                checker.parts.add(part.key)


async def _extend(elaborator: Process, prelude: Prelude | None) -> None:
    for part in prelude.parts(after=elaborator.parts) if prelude else ():
        request = {
            "op": "extend",
            "file": f"{part.module}.lean",
            "key": part.key,
            "after": part.parent and part.parent.key,
            "plain": part.parent is not None,
        }
        if errors := (await elaborator.ask(request, part.text.encode())).errors:
            raise _unsound(part, errors)
        elaborator.parts.add(part.key)


def _unsound(part: Prelude, errors: str) -> BadInput:
    text = f"{part.text.strip()[:300]}\n{errors}"
    return BadInput(f"This part of {part.module} does not check:\n{printable(text)}")


@contextlib.asynccontextmanager
async def _our_own(work: str) -> AsyncIterator[None]:
    """Work for whose failure no solution is to blame."""
    try:
        async with asyncio.timeout(_OWN_TIMEOUT):
            yield
    except (Died, Exhausted, TimeoutError) as error:
        raise Fault(
            f"The judge could not {work}. {str(error) or 'It took too long.'} "
            "If memory ran out, raise THEORYMILL_LEAN_MEMORY_MB."
        ) from None


class _Clock:
    """Seconds by stage. The solution's own stages share one allowance."""

    def __init__(self, allowance: float) -> None:
        self.timings: dict[str, float] = {}
        self._allowance = self._left = allowance

    @contextlib.contextmanager
    def stage(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self.timings[name] = self.timings.get(name, 0) + time.perf_counter() - started

    async def waiting_for(self, challenge: asyncio.Task[bytes]) -> bytes:
        with self.stage("challenge"):
            return await asyncio.shield(challenge)

    @contextlib.asynccontextmanager
    async def limited(self, name: str) -> AsyncIterator[None]:
        started = time.perf_counter()
        try:
            with self.stage(name):
                async with asyncio.timeout(self._left):
                    yield
        except TimeoutError:
            raise Exhausted(f"It takes over {self._allowance:g} seconds.") from None
        self._left -= time.perf_counter() - started
