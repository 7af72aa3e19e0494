"""Loads segments of records into a warehouse file."""

import glob
import itertools
import json
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb
from pydantic import ValidationError

from warehouse.db.scripts import connect, definitions, script
from warehouse.records import TABLES, TheoremRow
from warehouse.store import segments
from warehouse.store.store import Store, for_each

#: How many stored bytes are unpacked and loaded at a time.
_BATCH = 32 * segments.FULL
#: DuckDB spills to disk beyond this memory, so a store of any size loads in under 1 GB.
_LIMITS = {"memory_limit": "512MB", "threads": "2"}
_STARTS = {segments.line_start(table): table for table in TABLES}


def load(store: Store, sizes: dict[str, int], file: Path, scratch: Path) -> None:
    """Add the segments named in `sizes` to `file`, which is made if it is absent."""
    fresh = not file.exists()
    staged = scratch / "rows.json"
    with connect(file, scratch / "spill", read_only=False, **_LIMITS) as db:
        db.begin()
        if fresh:
            db.execute(definitions())
        touched: set[str] = set()
        for keys in _batches(sizes):
            try:
                for table, lines in _by_table(store, keys).items():
                    _add(db, table, lines, staged)
                    touched.add(table)
            except (duckdb.InvalidInputException, duckdb.ConversionException):
                _blame(store, keys)
                raise
        for table in touched:
            db.execute(script("keep_latest").format(table=table, key=", ".join(TABLES[table].key)))
        db.execute(script("drop_removed"))
        staged.write_text(json.dumps([{"key": key, "size": size} for key, size in sizes.items()]))
        db.execute(script("remember"), {"file": _literally(staged)})
        db.execute(script("forget"))
        db.commit()
        db.execute("CHECKPOINT warehouse")


def _batches(sizes: dict[str, int]) -> Iterator[list[str]]:
    ends = zip(sizes, itertools.accumulate(sizes.values()), strict=True)
    for _, batch in itertools.groupby(ends, lambda item: item[1] // _BATCH):
        yield [key for key, _ in batch]


def _by_table(store: Store, keys: list[str]) -> dict[str, list[bytes]]:
    """Lines of a table that a later release added are left for that release."""
    found: defaultdict[bytes, list[bytes]] = defaultdict(list)
    for text in for_each(partial(segments.read, store), keys):
        for line in text.split(b"\n"):
            found[line[: line.find(b",") + 1]].append(line)
    return {table: found[start] for start, table in _STARTS.items() if start in found}


def _add(db: duckdb.DuckDBPyConnection, table: str, lines: list[bytes], staged: Path) -> None:
    staged.write_bytes(b"\n".join(lines))
    columns = {name: kind for name, kind, *_ in db.execute(f"DESCRIBE {table}").fetchall()}
    columns |= {"at": columns.pop("recorded_at"), "present": "BOOLEAN"}
    longest = max(16 * 1024 * 1024, max(map(len, lines)) + 1)
    parameters = {"file": _literally(staged), "columns": columns, "longest": longest}
    db.execute(script("load").format(table=table), parameters)
    if table == TheoremRow.table:
        db.execute(script("load_removed"), parameters)


def _literally(path: Path) -> str:
    """DuckDB reads a path as a glob."""
    return glob.escape(str(path))


def _blame(store: Store, keys: list[str]) -> None:
    """Name the segment that DuckDB could not read."""
    for key in keys:
        try:
            for line in segments.read(store, key).splitlines():
                if table := _STARTS.get(line[: line.find(b",") + 1]):
                    TABLES[table].model_validate_json(line, extra="ignore")
        except ValidationError as error:
            raise segments.damaged(store, key, error) from error
