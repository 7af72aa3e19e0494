"""Any command as a prover."""

import hashlib
from pathlib import Path

from pydantic import Field, PrivateAttr

from blocks.provers.harness.parser import Parser
from blocks.provers.harness.programs import LEAN_TOOLS, SHELL, Programs, absolute, head, is_file
from blocks.provers.harness.round import Round
from blocks.provers.harness.runner import Harness

#: Programs that run the program in their arguments.
_PREFIXES = ("env", "nice", "timeout", "stdbuf", "taskset")


class CommandProver(Harness):
    """Runs a command in the workspace, with the prompt on standard input."""

    _block_type_name = "Theorymill Command Prover"

    command: list[str] = Field(min_length=1, description="The program and its arguments.")
    network: bool = Field(default=True, description="Whether it may use the network.")

    _argv: list[str] = PrivateAttr(default=[])
    _files: list[Path] = PrivateAttr(default=[])

    @property
    def online(self) -> bool:
        return self.network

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
        self._argv, self._files = [str(found[0]) if found else first, *arguments], found + files

    async def play(self, round: Round) -> None:
        # One stream, so that the transcript has output and errors in their order.
        argv = ["/bin/sh", "-c", 'exec "$@" 2>&1', "sh", *self._argv]
        await round.follow(argv, Parser(), {"PYTHONUNBUFFERED": "1"})


def _hash(file: Path) -> str:
    with file.open("rb") as stream:
        return f"sha256:{hashlib.file_digest(stream, 'sha256').hexdigest()[:16]}"
