"""One warm Lean process, and the line protocol of `Theorymill/Worker.lean`."""

from __future__ import annotations

import asyncio
import contextlib
import json
import secrets
from typing import Any

from lean.errors import Fault
from lean.retrieval import index
from lean.runtime.process import Child
from lean.runtime.programs import WORKER, program
from lean.runtime.project import Project
from lean.syntax.challenge import Prelude

#: How long a cancelled request has to wind down before its worker is killed.
_GRACE = 2.0
#: Importing Mathlib from a cold disk takes minutes.
_LOAD_TIMEOUT = 1800.0
#: A worker keeps its state after so many preludes, and at one in so many of the parts before them.
RECENT, SPACING = 32, 16


class WorkerDied(Exception):
    def __init__(self, over_memory: bool, stderr: str) -> None:
        super().__init__("out of memory" if over_memory else stderr[-500:] or "no message")
        self.over_memory = over_memory


class States:
    """The prelude parts after which a worker holds Lean's state.

    Those that were used last are kept, and milestones on the way to them, from which any other
    place of the same file is soon reached. So an old order of the file is forgotten as a whole.
    """

    def __init__(self) -> None:
        self.held: set[str] = set()
        self._recent: dict[str, Prelude] = {}
        self._most = 2 * RECENT

    def use(self, part: Prelude) -> None:
        self.held.add(part.key)
        self._recent[part.key] = self._recent.pop(part.key, part)
        if len(self._recent) > RECENT:
            del self._recent[next(iter(self._recent))]

    def forget(self) -> list[str]:
        """The keys that the worker is to drop now."""
        if len(self.held) <= self._most:
            return []
        kept, seen = set(self._recent), set[str]()
        for prelude in self._recent.values():
            for part in prelude.parts(after=seen):
                seen.add(part.key)
                if part.parent is None or int(part.key[:4], 16) % SPACING == 0:
                    kept.add(part.key)
        dropped = self.held - kept
        self.held -= dropped
        self._most = len(self.held) + RECENT
        return sorted(dropped)


class Worker:
    """It imports once, so it serves only sources with the same header."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.requests = 0
        self._stack = contextlib.AsyncExitStack()
        self._child: Child | None = None
        self._states = States()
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
        if self._child is None or (prelude and prelude.key not in self._states.held):
            self._preparing = asyncio.create_task(self._prepare(source, prelude))
            await asyncio.shield(self._preparing)
        elif prelude:
            self._states.use(prelude)

    async def _prepare(self, source: str, prelude: Prelude | None) -> None:
        try:
            if self._child is None:
                executable = await program(self.project.toolchain, WORKER)
                shards = await index.shards(self.project)
                self._child = await self._stack.enter_async_context(
                    self.project.start([executable], read=index.folders(self.project))
                )
                await self._load(
                    op="import",
                    source=prelude.header if prelude else source,
                    module=prelude.module if prelude else self.project.module,
                    settings=self.project.settings,
                    own=list(map(str, self.project.own(self.project.lean_path))),
                    shards=list(map(str, shards)),
                )
            for part in prelude.parts(after=self._states.held) if prelude else ():
                parent = part.parent and part.parent.key
                await self._load(op="extend", source=part.text, key=part.key, prelude=parent)
                self._states.use(part)
                if keys := self._states.forget():
                    await self._load(op="forget", source="", keys=keys)
        except (WorkerDied, TimeoutError) as error:
            raise Fault(
                f"Lean could not load the library ({error or 'it took too long'}). "
                "If memory ran out, raise THEORYMILL_LEAN_MEMORY_MB or THEORYMILL_TOTAL_MEMORY_MB."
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
        over_memory = self._child.over_memory or self._child.crowded_out is not None
        raise WorkerDied(over_memory, self._child.stderr)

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
