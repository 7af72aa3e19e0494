"""Lets an attempt go on from where it stood, once the limit that ended it has been raised."""

from typing import Protocol

from flows.attempt import stored_result
from warehouse.records import Outcome
from warehouse.store.recorder import Recorder


class Ended(Protocol):
    """How an attempt ended, and what it had used by then."""

    @property
    def outcome(self) -> Outcome: ...
    @property
    def rounds(self) -> int: ...
    @property
    def seconds(self) -> float: ...
    @property
    def cost_usd(self) -> float | None: ...


def may_go_on(
    ended: Ended, timeout: float, max_cost: float | None = None, max_rounds: int | None = None
) -> bool:
    """Whether these limits leave room where the attempt had run out."""
    if ended.seconds >= timeout:
        return False
    match ended.outcome:
        case "timed_out":
            return True
        case "over_budget":
            return max_cost is None or (ended.cost_usd or 0) < max_cost
        case "unproved" | "rejected":
            return ended.rounds < (max_rounds or 0)
        case _:
            return False


async def reopen(recorder: Recorder, key: str) -> None:
    result = await stored_result(recorder, key)
    assert result
    result.final = False
    await recorder.put(f"{key}/attempt.json", result.model_dump_json())
