"""Stops a run that is cancelled in Prefect.

No runner watches a run that a command started. A deployment's run gets SIGTERM, but Prefect turns
that into an exception in whichever asyncio task is running, and a task on the side swallows it.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any

from httpx import HTTPError
from prefect import Flow, get_client
from prefect.client.schemas.objects import FlowRun, State, StateType
from prefect.context import FlowRunContext
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, aget_state_exception

from flows.together import until
from lean.errors import Fault

_EVERY = 2.0


class CancelledInPrefect(Fault):
    """Somebody cancelled the run through Prefect's API."""


@contextlib.asynccontextmanager
async def cancellable() -> AsyncIterator[None]:
    context = FlowRunContext.get()
    if not (context and context.flow and context.flow_run):
        yield
        return
    if _mark_cancelled not in context.flow.on_failure_hooks:
        context.flow.on_failure(_mark_cancelled)
    stopped = CancelledInPrefect("The run was cancelled in Prefect. Start it again to go on.")
    try:
        async with until(_asked_to_stop(context.flow_run), stopped):
            yield
    except CancelledInPrefect:
        # While the run is `Cancelling`, the server refuses the engine's final state.
        await _set_cancelled(context.flow_run)
        raise


async def _mark_cancelled(flow: Flow[..., Any], flow_run: FlowRun, state: State[Any]) -> None:
    """The engine calls a run failed whatever it raised, so this must come after the engine."""
    if isinstance(await aget_state_exception(state), CancelledInPrefect):
        await _set_cancelled(flow_run)


async def _set_cancelled(run: FlowRun) -> None:
    async with get_client() as client:
        await client.set_flow_run_state(run.id, Cancelled(), force=True)


async def _asked_to_stop(run: FlowRun) -> None:
    async with get_client() as client:
        while True:
            await asyncio.sleep(_EVERY)
            with contextlib.suppress(HTTPError, ObjectNotFound):
                state = (await client.read_flow_run(run.id)).state_type
                if state in (StateType.CANCELLING, StateType.CANCELLED):
                    return
