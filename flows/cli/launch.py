"""Runs a command's flow: with a server to report to, and stopping cleanly on a signal."""

import asyncio
import gc
import logging
import os
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext
from typing import TypeVar

import typer

from flows.activity import working
from lean.errors import Fault

T = TypeVar("T")


def interruptible(work: Callable[[], Awaitable[T]]) -> T:
    """Ctrl-C and SIGTERM cancel `work`, so that its cleanup runs."""

    async def main() -> T:
        task = asyncio.current_task()
        assert task
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await work()

    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        raise _interrupted() from None


def _interrupted() -> typer.Exit:
    print("theorymill: Interrupted. Run the same command to go on.", file=sys.stderr)
    return typer.Exit(130)


def quieten_prefect() -> None:
    """Call it before Prefect is imported."""
    # The UI gets the log; the terminal gets the command's own progress and one-line errors.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")


def launch(
    flow: Callable[[], Awaitable[T]],
    check: Callable[[], Awaitable[object]],
    meanwhile: Callable[[], AbstractAsyncContextManager[object]] = nullcontext,
) -> T:
    """Run `check`, which refuses bad input without waiting for a server, then `flow` inside
    `meanwhile`, which is entered while the server starts.

    They must import Prefect, and what imports it, only once they are called.
    """
    from blocks.settings import Settings
    from flows.service import server

    home = Settings().home
    server.configure(home)
    quieten_prefect()
    logging.lastResort = logging.NullHandler()

    async def work() -> T:
        async with server.Embedded(home) as embedded:
            await embedded.start_if_likely()
            with _importing(), server.joined(home):
                await check()
            with working("getting Lean and the store ready", overall=True):
                async with embedded.connected() as started, meanwhile():
                    await started()
                    return await flow()

    try:
        return interruptible(work)
    except BaseException as failure:
        from prefect.exceptions import Abort, TerminationSignal

        # While a flow runs, Prefect has its own handler for SIGTERM.
        if isinstance(failure, TerminationSignal):
            raise _interrupted() from None
        if isinstance(failure, Abort):
            raise Fault(str(failure)) from None
        raise


@contextmanager
def _importing() -> Iterator[None]:
    """What Prefect's import makes stays for good, so no collection need ever look through it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
