"""How an attempt stands: its `attempt.json` in the store, and its row in the warehouse."""

from __future__ import annotations

import contextlib
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import from_json

from lean.errors import BadInput
from lean.judge.verdict import Verdict
from warehouse.records import Attempt, Outcome, new_id, now
from warehouse.store.recorder import Recorder
from warehouse.store.store import Store


class Result(BaseModel):
    """How an attempt stands, as kept at `<key>/attempt.json`."""

    format: Literal[1] = 1
    attempt_id: str = Field(default_factory=new_id)
    started_at: datetime = Field(default_factory=now)
    outcome: Outcome = "error"
    #: False while it runs, after a fault, and when the run's cap rather than its own stopped it.
    final: bool = False
    detail: str = ""
    rounds: int = 0
    seconds: float = 0.0
    cost_usd: float | None = 0.0
    cost_complete: bool = True
    verdict: Verdict | None = None
    #: What was judged last.
    solution: str = ""
    modules: dict[str, str] = {}
    #: A round has ended, and the judge has yet to rule on what it left.
    unjudged: bool = False
    #: How it ended, in a few words. Only the process that made the attempt knows.
    why: str = Field("", exclude=True)
    #: Unknown for an attempt that an earlier release began.
    closed_book: bool | None = None


async def stored_result(recorder: Recorder, key: str) -> Result | None:
    text = await recorder.get(f"{key}/attempt.json")
    return None if text is None else read_result(recorder.store, key, text)


def read_result(store: Store, key: str, text: str) -> Result:
    """Of a file that was cut short the id is enough: the attempt goes on from its workspace."""
    with contextlib.suppress(ValidationError):
        return Result.model_validate_json(text)
    with contextlib.suppress(ValueError, KeyError, TypeError):
        head = from_json(text, allow_partial=True)
        kept = {name: head[name] for name in ("started_at", "seconds") if name in head}
        return Result(format=head["format"], attempt_id=head["attempt_id"], **kept)
    raise BadInput(
        f"{store.location}/{key}/attempt.json is damaged, or is from a later theorymill. "
        "Restore it, or delete it to make the attempt anew."
    )


def attempt_row(
    problem: str, prover: str, trial: int, result: Result, outcome: Outcome | None
) -> Attempt:
    """Without an outcome, the row of an attempt that is under way."""
    lines = "\n".join([result.solution, *result.modules.values()]).splitlines()
    solved = outcome in ("proved", "refuted")
    return Attempt(
        attempt_id=result.attempt_id,
        problem=problem,
        prover=prover,
        trial=trial,
        started_at=result.started_at,
        outcome=outcome,
        final=result.final or outcome is None,
        reason=result.verdict and result.verdict.reason,
        detail=result.detail or None,
        rounds=result.rounds,
        seconds=result.seconds if outcome else None,
        cost_usd=result.cost_usd if outcome else None,
        cost_complete=result.cost_complete,
        closed_book=result.closed_book,
        metaprograms=result.verdict.metaprograms if solved and result.verdict else None,
        proof_lines=sum(1 for line in lines if line.strip()) if solved else None,
    )
