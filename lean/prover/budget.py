"""Bounds a search by counted steps, so that its answer does not depend on the machine's load, and
runs it in a process of its own, so that searches use every core and never hold up the caller."""

import asyncio
import contextlib
import gc
import os
import pickle
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from lean.errors import Fault
from lean.runtime.process import NO_SANDBOX, Child, spawn

_T = TypeVar("_T")

#: Roughly what one core does.
STEPS_PER_SECOND = 100_000
_LENGTH_BYTES = 8


class Spent(Exception):
    """The budget is used up."""


class Budget:
    def __init__(self, steps: float) -> None:
        self.left = int(steps)

    def spend(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < 0:
            raise Spent


async def searched(
    search: Callable[[Budget], _T], seconds: float, used: Callable[[float], object] = float
) -> _T | None:
    """Run `search` in a worker process, which cancellation ends. `None` if the budget runs out.

    `search` and its answer are pickled: give a module's function, a method, or a `partial` of one.
    """
    found: _T | None = None
    left = seconds * STEPS_PER_SECOND
    with contextlib.suppress(RecursionError):
        found, left, failure = await _Workers.current().ask(_framed((search, left)))
        if failure:
            raise failure
    used(seconds - left / STEPS_PER_SECOND)
    return found


class _Workers:
    """At most one process for each core. They start on demand, and end with the event loop."""

    _current: "_Workers | None" = None

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._cores = asyncio.Semaphore(os.cpu_count() or 1)
        self._idle: list[Child] = []
        self._keepers: set[asyncio.Task[None]] = set()

    @classmethod
    def current(cls) -> "_Workers":
        if cls._current is None or cls._current._loop is not asyncio.get_running_loop():
            cls._current = cls()
        return cls._current

    async def ask(self, request: bytes) -> Any:
        async with self._cores:
            self._idle = [child for child in self._idle if child.running]
            child = self._idle.pop() if self._idle else await self._start()
            try:
                child.stdin.write(request)
                length = int.from_bytes(await child.stdout.readexactly(_LENGTH_BYTES))
                reply = await child.stdout.readexactly(length)
            except asyncio.IncompleteReadError:
                await child.wait()
                raise Fault(f"A search's process died. {child.stderr[-500:]}") from None
            except BaseException:
                child.kill()
                raise
            self._idle.append(child)
        return pickle.loads(reply)

    async def _start(self) -> Child:
        started: asyncio.Future[Child] = self._loop.create_future()
        argv = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
        env = {
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            "PYTHONHASHSEED": "0",
            "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", ""),
        }

        async def keep() -> None:
            async with spawn(argv, env=env, sandbox=NO_SANDBOX) as child:
                if not started.done():
                    started.set_result(child)
                    await child.wait()

        def ended(keeper: asyncio.Task[None]) -> None:
            self._keepers.discard(keeper)
            if not (keeper.cancelled() or started.done()):
                started.set_exception(Fault(f"A search cannot start: {keeper.exception()}"))

        self._keepers.add(keeper := asyncio.create_task(keep()))
        keeper.add_done_callback(ended)
        return await started


def _framed(value: object) -> bytes:
    data = pickle.dumps(value)
    return len(data).to_bytes(_LENGTH_BYTES) + data


def serve() -> None:
    """A worker process: answers one search after another."""
    requests, replies, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    # A search makes millions of tuples and hardly a cycle.
    gc.set_threshold(200_000)
    while length := int.from_bytes(requests.read(_LENGTH_BYTES)):
        search, steps = pickle.loads(requests.read(length))
        budget = Budget(steps)
        try:
            reply = _framed((search(budget), budget.left, None))
        except (Spent, RecursionError):
            reply = _framed((None, budget.left, None))
        except Exception as failure:
            reply = _framed((None, budget.left, failure))
        replies.write(reply)
        replies.flush()
