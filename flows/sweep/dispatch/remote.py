"""Hands a sweep's attempts to a Prefect work pool, which decides where each one runs."""

import asyncio
import contextlib
import time
from dataclasses import dataclass, field
from uuid import UUID

from httpx import HTTPError
from prefect import get_client
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.filters import FlowFilter, FlowFilterName
from prefect.client.schemas.objects import StateType, WorkPoolStatus
from prefect.deployments import arun_deployment
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelling, Crashed
from prefect.types.entrypoint import EntrypointType

from blocks.meter import Meter
from blocks.settings import Settings
from flows.attempt import Result, stored_result
from flows.concurrency import until
from flows.progress import say
from flows.service.lease import Lease
from flows.sweep.dispatch.local import Local
from flows.sweep.dispatch.work_order import PackedProblem, PackedProver, WorkerReply, WorkOrder
from flows.sweep.pending import Pending
from flows.sweep.plan import Cell
from flows.sweep.results.text_table import printable
from flows.sweep.worker import ordered_attempt
from lean.errors import BadInput
from warehouse.errors import WarehouseError
from warehouse.records import new_id
from warehouse.store.store import BLOCK

#: How many workers one attempt may lose before it ends in `error`.
MAX_LOSSES = 3
#: How long a worker that has taken an order may need to start on it, in seconds.
START_PATIENCE = 300.0
_POLL = 1.0
#: Seconds between two questions to Prefect, among all waiting attempts. Prefect Cloud may allow
#: as few as 250 requests a minute.
_ASK_PREFECT_EVERY = 1.0


class _Lost(Exception):
    """The worker is gone, and left no reply."""


async def deployment_on(pool: str) -> UUID:
    """The pool's deployment of the attempt flow, which is made if there is none."""
    async with get_client() as client:
        try:
            found = await client.read_work_pool(pool)
        except ObjectNotFound:
            raise BadInput(
                f"The Prefect server at {client.api_url} has no work pool {pool!r}. Set "
                f"PREFECT_API_URL, or run `prefect worker start --type process --pool {pool}`."
            ) from None
        attempts = FlowFilter(name=FlowFilterName(any_=[ordered_attempt.name]))
        deployments = await client.read_deployments(flow_filter=attempts)
    if found.status != WorkPoolStatus.READY:
        say(f"The work pool {pool} has no worker yet. Attempts wait for one.")
    if known := next((each for each in deployments if each.work_pool_name == pool), None):
        return known.id
    deployment = await ordered_attempt.ato_deployment(
        pool, work_pool_name=pool, entrypoint_type=EntrypointType.MODULE_PATH
    )
    return await deployment.aapply()


