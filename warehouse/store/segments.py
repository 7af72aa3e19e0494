"""Segments: the objects that hold records and transcripts, one JSON object a line.

A segment has one writer, who puts it again, whole and longer, at each flush until it is full.
So a record is durable at once, yet a million of them make a few hundred objects, and nothing is
ever deleted or merged under a reader. A segment's size tells whether it has changed.
"""

import gzip
import zlib
from urllib.parse import quote

from warehouse.errors import WarehouseError
from warehouse.store.store import Store

RECORDS = "records"
#: A segment of this many stored bytes takes no more lines. It bounds what one flush sends.
FULL = 128 * 1024

_NOTHING = gzip.compress(b"", mtime=0)


def records_of(subject: str) -> str:
    return f"{RECORDS}/{quote(subject, safe='')}"


def transcript_of(attempt_id: str) -> str:
    return f"attempts/{attempt_id}/transcript"


def is_segment(key: str) -> bool:
    match key.split("/"):
        case ["records", _, name]:
            return name.endswith(".jsonl.gz")
        case ["attempts", _, "transcript", name]:
            return name.endswith(".jsonl")
    return False


def listed(store: Store, folder: str) -> dict[str, int]:
    return {key: size for key, size in store.sizes(folder).items() if is_segment(key)}


def line_start(table: str) -> bytes:
    """A record's line names its table first, so that lines are sorted out without parsing."""
    return b'{"table":"%s",' % table.encode()


def read(store: Store, key: str) -> bytes:
    """The lines of a segment; none if it is absent."""
    data = store.get(key) or b""
    try:
        return gzip.decompress(data) if key.endswith(".gz") else data
    except (OSError, EOFError, zlib.error) as error:
        raise damaged(store, key, error) from error


def damaged(store: Store, key: str, error: Exception) -> WarehouseError:
    cause = str(error).partition("\n")[0]
    return WarehouseError(
        f"{store.location}/{key} is damaged ({cause}). "
        "Restore it from a backup, or move it out of the store to go on without its records."
    )


class Segment:
    """A segment in the hands of its writer."""

    def __init__(self, key: str, stored_size: int = 0) -> None:
        self.key = key
        #: The length of its lines, unpacked.
        self.length = 0
        self._size = stored_size
        self._body = bytearray()
        self._packer = zlib.compressobj(wbits=31) if key.endswith(".gz") else None

    @property
    def full(self) -> bool:
        return len(self._body) >= FULL

    def append(self, lines: bytes) -> None:
        self.length += len(lines)
        self._body += self._packer.compress(lines) if self._packer else lines

    def snapshot(self) -> bytes:
        data = bytes(self._body)
        if self._packer:
            data += self._packer.copy().flush()
            # More lines can pack into no more bytes, and readers go by the size.
            while len(data) <= self._size:
                data += _NOTHING
            self._size = len(data)
        return data
