"""Runs one round of an external agent: in the sandbox, with its output streamed to the trace."""

from __future__ import annotations

import asyncio
import os
import tempfile
import time
from abc import abstractmethod
from collections import deque
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field, PrivateAttr, StringConstraints

from blocks.provers.harness.lake import PRELUDE, furnish
from blocks.provers.harness.programs import Programs, absolute, launcher, outermost
from blocks.provers.harness.transcript import Parser, Scribe, Step, redacted
from blocks.provers.prover import Job, Prover
from blocks.settings import Settings
from lean.errors import BadInput, Fault
from lean.process import Child, View, spawn
from prompts.loader import BadPrompt, load, sections
from warehouse.records import Entry, LlmCall

_TICK = 0.5
_MAX_LINE_BYTES = 32 * 2**20
#: An agent runs several Lean processes at once, so it gets this many times the memory of one.
_MEMORY_SHARES = 2


@dataclass(frozen=True)
class Round:
    job: Job
    #: The agent's HOME. It is new in each round.
    home: Path
    #: The variables that every process of the agent needs in order to run Lean.
    env: Mapping[str, str]


@dataclass(frozen=True)
class Launch:
    """How to start an agent. It gets the prompt on standard input."""

    argv: Sequence[str | Path]
    parser: Parser
    env: Mapping[str, str] = field(default_factory=dict)
    #: Lines for the prompt about the tools that it has been given.
    notes: str = ""


class Harness(Prover):
    """An external agent."""

    #: Variables that it gets when they are set, beside those in `env`.
    variables: ClassVar[tuple[str, ...]] = ()

    env: list[Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]] = Field(
        default=[], description="The names of the variables that the agent gets."
    )
    read: list[Path] = Field(default=[], description="Further files and folders that it may read.")

    _programs: Programs | None = PrivateAttr(default=None)

    @abstractmethod
    async def gather(self, programs: Programs) -> None:
        """Add what the agent runs. Raise `BadInput` if something is missing."""

    @abstractmethod
    def launch(self, round: Round) -> Launch: ...

    @property
    def online(self) -> bool:
        return True

    @property
    def passed(self) -> dict[str, str]:
        names = (*self.variables, *self.env)
        return {name: os.environ[name] for name in names if name in os.environ}

    def redact(self, text: str) -> str:
        return redacted(text, self.passed, secrets_only=True)

    async def preflight(self) -> dict[str, str]:
        await self.programs()
        return {}

    async def programs(self) -> Programs:
        if self._programs is None:
            if unset := [name for name in self.env if name not in os.environ]:
                raise BadInput(f"`env` names {unset[0]}, which is not set. Set it, or remove it.")
            programs = Programs()
            for path in map(absolute, self.read):
                if not path.exists():
                    raise BadInput(f"`read` names {path}, which does not exist. Mend the path.")
                programs.visible.add(path)
            await self.gather(programs)
            self._programs = programs
        return self._programs

    async def work(self, job: Job) -> None:
        programs, project, passed = await self.programs(), job.lean.project, self.passed
        scribe = Scribe(job.trace, lambda text: redacted(text, passed))
        with tempfile.TemporaryDirectory(prefix="theorymill-", ignore_cleanup_errors=True) as made:
            home, kit = Path(made).resolve() / "home", Path(made).resolve() / "kit"
            home.mkdir()
            lean = furnish(job.workspace, kit / "library", project, job.challenge)
            scripts = {name: launcher([path]) for name, path in programs.named.items()}
            _install(scripts | lean.scripts, kit / "bin")
            env = lean.env | {"HOME": str(home), "PATH": f"{kit / 'bin'}:{lean.env['PATH']}"}
            launch = self.launch(Round(job, home, env))
            prompt = _prompt(job, lean.sources, launch.notes)
            visible = [*lean.visible, *programs.visible]
            scribe.say(Entry(role="user", text=prompt))
            async with spawn(
                launch.argv,
                env=passed | env | dict(launch.env),
                sandbox=project.sandbox,
                view=_view(visible, project.root, kit, (job.workspace, home), self.online),
                cwd=job.workspace,
                memory_mb=project.memory_mb * _MEMORY_SHARES,
            ) as child:
                child.stdin.write(prompt.encode())
                child.stdin.close()
                await self._follow(child, launch.parser, job, scribe)

    async def _follow(self, child: Child, parser: Parser, job: Job, scribe: Scribe) -> None:
        trace = job.trace
        # Cleared for as long as the agent runs, so that it is stored so if this process is killed.
        complete, trace.cost_complete = trace.cost_complete, False
        steps: deque[Step] = deque()
        try:
            async for lines in _lines(child):
                steps += parser.read(lines)
                overdrawn = not trace.meter.left and any(isinstance(s, LlmCall) for s in steps)
                while steps:
                    await scribe.write(steps.popleft())
                # The tools that the last call asked for are paid for, so they may finish.
                if self.paid and not parser.complete and (parser.idle or overdrawn):
                    trace.meter.admit()
        finally:
            child.kill()
            for step in (*steps, *parser.rest()):
                await scribe.write(step)
            trace.cost_complete = complete and parser.complete and scribe.all_priced
            if child.stderr.strip():
                scribe.note(f"Standard error:\n{child.stderr.strip()}")
        code = await child.wait()
        if child.over_memory:
            scribe.note("The agent was killed for taking too much memory.")
        elif child.stderr.startswith("bwrap: "):
            raise Fault(f"The sandbox did not start: {child.stderr.strip()}")
        elif failure := parser.failure(code, child.stderr):
            raise type(failure)(redacted(str(failure), self.passed)[:1000])
        elif code:
            scribe.note(f"The agent exited with status {code}.")


