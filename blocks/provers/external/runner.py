"""What all external agents share: their keys, their prompt, and what they can see."""

import os
import site
import tempfile
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field, PrivateAttr, StringConstraints

from blocks.provers.external.lake import PRELUDE, furnish
from blocks.provers.external.programs import Programs, absolute, launcher, outermost
from blocks.provers.external.round import Round
from blocks.provers.external.transcript import Scribe, redacted
from blocks.provers.prover import Job, Prover
from blocks.settings import Settings
from lean.errors import BadInput
from lean.runtime.process import View
from prompts.loader import BadPrompt, load, sections
from warehouse.records import Entry


class Harness(Prover):
    """An external agent."""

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
    def variables(self) -> tuple[str, ...]:
        """Those that the agent gets when they are set, beside those in `env`."""
        return ()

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
        with tempfile.TemporaryDirectory(prefix="theorymill-", ignore_cleanup_errors=True) as made:
            home, kit = Path(made).resolve() / "home", Path(made).resolve() / "kit"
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
            round = Round(
                job=job,
                prompt=_prompt(job, lean.sources, self.notes),
                home=home,
                env=lean.env | own,
                passed=passed,
                imported=lean.imported,
                view=_view(visible, project.root, kit, (job.workspace, home), self.online),
                scribe=Scribe(job.trace, lambda text: redacted(text, passed)),
            )
            round.scribe.say(Entry(role="user", text=round.prompt))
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


def _prompt(job: Job, sources: Sequence[Path], notes: str) -> str:
    try:
        task = load("harness.md", job.prompts)
    except BadPrompt as error:
        raise BadInput(str(error)) from None
    challenge, verdict = job.challenge, job.feedback
    given = sections(
        challenge=challenge.source,
        targets="\n".join(challenge.targets),
        permitted_axioms=", ".join(challenge.axioms) or "none",
        prelude=PRELUDE if challenge.prelude else "",
        library="\n".join(map(str, sources)),
        tools=notes,
        plan=job.guidance,
        minutes_left=f"{job.minutes_left:.0f}",
        verdict=f"{verdict.reason}\n{verdict.detail}" if verdict else "",
    )
    return f"{task}\n\n{given}\n"
