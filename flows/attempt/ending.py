"""What the Prefect UI says of an attempt that has ended."""

from __future__ import annotations

import logging
from typing import Any

from prefect.client.schemas.objects import State
from prefect.states import Completed

from flows.attempt.assignment import Assignment
from flows.attempt.result import Result
from flows.progress import log
from flows.tasks import add_to_title
from warehouse.outcomes import explain
from warehouse.store.recorder import Recorder


async def ending(recorder: Recorder, assignment: Assignment, result: Result) -> State[Any]:
    """Writes to the log and the title of the attempt's task, and gives its last state."""
    verdict, settled = result.verdict, result.outcome in ("proved", "refuted")
    may_have_crashed = result.outcome == "unproved" and assignment.prover.learns
    why = explain(
        result.outcome,
        verdict.reason if verdict else None,
        illegal=verdict.illegal if verdict else (),
        untouched=result.solution == assignment.challenge.source and not result.modules,
        final=result.final,
        transcript=await recorder.transcript(result.attempt_id) if may_have_crashed else (),
    )
    result.why = why.label
    parts = [] if settled else [why.sentence]
    if why.evidence:
        parts.append(f"Its last output: “{why.evidence[-300:]}”.")
    if verdict:
        detail = verdict.detail.partition("\n")[0][:300]
        parts.append(f"Judge: {verdict.reason}{f' ({detail})' if detail else ''}.")
    message = " ".join([*parts, f"Attempt {result.attempt_id}"])
    heading = f"{assignment.problem} by {assignment.prover_name}: {result.outcome}."
    log(f"{heading} {message}", logging.INFO if settled else logging.WARNING)
    add_to_title(why.label)
    return Completed(name=result.outcome.title().replace("_", ""), message=message)
