"""Reads records and transcripts straight from the store, without the warehouse."""

from functools import partial
from typing import TypeVar

from pydantic import ValidationError

from warehouse.records import Entry, Record, TheoremRow
from warehouse.store import segments
from warehouse.store.store import Store, for_each

R = TypeVar("R", bound=Record)


def rows(store: Store, subject: str, kind: type[R]) -> list[R]:
    """One subject's rows of a table, oldest first."""
    start = segments.line_start(kind.table)
    keys = segments.listed(store, segments.records_of(subject))
    records = [
        kind.model_validate_json(line, extra="ignore")
        for lines in for_each(partial(segments.read, store), keys)
        for line in lines.splitlines()
        if line.startswith(start)
    ]
    records.sort(key=lambda record: record.at)
    latest = {tuple(getattr(record, name) for name in kind.key): record for record in records}
    return [row for row in latest.values() if not isinstance(row, TheoremRow) or row.present]


def transcript(store: Store, attempt_id: str) -> list[Entry]:
    """Everything said in an attempt or a theorist's call, across its interruptions."""
    entries: list[Entry] = []
    for key in segments.listed(store, segments.transcript_of(attempt_id)):
        try:
            entries += map(Entry.model_validate_json, segments.read(store, key).splitlines())
        except ValidationError as error:
            raise segments.damaged(store, key, error) from error
    return sorted(entries, key=lambda entry: entry.at)
