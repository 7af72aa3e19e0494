"""Runs an agent's process in the sandbox, and streams what it does to the trace."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from blocks.provers.external.gateway.server import Gateway
from blocks.provers.external.parser import Parsed, Parser
from blocks.provers.external.transcript import Scribe
from blocks.provers.prover import Job
from lean.errors import Fault
from lean.runtime.process import Child, Finished, View, run, spawn
from warehouse.records import LlmCall

_TICK = 0.5
_MAX_LINE_BYTES = 32 * 2**20
#: An agent runs several Lean processes at once, so it gets this many times the memory of one.
_MEMORY_SHARES = 2


@dataclass(frozen=True)
class Round:
    """A workspace that is ready for an agent."""

    job: Job
    prompt: str
    #: The agent's HOME. It is new in each round.
    home: Path
    #: What every process of the agent needs in order to run Lean. It holds no secret.
    env: Mapping[str, str]
    #: The user's variables that the agent gets, and the gateway's.
    passed: Mapping[str, str]
    #: The text of the project's own modules that the challenge imports.
    imported: Mapping[str, str]
    view: View
    scribe: Scribe
    #: With one, it records the model calls and keeps the cap, and a parser does neither.
    gateway: Gateway | None

    def write(self, name: str, text: str) -> Path:
        """Put a file into the agent's HOME, before the agent starts."""
        file = self.home / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return file

    async def run(self, argv: Sequence[str | Path]) -> Finished:
        """Run a short errand where the agent would run, with the prompt on standard input."""
        return await run(
            argv,
            env={**self.passed, **self.env},
            sandbox=self.job.lean.project.sandbox,
            view=self.view,
            cwd=self.job.workspace,
            stdin=self.prompt,
        )

    async def follow(
        self,
        argv: Sequence[str | Path],
        parser: Parser,
        env: Mapping[str, str],
        *,
        paid: bool = False,
    ) -> None:
        """Run the agent to its end, with the prompt on standard input. A cap stops a paid one."""
        project, gateway = self.job.lean.project, self.gateway
        async with spawn(
            [*(gateway.prefix if gateway else ()), *argv],
            env={**self.passed, **self.env, **env},
            sandbox=project.sandbox,
            view=self.view,
            cwd=self.job.workspace,
            memory_mb=project.memory_mb * _MEMORY_SHARES,
            descriptors=gateway.descriptors if gateway else (),
        ) as child:
            child.stdin.write(self.prompt.encode())
            child.stdin.close()
            await self._stream(child, parser, paid)

    async def _stream(self, child: Child, parser: Parser, paid: bool) -> None:
        trace, scribe = self.job.trace, self.scribe
        # Cleared for as long as the agent runs, so that it is stored so if this process is killed.
        complete, trace.cost_complete = trace.cost_complete, False
        steps: deque[Parsed] = deque()
        calls_past_cap = 0
        try:
            async for lines in _lines(child):
                steps += parser.read(lines)
                while steps:
                    await self._write(step := steps.popleft())
                    calls_past_cap += isinstance(step, LlmCall) and not trace.meter.left
                if fault := parser.fault(child.stderr):
                    raise fault
                if self.gateway:
                    self.gateway.check()
                # The tools that the last call asked for are paid for, so they may finish.
                elif paid and not parser.complete and (parser.idle or calls_past_cap > 1):
                    trace.meter.admit()
        finally:
            child.kill()
            for step in (*steps, *parser.rest()):
                await self._write(step)
            trace.cost_complete = complete and parser.complete and scribe.all_priced
            if child.stderr.strip():
                scribe.note(f"Standard error:\n{child.stderr.strip()}")
        code = await child.wait()
        if self.gateway:
            self.gateway.check(ended=True)
        if child.over_memory:
            scribe.note("The agent was killed for taking too much memory.")
        elif child.stderr.startswith("bwrap: "):
            raise Fault(f"The sandbox did not start: {child.stderr.strip()}")
        elif failure := parser.failure(code, child.stderr):
            raise type(failure)(scribe.redact(str(failure))[:1000])
        elif code:
            scribe.note(f"The agent exited with status {code}.")

    async def _write(self, step: Parsed) -> None:
        if not (self.gateway and isinstance(step, LlmCall)):
            await self.scribe.write(step)


async def _lines(child: Child) -> AsyncIterator[list[str]]:
    """Whole lines as they come. It ends with the agent, even if a child of it holds the pipe."""
    pending = b""
    while True:
        ended = not child.running
        try:
            async with asyncio.timeout(_TICK):
                chunk = await child.stdout.read(2**16)
        except TimeoutError:
            if ended:
                break
            yield []
            continue
        if not chunk:
            break
        if ended:
            child.kill()
        whole, newline, rest = chunk.rpartition(b"\n")
        if newline:
            yield (pending + whole).decode(errors="replace").split("\n")
            pending = rest
        else:
            pending += rest[: _MAX_LINE_BYTES - len(pending)]
    if pending:
        yield [pending.decode(errors="replace")]
    # An agent may close its output and go on working.
    while child.running:
        await asyncio.sleep(0.02)
