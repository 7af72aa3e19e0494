"""The spool: a local copy of the lines that the store has not confirmed yet.

A recorder writes each line here before it sends it. If the recorder dies, or ends while the store
is away or the disk is full, the next command that uses the same home and store delivers the rest.
"""

import contextlib
import fcntl
import hashlib
import os
import zlib
from collections import defaultdict
from pathlib import Path

import platformdirs

from warehouse.store import segments
from warehouse.store.folder import disk_errors
from warehouse.store.store import Store

#: Taken at the start and then overwritten in place, so that a full disk still has room.
_RESERVE = 2 * 1024 * 1024
_SUFFIX = ".spool1"


def default_home() -> Path:
    home = os.environ.get("THEORYMILL_HOME") or platformdirs.user_data_path("theorymill")
    return Path(home).expanduser()


def folder_for(store: Store, parent: Path) -> Path:
    """Where to keep local files that belong to one store."""
    return parent / hashlib.sha256(store.location.encode()).hexdigest()[:16]


class Spool:
    """Each entry is a line: checksum, segment key, offset in the segment, and the text."""

    def __init__(self, store: Store, home: Path, writer: str) -> None:
        self.path = folder_for(store, home / "spool") / (writer + _SUFFIX)
        self._position = 0
        # Locked before it has its name, or `deliver` could take it for a dead writer's.
        unnamed = self.path.with_suffix(".new")
        with disk_errors(f"the home folder {home}"), contextlib.ExitStack() as undo:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = undo.enter_context(unnamed.open("wb"))
            undo.callback(unnamed.unlink)
            fcntl.flock(self._file, fcntl.LOCK_EX)
            self._file.write(bytes(_RESERVE))
            self._file.flush()
            unnamed.rename(self.path)
            undo.pop_all()

    def write(self, key: str, offset: int, line: bytes) -> None:
        entry = b"%s\t%d\t%s" % (key.encode(), offset, line)
        # Past the reserve of a full disk the line is in memory only, and the flush says so.
        with contextlib.suppress(OSError):
            framed = b"%08x\t%s" % (zlib.crc32(entry), entry)
            self._position += os.pwrite(self._file.fileno(), framed, self._position)

    def rewind(self) -> None:
        """All is delivered. Old entries may stay, since delivering one twice changes nothing."""
        self._position = 0

    def close(self, delivered: bool) -> None:
        with self._file:
            if delivered:
                self.path.unlink(missing_ok=True)
            else:
                with contextlib.suppress(OSError):
                    os.fsync(self._file.fileno())


def deliver(store: Store, home: Path) -> None:
    """Send what ended recorders left for this store."""
    for path in sorted(folder_for(store, home / "spool").glob(f"*{_SUFFIX}")):
        with (
            disk_errors(f"the home folder {home}"),
            contextlib.suppress(FileNotFoundError, BlockingIOError),
            path.open("rb") as file,
        ):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for key, lines in _entries(file.read()).items():
                _complete(store, key, lines)
            path.unlink()


def _entries(spooled: bytes) -> dict[str, dict[int, bytes]]:
    found: defaultdict[str, dict[int, bytes]] = defaultdict(dict)
    for framed in spooled.splitlines(keepends=True):
        checksum, _, entry = framed.partition(b"\t")
        if entry and checksum == b"%08x" % zlib.crc32(entry):
            key, offset, line = entry.split(b"\t", 2)
            found[key.decode()][int(offset)] = line
    return found


def _complete(store: Store, key: str, lines: dict[int, bytes]) -> None:
    stored = segments.read(store, key)
    segment = segments.Segment(key, len(store.get(key) or b""))
    segment.append(stored)
    while segment.length in lines:
        segment.append(lines[segment.length])
    if segment.length > len(stored):
        store.grow(key, segment.snapshot())