@dataclass(frozen=True)
class Remote:
    deployment: UUID
    local: Local
    pending: Pending
    sweep_lease: Lease
    no_sandbox: bool
    lanes: int
    _asking: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def make(self, cell: Cell, meter: Meter) -> Result:
        """An attempt that loses its worker goes on with another, from its saved workspace."""
        for _ in range(MAX_LOSSES):
            try:
                fault = await self._fund(cell, meter)
                break
            except _Lost as loss:
                say(f"{cell.title} lost its worker: {loss}")
                fault = f"It lost {MAX_LOSSES} workers: {loss}"
        result = await stored_result(self.local.recorder, cell.key) or Result()
        if fault and not result.final:
            return result.model_copy(update={"outcome": "error", "detail": fault})
        return result

    async def _fund(self, cell: Cell, meter: Meter) -> str | None:
        """The worker cannot see `meter`, so it is sent what is left, and charged afterwards."""
        if not cell.contestant.prover.paid:
            return await self._order(cell, None)
        if not meter.left:
            # Nothing can be called, so no worker is needed to record the stop.
            result = await self.local.make(cell, meter)
            return result.detail if result.outcome == "error" else None
        before = await self._spent(cell)
        try:
            fault = await self._order(cell, meter.left)
        except _Lost:
            meter.charge(await self._spent(cell) - before)
            raise
        meter.charge(await self._spent(cell) - before)
        return fault

    async def _spent(self, cell: Cell) -> float:
        """From the records of its calls, which a worker that dies has written too."""
        recorder = self.local.recorder
        result = await stored_result(recorder, cell.key)
        return await recorder.spent(result.attempt_id) if result else 0.0

    async def _order(self, cell: Cell, allowance: float | None) -> str | None:
        """Have one worker work on the attempt. Returns the fault that ended it, if one did."""
        recorder, problem = self.local.recorder, cell.problem
        order = WorkOrder(
            subject=recorder.subject,
            run_id=recorder.run_id,
            sweep_lease=(self.sweep_lease.folder, self.sweep_lease.number),
            key=cell.key,
            trial=cell.trial,
            problem=PackedProblem.of(
                problem, self.pending.posed[problem.name], self.pending.project
            ),
            prover=PackedProver.of(cell.contestant),
            limits=self.local.limits,
            allowance=allowance,
            no_sandbox=self.no_sandbox,
            lanes=self.lanes,
        )
        folder = f"{cell.key}/orders/{new_id()}"
        await recorder.put(f"{folder}/order.json", order.model_dump_json())
        store = Settings().store_location
        run = await arun_deployment(
            self.deployment,
            parameters={
                "store": store if store.startswith(BLOCK) else recorder.store.location,
                "order": folder,
            },
            flow_run_name=printable(cell.title),
            timeout=0,
        )
        reply = await self._reply(run.id, folder)
        if reply.refusal:
            raise BadInput(f"The worker on {reply.machine} cannot work: {reply.refusal}")
        return reply.fault

    async def _reply(self, run: UUID, folder: str) -> WorkerReply:
        recorder = self.local.recorder
        lease = Lease(recorder.store, f"{folder}/lease", 1)
        async with get_client() as client:
            try:
                gone = _abandoned(client, run, lease, self._asking)
                async with until(gone, _Lost("It stopped answering.")):
                    while (text := await recorder.get(f"{folder}/reply.json")) is None:
                        await asyncio.sleep(_POLL)
            except _Lost as loss:
                await lease.revoke()
                if (text := await recorder.get(f"{folder}/reply.json")) is None:
                    return await _without_reply(client, run, loss)
            except asyncio.CancelledError:
                # The worker would stop anyway, once it saw the sweep's lease end.
                with contextlib.suppress(HTTPError, ObjectNotFound):
                    await client.set_flow_run_state(run, Cancelling())
                raise
        return WorkerReply.model_validate_json(text)


async def _abandoned(client: PrefectClient, run: UUID, lease: Lease, asking: asyncio.Lock) -> None:
    """Return when no worker is, or will be, at work on the run."""
    waiting_since = time.monotonic()
    while time.monotonic() - waiting_since < START_PATIENCE:
        await asyncio.sleep(_POLL)
        try:
            if await lease.was_taken():
                return await lease.ended()
            async with asking:
                await asyncio.sleep(_ASK_PREFECT_EVERY)
                state = (await client.read_flow_run(run)).state
            # A worker may have begun, and even ended, during the wait for that answer.
            if await lease.was_taken():
                return await lease.ended()
        except ObjectNotFound:
            return None
        except (HTTPError, WarehouseError):
            state = None
        if state is None or state.is_scheduled():
            waiting_since = time.monotonic()
        elif state.is_final():
            return None
    return None


async def _without_reply(client: PrefectClient, run: UUID, loss: _Lost) -> WorkerReply:
    """Somebody cancelled the attempt, which stays cancelled; or else the worker is lost."""
    with contextlib.suppress(HTTPError, ObjectNotFound):
        state = (await client.read_flow_run(run)).state
        assert state
        if state.type in (StateType.CANCELLING, StateType.CANCELLED):
            return WorkerReply(machine="", fault="It was cancelled in Prefect.")
        if state.is_final():
            raise _Lost(state.message or state.name)
        await client.set_flow_run_state(run, Crashed(message=str(loss)), force=True)
    raise loss
