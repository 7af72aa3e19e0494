"""The Prefect server that a command's flow reports to: the user's own, or an embedded one."""

import asyncio
import contextlib
import importlib.metadata
import os
import shutil
import socket
import sqlite3
import sys
import urllib.request
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from lean.errors import Fault
from lean.runtime.conda import cache_folder, exclusively
from lean.runtime.process import NO_SANDBOX, Child, spawn

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}
_START_TIMEOUT = 300


def configure(home: Path) -> None:
    """Set up the environment. Prefect reads it when it is first imported."""
    users_own = Path(os.environ.get("PREFECT_HOME") or Path.home() / ".prefect")
    os.environ.setdefault("PREFECT_PROFILES_PATH", str(users_own / "profiles.toml"))
    os.environ["PREFECT_HOME"] = str(home / "prefect")
    os.environ.update(NO_TELEMETRY)
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if not {"*", "127.0.0.1"} & set(direct.split(",")):
        os.environ["no_proxy"] = f"{direct},127.0.0.1".lstrip(",")
    (home / "prefect").mkdir(parents=True, exist_ok=True)


def address_file(home: Path) -> Path:
    """Where `theorymill serve` leaves its API's address, so that other commands join it."""
    return home / "prefect" / "served-at"


def healthy(url: str) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"{url}/health", timeout=10):
            return True
    except OSError:
        return False


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextlib.asynccontextmanager
async def running_server(home: Path, port: int, full: bool = False) -> AsyncIterator[str]:
    """A server on loopback over the home's database; `full` adds the UI and the scheduler.

    Prefect's own temporary server would outlive a `kill -9` of the command.
    """
    data = home / "prefect"
    url = f"http://127.0.0.1:{port}/api"
    env = NO_TELEMETRY | {
        "HOME": str(data),
        "PREFECT_HOME": str(data),
        "PREFECT_API_URL": url,
        "PREFECT__SERVER_FINAL": "1",
        "PREFECT_SERVER_UI_ENABLED": str(full),
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(data / "ui"),
        "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
        # Registering Prefect's own block types takes seconds, and buries ours in the UI.
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        **({} if full else {"PREFECT__SERVER_EPHEMERAL": "1"}),
    }
    argv = [sys.executable, "-m", "uvicorn", "--factory", "prefect.server.api.server:create_app"]
    argv += ["--host", "127.0.0.1", "--port", str(port), "--log-level", "error"]
    async with contextlib.AsyncExitStack() as stack:
        # Two servers must not migrate one database at once.
        async with exclusively(data / "prefect.db"):
            blank = cache_folder() / f"prefect-{importlib.metadata.version('prefect')}.db"
            is_new = not (data / "prefect.db").exists()
            if is_new and blank.exists():
                Path(shutil.copy(blank, data / "new.db")).replace(data / "prefect.db")
            server = await stack.enter_async_context(
                spawn(argv, env=env, sandbox=NO_SANDBOX, cwd=data)
            )
            await _started(server, url)
            if is_new and not full and not blank.exists():
                _keep_blank(data / "prefect.db", blank)
        try:
            yield url
        finally:
            # It writes its last task records as it shuts down.
            await server.stop(grace=10)


def _keep_blank(database: Path, blank: Path) -> None:
    """Migrating an empty database takes longer than the rest of a start, so do it once."""
    blank.parent.mkdir(parents=True, exist_ok=True)
    staged = blank.with_suffix(f".{os.getpid()}")
    with contextlib.closing(sqlite3.connect(database)) as connection:
        connection.execute("vacuum into ?", [str(staged)])
    staged.replace(blank)


async def _started(server: Child, url: str) -> None:
    deadline = asyncio.get_running_loop().time() + _START_TIMEOUT
    while not await asyncio.to_thread(healthy, url):
        if not server.running or asyncio.get_running_loop().time() > deadline:
            cause = (server.stderr.strip().splitlines() or ["it took too long"])[-1]
            raise Fault(f"The Prefect server did not start ({cause}). Run `theorymill doctor`.")
        await asyncio.sleep(0.1)


@contextlib.contextmanager
def joined(home: Path) -> Iterator[str | None]:
    """Use the user's server or a served one, and start none. Call `configure` first."""
    from prefect.settings import PREFECT_API_URL, temporary_settings

    url = PREFECT_API_URL.value()
    if not url and address_file(home).exists():
        served = address_file(home).read_text().strip()
        url = served if healthy(served) else None
    with temporary_settings({PREFECT_API_URL: url} if url else {}):
        yield url


@contextlib.asynccontextmanager
async def connected(home: Path) -> AsyncIterator[None]:
    """Flows that run in the block report to a server, an embedded one if there is no other."""
    from prefect.settings import PREFECT_API_URL, temporary_settings

    async with contextlib.AsyncExitStack() as stack:
        if not stack.enter_context(joined(home)):
            url = await stack.enter_async_context(running_server(home, free_port()))
            stack.enter_context(temporary_settings({PREFECT_API_URL: url}))
        elif not await asyncio.to_thread(_answers):
            raise Fault(
                f"The Prefect server at {PREFECT_API_URL.value()} does not answer. Start it, or "
                "unset PREFECT_API_URL to use an embedded one."
            )
        stack.push_async_callback(send_the_rest)
        yield


def _answers() -> bool:
    from prefect import get_client

    with get_client(sync_client=True) as client:
        return client.api_healthcheck() is None


async def send_the_rest() -> None:
    """Logs and events are sent in the background, and must arrive before a server stops."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    await asyncio.to_thread(APILogWorker.drain_all, 10)
    await asyncio.to_thread(EventsWorker.drain_all, 10)
