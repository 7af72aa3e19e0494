"""The flows that work on a theory's folder."""

import asyncio
import contextlib
import math
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Literal

from prefect import flow
from pydantic import BaseModel

from blocks.meter import Meter
from blocks.settings import Settings
from flows.attempt import RunContext
from flows.concurrency import together, until
from flows.duration import seconds
from flows.runs import OpenRun, recorded
from flows.service.cancellation import cancellable
from flows.theory import artifacts
from flows.theory.derived import compression
from flows.theory.derived.adoption import judge_file
from flows.theory.derived.base_theory import survey
from flows.theory.derived.file import render
from flows.theory.derived.reconcile import reconcile
from flows.theory.folder import Folder
from flows.theory.journal import Journal
from flows.theory.loop import grow
from flows.theory.model import events as e
from flows.theory.options import Crew, ProverName, Request, TheoristName, sandbox_of
from flows.theory.progress import Progress
from flows.theory.steps.consistency import check_consistency
from flows.theory.steps.theorizing import Theorizing
from flows.theory.theory import Theory
from lean.errors import BadInput, Fault
from lean.runtime.project import open_project
from lean.runtime.user_modules import compile_file
from lean.workbench import open_workbench
from warehouse.records import Run, now

#: Of `--max-time`, for the compression that a run ends with.
_COMPRESSION_SHARE = 0.03


class _TimeIsUp(Exception):
    pass


class Totals(BaseModel):
    """For the theory, over all its runs."""

    theorems: int
    main_theorems: int
    refuted: int
    open: int
    dropped: int
    sessions: int
    refreshes: int
    cost_usd: float
    stopped: str


@contextlib.asynccontextmanager
async def opened(
    request: Request, kind: Literal["construct", "compress"], versions: dict[str, str]
) -> AsyncIterator[tuple[Theory, OpenRun]]:
    """The theory, locked and in agreement with its files."""
    settings, folder = Settings(), Folder.at(request.folder)
    progress = Progress(time.monotonic())
    async with contextlib.AsyncExitStack() as stack:
        await stack.enter_async_context(cancellable())
        stack.enter_context(folder.locked())
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="theorymill-")))
        sandbox = await sandbox_of(request, progress.tell)
        project = await open_project(folder.path, sandbox, settings.lean_memory_mb)
        compiled = await compile_file(project, folder.theory, scratch)
        # One more, so that the theorist and a commit need not wait for the end of a search.
        workers = settings.workers + 1
        lean = await stack.enter_async_context(open_workbench(compiled.project, workers))
        base = await survey(lean.pool, compiled)
        row = Run(
            kind=kind,
            name=folder.path.name,
            started_at=now(),
            config=request.model_dump(mode="json") | {"folder": str(folder.path)},
            versions=versions | {"lean": project.toolchain.version},
        )
        run = await stack.enter_async_context(recorded(folder.id, row))
        journal = Journal(run.recorder)
        await journal.replay()
        spent = await run.recorder.spent()
        context = RunContext(lean, run.recorder, Meter(request.cap(spent), spent))
        theory = Theory(folder, base, context, journal, progress)
        await reconcile(theory)
        yield theory, run


