"""Stops a run that is cancelled in Prefect.

No runner watches a run that a command started. A deployment's run is sent SIGTERM, but that can
take effect late: Prefect raises it in whichever asyncio task is running, perhaps one on the side.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from httpx import HTTPError
from prefect import get_client
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.context import FlowRunContext
from prefect.exceptions import Abort, ObjectNotFound
from prefect.states import Cancelled

from flows.concurrency import until

_EVERY = 2.0


class CancelledInPrefect(Abort):
    """The engine leaves the state of an aborted run alone. It would call any other one failed."""


@contextlib.asynccontextmanager
async def cancellable() -> AsyncIterator[None]:
    context = FlowRunContext.get()
    if not (context and context.flow_run):
        yield
        return
    stopped = CancelledInPrefect("The run was cancelled in Prefect. Start it again to go on.")
    try:
        async with until(_asked_to_stop(context.flow_run), stopped):
            yield
    except CancelledInPrefect:
        async with get_client() as client:
            await client.set_flow_run_state(context.flow_run.id, Cancelled(), force=True)
        raise


async def _asked_to_stop(run: FlowRun) -> None:
    async with get_client() as client:
        while True:
            await asyncio.sleep(_EVERY)
            with contextlib.suppress(HTTPError, ObjectNotFound):
                state = (await client.read_flow_run(run.id)).state_type
                if state in (StateType.CANCELLING, StateType.CANCELLED):
                    return
