"""The warehouse: a DuckDB file that follows a store, and read-only queries on it.

No file is changed in place, because any client that holds one would block the writer. Ingestion
extends a copy of a private file and renames it. Users get their own copy to open.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import psutil

from warehouse.db.publish import publish
from warehouse.db.scripts import connect, fingerprint
from warehouse.errors import WarehouseError
from warehouse.store import segments, spool
from warehouse.store.folder import disk_errors
from warehouse.store.store import Store

Row = dict[str, Any]
Values = tuple[Any, ...]
Parameters = Sequence[object] | Mapping[str, object]

_LOCK_DOWN = "SET enable_external_access = false; SET lock_configuration = true"
_READ_ONLY = "Queries cannot write or use files. Use --csv, or attach warehouse.duckdb in DuckDB."
_LOOK_UP = "`show tables` lists the tables, and `describe NAME` their columns."


@dataclass(frozen=True)
class QueryResult:
    columns: list[str]
    rows: list[Values]


@dataclass(frozen=True)
class Warehouse:
    """The store as it stood when it was opened."""

    _db: duckdb.DuckDBPyConnection
    #: How many segments this opening read, and how many the store has.
    ingested: int
    segments: int

    def stream(self, sql: str, parameters: Parameters = ()) -> tuple[list[str], Iterator[Values]]:
        """The columns and rows of the last statement. A column name that repeats gets a number."""
        with _explained():
            if not self._db.extract_statements(sql):
                raise WarehouseError("The query is empty. Try: show tables")
            self._db.execute(sql, parameters)
        return _distinct([each[0] for each in self._db.description]), self._fetch()

    def _fetch(self) -> Iterator[Values]:
        with _explained():
            while rows := self._db.fetchmany(2048):
                yield from rows

    def query(self, sql: str, parameters: Parameters = ()) -> QueryResult:
        columns, rows = self.stream(sql, parameters)
        return QueryResult(columns, list(rows))

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        answer = self.query(sql, parameters)
        return [dict(zip(answer.columns, row, strict=True)) for row in answer.rows]

    def view(self, name: str, subject: str) -> list[Row]:
        """One sweep's or one theory's rows of a view or a table."""
        return self.rows("FROM query_table(?) WHERE subject = ?", [name, subject])


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        cause = " ".join(str(error).partition("\n\nLINE ")[0].split())
        refused = isinstance(error, duckdb.PermissionException) or "read-only" in cause
        raise WarehouseError(f"{cause} ({_READ_ONLY if refused else _LOOK_UP})") from error


def _distinct(names: list[str]) -> list[str]:
    taken: list[str] = []
    for name in names:
        free, number = name, 0
        while free in taken:
            number += 1
            free = f"{name}_{number}"
        taken.append(free)
    return taken


@contextlib.contextmanager
def open_warehouse(store: Store, home: Path, *, rebuild: bool = False) -> Iterator[Warehouse]:
    """Ingest what is new in `store`, then answer queries. It blocks: use a thread in a flow."""
    folder = spool.folder_for(store, home / "ingested")
    file = folder / f"{fingerprint()}.db"
    spool.deliver(store, home)
    with contextlib.ExitStack() as opened:
        with _alone(folder.parent):
            sizes = segments.listed(store, segments.RECORDS)
            known = None if rebuild else _ingested(file)
            if known and any(sizes.get(key, -1) < size for key, size in known.items()):
                # Something has left the store, and rows do not say which segment they came from.
                known = None
            new = {key: size for key, size in sizes.items() if not known or known.get(key) != size}
            if known is None or new:
                _ingest(store, new, file, afresh=known is None)
            publish(file, home)
            db = opened.enter_context(_reader(file))
        yield Warehouse(db, len(new), len(sizes))


@contextlib.contextmanager
def _alone(folder: Path) -> Iterator[None]:
    with disk_errors(f"the home folder {folder.parent}"):
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


@contextlib.contextmanager
def _reader(file: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection that can change no file.

    Even when locked down, DuckDB may write to the paths of its database. So it is given a second
    name of the file, which is removed once it is open. What killed queries spilled is cleared.
    """
    for left in file.parent.parent.glob("query-*"):
        if not psutil.pid_exists(int(left.name.split("-")[1])):
            shutil.rmtree(left, ignore_errors=True)
    prefix = f"query-{os.getpid()}-"
    with tempfile.TemporaryDirectory(prefix=prefix, dir=file.parent.parent) as scratch:
        alias = Path(scratch, file.name)
        alias.hardlink_to(file)
        with connect(alias, Path(scratch, "spill"), read_only=True) as db:
            alias.unlink()
            db.execute(_LOCK_DOWN)
            yield db


def _ingested(file: Path) -> dict[str, int] | None:
    """`None` if the file is absent or damaged: the store can rebuild it."""
    try:
        with _reader(file) as db:
            return dict(db.execute("SELECT key, size FROM ingestion.segments").fetchall())
    except (FileNotFoundError, duckdb.Error):
        return None


def _ingest(store: Store, sizes: dict[str, int], file: Path, *, afresh: bool) -> None:
    from warehouse.db.ingest import load

    scratch = file.parent / "building"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    built = scratch / file.name
    try:
        if not afresh:
            shutil.copyfile(file, built)
        load(store, sizes, built, scratch)
        built.replace(file)
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0]
        raise WarehouseError(
            f"Cannot build the warehouse in {file.parent} ({cause}). "
            "Check the free disk space, then run `theorymill sql --rebuild`."
        ) from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    for outdated in set(file.parent.glob("*.db")) - {file}:
        outdated.unlink()
