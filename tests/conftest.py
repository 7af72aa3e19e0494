"""Fixtures for the real things: Lean, the sandbox, a Prefect server and the command line."""

import asyncio
import contextlib
import gc
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import certifi
import platformdirs
import pytest
from anyio.from_thread import start_blocking_portal
from hypothesis import HealthCheck, settings

from flows.service import server
from lean.runtime import memory
from tests import forks
from tests.processes import until

ROOT = Path(__file__).parent.parent

# Before Prefect is imported: no test sees the developer's keys, settings or data.
_SHARED_SERVER = os.environ.get("TEST_PREFECT_API_URL")
for _name in list(os.environ):
    if re.match("ANTHROPIC_|CLAUDE|OPENAI_|AWS_|PREFECT_|THEORYMILL_", _name):
        del os.environ[_name]
_SESSION = tempfile.TemporaryDirectory(prefix="theorymill-tests-")
os.environ["XDG_CACHE_HOME"] = str(platformdirs.user_cache_path())
os.environ["PYTHONPATH"] = os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", str(ROOT))])
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["PREFECT_HOME"] = _SESSION.name
os.environ["THEORYMILL_HOME"] = _SESSION.name
os.environ["PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW"] = "ignore"
server.configure(Path(_SESSION.name))

# No test reads the shared server's events or has an automation. Commands' own servers keep both.
(Path(_SESSION.name) / "prefect/prefect.toml").write_text(
    "[server.services]\nevent_persister.enabled = false\ntriggers.enabled = false\n"
)

# Prefect parses all trusted certificates for each client that it makes, even for plain HTTP.
_ONE_CERTIFICATE = Path(_SESSION.name) / "certificate.pem"
_ONE_CERTIFICATE.write_text("".join(certifi.contents().partition("END CERTIFICATE-----")[:2]))
os.environ["PREFECT_API_SSL_CERT_FILE"] = str(_ONE_CERTIFICATE)

# Dozens of warm processes idle here, and each is weighed at every poll.
memory.POLL *= 3

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--quick", action="store_true", help="Leave out what starts a server or the CLI."
    )


def pytest_configure(config):
    """All workers share one zygote, and one Prefect server, which starts while they collect."""
    config.addinivalue_line("markers", "long: runs early, so that it is not left alone at the end")
    if hasattr(config, "workerinput") or config.getoption("quick"):
        return
    port, stack = server.free_port(), contextlib.ExitStack()
    config.add_cleanup(stack.close)
    stack.enter_context(forks.zygote(Path(_SESSION.name)))
    if _SHARED_SERVER or not config.getoption("numprocesses"):
        return

    async def serve():
        async with server.running_server(Path(_SESSION.name), port):
            await asyncio.Event().wait()

    stack.callback(stack.enter_context(start_blocking_portal()).start_task_soon(serve).cancel)
    os.environ["TEST_PREFECT_API_URL"] = f"http://127.0.0.1:{port}/api"


def pytest_xdist_setupnodes(config, specs):
    """The workers need the same slow imports as the commands."""
    for spec in () if config.getoption("quick") else specs:
        spec.python = shlex.join(forks.python())


def pytest_collection():
    """What the imports make stays for good, so no garbage collection need look through it."""
    gc.disable()


def _long_ones_first(items, workers):
    """Each worker starts with an equal stretch of the list, and others steal from its end."""
    count, long = len(items), [item for item in items if item.get_closest_marker("long")]
    items[:] = [item for item in items if item not in long]
    for worker in range(workers):
        start = worker * count // workers
        items[start:start] = long[worker::workers]


def pytest_collection_modifyitems(config, items):
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    _long_ones_first(items, getattr(config, "workerinput", {}).get("workercount", 1))
    if config.getoption("quick"):
        costly = {"prefect_url", "cli", "minio", "agents_path"}
        items[:] = [item for item in items if costly.isdisjoint(item.fixturenames)]


def pytest_xdist_auto_num_workers():
    """One more than the cores, since many tests wait for a heartbeat, a schedule or a timeout."""
    return min(len(os.sched_getaffinity(0)) + 1, 5)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test's own THEORYMILL_HOME."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("THEORYMILL_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
async def project(tmp_path_factory):
    """An empty bare folder with the real Lean, in the real sandbox."""
    from lean.runtime.project import open_project
    from lean.runtime.toolchain import find_sandbox

    return await open_project(tmp_path_factory.mktemp("project"), await find_sandbox())


@pytest.fixture(scope="session")
async def warm_lean(project):
    from tests.warm import warm_workbench

    async with warm_workbench(project) as opened:
        yield opened


@pytest.fixture(scope="session")
def workbench(warm_lean):
    """The judge's own tests put the product's in its place."""
    return warm_lean


@pytest.fixture(scope="session")
async def warm_theories(tmp_path_factory):
    from tests.flows.theory.theories import Theories

    async with Theories(tmp_path_factory) as theories:
        yield theories


