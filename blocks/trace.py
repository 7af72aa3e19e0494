"""Everything that one attempt, or one call of a theorist, does and spends."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import TypeVar

from blocks.meter import Meter
from lean.judge.verdict import Verdict
from lean.runtime.check import Check
from warehouse.records import Entry, Event, LeanCheck, LlmCall, Ruling, ToolCall, new_id
from warehouse.store.recorder import Recorder

_E = TypeVar("_E", bound=Event)


@dataclass
class Trace:
    recorder: Recorder
    meter: Meter
    id: str = field(default_factory=new_id)
    #: The sum of the known costs.
    spent: float = 0.0
    #: Cleared by a call of unknown cost, or by a prover that could not see all its calls.
    cost_complete: bool = True

    @property
    def cost_usd(self) -> float | None:
        """Unknown cost is `None`, never zero."""
        return self.spent if self.cost_complete or self.spent else None

    def say(self, entry: Entry) -> None:
        self.recorder.transcribe(self.id, entry)

    def calling(self, call: LlmCall) -> LlmCall:
        """Before a request is sent, so that a kill leaves a row of unknown cost."""
        self.recorder.note(self._own(call.model_copy(update={"in_flight": True})))
        return call

    async def called(self, call: LlmCall, begun: LlmCall | None = None) -> None:
        """Charge a model call, and return once its record is durable. It replaces the row that
        `calling` returned."""
        if begun:
            # The later row counts, and the clock may have been set back.
            at = max(call.at, begun.at + timedelta(microseconds=1))
            call = call.model_copy(update={"id": begun.id, "at": at, "in_flight": False})
        if call.cost_usd is None:
            self.cost_complete = False
        else:
            self.spent += call.cost_usd
            self.meter.charge(call.cost_usd)
        await self.recorder.commit(self._own(call))

    def used(self, call: ToolCall) -> None:
        self.recorder.note(self._own(call))

    def checked(self, check: Check) -> Check:
        errors = check.errors
        row = LeanCheck(
            status=check.status,
            seconds=check.seconds,
            errors=len(errors),
            sorries=len(check.holes),
            first_error=errors[0].text[:500] if errors else None,
        )
        self.recorder.note(self._own(row))
        return check

    def judged(self, verdict: Verdict) -> Verdict:
        shared = Ruling.model_fields.keys() & vars(verdict).keys()
        row = Ruling(
            accepted=verdict.accepted,
            seconds=verdict.timings["total"],
            **{name: getattr(verdict, name) for name in shared},
        )
        self.recorder.note(self._own(row))
        self.say(Entry(role="judge", text=f"{verdict.reason}\n{verdict.detail}".strip()))
        return verdict

    def _own(self, event: _E) -> _E:
        return event.model_copy(update={"attempt_id": self.id})
