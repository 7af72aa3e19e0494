"""Runs coroutines side by side, so that a failure reaches the caller as itself."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from typing import Any, TypeVar

T = TypeVar("T")


async def together(jobs: Iterable[Coroutine[Any, Any, object]]) -> None:
    """The first failure cancels the others, and is raised once they have ended."""
    try:
        async with asyncio.TaskGroup() as group:
            for job in jobs:
                group.create_task(job)
    except BaseExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def for_each(
    items: Iterable[T], work: Callable[[T], Awaitable[object]], at_once: int
) -> None:
    """Work through `items` in order, with at most `at_once` of them under way."""
    waiting = iter(items)

    async def lane() -> None:
        for item in waiting:
            await work(item)

    await together(lane() for _ in range(at_once))


@contextlib.asynccontextmanager
async def until(event: Coroutine[Any, Any, object], then: BaseException) -> AsyncIterator[None]:
    """Run the block. If `event` ends first, cancel the block and raise `then`."""
    watching = asyncio.create_task(event)
    scope = asyncio.timeout(None)
    inside = True

    def stop(_: object) -> None:
        if inside:
            scope.reschedule(0)

    try:
        async with scope:
            watching.add_done_callback(stop)
            try:
                yield
            finally:
                inside = False
    except TimeoutError:
        if not scope.expired():
            raise
        raise watching.exception() or then from None
    finally:
        watching.cancel()
