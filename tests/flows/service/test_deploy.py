"""`theorymill serve`: its server, its schedules, and cancelling its runs."""

import asyncio
import contextlib
import logging
import pkgutil
import re
import secrets
import signal
import socket
from pathlib import Path

import httpx
import pytest
import yaml
from prefect import get_client
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.filters import ArtifactFilter, FlowRunFilter, LogFilter
from prefect.client.schemas.sorting import FlowRunSort
from prefect.states import Cancelling, Suspended

from flows.ingest import ingest
from flows.service import server
from flows.service.cancellation import CancelledInPrefect
from flows.service.deploy import Offer, Service, announced_schedule, serve
from flows.sweep.flow import sweep
from flows.tasks import subflow
from lean.errors import BadInput
from tests.flows.sweep.suites import (
    command,
    descendants,
    easy_suite,
    eventually,
    keep_lean_warm,
    pull_the_plug,
    sweep_file,
    write,
)
from tests.processes import gone
from warehouse.db.database import open_warehouse
from warehouse.report.overview import report
from warehouse.store.store import open_store

THEORY = """class Monoid (M : Type) extends Mul M where
  one : M
  assoc : ∀ a b c : M, a * b * c = a * (b * c)
  square : ∀ a : M, a * a = one
  one_mul : ∀ a : M, one * a = a
"""
#: An agent that starts Lean on something endless, and waits.
ENDLESS = "echo '#eval IO.sleep 9999999' > A.lean; lean A.lean & sleep 9999"


def service(**changes):
    nothing = dict.fromkeys(("construct_cron", "sweep_cron", "ingest_cron", "max_cost"))
    plain = {
        "theories": [],
        "sweeps": [],
        "max_time": "1h",
        "construction": {},
        "no_sandbox": False,
    }
    return Service(**nothing | plain | changes)


async def runs_of(client, deployment, *states):
    runs = await client.read_flow_runs()
    return [run for run in runs if run.deployment_id == deployment.id and run.state_name in states]


async def log_of(client, run):
    """Once it has its last line. None may be in red."""

    async def whole():
        logs = await client.read_logs(LogFilter(flow_run_id={"any_": [run.id]}))
        return any(each.message.startswith("Finished ") for each in logs) and logs

    logs = await eventually(whole, 60)
    assert [each.message for each in logs if each.level >= logging.ERROR] == []
    return logs


async def artifacts_of(client, run):
    """By type, of which a sweep has one each."""
    own = ArtifactFilter(flow_run_id={"any_": [run.id]})
    found = await client.read_artifacts(artifact_filter=own)
    assert sorted(each.type for each in found) == ["markdown", "progress"]
    return {each.type: each for each in found}


