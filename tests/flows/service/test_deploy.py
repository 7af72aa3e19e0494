"""`theorymill serve`: its server, its schedules, and cancelling its runs."""

import asyncio
import contextlib
import pkgutil
import signal
import socket
from pathlib import Path

import httpx
import pytest
import yaml
from prefect import get_client
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.sorting import FlowRunSort
from prefect.states import Cancelling

from flows.service import server
from flows.service.cancellation import CancelledInPrefect
from flows.service.deploy import Service, serve
from flows.sweep.flow import sweep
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


async def test_schedules_fire_and_runs_neither_overlap_nor_survive_cancelling(tmp_path, home, cli):
    file = sweep_file(easy_suite(tmp_path, 1), {"a": command(["sh", "-c", ENDLESS])}, id="endless")
    theory = write(tmp_path / "monoid", {"Theory.lean": THEORY})
    port = server.free_port()
    # The sixth field is the second.
    often = "* * * * * */4"
    options = ["--sweep", file, "--sweep-cron", often, "--theory", theory, "--max-cost", "3"]
    with cli.start("serve", "--port", port, *options) as serving, contextlib.ExitStack() as stack:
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
            await eventually(lambda: descendants(serving.pid, "sleep"))
            lean = await eventually(lambda: descendants(serving.pid, "lean"))
            working = [
                *lean,
                *descendants(serving.pid, "sleep"),
                *descendants(serving.pid, "bwrap"),
            ]
            endless = deployments["endless"]
            [run] = await runs_of(client, endless, "Running")
            assert run.auto_scheduled and run.name == f"sweep {tmp_path.name}"

            second = await client.create_flow_run_from_deployment(endless.id)

            async def ended(run):
                state = (await client.read_flow_run(run.id)).state
                return state.is_final() and state.name

            assert await eventually(lambda: ended(second)) == "Cancelled"
            await client.pause_deployment(endless.id)
            await client.set_flow_run_state(run.id, Cancelling())
            await gone(working)
            assert await eventually(lambda: ended(run)) == "Cancelled"

            write(tmp_path, {"other.toml": file.read_text().replace("endless", "other")})
            await cli("sweep", tmp_path / "other.toml", "--max-time", "0.01s", expect=1)
            assert "sweep other" in {each.name for each in await client.read_flow_runs()}
        everything = descendants(serving.pid, "")
        serving.send_signal(signal.SIGINT)
        _, errors = await asyncio.to_thread(serving.communicate, timeout=300)
    assert serving.returncode == 0, errors
    await gone(everything)
    assert not server.address_file(home).exists()


async def test_a_run_that_a_command_started_can_be_cancelled_too(
    tmp_path, prefect, monkeypatch, workbench
):
    keep_lean_warm(monkeypatch, workbench)
    file = sweep_file(easy_suite(tmp_path, 1), {"a": command(["sleep", "9999"])})
    sweeping = asyncio.create_task(sweep(str(file)))
    agents = await eventually(lambda: descendants(None, "sleep"))
    async with get_client() as client:
        runs = await client.read_flow_runs(sort=FlowRunSort.START_TIME_DESC)
        [run] = [each for each in runs if each.parameters.get("file") == str(file)]
        await client.set_flow_run_state(run.id, Cancelling())
        with pytest.raises(CancelledInPrefect):
            await sweeping
        await gone(agents)
        assert (await client.read_flow_run(run.id)).state_name == "Cancelled"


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
