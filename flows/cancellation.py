"""Lets the Prefect UI cancel a run that a command started, which no runner or worker watches."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from httpx import HTTPError
from prefect import get_client
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.context import FlowRunContext
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled

from flows.together import until
from lean.errors import Fault

_EVERY = 2.0


class CancelledInPrefect(Fault):
    """Somebody cancelled the run in the UI or through the API."""


@contextlib.asynccontextmanager
async def cancellable() -> AsyncIterator[None]:
    context = FlowRunContext.get()
    run = context and context.flow_run
    if run is None or run.deployment_id:
        yield
        return
    stopped = CancelledInPrefect("The run was cancelled in Prefect. Start it again to go on.")
    try:
        async with until(_asked_to_stop(run), stopped):
            yield
    except CancelledInPrefect:
        async with get_client() as client:
            await client.set_flow_run_state(run.id, Cancelled(), force=True)
        raise


async def _asked_to_stop(run: FlowRun) -> None:
    async with get_client() as client:
        while True:
            await asyncio.sleep(_EVERY)
            with contextlib.suppress(HTTPError, ObjectNotFound):
                state = (await client.read_flow_run(run.id)).state_type
                if state in (StateType.CANCELLING, StateType.CANCELLED):
                    return