@pytest.mark.long
async def test_schedules_fire_and_runs_neither_overlap_nor_survive_cancelling(tmp_path, home, cli):
    file = sweep_file(easy_suite(tmp_path, 1), {"a": command(["sh", "-c", ENDLESS])}, id="endless")
    theory = write(tmp_path / "monoid", {"Theory.lean": THEORY})
    port = server.free_port()
    # The sixth field is the second.
    often = "* * * * * */4"
    options = ["--sweep", file, "--sweep-cron", often, "--theory", theory, "--max-cost", "3"]
    with cli.fork("serve", "--port", port, *options) as serving, contextlib.ExitStack() as stack:
        stack.callback(pull_the_plug, serving)
        assert f"127.0.0.1:{port}" in await asyncio.to_thread(serving.stdout.readline)
        assert (
            "<html"
            in httpx.get(f"http://127.0.0.1:{port}/", trust_env=False, follow_redirects=True).text
        )
        async with PrefectClient(server.address_file(home).read_text()) as client:
            deployments = {each.name: each for each in await client.read_deployments()}
            [growing] = [each for name, each in deployments.items() if name.startswith("monoid")]
            assert growing.parameters["max_time"] == "1h" and growing.parameters["max_cost"] == 3
            assert growing.global_concurrency_limit.limit == 1
            assert "theorymill-store" in {each.slug for each in await client.read_block_types()}

            # Nothing but the schedule starts this run.
            await eventually(lambda: descendants(serving.program.pid, "sleep"))
            lean = await eventually(lambda: descendants(serving.program.pid, "lean"))
            working = [
                *lean,
                *descendants(serving.program.pid, "sleep"),
                *descendants(serving.program.pid, "bwrap"),
            ]
            endless = deployments["endless"]
            [run] = await runs_of(client, endless, "Running")
            assert run.auto_scheduled and run.name.startswith(f"sweep {tmp_path.name}, ")

            second = await client.create_flow_run_from_deployment(endless.id)

            async def ended(run):
                state = (await client.read_flow_run(run.id)).state
                return state.is_final() and state.name

            assert await eventually(lambda: ended(second)) == "Cancelled"
            await client.pause_deployment(endless.id)
            await client.set_flow_run_state(run.id, Cancelling())
            await gone(working)
            assert await eventually(lambda: ended(run)) == "Cancelled"
            await log_of(client, run)
            await artifacts_of(client, run)

            # As from the UI's form, with Enter after the path; then as its dialog pauses a run.
            typed = await client.create_flow_run_from_deployment(
                deployments["any sweep"].id, name="second-try", parameters={"file": f"{file}\n"}
            )
            agents = await eventually(lambda: descendants(serving.program.pid, "sleep"))
            await client.set_flow_run_state(typed.id, Suspended(timeout_seconds=5), force=True)
            await gone(agents)
            agents = await eventually(lambda: descendants(serving.program.pid, "sleep"))
            await client.set_flow_run_state(typed.id, Cancelling())
            await gone(agents)
            assert await eventually(lambda: ended(typed)) == "Cancelled"
            assert (await client.read_flow_run(typed.id)).name == "second-try"
            assert any(each.message.startswith("Paused.") for each in await log_of(client, typed))
            await artifacts_of(client, typed)

            write(tmp_path, {"other.toml": file.read_text().replace("endless", "other")})
            await cli("sweep", tmp_path / "other.toml", "--max-time", "0.01s", expect=1)
            assert "sweep other" in {it.name.split(",")[0] for it in await client.read_flow_runs()}
        everything = descendants(serving.program.pid, "")
        serving.send_signal(signal.SIGINT)
        _, errors = await asyncio.to_thread(serving.communicate, timeout=300)
    assert serving.returncode == 0, errors
    await gone(everything)
    assert not server.address_file(home).exists()


async def test_a_cancelled_run_of_a_command_leaves_its_results_and_says_why_each_failed(
    tmp_path, home, prefect, monkeypatch, workbench, capsys
):
    keep_lean_warm(monkeypatch, workbench)
    cheat = "sed -i '1i axiom magic : False' Solution.lean; sed -i 's/sorry/exact magic.elim/' S*"
    provers = {
        "crasher": command(["sh", "-c", "echo no such module >&2; exit 3"]),
        "idler": command(["true"]),
        "cheater": command(["sh", "-c", cheat]),
        "sleeper": command(["sleep", "9999"]),
    }
    file = sweep_file(easy_suite(tmp_path, 1), provers)
    sweeping = asyncio.create_task(sweep(str(file), concurrency=1))
    agents = await eventually(lambda: descendants(None, "sleep"))
    async with get_client() as client:
        runs = await client.read_flow_runs(sort=FlowRunSort.START_TIME_DESC)
        [run] = [each for each in runs if each.parameters.get("file") == str(file)]
        await client.set_flow_run_state(run.id, Cancelling())
        with pytest.raises(CancelledInPrefect):
            await sweeping
        await gone(agents)
        assert (await client.read_flow_run(run.id)).state_name == "Cancelled"

        async def tasks():
            own = FlowRunFilter(id={"any_": [run.id]})
            found = await client.read_task_runs(flow_run_filter=own)
            ended = {each.name.split()[2][:-1]: each for each in found if each.state.is_final()}
            return len(ended) == 4 and ended

        ended = await eventually(tasks, 60)
        states = [ended[name].state_name for name in provers]
        assert states == ["Unproved", "Unproved", "Rejected", "Cancelled"]
        assert ended["crasher"].name == "p0 by crasher, trial 1: crashed"
        assert re.search(r"crasher, trial 1: unproved in .* \(crashed\)", capsys.readouterr().err)
        logs = await log_of(client, run)
        [crash] = [each.message for each in logs if each.task_run_id == ended["crasher"].id]
        assert re.search("unproved.*status 3.*no such module.*illegal_axiom.*Attempt 2", crash)
        assert "Stopped: interrupted." in [each.message for each in logs]
        shown = await artifacts_of(client, run)
        assert shown["progress"].data == 75 and "cheater" in shown["markdown"].data
    store = open_store(str(home / "store"))
    with open_warehouse(store, home) as warehouse:
        reasons = re.findall(r'data-prover="(\w+)"[^>]*reason="([^"]+)"', report(warehouse, store))
    labels = ["crashed", "nothing found", "forbidden axiom", "unfinished"]
    assert dict(reasons) == dict(zip(provers, labels, strict=True))


