"""What a subject's model calls have cost, summed over every writer's segments."""

import contextlib
import math
import threading
from collections import defaultdict

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from warehouse.errors import WarehouseError
from warehouse.records import LlmCall
from warehouse.store import segments
from warehouse.store.store import Store, for_each

#: Whoever had to read this many segments leaves the sums for the next reader.
_WORTH_SHARING = 16


class _Sums(BaseModel):
    """By segment key: its size when it was read, and its dollars by attempt."""

    segments: dict[str, tuple[int, dict[str, float]]] = {}


class Spend:
    """Reads only the segments that have changed.

    The sums that readers share through the store are a cache. Each is checked against the size
    of its segment, so one that is stale, lost or overwritten by a rival costs only time.
    """

    def __init__(self, store: Store, subject: str) -> None:
        self._store = store
        self._folder = segments.records_of(subject)
        self._shared = f"cache/{self._folder}/spend-1.json"
        self._sums: _Sums | None = None
        self._reading = threading.Lock()

    def total(self, attempt_id: str | None = None) -> float:
        with self._reading:
            sums = self._current()
        if attempt_id is None:
            return math.fsum(usd for by_attempt in sums for usd in by_attempt.values())
        return math.fsum(by_attempt.get(attempt_id, 0.0) for by_attempt in sums)

    def _current(self) -> list[dict[str, float]]:
        if self._sums is None:
            try:
                self._sums = _Sums.model_validate_json(self._store.get(self._shared) or "{}")
            except ValidationError:
                self._sums = _Sums()
        known = self._sums.segments
        sizes = segments.listed(self._store, self._folder)
        changed = [key for key, size in sizes.items() if key not in known or known[key][0] != size]
        for key, by_attempt in zip(changed, for_each(self._sum, changed), strict=True):
            known[key] = sizes[key], by_attempt
        if len(changed) >= _WORTH_SHARING or sum(sizes[key] for key in changed) > 4 * segments.FULL:
            with contextlib.suppress(WarehouseError):
                self._store.put(self._shared, self._sums.model_dump_json().encode())
        return [known[key][1] for key in sizes]

    def _sum(self, key: str) -> dict[str, float]:
        start = segments.line_start(LlmCall.table)
        by_attempt: defaultdict[str, float] = defaultdict(float)
        try:
            for line in segments.read(self._store, key).splitlines():
                if line.startswith(start) and (call := from_json(line))["cost_usd"]:
                    by_attempt[call["attempt_id"]] += call["cost_usd"]
        except (ValueError, KeyError) as error:
            raise segments.damaged(self._store, key, error) from error
        return dict(by_attempt)
