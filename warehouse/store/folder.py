"""The store in a local folder."""

import contextlib
import errno
import fcntl
import os
import secrets
import socket
import threading
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from warehouse.errors import WarehouseError
from warehouse.store.keys import checked, folder

_STAGED = ".staged-"
#: On a shared disk, one machine may not see another's locks.
_STAGED_HERE = f"{_STAGED}{zlib.crc32(socket.gethostname().encode()):08x}-"


@contextlib.contextmanager
def disk_errors(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        remedy = "Free some disk space" if full else "Check that it is a folder you may write to"
        raise WarehouseError(
            f"Cannot use {what}: {error.strerror}. {remedy}, then run the command again."
        ) from error


class FolderStore:
    def __init__(self, root: Path) -> None:
        self._root = root.expanduser().resolve()
        self.location = str(self._root)
        self._title = f"the store {self.location}"
        self._growing = threading.Lock()
        self._cleared = False

    @contextlib.contextmanager
    def _staging(self, destination: Path) -> Iterator[Path]:
        """A name for a new file. Writers share a lock on the root, where these files lie, so one
        that has the lock alone may remove what killed writers left."""
        destination.mkdir(parents=True, exist_ok=True)
        root = os.open(self._root, os.O_RDONLY)
        try:
            if not self._cleared:
                with contextlib.suppress(OSError):
                    fcntl.flock(root, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    self._cleared = True
                    for left in self._root.glob(f"{_STAGED_HERE}*"):
                        left.unlink()
            name = destination / (_STAGED + secrets.token_hex(8))
            with contextlib.suppress(OSError):
                fcntl.flock(root, fcntl.LOCK_SH | fcntl.LOCK_NB)
                if destination.stat().st_dev == os.fstat(root).st_dev:
                    name = self._root / (_STAGED_HERE + secrets.token_hex(8))
            yield name
        finally:
            os.close(root)

    @contextlib.contextmanager
    def _staged(self, key: str, data: bytes) -> Iterator[tuple[Path, Path]]:
        path = self._root / checked(key)
        with disk_errors(self._title), self._staging(path.parent) as staged:
            try:
                with staged.open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                yield staged, path
            finally:
                staged.unlink(missing_ok=True)
            parent = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(parent)
            finally:
                os.close(parent)

    def put(self, key: str, data: bytes, guard: Callable[[], None] | None = None) -> None:
        with self._staged(key, data) as (staged, path):
            # Only now, since it is the writing that a disk can hold up.
            if guard:
                guard()
            staged.replace(path)

    def create(self, key: str, data: bytes, token: str | None = None) -> bool:
        with self._staged(key, data) as (staged, path):
            try:
                path.hardlink_to(staged)
            except FileExistsError:
                return False
        return True

    def grow(self, key: str, data: bytes) -> None:
        path = self._root / checked(key)
        with self._growing, disk_errors(self._title):
            if not path.exists() or path.stat().st_size < len(data):
                self.put(key, data)

    def get(self, key: str) -> bytes | None:
        with disk_errors(self._title):
            try:
                return (self._root / checked(key)).read_bytes()
            except (FileNotFoundError, IsADirectoryError):
                return None

    def keys(self, prefix: str) -> list[str]:
        return list(self.sizes(prefix))

    def sizes(self, prefix: str) -> dict[str, int]:
        with disk_errors(self._title):
            return dict(sorted(self._walk(folder(prefix))))

    def _walk(self, start: str) -> Iterator[tuple[str, int]]:
        try:
            entries = list(os.scandir(self._root / start))
        except (FileNotFoundError, NotADirectoryError):
            return
        for entry in entries:
            if entry.is_dir():
                yield from self._walk(f"{start}{entry.name}/")
            elif not entry.name.startswith(_STAGED):
                yield start + entry.name, entry.stat().st_size
