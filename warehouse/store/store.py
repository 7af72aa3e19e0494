"""The store: named blobs under one key layout, which has a format version."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Protocol, TypeVar

from warehouse.errors import WarehouseError
from warehouse.store.access import Access
from warehouse.store.folder import FolderStore

FORMAT = 1
MARKER = "theorymill.json"
#: A location `block:NAME` is a saved Prefect block, which the layers above look up.
BLOCK = "block:"

T = TypeVar("T")


class Store(Protocol):
    """Keys are relative, `/`-separated paths. A write is durable and whole when it returns.

    Every failure is a `WarehouseError`; one that may pass is `Unreachable`.
    """

    location: str

    def put(self, key: str, data: bytes, guard: Callable[[], None] | None = None) -> None:
        """`guard` raises if the write is no longer allowed. A writer that is held up after it does
        not replace what another has put since."""
        ...

    def create(self, key: str, data: bytes, token: str | None = None) -> bool:
        """Put if absent; say whether this call wrote it.

        Repeat a call that was `Unreachable` with the same `token`: it may have written.
        """
        ...

    def grow(self, key: str, data: bytes) -> None:
        """Put, unless what is there is at least as long."""
        ...

    def get(self, key: str) -> bytes | None: ...

    def keys(self, prefix: str) -> list[str]:
        """All keys under the folder `prefix`, sorted."""
        ...

    def sizes(self, prefix: str) -> dict[str, int]:
        """The same keys, with their sizes in bytes."""
        ...


def open_store(location: str, access: Access | None = None) -> Store:
    """The store in a folder or at `s3://bucket/prefix`. Opening writes nothing."""
    store: Store
    if location.startswith("s3://"):
        from warehouse.store.s3 import S3Store

        store = S3Store(location, access)
    elif "://" in location:
        raise WarehouseError(f"{location} is no store. Name a folder, or s3://bucket/prefix.")
    else:
        store = FolderStore(Path(location))
    if (marker := store.get(MARKER)) is not None:
        _check_format(store, marker)
    return store


def _check_format(store: Store, marker: bytes) -> None:
    try:
        found = int(json.loads(marker)["format"])
    except (ValueError, KeyError, TypeError):
        raise WarehouseError(
            f"{store.location}/{MARKER} does not name a format. "
            "Check that this is a theorymill store, and restore the file or remove it."
        ) from None
    if found > FORMAT:
        raise WarehouseError(
            f"The store {store.location} has format {found}, and this release reads up to "
            f"{FORMAT}. Upgrade theorymill, or name another store in THEORYMILL_STORE."
        )


def prepare(store: Store) -> None:
    """Before writing: mark the format, and probe that a second `create` of one key loses."""
    marker = json.dumps({"format": FORMAT}).encode()
    if store.create(MARKER, marker) and store.create(MARKER, marker):
        raise WarehouseError(
            f"The store {store.location} ignores conditional writes (If-None-Match), so two runs "
            "could overwrite each other. Use a service that honours them, or a folder."
        )


def for_each(work: Callable[[str], T], keys: Iterable[str]) -> list[T]:
    """`work` on every key, several at a time, since a request to S3 is mostly waiting."""
    pool = ThreadPoolExecutor(8)
    try:
        return list(pool.map(work, keys))
    finally:
        pool.shutdown(cancel_futures=True)
