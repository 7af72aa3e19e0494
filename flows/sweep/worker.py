"""The flow that a worker of a work pool runs: one attempt of a sweep."""

import asyncio
import contextlib
import socket

from prefect import flow, get_run_logger

from blocks.meter import Meter
from blocks.settings import Settings
from blocks.store import find_store
from flows.attempt import RunContext, attempt
from flows.concurrency import until
from flows.service.cancellation import cancellable
from flows.service.lease import Lease, holding
from flows.sweep.dispatch.local import assignment
from flows.sweep.dispatch.work_order import WorkerReply, WorkOrder
from lean.errors import BadInput, Fault
from lean.runtime.scratch import scratch_folder
from lean.workbench import open_workbench
from warehouse.records import Entry
from warehouse.store.recorder import Recorder


@flow(name="attempt", persist_result=False)
async def ordered_attempt(store: str, order: str) -> None:
    """Make one attempt of a sweep. The sweep starts this flow; it is of no use by hand.

    Args:
        store: The store that the sweep and its workers share.
        order: The folder in it that says what to do.
    """
    shared = await find_store(store)
    written = await asyncio.to_thread(shared.get, f"{order}/order.json")
    if written is None:
        raise BadInput(f"{store} has no order at {order}. Give the workers the sweep's store.")
    ordered = WorkOrder.model_validate_json(written)
    lapsed = Fault("The sweep no longer waits for this attempt. Its next run takes it up again.")
    async with contextlib.AsyncExitStack() as stack:
        enter = stack.enter_async_context
        await enter(cancellable(among=ordered.lanes))
        lease = await enter(holding(shared, f"{order}/lease", "This attempt"))
        if lease.number > 1:
            raise lapsed
        recorder = await enter(
            Recorder(shared, ordered.subject, ordered.run_id, home=Settings().home)
        )
        recorder.guard = lease.confirm
        reply = WorkerReply(machine=socket.gethostname())
        try:
            async with until(Lease(shared, *ordered.sweep_lease).ended(), lapsed):
                reply.fault = await _carry_out(ordered, recorder)
        except BadInput as refusal:
            reply.refusal = str(refusal)
        await recorder.flush()
        await recorder.put(f"{order}/reply.json", reply.model_dump_json())
    if cause := reply.refusal or reply.fault:
        raise Fault(cause)


async def _carry_out(order: WorkOrder, recorder: Recorder) -> str | None:
    """Returns the fault that ended the attempt, if one did."""
    with scratch_folder() as scratch:
        entered = order.prover.unpack(scratch / "prover")
        versions = await entered.preflight()
        posed = await order.problem.unpack(scratch, order.no_sandbox)
        work = assignment(
            order.key, order.problem.name, order.trial, posed.challenge, entered, order.limits
        )
        async with open_workbench(posed.project, Settings().workers) as lean:
            result = await attempt(RunContext(lean, recorder, Meter(order.allowance)), work)
    tools = "".join(f", {tool} {version}" for tool, version in versions.items())
    ran = f"Ran on {socket.gethostname()}, with Lean {order.problem.lean_version}{tools}."
    recorder.transcribe(result.attempt_id, Entry(role="note", text=ran))
    get_run_logger().info("%s The outcome is %s.", ran, result.outcome)
    return result.detail if result.outcome == "error" else None
