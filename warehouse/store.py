"""The store: named blobs under one key layout."""

import os
import tempfile
from pathlib import Path
from typing import Protocol


class Store(Protocol):
    """Keys are relative, `/`-separated paths. A write is durable and whole when it returns."""

    location: str

    def put(self, key: str, data: bytes) -> None: ...

    def create(self, key: str, data: bytes) -> bool:
        """Put if absent; say whether this call wrote it."""
        ...

    def get(self, key: str) -> bytes | None: ...

    def keys(self, prefix: str) -> list[str]:
        """All keys under the folder `prefix`, sorted."""
        ...


class FolderStore:
    def __init__(self, root: Path) -> None:
        self.location = str(root)
        self._root = root

    def _stage(self, key: str, data: bytes) -> tuple[Path, Path]:
        path = self._root / key
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        return Path(file.name), path

    def put(self, key: str, data: bytes) -> None:
        staged, path = self._stage(key, data)
        staged.replace(path)

    def create(self, key: str, data: bytes) -> bool:
        staged, path = self._stage(key, data)
        try:
            path.hardlink_to(staged)
        except FileExistsError:
            return False
        finally:
            staged.unlink()
        return True

    def get(self, key: str) -> bytes | None:
        try:
            return (self._root / key).read_bytes()
        except FileNotFoundError:
            return None

    def keys(self, prefix: str) -> list[str]:
        found = (self._root / prefix).rglob("[!.]*")
        return sorted(path.relative_to(self._root).as_posix() for path in found if path.is_file())


def open_store(location: str) -> Store:
    return FolderStore(Path(location))
