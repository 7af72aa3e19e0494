"""Sweeps over a Prefect work pool, whose workers share only the server and MinIO."""

import asyncio
import contextlib
import secrets
import shlex
import shutil
import threading

import pytest
from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.workers.process import ProcessWorker

from flows.service import lease
from flows.service.server import NO_TELEMETRY
from flows.sweep.dispatch.work_order import PackedProblem
from flows.sweep.flow import sweep
from flows.sweep.suites.challenges import pose
from flows.sweep.suites.suite import read_suite
from lean.errors import BadInput
from lean.runtime.project import open_project
from tests import forks
from tests.flows.sweep.suites import (
    IDLE,
    LAKE_PROJECT,
    command,
    easy_suite,
    eventually,
    keep_lean_warm,
    outcomes,
    proving,
    pull_the_plug,
    sweep_file,
    write,
)
from tests.messages.script import fail, use
from tests.messages.server import MessagesServer


@contextlib.contextmanager
def worker(pool, home, env):
    home.mkdir()
    own = {name: str(home) for name in ("HOME", "THEORYMILL_HOME", "PREFECT_HOME", "TMPDIR")}
    quick = {"PREFECT_WORKER_QUERY_SECONDS": "2", **NO_TELEMETRY}
    words, env = ["worker", "start", "--pool", pool, "--limit", "1"], env | own | quick
    with (
        (home / "log").open("w") as log,
        forks.Forked("prefect", words, env, cwd=home, stdout=log, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            pull_the_plug(process)


@pytest.mark.long
async def test_two_workers_finish_a_sweep_although_one_is_killed(
    tmp_path, flow_cli, prefect, monkeypatch, workbench, capsys, bucket
):
    pool = f"pool-{secrets.token_hex(4)}"
    async with get_client() as client:
        template = ProcessWorker.get_default_base_job_template()
        engine = shlex.join([*forks.python(), "-m", "prefect.engine"])
        template["variables"]["properties"]["command"]["default"] = engine
        await client.create_work_pool(
            WorkPoolCreate(name=pool, type="process", base_job_template=template)
        )
    stuck, killed = threading.Event(), threading.Event()

    def doomed(asked):
        if asked.turn == 0:
            return use("check").but(output_tokens=50_000)
        stuck.set()
        killed.wait(600)
        return fail(500)

    def surviving(asked):
        killed.wait(600)
        return proving(asked)

    file = sweep_file(easy_suite(tmp_path, 2), {"c": {"kind": "claude"}}, concurrency=2, max_cost=8)
    env = flow_cli.env | bucket.env
    for name, value in bucket.env.items():
        monkeypatch.setenv(name, value)
    keep_lean_warm(monkeypatch, workbench)
    with (
        MessagesServer(doomed) as first,
        MessagesServer(surviving) as second,
        worker(pool, tmp_path / "first", env | first.env) as victim,
        worker(pool, tmp_path / "second", env | second.env),
    ):
        sweeping = asyncio.create_task(sweep(str(file), work_pool=pool))
        await eventually(lambda: sweeping.done() or (stuck.is_set() and second.asked))
        # Both workers are idle now, so a short silence is enough to tell which one is dead.
        with monkeypatch.context() as patch:
            patch.setattr(lease, "MISSED_BEATS", 4)
            await asyncio.sleep(2 * lease.BEAT_SECONDS)
            pull_the_plug(victim)
            await eventually(lambda: sweeping.done() or "lost its" in capsys.readouterr().err)
        killed.set()
        document = (await sweeping).document
    assert list(outcomes(document).values()) == ["proved", "proved"]
    assert "lost its" not in capsys.readouterr().err and len(second.asked) == 2
    paid = pytest.approx(first.dollars() + second.dollars())
    assert first.dollars() > 1 and document["spent_usd"] == paid
    assert sum(row["cost_usd"] for row in document["attempts"]) == paid


async def test_a_missing_work_pool_is_refused(tmp_path, prefect):
    file = sweep_file(easy_suite(tmp_path, 1), {"a": command(IDLE)})
    with pytest.raises(BadInput, match=r"no work pool 'nowhere'.*prefect worker start"):
        await sweep(str(file), work_pool="nowhere")


async def packed(project, suite, name, scratch):
    opened = await open_project(suite, project.sandbox)
    [problem] = [each for each in read_suite(suite) if each.name == name]
    scratch.mkdir()
    posed = (await pose(opened, [problem], scratch, 1))[name]
    sent = PackedProblem.of(problem, posed, opened).model_dump_json()
    return PackedProblem.model_validate_json(sent), posed


async def test_a_problem_travels_with_the_modules_that_it_imports(tmp_path, project):
    files = {"Defs.lean": "def one := 1", "p.lean": "import Defs\ntheorem t : one = 1 := sorry"}
    suite = write(tmp_path / "suite", files)
    problem, here = await packed(project, suite, "p", tmp_path / "here")
    shutil.rmtree(suite)
    (tmp_path / "there").mkdir()
    assert (await problem.unpack(tmp_path / "there", False)).challenge == here.challenge
    (tmp_path / "old").mkdir()
    with pytest.raises(BadInput, match=r"and the sweep 4\.0\.0"):
        await problem.model_copy(update={"lean_version": "4.0.0"}).unpack(tmp_path / "old", False)


async def test_a_problem_with_a_dependency_needs_an_equal_checkout(tmp_path, project, monkeypatch):
    write(tmp_path / "mine", LAKE_PROJECT)
    problem, here = await packed(project, tmp_path / "mine/bench", "Double", tmp_path / "here")
    (tmp_path / "mine").rename(tmp_path / "theirs")
    scratch = tmp_path / "there"
    scratch.mkdir()
    with pytest.raises(BadInput, match="Set THEORYMILL_PROJECT"):
        await problem.unpack(scratch, False)
    monkeypatch.setenv("THEORYMILL_PROJECT", str(tmp_path / "theirs/bench"))
    there = await problem.unpack(scratch, False)
    assert there.challenge == here.challenge
    assert there.project.options == here.project.options == {"autoImplicit": False}
    write(tmp_path / "theirs", {"bench/Bench/Defs.lean": "def quadruple (n : Nat) := 4 * n"})
    with pytest.raises(BadInput, match="differs from the sweep's"):
        await problem.unpack(scratch, False)
