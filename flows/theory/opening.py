"""Opens a theory for a run: its lock, its Lean, its journal, and the first work of a construction.

A command does this while its Prefect server starts, and the flow takes over what was opened.
"""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal

from blocks.meter import Meter
from blocks.settings import Settings
from blocks.store import find_store
from flows.activity import working
from flows.attempt import RunContext
from flows.duration import seconds
from flows.runs import OpenRun, recorded
from flows.service.lease import holding
from flows.theory.derived.base_theory import BaseTheory, survey
from flows.theory.derived.reconcile import reconcile
from flows.theory.folder import Folder
from flows.theory.journal import Journal
from flows.theory.model.events import Started
from flows.theory.model.policy import Policy, Step, next_step
from flows.theory.options import Crew, Request, sandbox_of
from flows.theory.progress import Narrator
from flows.theory.steps.consistency import check_consistency
from flows.theory.steps.theorizing import Theorizing
from flows.theory.theory import Theory
from lean.runtime.process import Sandbox
from lean.runtime.project import open_project
from lean.runtime.scratch import scratch_folder
from lean.runtime.user_modules import compile_file
from lean.syntax.source import read_text
from lean.workbench import Workbench, open_workbench
from warehouse.records import Run, now
from warehouse.report.theory.history import Sources, sources_key
from warehouse.store.store import BLOCK


async def preflight(parameters: Mapping[str, object]) -> Folder:
    """Refuses a hopeless construction in a moment."""
    request = Request.of(**parameters)
    folder = Folder.at(request.folder)
    with folder.locked():
        read_text(folder.theory)
        folder.agenda()
        folder.seeds()
    request.kernels()
    await request.crew()
    return folder


@contextlib.asynccontextmanager
async def loaded(folder: Folder, sandbox: Sandbox) -> AsyncIterator[tuple[Workbench, BaseTheory]]:
    """`Theory.lean`, compiled and imported."""
    settings = Settings()
    with scratch_folder() as scratch:
        project = await open_project(folder.path, sandbox, settings.lean_memory_mb)
        compiled = await compile_file(project, folder.theory, scratch)
        # One more, so that the theorist need not wait for the end of a search.
        async with open_workbench(compiled.project, settings.workers + 1) as lean:
            yield lean, await survey(lean.pool, compiled)


@contextlib.asynccontextmanager
async def opened(
    request: Request, kind: Literal["construct", "compress"], versions: dict[str, str]
) -> AsyncIterator[tuple[Theory, OpenRun]]:
    """The theory, locked and in agreement with its files."""
    folder, kernels, progress = Folder.at(request.folder), request.kernels(), Narrator()
    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(folder.locked())
        # Another machine may have a folder of the same path, and the same store.
        lease = holding(
            await find_store(), f"theories/{folder.id}/lease", f"A run on {folder.path}"
        )
        held = await stack.enter_async_context(lease)
        sandbox = await sandbox_of(request, progress.tell)
        with working(f"compiling {folder.theory}"):
            lean, base = await stack.enter_async_context(loaded(folder, sandbox))
        # Installing and compiling are not the run's time.
        progress.started = time.monotonic()
        row = Run(
            kind=kind,
            name=folder.path.name,
            started_at=now(),
            config=request.model_dump(mode="json") | {"folder": str(folder.path)},
            versions=versions | {"lean": lean.project.toolchain.version},
        )
        run = await stack.enter_async_context(recorded(folder.id, row))
        run.recorder.guard = held.confirm
        journal = Journal(run.recorder)
        await journal.replay()
        spent = await run.recorder.spent()
        ends = progress.started + (seconds(request.max_time) if request.max_time else math.inf)
        context = RunContext(lean, run.recorder, Meter(request.cap(spent), spent), ends)
        theory = Theory(folder, base, context, journal, progress, kernels)
        progress.spent = lambda: context.meter.spent
        stack.enter_context(working(f"working on {row.name}", progress.spent, overall=True))
        await reconcile(theory)
        theory.released = frozenset(theory.state.names)
        sources = Sources(modules=base.compiled.sources)
        await run.recorder.put(sources_key(folder.id), sources.model_dump_json())
        yield theory, run


@dataclass(frozen=True)
class Construction:
    run: OpenRun
    crew: Crew
    theorizing: Theorizing
    policy: Policy
    #: Fails if the axioms prove `False`.
    consistency: asyncio.Task[None]


_opened_ahead = ContextVar[Construction | None]("opened_ahead", default=None)


@contextlib.asynccontextmanager
async def construction(request: Request) -> AsyncIterator[Construction]:
    if ahead := _opened_ahead.get():
        yield ahead
        return
    crew = await request.crew()
    async with opened(request, "construct", crew.versions) as (theory, run):
        agenda, prompts = theory.folder.agenda(), crew.prompts.get(request.theorist)
        theorizing = Theorizing(theory, crew.theorist, agenda, request.seeds(), prompts)
        for name in crew.uncapped:
            theory.progress.tell(f'warning: no cap applies to {name}. Give it network = "model".')
        policy = request.policy(tuple(theorizing.seeds), crew.paid)
        await theory.record(Started())
        consistency = asyncio.create_task(check_consistency(theory))
        early: list[asyncio.Task[object]] = [consistency]
        if not crew.paid and next_step(theory.state, policy) == Step("seed"):
            early.append(theorizing.begin_seeding())
        theory.lean.judge.expect(theory.base.challenge("", (), theory.prelude))
        try:
            yield Construction(run, crew, theorizing, policy, consistency)
        finally:
            for task in early:
                task.cancel()
            await asyncio.gather(*early, return_exceptions=True)


@contextlib.asynccontextmanager
async def head_start(parameters: Mapping[str, object]) -> AsyncIterator[None]:
    """The `construct` flow that is called in the block finds its theory open."""
    request = Request.of(**parameters)
    # A saved block, for Claude or for the store, has to come from the server.
    if not request.symbolic or Settings().store_location.startswith(BLOCK):
        yield
        return
    async with construction(request) as ahead:
        token = _opened_ahead.set(ahead)
        try:
            yield
        finally:
            _opened_ahead.reset(token)
