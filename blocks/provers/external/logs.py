"""Reads the files that an agent writes, such as its logs, for what its output leaves out."""

import os
import stat
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path

from blocks.provers.external.parser import Json, JsonParser, Parsed, json_object

_MAX_READ_BYTES = 64 * 2**20


class Logs:
    def __init__(self, home: Path, pattern: str) -> None:
        self._home = home
        self._pattern = pattern
        self._offsets: dict[Path, int] = {}

    def new(self) -> Iterator[tuple[Path, Json]]:
        """The JSON lines that have been completed since the last call."""
        for file in sorted(self._home.glob(self._pattern)):
            offset = self._offsets.get(file, 0)
            data = read_plain(file, offset)
            whole = data[: data.rfind(b"\n") + 1] if len(data) < _MAX_READ_BYTES else data
            self._offsets[file] = offset + len(whole)
            for row in map(json_object, whole.splitlines()):
                if row:
                    yield file, row


class LoggedParser(JsonParser):
    """For an agent that reports some of its calls only in its logs."""

    def __init__(self, home: Path, pattern: str) -> None:
        super().__init__()
        self.logs = Logs(home, pattern)

    @abstractmethod
    def logged(self) -> Iterable[Parsed]:
        """The calls that have been logged since the last look."""

    def read(self, lines: list[str]) -> Iterable[Parsed]:
        yield from super().read(lines)
        yield from self.logged()

    def rest(self) -> Iterable[Parsed]:
        yield from self.logged()
        yield from super().rest()


def read_plain(file: Path, offset: int = 0) -> bytes:
    """The agent owns the folder, so only a plain file that is really there is read."""
    try:
        found = file.lstat()
        if not stat.S_ISREG(found.st_mode) or found.st_size <= offset or file.resolve() != file:
            return b""
        with os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
            stream.seek(offset)
            return stream.read(_MAX_READ_BYTES)
    except OSError:
        return b""
