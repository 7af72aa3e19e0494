"""A theory's folder: the user's files, its identity, and the lock against a second run."""

import contextlib
import fcntl
import os
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lean.errors import BadInput
from lean.syntax.challenge import digest
from lean.syntax.source import read_text

MAX_SEEDS = 1000


@dataclass(frozen=True)
class Folder:
    path: Path

    @classmethod
    def at(cls, path: Path) -> "Folder":
        """The folder, once it is seen to hold a theory and to be writable."""
        folder = cls(path.expanduser().resolve())
        if not folder.path.is_dir():
            raise BadInput(f"{path} is not a folder. Name the folder that holds Theory.lean.")
        if not folder.theory.is_file():
            raise BadInput(f"There is no {folder.theory}. Write one, or run `theorymill init`.")
        try:
            tempfile.TemporaryFile(dir=folder.path).close()
        except OSError as error:
            raise BadInput(
                f"Cannot write into {path} ({error.strerror}). Make it writable."
            ) from None
        return folder

    @property
    def id(self) -> str:
        """Two folders of the same name are two theories."""
        name = re.sub(r"[^a-z0-9]+", "-", self.path.name.lower()).strip("-")[:40]
        return f"{name or 'theory'}-{digest(str(self.path))[:10]}"

    @property
    def theory(self) -> Path:
        return self.path / "Theory.lean"

    @property
    def derived(self) -> Path:
        return self.path / "Derived.lean"

    @property
    def prompts(self) -> Path:
        return self.path / "prompts"

    def _optional(self, name: str) -> str:
        found = (file for file in sorted(self.path.iterdir()) if file.name.lower() == name.lower())
        return next(map(read_text, found), "")

    def agenda(self) -> str:
        return self._optional("Agenda.md")

    def seeds(self) -> list[str]:
        """The items of `Seeds.md`: each line, with the indented lines below it."""
        text = re.sub(
            r"(?s:<!--.*?-->)|^#+ .*|^ *```.*", "", self._optional("Seeds.md"), flags=re.M
        )
        items = [
            re.sub(r"^([-*+]|\d+\.) +", "", item.strip()) for item in re.split(r"\n(?=\S)", text)
        ]
        items = [re.sub(r"^`([^`]*)`$", r"\1", item) for item in items if item]
        if len(items) > MAX_SEEDS:
            raise BadInput(f"Seeds.md has {len(items)} problems, over the limit of {MAX_SEEDS}.")
        return items

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """The lock is on the folder itself, and the system lifts it when the process dies."""
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise BadInput(
                    f"Another run is working on {self.path}. Wait for it to end, or stop it."
                ) from None
            yield
        finally:
            os.close(descriptor)
