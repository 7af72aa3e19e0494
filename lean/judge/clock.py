"""The time that a ruling takes, and the limits on it."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Iterator

from lean.errors import Fault
from lean.judge.process import Died, Exhausted

DEFAULT_TIMEOUT = 1800.0
#: Importing Mathlib from a cold disk takes minutes.
_OWN_TIMEOUT = 1800.0


class Clock:
    """Seconds by stage. The stages that a solution is answerable for share one allowance."""

    def __init__(self, allowance: float) -> None:
        self.timings: dict[str, float] = {}
        self._allowance = self._left = allowance

    @contextlib.contextmanager
    def stage(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self.timings[name] = self.timings.get(name, 0) + time.perf_counter() - started

    @contextlib.asynccontextmanager
    async def limited(self, name: str) -> AsyncIterator[None]:
        started = time.perf_counter()
        try:
            with self.stage(name):
                async with asyncio.timeout(self._left):
                    yield
        except TimeoutError:
            raise Exhausted(f"It takes over {self._allowance:g} seconds.") from None
        self._left -= time.perf_counter() - started


@contextlib.asynccontextmanager
async def our_own(work: str) -> AsyncIterator[None]:
    """Work for whose failure no solution is to blame."""
    try:
        async with asyncio.timeout(_OWN_TIMEOUT):
            yield
    except (Died, Exhausted, TimeoutError) as error:
        raise Fault(
            f"The judge could not {work}. {str(error) or 'It took too long.'} "
            "If memory ran out, raise THEORYMILL_LEAN_MEMORY_MB."
        ) from None
