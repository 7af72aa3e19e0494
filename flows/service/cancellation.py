"""Stops a run that is cancelled or paused in Prefect, and resumes one whose pause is over.

No runner watches a run that a command started. A deployment's run is sent SIGTERM, but that can
take effect late: Prefect raises it in whichever asyncio task is running, perhaps one on the side.
A pause it notices only when the next task starts, and an attempt may spend for hours until then.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from datetime import timedelta

from httpx import HTTPError
from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, State, StateType
from prefect.context import FlowRunContext
from prefect.exceptions import Abort, ObjectNotFound, Pause
from prefect.states import Cancelled, Scheduled

from flows.concurrency import until
from flows.progress import log
from warehouse.records import now

_EVERY = 2.0
#: A paused run gets this long to end its process and give up its lease before it starts again.
_WINDING_DOWN = timedelta(seconds=15)


class CancelledInPrefect(Abort):
    """The engine leaves the state of an aborted run alone. It would call any other one failed."""

    #: The engine logs this as the state in which the run ended.
    state: State[None] = Cancelled()


@contextlib.asynccontextmanager
async def cancellable(among: int = 1) -> AsyncIterator[None]:
    """A run that is one `among` many asks less often, since they share a rate limit."""
    context = FlowRunContext.get()
    if not (context and context.flow_run):
        yield
        return
    stopped = CancelledInPrefect("The run was cancelled in Prefect. Start it again to go on.")
    pauses: list[Pause] = []
    try:
        async with until(_asked_to_stop(context.flow_run, pauses, among), stopped):
            yield
    except CancelledInPrefect:
        if pauses:
            log("Paused. When it is resumed, it goes on from what was saved.")
            raise pauses[0] from None
        log("Cancelled. Start it again to go on from what was saved.")
        async with get_client() as client:
            await client.set_flow_run_state(context.flow_run.id, Cancelled(), force=True)
        raise


async def _asked_to_stop(run: FlowRun, pauses: list[Pause], among: int) -> None:
    async with get_client() as client:
        while True:
            await asyncio.sleep(_EVERY * max(1, among / 2))
            with contextlib.suppress(HTTPError, ObjectNotFound):
                state = (await client.read_flow_run(run.id)).state
                if state and state.is_paused() and state.state_details.pause_reschedule:
                    pauses.append(Pause(state=state))
                    return
                if state and state.type in (StateType.CANCELLING, StateType.CANCELLED):
                    return


async def resume_when_due() -> None:
    """Keep the promise of the UI's dialog, that a paused run resumes after its timeout."""
    paused = FlowRunFilter.model_validate({"state": {"type": {"any_": [StateType.PAUSED]}}})
    async with get_client() as client:
        while True:
            await asyncio.sleep(_EVERY)
            with contextlib.suppress(HTTPError, ObjectNotFound):
                for run in await client.read_flow_runs(flow_run_filter=paused):
                    if run.deployment_id and _is_due(run):
                        await client.set_flow_run_state(run.id, Scheduled(), force=True)


def _is_due(run: FlowRun) -> bool:
    if not (run.state and (end := run.state.state_details.pause_timeout)):
        return False
    return max(end, run.state.timestamp + _WINDING_DOWN) < now()
