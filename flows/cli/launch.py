"""Runs a command's flow: with a server to report to, and stopping cleanly on a signal."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from typing import TypeVar

import typer

from lean.errors import Fault

T = TypeVar("T")


def interruptible(work: Callable[[], Awaitable[T]], *signals: type[BaseException]) -> T:
    """Ctrl-C and SIGTERM cancel `work`, so that its cleanup runs."""

    async def main() -> T:
        task = asyncio.current_task()
        assert task
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await work()

    interruptions: tuple[type[BaseException], ...] = (asyncio.CancelledError, *signals)
    try:
        return asyncio.run(main())
    except interruptions:
        print("theorymill: Interrupted. Run the same command to go on.", file=sys.stderr)
        raise typer.Exit(130) from None


def quieten_prefect() -> None:
    """Call it before Prefect is imported."""
    # The UI gets the log; the terminal gets the command's own progress and one-line errors.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    # A line for each task that ends would bury that progress in the UI.
    os.environ.setdefault("PREFECT_LOGGING_LOGGERS_PREFECT_TASK_RUNS_LEVEL", "WARNING")


def launch(flow: Callable[[], Awaitable[T]], check: Callable[[], Awaitable[object]]) -> T:
    """Run `check`, which refuses bad input before a server is started for it, then `flow`.

    Both must import Prefect, and what imports it, only once they are called.
    """
    from blocks.settings import Settings
    from flows.service import server

    home = Settings().home
    server.configure(home)
    quieten_prefect()
    logging.lastResort = logging.NullHandler()

    async def work() -> T:
        with server.joined(home):
            await check()
        async with server.connected(home):
            return await flow()

    from prefect.exceptions import Abort, TerminationSignal

    # While a flow runs, Prefect has its own handler for SIGTERM.
    try:
        return interruptible(work, TerminationSignal)
    except Abort as cancelled:
        raise Fault(str(cancelled)) from None
