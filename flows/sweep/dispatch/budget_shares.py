"""Divides a sweep's cap among attempts that run where its meter cannot be seen."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator

from blocks.meter import Meter


class BudgetShares:
    """What is set aside for the attempts under way never adds up to more than is left."""

    def __init__(self, meter: Meter, lanes: int, attempts: int) -> None:
        self._meter = meter
        self._lanes = lanes
        #: Paid attempts that have not ended. The caller counts it down.
        self.attempts = attempts
        self._held: list[float] = []
        self._returned = asyncio.Condition()

    @property
    def _free(self) -> float:
        return max(self._meter.left - math.fsum(self._held), 0.0)

    @contextlib.asynccontextmanager
    async def share(self, most: float | None) -> AsyncIterator[float]:
        """Charge the meter before leaving. The share is 0 only when the cap is reached."""
        async with self._returned:
            await self._returned.wait_for(lambda: self._free or not self._held)
        takers = max(min(self._lanes, self.attempts) - len(self._held), 1)
        share = min(self._free / takers, math.inf if most is None else most)
        self._held.append(share)
        try:
            yield share
        finally:
            self._held.remove(share)
            async with self._returned:
                self._returned.notify_all()
