"""Keeps the judge's processes warm, within bounds."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Hashable

from lean.judge.process import Process

#: How many processes may wait for work, and how many of those may be fresh elaborators.
MAX_IDLE = 6
MAX_AHEAD = 2
#: A busy process is usually free again sooner than another has loaded the library.
_PATIENCE = 2.0
_WEIGH_EVERY = 50


class Processes:
    """Processes with equal keys can stand in for each other."""

    def __init__(self, memory_mb: int) -> None:
        self._heavy_mb = memory_mb / 2
        self._keys: dict[Process, Hashable] = {}
        self._idle: list[Process] = []
        self._ahead: list[Process] = []
        self._weighed: dict[Process, int] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self._released = asyncio.Event()

    def __len__(self) -> int:
        return len(self._keys)

    def memory_mb(self) -> float:
        return sum(process.memory_mb() for process in self._keys)

    def warm(self, key: Hashable, start: Callable[[], Process]) -> None:
        """See to it that there is a process for `shared`."""
        if key not in self._keys.values():
            self._rest(self._add(key, start))

    def start_ahead(self, key: Hashable, start: Callable[[], Process]) -> None:
        """See to it that there is a process for `fresh`."""
        if all(self._keys[process] != key for process in self._ahead):
            self._ahead.append(self._add(key, start))
            self._trim()

    @contextlib.asynccontextmanager
    async def fresh(
        self, key: Hashable, start: Callable[[], Process], then: Hashable | None = None
    ) -> AsyncIterator[Process]:
        """A process that nobody has used. It ends here, or waits for the one taker of `then`."""
        process = self._take(self._ahead, key) or self._add(key, start)
        try:
            yield process
        finally:
            if then is not None and process.usable and process in self._keys:
                self._keys[process] = then
                self._ahead.append(process)
                self._trim()
            else:
                self._retire(process)

    @contextlib.asynccontextmanager
    async def shared(self, key: Hashable, start: Callable[[], Process]) -> AsyncIterator[Process]:
        """A process that is kept afterwards, unless it is left in the middle of a request."""
        process = self._take(self._idle, key)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE):
                while not process and key in self._keys.values():
                    await self._released.wait()
                    process = self._take(self._idle, key)
        process = process or self._take(self._idle, key) or self._add(key, start)
        try:
            yield process
        finally:
            if process.usable and process in self._keys and not self._bloated(process):
                self._rest(process)
            else:
                self._retire(process)
            self._released.set()
            self._released = asyncio.Event()

    async def loaded(self) -> None:
        await asyncio.gather(*(each.loaded() for each in self._keys), return_exceptions=True)

    async def close(self) -> None:
        self._idle, self._ahead = [], []
        for process in list(self._keys):
            self._retire(process)
        await asyncio.gather(*self._closing)

    def _add(self, key: Hashable, start: Callable[[], Process]) -> Process:
        process = start()
        self._keys[process] = key
        return process

    def _take(self, waiting: list[Process], key: Hashable) -> Process | None:
        # The one used last is the likeliest to hold the whole of a prelude.
        for process in [each for each in reversed(waiting) if self._keys[each] == key]:
            waiting.remove(process)
            if process.usable:
                return process
            self._retire(process)
        return None

    def _rest(self, process: Process) -> None:
        self._idle.append(process)
        self._trim()

    def _trim(self) -> None:
        for process in [each for each in self._idle if not each.usable]:
            self._idle.remove(process)
            self._retire(process)
        while len(self._ahead) > MAX_AHEAD:
            self._retire(self._ahead.pop(0))
        while len(self._idle) + len(self._ahead) > MAX_IDLE:
            self._retire(self._idle.pop(0))

    def _bloated(self, process: Process) -> bool:
        """A process that has grown would spend the next solution's memory."""
        if process.requests - self._weighed.get(process, 0) < _WEIGH_EVERY:
            return False
        self._weighed[process] = process.requests
        return process.memory_mb() > self._heavy_mb

    def _retire(self, process: Process) -> None:
        self._keys.pop(process, None)
        self._weighed.pop(process, None)
        # In the background, so that neither a verdict nor a cancelled caller waits for it.
        task = asyncio.create_task(process.close())
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)
