"""What a subject's model calls have cost, summed over every writer's segments."""

import contextlib
import math
import threading
from collections import defaultdict
from typing import NamedTuple

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from warehouse.errors import WarehouseError
from warehouse.records import LlmCall
from warehouse.store import segments
from warehouse.store.store import Store, for_each

#: Whoever had to read this many segments leaves the sums for the next reader.
_WORTH_SHARING = 16


class _Sum(NamedTuple):
    """Of one segment, by attempt."""

    #: The segment's, when it was read.
    size: int
    dollars: dict[str, float]
    #: Calls begun, less calls ended. A call may end in a later segment.
    in_flight: dict[str, int]


class _Sums(BaseModel):
    segments: dict[str, _Sum] = {}


class Spend:
    """Reads only the segments that have changed.

    The sums that readers share through the store are a cache. Each is checked against the size
    of its segment, so one that is stale, lost or overwritten by a rival costs only time.
    """

    def __init__(self, store: Store, subject: str) -> None:
        self._store = store
        self._folder = segments.records_of(subject)
        self._shared = f"cache/{self._folder}/spend-2.json"
        self._sums: _Sums | None = None
        self._reading = threading.Lock()

    def total(self, attempt_id: str | None = None) -> float:
        with self._reading:
            sums = [each.dollars for each in self._current()]
        if attempt_id is None:
            return math.fsum(usd for by_attempt in sums for usd in by_attempt.values())
        return math.fsum(by_attempt.get(attempt_id, 0.0) for by_attempt in sums)

    def in_flight(self, attempt_id: str) -> int:
        """How many of its calls have no recorded end."""
        with self._reading:
            return sum(each.in_flight.get(attempt_id, 0) for each in self._current())

    def _current(self) -> list[_Sum]:
        if self._sums is None:
            try:
                self._sums = _Sums.model_validate_json(self._store.get(self._shared) or "{}")
            except ValidationError:
                self._sums = _Sums()
        known = self._sums.segments
        sizes = segments.listed(self._store, self._folder)
        changed = [
            key for key, size in sizes.items() if key not in known or known[key].size != size
        ]
        sums = for_each(lambda key: self._sum(key, sizes[key]), changed)
        known.update(zip(changed, sums, strict=True))
        if len(changed) >= _WORTH_SHARING or sum(sizes[key] for key in changed) > 4 * segments.FULL:
            with contextlib.suppress(WarehouseError):
                self._store.put(self._shared, self._sums.model_dump_json().encode())
        return [known[key] for key in sizes]

    def _sum(self, key: str, size: int) -> _Sum:
        start = segments.line_start(LlmCall.table)
        dollars: defaultdict[str, float] = defaultdict(float)
        in_flight: defaultdict[str, int] = defaultdict(int)
        try:
            for line in segments.read(self._store, key).splitlines():
                if not line.startswith(start):
                    continue
                if (call := from_json(line))["cost_usd"]:
                    dollars[call["attempt_id"]] += call["cost_usd"]
                if call.get("in_flight") is not None:
                    in_flight[call["attempt_id"]] += 1 if call["in_flight"] else -1
        except (ValueError, KeyError) as error:
            raise segments.damaged(self._store, key, error) from error
        return _Sum(size, dict(dollars), {it: n for it, n in in_flight.items() if n})