def _install(scripts: Mapping[str, str], folder: Path) -> None:
    folder.mkdir()
    for name, body in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n", encoding="utf-8")
        (folder / name).chmod(0o755)


def _view(
    visible: list[Path], root: Path, kit: Path, write: tuple[Path, ...], network: bool
) -> View:
    """The store, the suite and other attempts stay hidden even inside a folder that is visible."""
    settings = Settings()
    records = {settings.home, Path(settings.store_location).expanduser().resolve()}
    private = {*records, root, Path(tempfile.gettempdir()).resolve()}
    if named := private.intersection(path.resolve() for path in visible):
        raise BadInput(
            f"An agent may not read all of {named.pop()}, which holds problems or other attempts. "
            "Name the files or folders inside it that the agent needs."
        )
    # A folder may be visible under another name, through a link.
    hide = {
        path / secret.relative_to(real)
        for path, real in ((path, path.resolve()) for path in (*visible, Path("/usr")))
        for secret in private
        if secret.is_relative_to(real)
    }
    inside = [path for path in visible if not hide.isdisjoint(path.parents)]
    read = {*outermost(visible), *outermost(inside), kit}
    return View(tuple(sorted(read)), write, tuple(sorted(hide)), network)


def _prompt(job: Job, sources: Sequence[Path], notes: str) -> str:
    try:
        task = load("harness.md", job.prompts)
    except BadPrompt as error:
        raise BadInput(str(error)) from None
    challenge, verdict = job.challenge, job.feedback
    given = sections(
        challenge=challenge.source,
        targets="\n".join((*challenge.theorems, *challenge.definitions)),
        permitted_axioms=", ".join(challenge.axioms) or "none",
        prelude=PRELUDE if challenge.prelude else "",
        library="\n".join(map(str, sources)),
        tools=notes,
        plan=job.plan,
        minutes_left=f"{max(job.deadline - time.monotonic(), 0) / 60:.0f}",
        verdict=f"{verdict.reason}\n{verdict.detail}" if verdict else "",
    )
    return f"{task}\n\n{given}\n"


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
