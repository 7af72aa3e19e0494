"""Keeps Lean processes warm, within bounds: the workers, and the judge's."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Coroutine, Hashable, Iterator
from typing import Generic, Protocol, TypeVar

from lean.runtime import memory

#: How many of the waiting processes may be fresh ones.
MAX_AHEAD = 2
_WEIGH_EVERY = 50


class Pooled(Protocol):
    requests: int

    @property
    def usable(self) -> bool: ...

    def memory_mb(self) -> float: ...

    async def settle(self) -> None:
        """Wind down a request that was abandoned, if that can be done."""

    async def close(self) -> None: ...


P = TypeVar("P", bound=Pooled)


class ProcessPool(Generic[P]):
    """Processes with equal keys can stand in for each other.

    At most `size` wait for work. If the pool is `bounded`, the busy ones count too, and further
    callers of `shared` queue. A caller waits `patience` seconds for a busy process with its key
    before another is started.
    """

    def __init__(
        self, size: int, memory_mb: int, *, bounded: bool = False, patience: float = 0.0
    ) -> None:
        self._size = size
        self._heavy_mb = memory_mb / 2
        self._slots = asyncio.Semaphore(size) if bounded else None
        self._patience = patience
        self._keys: dict[P, Hashable] = {}
        self._idle: list[P] = []
        self._ahead: list[P] = []
        self._weighed: dict[P, int] = {}
        self._returning: set[asyncio.Task[None]] = set()
        self._closing: set[asyncio.Task[None]] = set()
        self._released = asyncio.Event()
        memory.total.reserves.add(self)

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[P]:
        return iter(list(self._keys))

    def memory_mb(self) -> float:
        return sum(process.memory_mb() for process in self)

    def shed(self) -> float:
        """See `memory.Reserve`. The one that has waited longest goes first."""
        for waiting in (self._idle, self._ahead):
            for process in waiting:
                if freed := process.memory_mb():
                    waiting.remove(process)
                    self._retire(process)
                    return freed
        return 0.0

    def warm(self, key: Hashable, start: Callable[[], P]) -> None:
        """See to it that there is a process for `shared`."""
        if key not in self._keys.values():
            self._idle.append(self._add(key, start))
            self._trim()

    def start_ahead(self, key: Hashable, start: Callable[[], P]) -> None:
        """See to it that there is a process for `fresh`."""
        if all(self._keys[process] != key for process in self._ahead):
            self._ahead.append(self._add(key, start))
            self._trim()

    @contextlib.asynccontextmanager
    async def fresh(
        self, key: Hashable, start: Callable[[], P], then: Hashable | None = None
    ) -> AsyncIterator[P]:
        """A process that is as good as new. It ends here, unless it is still usable and light:
        then it waits for the next taker of `then`."""
        process = self._take(self._ahead, key) or self._add(key, start)
        try:
            yield process
        finally:
            kept = then is not None and process.usable and process in self._keys
            if kept and process.memory_mb() < self._heavy_mb / 2:
                self._keys[process] = then
                self._ahead.append(process)
                self._trim()
            else:
                self._retire(process)

    @contextlib.asynccontextmanager
    async def shared(self, key: Hashable, start: Callable[[], P]) -> AsyncIterator[P]:
        """A process that is kept afterwards, unless it is left in the middle of a request."""
        if self._slots:
            await self._slots.acquire()
        process = None
        try:
            process = await self._wait_for(key) or self._add(key, start)
            self._trim()
            yield process
        finally:
            # In the background, so that a cancelled caller need not wait for Lean to stop.
            _start(self._take_back(process), self._returning)
            await asyncio.sleep(0)

    async def close(self) -> None:
        self._idle, self._ahead = [], []
        for task in self._returning:
            task.cancel()
        for process in self:
            self._retire(process)
        await asyncio.gather(*self._closing)

    async def _wait_for(self, key: Hashable) -> P | None:
        process = self._take(self._idle, key)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._patience):
                while not process and key in self._keys.values():
                    await self._released.wait()
                    process = self._take(self._idle, key)
        return process or self._take(self._idle, key)

    async def _take_back(self, process: P | None) -> None:
        try:
            if process:
                await process.settle()
                if process.usable and process in self._keys and not self._bloated(process):
                    self._idle.append(process)
                    self._trim()
                else:
                    self._retire(process)
        finally:
            if self._slots:
                self._slots.release()
            self._released.set()
            self._released = asyncio.Event()

    def _add(self, key: Hashable, start: Callable[[], P]) -> P:
        process = start()
        self._keys[process] = key
        return process

    def _take(self, waiting: list[P], key: Hashable) -> P | None:
        # The one used last is the likeliest to hold the prelude, and the beginning of the source.
        for process in [each for each in reversed(waiting) if self._keys[each] == key]:
            waiting.remove(process)
            if process.usable:
                return process
            self._retire(process)
        return None

    def _trim(self) -> None:
        for process in [each for each in self._idle if not each.usable]:
            self._idle.remove(process)
            self._retire(process)
        while len(self._ahead) > MAX_AHEAD:
            self._retire(self._ahead.pop(0))
        counted = len(self) if self._slots else len(self._idle) + len(self._ahead)
        for process in self._idle[: max(counted - self._size, 0)]:
            self._idle.remove(process)
            self._retire(process)

    def _bloated(self, process: P) -> bool:
        """A process that has grown would spend the next caller's memory."""
        if process.requests - self._weighed.get(process, 0) < _WEIGH_EVERY:
            return False
        self._weighed[process] = process.requests
        return process.memory_mb() > self._heavy_mb

    def _retire(self, process: P) -> None:
        self._keys.pop(process, None)
        self._weighed.pop(process, None)
        # In the background, so that neither a result nor a cancelled caller waits for it.
        _start(process.close(), self._closing)


def _start(work: Coroutine[None, None, None], running: set[asyncio.Task[None]]) -> None:
    task = asyncio.create_task(work)
    running.add(task)
    task.add_done_callback(running.discard)
