"""One warm Lean process, and the line protocol of `Theorymill/Worker.lean`."""

from __future__ import annotations

import asyncio
import contextlib
import json
import secrets
from typing import Any

from lean.errors import Fault
from lean.runtime.process import Child
from lean.runtime.programs import program
from lean.runtime.project import Project
from lean.syntax.challenge import Prelude

WORKER = "Theorymill.Worker"
#: How long a cancelled request has to wind down before its worker is killed.
_GRACE = 2.0
#: Importing Mathlib from a cold disk takes minutes.
_LOAD_TIMEOUT = 1800.0


class WorkerDied(Exception):
    def __init__(self, over_memory: bool, stderr: str) -> None:
        super().__init__("out of memory" if over_memory else stderr[-500:] or "no message")
        self.over_memory = over_memory


class Worker:
    """It imports once, so it serves only sources with the same header."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.requests = 0
        self._stack = contextlib.AsyncExitStack()
        self._child: Child | None = None
        self._parts: set[str] = set()
        self._preparing: asyncio.Task[None] | None = None
        self._tag = b""
        self._owed = False
        self._broken = False

    @property
    def usable(self) -> bool:
        return self._child is not None and self._child.running and not self._broken

    def memory_mb(self) -> float:
        return self._child.memory_mb() if self._child else 0.0

    async def prepare(self, source: str, prelude: Prelude | None) -> None:
        """Start, import, and catch up with the prelude. None of this counts as a check's time.

        It outlasts a caller who is cancelled, or impatient callers would never see it end.
        """
        if self._child is None or (prelude and prelude.key not in self._parts):
            self._preparing = asyncio.create_task(self._prepare(source, prelude))
            await asyncio.shield(self._preparing)

    async def _prepare(self, source: str, prelude: Prelude | None) -> None:
        try:
            if self._child is None:
                executable = await program(self.project.toolchain, WORKER)
                self._child = await self._stack.enter_async_context(
                    self.project.start([executable])
                )
                await self._load(
                    op="import",
                    source=prelude.header if prelude else source,
                    module=prelude.module if prelude else "Solution",
                    settings=self.project.settings,
                    own=list(map(str, self.project.own(self.project.lean_path))),
                )
            for part in prelude.parts(after=self._parts) if prelude else ():
                parent = part.parent and part.parent.key
                await self._load(op="extend", source=part.text, key=part.key, prelude=parent)
                self._parts.add(part.key)
        except (WorkerDied, TimeoutError) as error:
            raise Fault(
                f"Lean could not load the library ({error or 'it took too long'}). "
                "If memory ran out, raise THEORYMILL_LEAN_MEMORY_MB."
            ) from error

    async def _load(self, **request: object) -> None:
        broken, self._broken = self._broken, True
        async with asyncio.timeout(_LOAD_TIMEOUT):
            reply = await self.request(request)
        if "failure" in reply:
            raise Fault(f"Lean could not load the library: {reply['failure']}")
        self._broken = broken

    async def request(self, request: dict[str, object]) -> dict[str, Any]:
        assert self._child
        # The tag tells the reply from whatever the source itself prints.
        tag = secrets.token_hex(8)
        self._tag = tag.encode()
        line = json.dumps(request | {"tag": tag}, ensure_ascii=False) + "\n"
        self._owed = True
        self.requests += 1
        self._child.stdin.write(line.encode(errors="replace"))
        return await self._reply()

    async def _reply(self) -> dict[str, Any]:
        assert self._child
        with contextlib.suppress(ValueError, ConnectionError):
            while line := await self._child.stdout.readline():
                if line.startswith(self._tag):
                    reply: dict[str, Any] = json.loads(line[len(self._tag) :])
                    self._owed = False
                    return reply
        self._broken = True
        raise WorkerDied(self._child.over_memory, self._child.stderr)

    async def settle(self) -> None:
        """Cancel a request that was abandoned. A worker that does not stop is no longer usable."""
        await self._prepared()
        if self._owed and self.usable:
            assert self._child
            self._child.stdin.write(b"cancel\n")
            try:
                async with asyncio.timeout(_GRACE):
                    await self._reply()
            except (TimeoutError, WorkerDied):
                self._broken = True

    async def close(self) -> None:
        if self._preparing:
            self._preparing.cancel()
        await self._prepared()
        self._broken = True
        await self._stack.aclose()

    async def _prepared(self) -> None:
        if self._preparing:
            await asyncio.gather(self._preparing, return_exceptions=True)
            self._preparing = None
