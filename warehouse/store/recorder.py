"""Streams one run's records and transcripts into the store."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import logging
import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from warehouse.errors import Unreachable, WarehouseError
from warehouse.records import Entry, Record, new_id
from warehouse.store import reading, segments, spool
from warehouse.store.segments import Segment
from warehouse.store.spend import Spend
from warehouse.store.store import Store, prepare

T = TypeVar("T")
R = TypeVar("R", bound=Record)

#: How many seconds of an outage a run waits out before it stops.
PATIENCE = 900.0
#: Beyond this many, the segment that was written longest ago takes no more lines.
_OPEN_SEGMENTS = 128

_log = logging.getLogger(__name__)


class Recorder:
    """An async context manager. What is noted reaches the store within a second, and on leaving.

    Until then it is in the spool under `home`, so that neither a kill nor a failing store loses it.
    Several recorders, on several machines, may share a `run_id`.
    """

    def __init__(
        self,
        store: Store,
        subject: str,
        run_id: str | None = None,
        *,
        home: Path | None = None,
        patience: float = PATIENCE,
    ) -> None:
        self.store = store
        self.subject = subject
        self.run_id = run_id or new_id()
        #: Raises `WarehouseError` if this run may no longer change what is stored. It may block.
        #: Calls and transcripts are recorded all the same, since they were paid for.
        self.guard: Callable[[], None] | None = None
        #: No outage is waited out past this, on the clock of `time.monotonic`.
        self.waits_until = math.inf
        self.warn: Callable[[str], object] = _log.warning
        self._home = home or spool.default_home()
        self._patience = patience
        self._writer = new_id()
        self._numbers = itertools.count(1)
        self._open: dict[str, Segment] = {}
        self._unsent: dict[str, Segment] = {}
        self._spool: spool.Spool | None = None
        self._spend = Spend(store, subject)
        self._flushing = asyncio.Lock()
        self._away_since: float | None = None
        self._away_before = 0.0

    @property
    def away(self) -> float:
        """Seconds for which the store has been unreachable, an outage in progress included."""
        since = self._away_since
        return self._away_before + (0.0 if since is None else time.monotonic() - since)

    async def __aenter__(self) -> Recorder:
        await self._call(partial(prepare, self.store))
        await self._call(partial(spool.deliver, self.store, self._home))
        self._spool = spool.Spool(self.store, self._home, self._writer)
        self._ticker = asyncio.create_task(self._tick())
        return self

    async def __aexit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._ticker.cancel()
        if failure:
            self._patience = 0
        try:
            await self.flush()
        except WarehouseError as error:
            if not failure:
                raise WarehouseError(
                    f"{error} The unsent records are kept in {self._home / 'spool'} until then."
                ) from error
        finally:
            if self._spool:
                self._spool.close(delivered=not self._unsent)
                self._spool = None

    def note(self, *records: Record) -> None:
        folder = segments.records_of(self.subject)
        for record in records:
            row = record.model_copy(update={"subject": self.subject, "run_id": self.run_id})
            self._append(folder, ".jsonl.gz", segments.line_start(row.table) + _json(row)[1:])

    async def commit(self, *records: Record) -> None:
        """Return once these, and all that was noted before, are durable."""
        self.note(*records)
        await self.flush()

    def transcribe(self, attempt_id: str, entry: Entry) -> None:
        self._append(segments.transcript_of(attempt_id), ".jsonl", _json(entry))

    async def flush(self) -> None:
        """If this fails or is cancelled, the next one sends what is left."""
        async with self._flushing:
            for segment in list(self._unsent.values()):
                length = segment.length
                await self._call(partial(self.store.grow, segment.key, segment.snapshot()))
                if segment.length == length:
                    del self._unsent[segment.key]
            if self._spool and not self._unsent:
                self._spool.rewind()

    async def spent(self, attempt_id: str | None = None) -> float:
        """The known cost of this subject's model calls by all workers, or of one attempt's."""
        await self.flush()
        return await self._call(partial(self._spend.total, attempt_id))

    async def in_flight(self, attempt_id: str) -> int:
        """How many of an attempt's model calls have no recorded end, and so no known cost."""
        await self.flush()
        return await self._call(partial(self._spend.in_flight, attempt_id))

    async def rows(self, kind: type[R]) -> list[R]:
        """This subject's rows of a table, from all runs. It reads all of the subject's records."""
        await self.flush()
        return await self._call(partial(reading.rows, self.store, self.subject, kind))

    async def transcript(self, attempt_id: str) -> list[Entry]:
        await self.flush()
        return await self._call(partial(reading.transcript, self.store, attempt_id))

    async def confirm(self) -> None:
        """Call it before recording a row that replaces another."""
        if self.guard:
            await self._call(self.guard)

    async def put(self, key: str, text: str) -> None:
        await self._call(partial(self.store.put, key, text.encode(errors="replace"), self.guard))

    async def create(self, key: str, text: str) -> bool:
        data, token = text.encode(errors="replace"), new_id()

        def guarded() -> bool:
            # At each try, since an outage is when another run takes over.
            if self.guard:
                self.guard()
            return self.store.create(key, data, token)

        return await self._call(guarded)

    async def get(self, key: str) -> str | None:
        data = await self._call(partial(self.store.get, key))
        return None if data is None else data.decode(errors="replace")

    async def keys(self, prefix: str) -> list[str]:
        return await self._call(partial(self.store.keys, prefix))

    def _append(self, folder: str, suffix: str, text: bytes) -> None:
        segment = self._open.pop(folder, None)
        if segment is None or segment.full:
            segment = Segment(f"{folder}/{self._writer}-{next(self._numbers):08}{suffix}")
        self._open[folder] = self._unsent[segment.key] = segment
        if len(self._open) > _OPEN_SEGMENTS:
            del self._open[next(iter(self._open))]
        line = text + b"\n"
        if self._spool:
            self._spool.write(segment.key, segment.length, line)
        segment.append(line)

    async def _call(self, request: Callable[[], T]) -> T:
        """Ask the store, waiting out an outage. All callers share one clock for it."""
        pause = 0.2
        while True:
            try:
                answer = await asyncio.to_thread(request)
            except Unreachable as outage:
                if self._away_since is None:
                    self._away_since = time.monotonic()
                    self.warn(f"Waiting for the store. {outage}")
                if time.monotonic() >= min(self._away_since + self._patience, self.waits_until):
                    raise
                await asyncio.sleep(pause)
                pause = min(2 * pause, 5.0)
            else:
                self._away_before, self._away_since = self.away, None
                return answer

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(1)
            # The lines stay unsent, and whoever commits next hears of the failure.
            with contextlib.suppress(WarehouseError):
                await self.flush()


def _json(value: BaseModel) -> bytes:
    try:
        return to_json(value, inf_nan_mode="null")
    except PydanticSerializationError:
        # A model or a cut stream can produce half of a surrogate pair, which UTF-8 cannot hold.
        return to_json(_encodable(value.model_dump()), inf_nan_mode="null")


def _encodable(value: object) -> object:
    match value:
        case str():
            return value.encode(errors="replace").decode()
        case dict():
            return {_encodable(key): _encodable(item) for key, item in value.items()}
        case list() | tuple():
            return [_encodable(item) for item in value]
    return value
