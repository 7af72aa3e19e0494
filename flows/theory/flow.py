"""The flows that work on a theory's folder."""

import asyncio
import contextlib
import time
from pathlib import Path

from pydantic import BaseModel

from flows.concurrency import until
from flows.duration import seconds
from flows.service.cancellation import cancellable
from flows.service.supervised import supervised_flow
from flows.tasks import step
from flows.theory.derived import compression
from flows.theory.derived.adoption import judge_file
from flows.theory.derived.file import render
from flows.theory.loop import grow
from flows.theory.model import events as e
from flows.theory.opening import Construction, construction, opened
from flows.theory.options import Request
from flows.theory.progress import shown
from flows.theory.steps.consistency import check_consistency
from flows.theory.steps.theorizing import Theorizing
from flows.theory.theory import Theory
from lean.errors import BadInput, Fault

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


@supervised_flow("construct", about="folder")
async def construct(
    folder: Path,
    theorist: str = "symbolic",
    provers: list[str] | None = None,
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
    config: Path | None = None,
) -> Totals:
    """Grow `Derived.lean` from the `Theory.lean` in a folder, going on where it stood.

    Args:
        folder: The folder that holds Theory.lean.
        theorist: Who conjectures: symbolic, claude, an agent's kind or a table's name.
        provers: Who proves, in this order: kinds or tables' names. Symbolic always goes first.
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
        config: A file with [provers.NAME] tables as in a sweep. If empty, provers.toml.
    """
    request = Request.of(**locals())
    async with cancellable(), construction(request) as work:
        theory, run = work.theorizing.theory, work.run
        meter, had = theory.context.meter, theory.state.passages
        if work.crew.paid:
            theory.progress.tell(f"cap: ${meter.cap:.2f}, of which ${meter.spent:.2f} is spent")
        async with shown(theory.folder.id, lambda: theory.state, max_theorems):
            run.stop_reason, draft = await _search(work, max_time)
        state = theory.state
        if state.barren_seedings and not (state.problems or state.theorem_count):
            raise BadInput(
                f"The {theorist} theorist finds nothing to explore in {theory.folder.theory}. Give "
                "it operations or relations, with laws or definitions; or import a library and "
                "name a namespace or some definitions in Agenda.md; or add a Seeds.md."
            )
        if theory.base.axioms and theory.state.passages != had:
            await check_consistency(theory)
        await _verify(theory, draft)
        run.log_stop()
        return _totals(theory, run.stop_reason)


@supervised_flow("compress", about="folder")
async def compress(
    folder: Path,
    max_time: str = "10m",
    no_sandbox: bool = False,
    theorist: str = "symbolic",
    max_cost: float | None = None,
    run_cost: float | None = None,
    config: Path | None = None,
) -> e.Gain:
    """Shorten the proofs of `Derived.lean` and order it around its main theorems.

    Args:
        folder: The folder that holds Theory.lean and Derived.lean.
        max_time: How long to look for shorter proofs.
        no_sandbox: Run Lean unconfined.
        theorist: Who reviews the result. The symbolic theorist does not.
        max_cost: The most that all runs on this theory may spend together, in dollars. If it and
            run_cost are empty, 10.
        run_cost: The most that this run may spend, in dollars.
        config: A file with [provers.NAME] tables as in a sweep. If empty, provers.toml.
    """
    request = Request.of(**locals())
    crew = await request.crew()
    async with cancellable(), opened(request, "compress", crew.versions) as (theory, _):
        agenda, prompts = theory.folder.agenda(), crew.prompts.get(theorist)
        reviewer = Theorizing(theory, crew.theorist, agenda, {}, prompts).reviewer
        return await compression.compress(theory, seconds(max_time), reviewer=reviewer)


async def _search(work: Construction, max_time: str | None) -> tuple[str, compression.Draft | None]:
    """All that `--max-time` bounds. Returns why it stopped, and the compression that was owed."""
    theory, reviewer = work.theorizing.theory, work.theorizing.reviewer
    deadline = theory.context.ends
    limit = deadline - theory.progress.started
    compressing = min(compression.SECONDS_IN_A_RUN, limit * _COMPRESSION_SHARE)
    stopped = f"reached the time limit of {max_time}"

    async def time_is_up() -> None:
        await asyncio.sleep(deadline - compressing - time.monotonic())
        await asyncio.sleep(0 if theory.state.owes_compression else deadline - time.monotonic())

    with contextlib.suppress(_TimeIsUp):
        async with until(time_is_up(), _TimeIsUp()):
            await work.consistency
            stopped = await grow(work.theorizing, work.crew.provers(), work.policy)
            if theory.state.owes_compression and reviewer and theory.context.meter.left:
                await compression.compress_after_main_theorem(theory, reviewer)
    if not theory.state.owes_compression:
        return stopped, None
    left = min(compressing, deadline - time.monotonic())
    return stopped, await step("compress", "compress", lambda: compression.drafted(theory, left))


async def _verify(theory: Theory, draft: compression.Draft | None) -> None:
    """The closing check. It is of the compressed file, so that the file is built only once."""
    if draft or render(theory.state.passages) != theory.judged_whole:
        theory.progress.tell(f"building {theory.file.path.name} from scratch and judging all of it")
    if draft:
        await compression.put_in_place(theory, draft)
    if (text := render(theory.state.passages)) == theory.judged_whole:
        return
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
