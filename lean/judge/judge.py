"""The judge: the only thing that says "proved".

An elaborator turns the challenge into data, another the solution, and the checker rules on both.
`docs/judge.md` says what is trusted.
"""

from __future__ import annotations

import asyncio
import os
from collections.abc import Mapping
from dataclasses import replace

from lean.errors import BadInput, Fault
from lean.judge import prelude
from lean.judge.case import Case
from lean.judge.clock import DEFAULT_TIMEOUT, Clock, our_own
from lean.judge.process import Died, Exhausted, Process, Response
from lean.judge.ruling import Ruling, printable, ruling, unreadable
from lean.judge.verdict import Verdict
from lean.runtime.process_pool import ProcessPool
from lean.runtime.programs import CHECKER, ELABORATOR, fingerprint
from lean.runtime.project import Project
from lean.syntax.challenge import Challenge

#: How many processes may wait for work.
MAX_IDLE = 6
#: A busy process is usually free again sooner than another has loaded the library.
_PATIENCE = 2.0
_CHALLENGES_KEPT = 256
_NO_PRELUDE = (
    "A `prelude` file could redefine what the kernel takes for granted. "
    "Remove `prelude`, or use --judge comparator."
)


class Judge:
    """An async context manager. Several rulings may be under way at once."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.processes = ProcessPool[Process](MAX_IDLE, project.memory_mb, patience=_PATIENCE)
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
        # A solution most likely keeps the challenge's imports.
        case = Case.of(self.project, challenge, challenge.source)
        self._expecting = True
        self._freeze(case)
        self.processes.warm(*case.checker)
        if self._needs_fresh(case):
            self.processes.start_ahead(*case.solution_elaborator)

    async def ready(self) -> None:
        """Wait for the end of what `expect` began."""
        await asyncio.gather(*map(asyncio.shield, self._frozen.values()), return_exceptions=True)
        await asyncio.gather(*(each.loaded() for each in self.processes), return_exceptions=True)

    async def rule(
        self,
        challenge: Challenge,
        solution: str,
        modules: Mapping[str, str] | None = None,
        *,
        disproof: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
        whole: bool = False,
        contained: bool = True,
    ) -> Verdict:
        """Rule on `solution`, which may import its own `modules` (sources by module name).

        With `disproof`, a solution that does not prove the challenge may refute one of its
        theorems instead. With `whole`, which a prelude implies, the solution must consist of plain
        declarations, and all of them are judged. After a prelude it must also be `contained`: it
        may not change how later text reads. A challenge that does not compile raises `BadInput`,
        and a failure of the judge itself raises `Fault`: neither is a verdict.
        """
        case = Case.of(self.project, challenge, solution, modules, disproof=disproof, whole=whole)
        return await self.hear(replace(case, contained=contained), timeout)

    async def hear(self, case: Case, timeout: float = DEFAULT_TIMEOUT) -> Verdict:
        """`rule`, for a case that is put together already."""
        if not (case.whole or case.challenge.targets):
            raise BadInput("The challenge names no theorem, so any solution would pass. Name one.")
        clock = Clock(timeout)
        with clock.stage("total"):
            async with self._slots:
                found = unreadable(case.offered) or await self._find(case, clock)
        unlike_the_next = case.whole or case.offered.own or case.offered.too_large
        if self._expecting and self._needs_fresh(case) and not unlike_the_next:
            self.processes.start_ahead(*case.solution_elaborator)
        version = fingerprint(CHECKER)[:8] + fingerprint(ELABORATOR)[:8]
        return found.verdict(case, "builtin", version, clock.timings)

    async def _find(self, case: Case, clock: Clock) -> Ruling:
        freezing = self._freeze(case)
        self.processes.warm(*case.checker)
        if case.challenge.prelude or case.in_turn:
            # One elaborator serves both, so there is nothing to overlap.
            with clock.stage("challenge"):
                await asyncio.shield(freezing)
        elaborating = asyncio.create_task(self._elaborate(case, clock))
        try:
            with clock.stage("challenge"):
                frozen = await asyncio.shield(freezing)
            elaborated = await elaborating
        finally:
            elaborating.cancel()
            await asyncio.gather(elaborating, return_exceptions=True)
        if isinstance(elaborated, Ruling):
            return elaborated
        found = await self._check(case, clock, frozen, elaborated)
        # Own modules are compiled by `lean` itself, which gives no notice.
        unwatched = set(case.offered.own) - set(case.asked.own)
        return replace(found, metaprograms=elaborated.ran_code or bool(unwatched))

    async def _check(self, case: Case, clock: Clock, frozen: bytes, elaborated: Response) -> Ruling:
        async with self.processes.shared(*case.checker) as checker:
            async with our_own("load the library"):
                if errors := await checker.loaded():
                    return Ruling("build_failed", errors)
                if case.challenge.prelude and case.after not in checker.parts:
                    async with self.processes.shared(*case.challenge_elaborator) as elaborator:
                        await elaborator.loaded()
                        await prelude.replay(checker, elaborator, case.challenge.prelude)
            try:
                async with clock.limited("check"):
                    checked = await checker.ask(case.check_request, frozen, elaborated.data)
            except Exhausted as limit:
                return Ruling("resource_limit", f"The kernel gave up on the solution. {limit}")
            except Died as death:
                raise Fault(f"The judge's checker crashed. {death} Try again.") from None
        if checked.errors:
            raise BadInput(f"The challenge cannot be judged. {printable(checked.errors)}")
        return ruling(case, checked, elaborated)

    async def _elaborate(self, case: Case, clock: Clock) -> Response | Ruling:
        if case.offered.has_prelude_header:
            return Ruling("build_failed", _NO_PRELUDE)
        try:
            try:
                reply = await self._run_solution(case, clock)
            except Died as death:
                if not death.killed:
                    raise
                # If it is killed again, then it is the solution that does it.
                reply = await self._run_solution(case, clock)
        except Exhausted as limit:
            return Ruling("resource_limit", f"Lean gave up on the solution. {limit}")
        except Died as death:
            if death.killed and case.whole:
                raise Fault(f"Something keeps ending the judge's processes. {death}") from None
            return Ruling(
                "build_failed", f"The solution stops Lean before the end of the file. {death}"
            )
        return reply if reply.errors is None else Ruling("build_failed", reply.errors)

    def _needs_fresh(self, case: Case) -> bool:
        """What continues a prelude is screened. Any other solution may run code."""
        return case.challenge.prelude is None

    async def _run_solution(self, case: Case, clock: Clock) -> Response:
        fresh = self._needs_fresh(case)
        launch = case.solution_elaborator
        # Having given no notice of code, it is as good as new for the next solution.
        again = fresh and not (case.whole or case.offered.own or case.in_turn)
        if fresh:
            lease = self.processes.fresh(*launch, launch.key if again else None)
        else:
            lease = self.processes.shared(*launch)
        async with lease as elaborator:
            # Loading runs the solution's code only if it has modules of its own.
            async with (
                clock.limited("modules") if case.offered.own else our_own("load the library")
            ):
                if errors := await elaborator.loaded():
                    return Response({"errors": errors}, b"")
                await prelude.extend(elaborator, case.challenge.prelude)
            async with clock.limited("elaborate"):
                return await elaborator.ask(
                    case.solution_request, case.offered.main.data, last=fresh and not again
                )

    def _freeze(self, case: Case) -> asyncio.Task[bytes]:
        """The challenge's declarations. They are kept, and no one caller can cancel the work."""
        task = self._frozen.pop(case.digest, None)
        if task is None or (task.done() and (task.cancelled() or task.exception())):
            task = asyncio.create_task(self._run_challenge(case))
            # If only `expect` asked, nobody else looks at a failure.
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
        self._frozen[case.digest] = task
        for key in list(self._frozen)[:-_CHALLENGES_KEPT]:
            if self._frozen[key].done():
                del self._frozen[key]
        return task

    async def _run_challenge(self, case: Case) -> bytes:
        if found := unreadable(case.asked):
            raise BadInput(f"The challenge cannot be judged. {found.detail}")
        if case.asked.has_prelude_header:
            raise BadInput(f"The challenge cannot be judged. {_NO_PRELUDE}")
        if case.isolated:
            then = case.solution_elaborator.key if case.in_turn else None
            lease = self.processes.fresh(*case.challenge_elaborator, then)
        else:
            lease = self.processes.shared(*case.challenge_elaborator)
        async with self._freezing, our_own("elaborate the challenge"), lease as elaborator:
            if not (errors := await elaborator.loaded()):
                await prelude.extend(elaborator, case.challenge.prelude)
                reply = await elaborator.ask(case.challenge_request, case.asked.main.data)
                if not (errors := reply.errors):
                    return reply.data
        raise BadInput(f"The challenge does not compile, or cannot be judged: {printable(errors)}")
