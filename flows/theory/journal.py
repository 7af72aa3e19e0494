"""A theory's events in the store: numbered objects, each written only if absent."""

import asyncio
import functools
from typing import Literal

from pydantic import BaseModel, ValidationError

from flows.theory.model.events import Event
from flows.theory.model.state import State, apply
from lean.errors import BadInput, Fault
from warehouse.store.recorder import Recorder


class _Entry(BaseModel):
    format: Literal[1] = 1
    run_id: str
    event: Event


class Journal:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self.folder = f"theories/{recorder.subject}"
        self.state = State()
        self.length = 0

    def _key(self, number: int) -> str:
        return f"{self.folder}/journal/{number:08}.json"

    async def replay(self) -> None:
        """Neither a model nor Lean is called."""
        count = len(await self._recorder.keys(f"{self.folder}/journal"))
        events = await asyncio.gather(*(self._read(number + 1) for number in range(count)))
        self.state = functools.reduce(apply, events, State())
        self.length = count

    async def _read(self, number: int) -> Event:
        try:
            return _Entry.model_validate_json(
                await self._recorder.get(self._key(number)) or ""
            ).event
        except ValidationError:
            raise Fault(
                f"{self._key(number)} in {self._recorder.store.location} is missing, damaged or "
                "written by a newer theorymill. Restore it, or upgrade."
            ) from None

    async def append(self, event: Event) -> None:
        """One at a time."""
        state = apply(self.state, event)
        entry = _Entry(run_id=self._recorder.run_id, event=event)
        if not await self._recorder.create(self._key(self.length + 1), entry.model_dump_json()):
            raise BadInput("Another run is working on this theory in the same store. Wait for it.")
        self.state = state
        self.length += 1
