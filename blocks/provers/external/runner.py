"""What all external agents share: their keys, their prompt, and what they can see."""

import contextlib
import os
import site
import tempfile
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field, PrivateAttr, StringConstraints

from blocks.provers.external import prelude
from blocks.provers.external.gateway.server import Gateway
from blocks.provers.external.lake import furnish
from blocks.provers.external.programs import Programs, absolute, launcher, outermost
from blocks.provers.external.round import Round
from blocks.provers.external.transcript import Scribe, redacted
from blocks.provers.prover import Job, Prover, notes_of
from blocks.settings import Settings
from blocks.trace import Trace
from lean.errors import BadInput
from lean.runtime.process import View
from lean.runtime.scratch import scratch_folder
from prompts.loader import BadPrompt, load, sections
from warehouse.records import Entry

_NOTES_CHARS = 4000


class Harness(Prover):
    """An external agent."""

    #: Whether it can answer a question, and so be a theorist.
    answers: ClassVar[bool] = True

    env: list[Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]] = Field(
        default=[], description="The names of the variables that the agent gets."
    )
    read: list[Path] = Field(default=[], description="Further files and folders that it may read.")

    _programs: Programs | None = PrivateAttr(default=None)

    @abstractmethod
    async def gather(self, programs: Programs) -> None:
        """Add what the agent runs. Raise `BadInput` if something is missing."""

    @abstractmethod
    async def play(self, round: Round) -> None:
        """Configure the agent and run it."""

    @property
    def notes(self) -> str:
        """What the prompt says about the tools that the agent has been given."""
        return ""

    @property
    def online(self) -> bool:
        return True

    @property
    def closed_book(self) -> bool:
        return not self.online

    @property
    def variables(self) -> tuple[str, ...]:
        """Those that the agent gets when they are set, beside those in `env`."""
        return ()

    @property
    def passed(self) -> dict[str, str]:
        names = (*self.variables, *self.env)
        return {name: os.environ[name] for name in names if name in os.environ}

    @property
    def secrets(self) -> dict[str, str]:
        """The values that no record may hold, by the names that stand for them."""
        return self.passed

    def redact(self, text: str) -> str:
        return redacted(prelude.own_part(text), self.secrets, secrets_only=True)

    def scribe(self, trace: Trace, role: str = "harness", prompt_hash: str | None = None) -> Scribe:
        return Scribe(trace, lambda text: redacted(text, self.secrets), role, prompt_hash)

    def gateway(
        self, scribe: Scribe, sandboxed: bool
    ) -> contextlib.AbstractAsyncContextManager[Gateway | None]:
        return contextlib.nullcontext()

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
        # In a theory, whoever takes a problem up again hears how the last try ended.
        in_theory, scribe = job.challenge.prelude is not None, self.scribe(job.trace)
        notes = await notes_of(job.trace.recorder, job.memory) if in_theory else ""
        await self.perform(job, _task(job, notes), scribe)
        if in_theory and scribe.last_words.strip():
            await job.leave_notes(scribe.redact(scribe.last_words).strip()[-_NOTES_CHARS:])

    async def perform(self, job: Job, task: str, scribe: Scribe) -> None:
        """Run the agent once in the job's workspace. It is told `task`, and what it has at hand."""
        programs, project = await self.programs(), job.lean.project
        with scratch_folder() as made:
            home, kit = made / "home", made / "kit"
            home.mkdir()
            lean = furnish(job.workspace, kit / "library", project, job.challenge)
            scripts = {name: launcher([path]) for name, path in programs.named.items()}
            _install(scripts | lean.scripts, kit / "bin")
            visible = [*lean.visible, *programs.visible]
            own = {
                "HOME": str(home),
                "USER": "agent",
                "PATH": f"{kit / 'bin'}:{lean.env['PATH']}",
                # Where `pip install --user` put its packages, which is no longer under HOME.
                "PYTHONUSERBASE": site.getuserbase(),
            }
            at_hand = sections(
                library="\n".join(map(str, lean.sources)),
                tools=self.notes,
                minutes_left=f"{job.minutes_left:.0f}",
            )
            async with self.gateway(scribe, project.sandbox.bwrap is not None) as gateway:
                round = Round(
                    job=job,
                    prompt=f"{task}\n\n{at_hand}\n",
                    home=home,
                    env=lean.env | own,
                    passed=self.passed | (gateway.env if gateway else {}),
                    imported=lean.imported,
                    view=_view(visible, project.root, kit, (job.workspace, home), self.online),
                    scribe=scribe,
                    gateway=gateway,
                )
                scribe.say(Entry(role="user", text=round.prompt))
                with prelude.shown(job):
                    await self.play(round)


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


def _task(job: Job, notes: str) -> str:
    try:
        task = load("harness.md", job.prompts)
    except BadPrompt as error:
        raise BadInput(str(error)) from None
    challenge, verdict = job.challenge, job.feedback
    given = sections(
        challenge=challenge.source,
        targets="\n".join(challenge.targets),
        permitted_axioms=", ".join(challenge.axioms) or "none",
        prelude=prelude.MARK if challenge.prelude else "",
        plan=job.guidance,
        notes=notes,
        verdict=f"{verdict.reason}\n{verdict.detail}" if verdict else "",
    )
    return f"{task}\n\n{given}"