@flow(name="construct", flow_run_name="construct {folder.name}")
async def construct(
    folder: Path,
    theorist: TheoristName = "symbolic",
    provers: list[ProverName] | None = None,
    main_every: int = 10,
    refresh_every: int = 5,
    max_theorems: int | None = None,
    max_time: str | None = None,
    max_cost: float | None = None,
    run_cost: float | None = None,
    attempt_time: str = "10m",
    session_time: str = "1h",
    parallel: int | None = None,
    no_sandbox: bool = False,
) -> Totals:
    """Grow `Derived.lean` from the `Theory.lean` in a folder, going on where it stood.

    Args:
        folder: The folder that holds Theory.lean.
        theorist: Who conjectures.
        provers: Who proves, in this order. The symbolic prover always goes first.
        main_every: Look for a main theorem after this many new lemmas.
        refresh_every: Rank the open problems again after this many new theorems.
        max_theorems: Stop when the theory has this many theorems.
        max_time: Stop this run after this long, such as 2m or 1h30m.
        max_cost: The most that all runs on this theory may spend together, in dollars. If it and
            run_cost are empty, 10.
        run_cost: The most that this run may spend, in dollars.
        attempt_time: How long one attempt on a lemma may take.
        session_time: How long one attempt on a main theorem may take.
        parallel: How many problems are attempted at once.
        no_sandbox: Run Lean unconfined.
    """
    request = Request.of(**locals())
    crew = await request.crew()
    async with opened(request, "construct", crew.versions) as (theory, run):
        meter = theory.context.meter
        if crew.paid:
            theory.progress.tell(f"cap: ${meter.cap:.2f}, of which ${meter.spent:.2f} is spent")
        await theory.record(e.Started())
        had = theory.state.passages
        async with artifacts.shown(theory, max_theorems):
            run.stop_reason = await _search(theory, request, crew)
        state = theory.state
        if state.barren_seedings and not (state.problems or state.theorem_count):
            raise BadInput(
                f"The {theorist} theorist finds nothing to explore in {theory.folder.theory}. Give "
                "it operations or relations, with laws or definitions, or add a Seeds.md."
            )
        if theory.base.axioms and theory.state.passages != had:
            await check_consistency(theory)
        await _verify(theory)
        return _totals(theory, run.stop_reason)


@flow(name="compress", flow_run_name="compress {folder.name}")
async def compress(folder: Path, max_time: str = "10m", no_sandbox: bool = False) -> e.Gain:
    """Shorten the proofs of `Derived.lean` and order it around its main theorems.

    Args:
        folder: The folder that holds Theory.lean and Derived.lean.
        max_time: How long to look for shorter proofs.
        no_sandbox: Run Lean unconfined.
    """
    request = Request.of(**locals())
    async with opened(request, "compress", {}) as (theory, _):
        return await compression.compress(theory, seconds(max_time))


async def _search(theory: Theory, request: Request, crew: Crew) -> str:
    """All that `--max-time` bounds. Returns why it stopped."""
    theorizing = Theorizing(theory, crew.theorist, theory.folder.agenda(), request.seeds())
    policy = request.policy(tuple(theorizing.seeds), crew.paid)
    limit = seconds(request.max_time) if request.max_time else math.inf
    compressing = min(compression.SECONDS_IN_A_RUN, limit * _COMPRESSION_SHARE)
    deadline, consistent = time.monotonic() + limit, asyncio.Event()
    stopped = f"reached the time limit of {request.max_time}"

    async def check() -> None:
        await check_consistency(theory)
        consistent.set()

    async def work() -> None:
        nonlocal stopped
        stopped = await grow(theorizing, crew.provers(theory.context.meter), policy, consistent)

    async def time_is_up() -> None:
        await asyncio.sleep(limit - compressing)
        await asyncio.sleep(0 if theory.state.owes_compression else compressing)

    with contextlib.suppress(_TimeIsUp):
        async with until(time_is_up(), _TimeIsUp()):
            await together([check(), work()])
    if theory.state.owes_compression:
        left = min(compressing, deadline - time.monotonic())
        await compression.compress_after_main_theorem(theory, left)
    return stopped


async def _verify(theory: Theory) -> None:
    if (text := render(theory.state.passages)) == theory.judged_whole:
        return
    theory.progress.tell(f"building {theory.file.path.name} from scratch and judging all of it")
    verdict = await judge_file(theory, text)
    if not verdict.accepted:
        raise Fault(
            f"{theory.file.path} fails as a whole ({verdict.reason}): {verdict.detail} "
            "Remove what fails from the file; the next run adopts the rest."
        )


def _totals(theory: Theory, stopped: str) -> Totals:
    state = theory.state
    return Totals(
        theorems=state.theorem_count,
        main_theorems=sum(theorem.is_main for theorem in state.theorems),
        refuted=len(state.having("refuted")),
        open=len(state.pool),
        dropped=len(state.having("dropped")),
        sessions=state.sessions,
        refreshes=state.refreshes,
        cost_usd=theory.context.meter.spent,
        stopped=stopped,
    )
