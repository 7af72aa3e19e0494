"""One of the judge's Lean processes, and the protocol of `Theorymill/Judge/Channel.lean`."""

from __future__ import annotations

import asyncio
import contextlib
import json
import re
import signal
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from lean.runtime.process import Child
from lean.runtime.programs import CHECKER, program
from lean.runtime.project import Project
from lean.runtime.scratch import scratch_folder

MAX_DATA_BYTES = 256 * 2**20
#: Parsed JSON takes many times its size, and in this process.
_MAX_LINE_BYTES = 32 * 2**20

# Replies get a descriptor of their own.
_LAUNCH = 'LEAN_BACKTRACE=0 exec "$0" 3>&1 >/dev/null'
# After a panic Lean goes on with a default value. An elaborator may, as `lean` does.
_STRICT = "LEAN_ABORT_ON_PANIC=1 "
# The interpreter's message is followed by so many numbered frames that only they are kept.
_OVERFLOW = re.compile(r"stack overflow|deep recursion|^#\d{3,} ", re.IGNORECASE | re.MULTILINE)
_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM)


class Exhausted(Exception):
    """A process went past a limit of memory, stack or size."""


class Died(Exception):
    """A process ended, or sent what is no reply."""

    def __init__(self, message: str, killed: bool = False) -> None:
        super().__init__(message)
        #: By a signal such as an administrator or the system sends.
        self.killed = killed


@dataclass(frozen=True)
class Response:
    fields: dict[str, Any]
    data: bytes
    #: Before it, the process gave notice that it was about to run code of the source's own.
    ran_code: bool = False

    @property
    def errors(self) -> str | None:
        return str(self.fields["errors"]).strip() if "errors" in self.fields else None


class Process:
    """It starts and loads its library in the background as soon as it is made."""

    def __init__(
        self, project: Project, module: str, load: Mapping[str, object], header: str = ""
    ) -> None:
        self.module = module
        #: The keys of the prelude parts that it holds.
        self.parts: set[str] = set()
        self.requests = 0
        self._project = project
        self._stack = contextlib.AsyncExitStack()
        self._child: Child | None = None
        self._unanswered = False
        self._loading = asyncio.create_task(self._load(module, load, header))

    @property
    def usable(self) -> bool:
        """It is still loading, or has loaded and is waiting for a request."""
        if not self._loading.done():
            return True
        if self._loading.cancelled() or self._loading.exception() or self._loading.result():
            return False
        return self._child is not None and self._child.running and not self._unanswered

    def memory_mb(self) -> float:
        return self._child.memory_mb() if self._child else 0.0

    async def loaded(self) -> str | None:
        """Wait for the library. Gives the errors, if the imports do not load."""
        return await asyncio.shield(self._loading)

    async def _load(self, module: str, load: Mapping[str, object], header: str) -> str | None:
        project = self._project
        executable = await program(project.toolchain, module)
        folder = "/tmp/modules"
        if not project.sandbox.bwrap:
            folder = str(self._stack.enter_context(scratch_folder()))
        launch = _STRICT * (module == CHECKER) + _LAUNCH
        self._child = await self._stack.enter_async_context(
            project.start(["/bin/sh", "-c", launch, executable], read=[executable])
        )
        return (await self.ask({**load, "op": "load", "folder": folder}, header.encode())).errors

    async def ask(
        self, request: Mapping[str, object], *attached: bytes, last: bool = False
    ) -> Response:
        """With `last`, the process finds the end of its input behind this request. So does one
        that runs code of the source's own. Neither is usable afterwards."""
        assert self._child
        self._unanswered = True
        self.requests += 1
        line = json.dumps({**request, "sizes": list(map(len, attached))}, ensure_ascii=False)
        self._child.stdin.write(b"".join([line.encode(), b"\n", *attached]))
        if last:
            self._child.stdin.close()
        reply = await self._reply(self._child)
        if "runsCode" in reply.fields:
            last = True
            self._child.stdin.close()
            reply = replace(await self._reply(self._child), ran_code=True)
        self._unanswered = last
        return reply

    async def _reply(self, child: Child) -> Response:
        try:
            if len(line := await child.stdout.readuntil()) > _MAX_LINE_BYTES:
                raise Exhausted(f"Its list of declarations takes over {_MAX_LINE_BYTES >> 20} MiB.")
            match fields := json.loads(line):
                case {"size": int(size)} if size > MAX_DATA_BYTES:
                    raise Exhausted(f"Its declarations take over {MAX_DATA_BYTES >> 20} MiB.")
                case {"size": int(size)}:
                    return Response(dict(fields), await child.stdout.readexactly(size))
            raise ValueError
        except (ValueError, RecursionError, asyncio.LimitOverrunError):
            raise Died("Its reply was overwritten.") from None
        except (asyncio.IncompleteReadError, ConnectionError):
            code = await child.wait()
        if child.over_memory or "out of memory" in child.stderr:
            raise Exhausted(f"It needs over {self._project.memory_mb} MB of memory.")
        if _OVERFLOW.search(child.stderr):
            raise Exhausted("It overflows Lean's stack.")
        killed = any(code in (-each, 128 + each) for each in _FROM_OUTSIDE)
        raise Died(f"It ended with status {code}. {child.stderr[-500:]}".strip(), killed)

    async def settle(self) -> None:
        """A request cannot be cancelled: the process is of no more use."""

    async def close(self) -> None:
        self._loading.cancel()
        await asyncio.gather(self._loading, return_exceptions=True)
        await self._stack.aclose()
