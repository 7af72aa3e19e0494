"""Follows the logs that an agent writes into its HOME, for what its output leaves out."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from blocks.provers.external.parser import Json, json_object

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
            data = _read(file, offset)
            whole = data[: data.rfind(b"\n") + 1] if len(data) < _MAX_READ_BYTES else data
            self._offsets[file] = offset + len(whole)
            for row in map(json_object, whole.splitlines()):
                if row:
                    yield file, row


def _read(file: Path, offset: int) -> bytes:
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
