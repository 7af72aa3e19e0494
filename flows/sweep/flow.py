"""The sweep: problems × provers × trials, each attempt made once."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from pydantic import JsonValue

from blocks.meter import Meter
from blocks.store import find_store
from flows.attempt import Result
from flows.duration import seconds
from flows.runs import check_cap, recorded
from flows.service.cancellation import cancellable
from flows.service.lease import holding
from flows.service.supervised import supervised_flow
from flows.sweep.config import sweep_name
from flows.sweep.contestant import prompt_texts
from flows.sweep.dispatch.budget_shares import BudgetShares
from flows.sweep.dispatch.dispatcher import Dispatcher
from flows.sweep.dispatch.local import Local, workbenches
from flows.sweep.dispatch.remote import Remote, deployment_on
from flows.sweep.library import libraries_key
from flows.sweep.pending import Pending, pending_of
from flows.sweep.plan import Cell, Sweep, load
from flows.sweep.results.progress import Scoreboard
from flows.sweep.results.summary import Faulted, Summary, summarize
from flows.sweep.review import examine_doubted
from lean.errors import BadInput
from prompts.loader import SHIPPED, fingerprint
from warehouse.records import Run, now

#: Lean reads this many problems before the first attempt, and the others as their turn comes.
READ_AHEAD = 32
#: For how many seconds past `max_time` a run still waits for a store that is away.
STORE_GRACE = 5.0


@supervised_flow("sweep", about="file", label=sweep_name, persist_result=False)
async def sweep(
    file: str,
    max_cost: float | None = None,
    max_time: str | None = None,
    problems: list[str] | None = None,
    provers: list[str] | None = None,
    concurrency: int | None = None,
    work_pool: str | None = None,
    published: bool = False,
    no_sandbox: bool = False,
) -> Summary:
    """Run problems × provers × trials, making only the attempts that are missing.

    Args:
        file: The sweep's TOML file, by its full path.
        max_cost: Dollars for all runs of this sweep together. By default the file's cap, or 10.
        max_time: Stop this run after so long, such as 90m. The next run goes on from there.
        problems: Work only on these problems; * is a wildcard.
        provers: Work only with these provers of the file.
        concurrency: How many attempts run at once.
        work_pool: Hand the attempts to the workers of this Prefect work pool.
        published: Show FormalQualBench's published figures beside the results.
        no_sandbox: Run Lean and agents unconfined; verdicts record it.
    """
    check_cap(max_cost)
    ends = time.monotonic() + seconds(max_time) if max_time else None
    whole = load(Path(file))
    chosen = whole.narrowed(problems, provers)
    versions = {} if work_pool else await chosen.preflight()
    lanes = whole.lanes(concurrency)
    deployment = await deployment_on(work_pool) if work_pool else None
    store = await find_store()
    async with contextlib.AsyncExitStack() as stack:
        enter = stack.enter_async_context
        await enter(cancellable())
        lease = await enter(holding(store, whole.lease, f"The sweep {whole.path}"))
        pending = await enter(pending_of(whole, chosen, store, no_sandbox, read_ahead=READ_AHEAD))
        cap = whole.cap(max_cost)
        run = await enter(recorded(whole.id, _record(whole, pending, cap, lanes, versions)))
        run.recorder.guard = lease.confirm
        if ends:
            run.recorder.waits_until = ends + STORE_GRACE
        libraries = pending.libraries.model_copy(update={"last": pending.library})
        await run.recorder.put(libraries_key(whole.folder), libraries.model_dump_json())
        meter = Meter(cap, await run.recorder.spent())
        lean = await enter(workbenches(pending.posed))
        await examine_doubted(pending, run.recorder, lean)
        local = Local(run.recorder, meter, whole.file.limits, pending.posed, lean)
        make: Callable[[Cell, Meter], Awaitable[Result]] = local.make
        if deployment:
            make = Remote(deployment, local, pending, lease, no_sandbox, lanes).make
        progress = Scoreboard(whole, pending, store, meter, published)
        shares = BudgetShares(meter, lanes, whole.file.max_attempt_cost)
        dispatcher = Dispatcher(pending, local, make, progress, shares)
        clock = asyncio.timeout(ends and ends - time.monotonic())
        async with progress.shown():
            try:
                async with clock:
                    await dispatcher.run(lanes)
            except TimeoutError:
                if not clock.expired():
                    raise
                run.stop_reason = "max_time"
        if run.stop_reason == "finished" and not meter.left:
            run.stop_reason = "max_cost"
        await run.recorder.flush()
        summary = summarize(whole, pending, meter, dispatcher.made, await progress.tables())
    if summary.count("error"):
        raise Faulted(summary)
    if not summary.document["attempts"]:
        raise BadInput(f"No problem can be judged. {next(iter(pending.skipped.values()))}")
    return summary


def _record(
    sweep: Sweep, pending: Pending, cap: float | None, lanes: int, versions: dict[str, str]
) -> Run:
    config: dict[str, JsonValue] = sweep.file.model_dump(mode="json") | {
        "file": str(sweep.path),
        "suite": str(sweep.suite),
        "max_cost": cap,
        "concurrency": lanes,
        "provers": {each.name: each.resolved for each in sweep.contestants},
        "sandbox": pending.project.sandbox.name,
        "skipped": dict(pending.skipped),
        "superseded": list(pending.superseded),
    }
    overriding = {f"{it.name}: prompts": it.prompts for it in sweep.contestants if it.prompts}
    prompts = {
        name: fingerprint(*prompt_texts(folder).values())
        for name, folder in ({"prompts": SHIPPED} | overriding).items()
    }
    versions = versions | prompts | pending.library.versions
    return Run(kind="sweep", name=sweep.name, started_at=now(), config=config, versions=versions)