@pytest.fixture
def script(monkeypatch, prefect, warm_theories):
    """Constructions follow it. Those on the same text of a theory share its Lean processes."""
    from flows.theory import opening
    from flows.theory.steps import proving
    from tests.flows.theory import scripted
    from tests.warm import warm_workbench

    monkeypatch.setattr(opening, "loaded", warm_theories.loaded)
    monkeypatch.setattr(opening, "open_workbench", warm_workbench)
    # However busy the machine is, the free prover ends before a paid one starts.
    monkeypatch.setattr(proving, "HEAD_START", 600)
    return scripted.install(monkeypatch.setitem)


@pytest.fixture(scope="session")
async def prefect_url():
    """One server for the session. TEST_PREFECT_API_URL names one that is started already."""
    async with contextlib.AsyncExitStack() as stack:
        own = server.running_server(Path(_SESSION.name), server.free_port())
        url = _SHARED_SERVER or await stack.enter_async_context(own)
        await until(lambda: server.healthy(url))
        yield url
        await server.send_the_rest()


@pytest.fixture(scope="session")
def prefect_settings(prefect_url):
    from prefect.settings import PREFECT_API_URL, get_current_settings

    return get_current_settings().copy_with_update({PREFECT_API_URL: prefect_url})


@pytest.fixture
def prefect(prefect_url, prefect_settings):
    """Flows and tasks that the test calls report to the session's server."""
    from prefect.context import SettingsContext, get_settings_context

    with SettingsContext(profile=get_settings_context().profile, settings=prefect_settings):
        yield prefect_url


@pytest.fixture(scope="session")
async def minio(tmp_path_factory):
    from tests.warehouse.stores import running_minio

    async with running_minio(tmp_path_factory.mktemp("minio")) as running:
        yield running


@pytest.fixture
def bucket(minio):
    return minio.new_bucket()


@pytest.fixture
async def recorder(home):
    from warehouse.store.recorder import Recorder
    from warehouse.store.store import open_store

    async with Recorder(open_store(str(home / "store")), "test") as opened:
        yield opened


@pytest.fixture
def trace(recorder):
    from blocks.meter import Meter
    from blocks.trace import Trace

    return Trace(recorder, Meter(None))


@pytest.fixture
def context(workbench, recorder, prefect):
    from blocks.meter import Meter
    from flows.attempt import RunContext

    return RunContext(workbench, recorder, Meter(None))


_PIPES = {
    "stdin": subprocess.DEVNULL,
    "stdout": subprocess.PIPE,
    "stderr": subprocess.PIPE,
    "text": True,
}


async def _finished(process):
    with process:
        try:
            said = await asyncio.to_thread(process.communicate, timeout=600)
        finally:
            process.kill()
    return process.returncode, *said


class Cli:
    """Runs `theorymill` in a scrubbed environment. Tests may change `env`."""

    def __init__(self, env):
        self.env = env

    def start(self, *arguments, cwd=None):
        """In a new interpreter, which takes seconds to import Prefect."""
        argv = [sys.executable, "-P", "-m", "flows.cli", *map(str, arguments)]
        return subprocess.Popen(argv, env=self.env, cwd=cwd, **_PIPES)

    def fork(self, *arguments, cwd=None, module="flows.cli"):
        """In a process that has made its imports already."""
        return forks.Forked(module, arguments, self.env, cwd=cwd, **_PIPES)

    async def module(self, name, *arguments, cwd=None):
        """Any module's status and output."""
        return await _finished(self.fork(*arguments, cwd=cwd, module=name))

    async def __call__(self, *arguments, cwd=None, expect=0, afresh=False):
        """With `afresh` it runs as after `start`, and otherwise as after `fork`."""
        code, out, err = await _finished((self.start if afresh else self.fork)(*arguments, cwd=cwd))
        assert "Traceback" not in err, err
        # Whether the heartbeat speaks depends on the machine's load.
        err = re.sub(r"(?m)^… .*\n", "", err)
        assert code == expect, out + err
        return subprocess.CompletedProcess(arguments, code, out, err)


@pytest.fixture
def cli(home, project):
    """The command line on its own: a flow that it runs starts an embedded server."""
    return Cli(
        {
            "PATH": f"{project.toolchain.prefix / 'bin'}:{os.environ['PATH']}",
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "COLUMNS": "200",
            "THEORYMILL_DEBUG": "1",
            "PYTHONPATH": str(ROOT),
            "XDG_CACHE_HOME": os.environ["XDG_CACHE_HOME"],
            "THEORYMILL_HOME": str(home),
            "PREFECT_API_SSL_CERT_FILE": str(_ONE_CERTIFICATE),
            "AWS_EC2_METADATA_DISABLED": "true",
        }
    )


@pytest.fixture
def flow_cli(cli, prefect_url):
    """The command line, reporting to the session's server."""
    cli.env["PREFECT_API_URL"] = prefect_url
    return cli
