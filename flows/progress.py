"""Tells the terminal and the Prefect UI how a run stands, be it a construction or a sweep."""

import asyncio
import contextlib
import sys
from collections.abc import AsyncIterator, Awaitable, Callable

from prefect import get_run_logger
from prefect.exceptions import MissingContextError


def say(text: str, stamp: str = "") -> None:
    """Models' text reaches the terminal without control characters. The UI has its own clock."""
    line = "".join(each if each.isprintable() else " " for each in text)
    print(stamp + line, file=sys.stderr, flush=True)
    with contextlib.suppress(MissingContextError):
        get_run_logger().info("%s", line)


@contextlib.asynccontextmanager
async def kept_up(update: Callable[[], Awaitable[object]], every: float) -> AsyncIterator[None]:
    """Update artifacts every so many seconds while the block runs, and once more if it ends."""

    async def keep_updating() -> None:
        while True:
            await asyncio.sleep(every)
            await update()

    updating = asyncio.create_task(keep_updating())
    try:
        yield
    finally:
        updating.cancel()
    await update()
