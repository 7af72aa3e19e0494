"""Bounds a search by counted steps, so that its answer does not depend on the machine's load."""

import asyncio
import threading
import time
from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")

#: Roughly what one core does.
STEPS_PER_SECOND = 100_000
_PAUSE_EVERY = 100


class Spent(Exception):
    """The budget is used up, or the search was told to stop."""


class Budget:
    def __init__(self, steps: float, stop: threading.Event | None = None) -> None:
        self.left = int(steps)
        self._stop = stop
        self._pause_at = self.left - _PAUSE_EVERY

    def spend(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < self._pause_at or self.left < 0:
            if self.left < 0 or (self._stop and self._stop.is_set()):
                raise Spent
            self._pause_at = self.left - _PAUSE_EVERY
            # Otherwise the event loop waits 5 ms for the interpreter lock after each system call.
            time.sleep(0)


async def searched(
    search: Callable[[Budget], _T], seconds: float, used: Callable[[float], object] = float
) -> _T | None:
    """Run `search` in a thread that stops on cancellation. `None` if the budget runs out."""
    stop = threading.Event()
    budget = Budget(seconds * STEPS_PER_SECOND, stop)

    def run() -> _T | None:
        try:
            return search(budget)
        except (Spent, RecursionError):
            return None

    try:
        return await asyncio.to_thread(run)
    finally:
        stop.set()
        used(seconds - budget.left / STEPS_PER_SECOND)
