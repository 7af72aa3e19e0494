"""The attempt, which both jobs come down to. Start reading at `rounds.py`."""

from flows.attempt.assignment import Assignment, RunContext
from flows.attempt.result import Result, attempt_row, read_result, stored_result
from flows.attempt.rounds import attempt

__all__ = [
    "Assignment",
    "Result",
    "RunContext",
    "attempt",
    "attempt_row",
    "read_result",
    "stored_result",
]
