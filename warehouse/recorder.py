"""Streams one run's records and transcripts into the store."""

from __future__ import annotations

import asyncio
import itertools
import json
from collections import defaultdict

from warehouse.records import Entry, LlmCall, Record, new_id
from warehouse.store import Store


class Recorder:
    """An async context manager. What is noted reaches the store within a second, and on leaving.

    Several recorders, on several machines, may share a `run_id`.
    """

    def __init__(self, store: Store, subject: str, run_id: str | None = None) -> None:
        self.store = store
        self.subject = subject
        self.run_id = run_id or new_id()
        self._writer = new_id()
        self._batches = itertools.count(1)
        self._pending: defaultdict[str, list[str]] = defaultdict(list)
        self._flushing = asyncio.Lock()

    async def __aenter__(self) -> Recorder:
        self._ticker = asyncio.create_task(self._tick())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._ticker.cancel()
        await self.flush()

    def note(self, *records: Record) -> None:
        for record in records:
            row = record.model_copy(update={"subject": self.subject, "run_id": self.run_id})
            self._pending[f"records/{self.subject}/{record.table}"].append(row.model_dump_json())

    async def commit(self, *records: Record) -> None:
        """Return once these, and all that was noted before, are durable."""
        self.note(*records)
        await self.flush()

    def transcribe(self, attempt_id: str, entry: Entry) -> None:
        self._pending[f"attempts/{attempt_id}/transcript"].append(entry.model_dump_json())

    async def flush(self) -> None:
        async with self._flushing:
            for folder in list(self._pending):
                lines = self._pending.pop(folder)
                name = f"{self._writer}-{next(self._batches):08}.jsonl"
                await self.put(f"{folder}/{name}", "\n".join(lines))

    async def spent(self, attempt_id: str | None = None) -> float:
        """The known cost of this subject's model calls in all runs, or of one attempt's."""
        total = 0.0
        for key in await self.keys(f"records/{self.subject}/{LlmCall.table}"):
            for row in map(json.loads, (await self.get(key) or "").split("\n")):
                if attempt_id in (None, row["attempt_id"]):
                    total += row["cost_usd"] or 0
        return total

    async def put(self, key: str, text: str) -> None:
        await asyncio.to_thread(self.store.put, key, text.encode())

    async def create(self, key: str, text: str) -> bool:
        return await asyncio.to_thread(self.store.create, key, text.encode())

    async def get(self, key: str) -> str | None:
        data = await asyncio.to_thread(self.store.get, key)
        return None if data is None else data.decode()

    async def keys(self, prefix: str) -> list[str]:
        return await asyncio.to_thread(self.store.keys, prefix)

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(1)
            await asyncio.shield(self.flush())
