"""Checks and queries, on warm, sandboxed Lean workers."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lean.errors import Fault
from lean.runtime.check import Check, Hole, Message, Status
from lean.runtime.process_pool import ProcessPool
from lean.runtime.project import Project
from lean.runtime.worker import Worker, WorkerDied
from lean.syntax.challenge import Prelude
from lean.syntax.source import header

DEFAULT_TIMEOUT = 120.0


@dataclass(frozen=True)
class Answer:
    """The check of a source, and what a query found at its end."""

    check: Check
    #: `None` if the check did not finish or the query failed; a failure is among the errors.
    value: Any


class Pool:
    """An async context manager. Workers start on demand and are replaced when they fail.

    A source can run code that changes its worker. So the workers of one pool serve only text
    that we wrote ourselves or that is screened as `plain`; all else goes to a `private` pool.
    """

    def __init__(self, project: Project, size: int) -> None:
        self.project = project
        self._workers = ProcessPool[Worker](size, project.memory_mb, bounded=True)

    async def __aenter__(self) -> Pool:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._workers.close()

    def private(self) -> Pool:
        """A pool of one worker that nobody else has used or will use."""
        return Pool(self.project, 1)

    def memory_mb(self) -> float:
        return self._workers.memory_mb()

    async def check(
        self,
        source: str,
        *,
        prelude: Prelude | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        plain: bool = False,
    ) -> Check:
        """Elaborate a whole file or, with `prelude`, text that continues it.

        With `plain`, what `Theorymill/Plain.lean` forbids is an error and is not run.
        """
        return (
            await self.ask(None, {}, source, prelude=prelude, timeout=timeout, plain=plain)
        ).check

    async def ask(
        self,
        query: str | None,
        arguments: Mapping[str, object],
        source: str = "",
        *,
        prelude: Prelude | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        plain: bool = False,
    ) -> Answer:
        """Check `source`, then run one of the queries in `Theorymill/Query/` at its end."""
        request: dict[str, object] = {
            "op": "check",
            "source": source,
            "prelude": prelude and prelude.key,
            "plain": plain,
            "query": query,
            "arguments": arguments,
        }
        imports = (prelude.module, *header(prelude.header)) if prelude else header(source)
        async with self._workers.shared(imports, lambda: Worker(self.project)) as worker:
            await worker.prepare(source, prelude)
            started = time.perf_counter()
            status: Status
            try:
                async with asyncio.timeout(timeout):
                    reply = await worker.request(request)
            except TimeoutError:
                status = "timeout"
            except WorkerDied as death:
                status = "memory" if death.over_memory else "crashed"
            else:
                return _answer(reply, time.perf_counter() - started)
            return Answer(Check(status, time.perf_counter() - started), None)


def _answer(reply: dict[str, Any], seconds: float) -> Answer:
    if "failure" in reply:
        raise Fault(f"A Lean worker failed: {reply['failure']}")
    check = Check(
        "finished",
        seconds,
        tuple(Message(**message) for message in reply["messages"]),
        tuple(Hole(**hole) for hole in reply["holes"]),
        reply["sorried"],
        reply["reused"],
    )
    return Answer(check, reply["value"])
