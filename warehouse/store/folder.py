"""The store in a local folder."""

import contextlib
import errno
import os
import secrets
import threading
from collections.abc import Iterator
from pathlib import Path

from warehouse.errors import WarehouseError
from warehouse.store.keys import checked, folder

_STAGED = ".staged-"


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

    @contextlib.contextmanager
    def _staged(self, key: str, data: bytes) -> Iterator[tuple[Path, Path]]:
        path = self._root / checked(key)
        staged = path.with_name(_STAGED + secrets.token_hex(8))
        with disk_errors(self._title):
            path.parent.mkdir(parents=True, exist_ok=True)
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

    def put(self, key: str, data: bytes) -> None:
        with self._staged(key, data) as (staged, path):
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
