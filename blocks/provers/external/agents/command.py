"""Any command as a prover."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from pydantic import Field, PrivateAttr

from blocks.provers.external.gateway.metering import Metering
from blocks.provers.external.networked import Networked
from blocks.provers.external.parser import Parsed, Parser
from blocks.provers.external.programs import LEAN_TOOLS, SHELL, Programs, absolute, head, is_file
from blocks.provers.external.round import Round
from blocks.provers.external.siblings import imported_by
from lean.errors import Fault

#: Programs that run the program in their arguments.
_PREFIXES = ("env", "nice", "timeout", "stdbuf", "taskset", "nohup", "setsid", "lake")
#: What dash and Python say of a missing script. For a missing program the status is 127.
_NO_SCRIPT = re.compile(": (0: cannot open|can't open file) ")


class CommandProver(Networked):
    """Runs a command in the workspace, with the prompt on standard input."""

    _block_type_name = "Theorymill Command Prover"

    command: list[str] = Field(min_length=1, description="The program and its arguments.")

    _argv: list[str] = PrivateAttr(default=[])
    _files: list[Path] = PrivateAttr(default=[])
    _in_theory: bool = PrivateAttr(default=False)

    @property
    def paid(self) -> bool:  # type: ignore[override]
        return self.gated or self._in_theory

    @property
    def keys(self) -> tuple[str, ...]:
        return "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"

    def token_variables(self, found: Sequence[str]) -> Sequence[str]:
        return "ANTHROPIC_API_KEY", "OPENAI_API_KEY"

    def in_theory(self) -> Self:
        """A free prover gets many turns of a few seconds there, which no agent could use."""
        copy = self.model_copy()
        copy._in_theory = True
        return copy

    async def preflight(self) -> dict[str, str]:
        """An arbitrary command has no `--version`, so its files are known by their hashes."""
        await self.programs()
        return {file.name: _hash(file) for file in self._files}

    async def gather(self, programs: Programs) -> None:
        first, *arguments = self.command
        remedy = "Install it, or mend `command`."
        found = []
        if first not in LEAN_TOOLS:
            found.append(await programs.require(absolute(first) if "/" in first else first, remedy))
        words = (word.partition("=")[2] if word.startswith("-") else word for word in arguments)
        files = [absolute(word) for word in words if word.startswith("/") and is_file(Path(word))]
        programs.visible.update(files)
        if SHELL.fullmatch(Path(first).name) or Path(first).name in _PREFIXES:
            for script in (*arguments, *map(head, files[:1])):
                await programs.called_by(script)
        modules = sorted({module for file in found + files for module in imported_by(file)})
        programs.visible.update(modules)
        self._argv = [str(found[0]) if found else first, *arguments]
        self._files = found + files + modules
        await super().gather(programs)

    async def play(self, round: Round) -> None:
        # One stream, so that the transcript has output and errors in their order.
        argv = ["/bin/sh", "-c", 'exec "$@" 2>&1', "sh", *self._argv]
        parser = _CommandParser(
            round.job.solution, round.gateway.metering if round.gateway else None
        )
        await round.follow(argv, parser, {"PYTHONUNBUFFERED": "1"})


class _CommandParser(Parser):
    """A command may end as it likes, but without a start or a model it has not had a round."""

    def __init__(self, solution: Path, metering: Metering | None) -> None:
        self._metering = metering
        self._solution, self._stamp = solution, _stamp(solution)
        self._start: list[str] = []

    def read(self, lines: list[str]) -> Iterable[Parsed]:
        self._start = (self._start + lines[:2])[:2]
        return super().read(lines)

    def failure(self, code: int, stderr: str) -> Exception | None:
        said = "".join(self._start)[:300]
        absent = len(self._start) == 1 and (code == 127 or (code == 2 and _NO_SCRIPT.search(said)))
        untouched, metering = _stamp(self._solution) == self._stamp, self._metering
        if metering and (unfair := metering.failure or (untouched and metering.unserved)):
            return unfair
        if not (absent and untouched):
            return None
        return Fault(
            f"The command did not start ({said}). It runs in a workspace of its own: give what "
            "it needs as a word of `command`, or in `read`."
        )


def _stamp(file: Path) -> tuple[int, ...]:
    try:
        found = file.lstat()
    except OSError:
        return ()
    return found.st_ino, found.st_size, found.st_mtime_ns


def _hash(file: Path) -> str:
    with file.open("rb") as stream:
        return f"sha256:{hashlib.file_digest(stream, 'sha256').hexdigest()[:16]}"