async def test_a_schedule_that_was_switched_off_is_announced_so(prefect):
    offer = Offer(ingest, secrets.token_hex(4), cron="0 3 * * *")
    deployment = await (await offer.deployment()).aapply()
    assert await announced_schedule(offer, deployment) == ", at 0 3 * * * (UTC)"
    async with get_client() as client:
        [schedule] = await client.read_deployment_schedules(deployment)
        await client.update_deployment_schedule(deployment, schedule.id, active=False)
    await (await offer.deployment()).aapply()
    assert "is paused" in await announced_schedule(offer, deployment)


async def test_a_subflow_that_is_cut_short_is_cancelled_and_has_not_crashed(prefect):
    title, began = secrets.token_hex(4), asyncio.Event()

    async def endless():
        began.set()
        await asyncio.Event().wait()

    running = asyncio.create_task(subflow("session", title, endless))
    await began.wait()
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    async with get_client() as client:
        [run] = await client.read_flow_runs(flow_run_filter=FlowRunFilter(name={"any_": [title]}))
        assert run.state_name == "Cancelled" and await log_of(client, run)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"ingest_cron": "nightly"}, "'nightly' is no cron schedule"),
        ({"construct_cron": "0 3 * * *"}, "Add --theory"),
        ({"sweeps": [Path("missing.toml")]}, "Cannot read"),
        ({"theories": [Path("missing")]}, "missing"),
        ({"max_time": "0"}, "positive duration"),
        ({}, "Choose another --port"),
    ],
)
async def test_what_could_not_run_is_refused_before_a_server_starts(home, changes, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(BadInput, match=cause):
        await serve(service(**changes), home, taken.getsockname()[1])


async def test_the_cap_of_the_service_does_not_lift_that_of_a_sweep(tmp_path):
    file = sweep_file(easy_suite(tmp_path, 1), {"a": {"kind": "symbolic"}}, max_cost=5)
    for given, cap in ((100, 5), (2, 2), (None, None)):
        *_, offer = await service(sweeps=[file], max_cost=given).offers()
        assert offer.parameters["max_cost"] == cap


def test_every_deployment_of_prefect_yaml_fits_its_flow():
    project = yaml.safe_load((Path(__file__).parents[3] / "prefect.yaml").read_text())
    flows = [pkgutil.resolve_name(each["entrypoint"]) for each in project["deployments"]]
    assert {each.name for each in flows} == {"attempt", "sweep", "construct", "ingest"}
    for flow, deployment in zip(flows, project["deployments"], strict=True):
        assert deployment.get("parameters", {}).keys() <= flow.parameters.properties.keys()
