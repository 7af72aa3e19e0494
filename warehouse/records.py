"""The rows of the warehouse's tables, as they are written to the store."""

import secrets
from datetime import UTC, datetime
from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

Outcome = Literal["proved", "refuted", "unproved", "rejected", "timed_out", "over_budget", "error"]
Priority = Literal["high", "medium", "low"]


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    """Unique across machines, and sorted by time."""
    return f"{now():%Y%m%d-%H%M%S}-{secrets.token_hex(5)}"


class Record(BaseModel):
    """One row. Of the records that agree in `key`, the one with the latest `at` is the row."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    table: ClassVar[str]
    key: ClassVar[tuple[str, ...]]

    at: datetime = Field(default_factory=now)
    #: The theory, sweep or file that the work is for. The recorder fills this and `run_id`.
    subject: str = ""
    run_id: str = ""


class Run(Record):
    """Written when a run starts, and again when it ends."""

    table = "runs"
    key = ("run_id",)

    kind: Literal["construct", "compress", "sweep", "prove", "rejudge"]
    name: str
    started_at: datetime
    ended_at: datetime | None = None
    stop_reason: str | None = None
    config: dict[str, JsonValue] = {}
    versions: dict[str, str] = {}


class Attempt(Record):
    """Written without an outcome when an attempt starts, and again when it ends."""

    table = "attempts"
    key = ("attempt_id",)

    attempt_id: str
    problem: str
    prover: str
    trial: int = 1
    started_at: datetime
    outcome: Outcome | None = None
    reason: str | None = None
    detail: str | None = None
    rounds: int = 0
    seconds: float | None = None
    cost_usd: float | None = None
    #: False when some of the spending could not be seen, so that `cost_usd` is a lower bound.
    cost_complete: bool = True
    proof_lines: int | None = None
    metaprograms: bool | None = None
    #: False when the run's cap rather than its own stopped it: it is no miss, and will go on.
    final: bool = True
    #: Whether the prover could reach nothing but its model, in every round.
    closed_book: bool | None = None


class Event(Record):
    """Something that happened once, in an attempt or in a theorist's call."""

    key = ("id",)

    id: str = Field(default_factory=new_id)
    #: The trace fills this.
    attempt_id: str = ""


class LlmCall(Event):
    table = "llm_calls"

    role: str
    model: str | None
    prompt_hash: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_5m_tokens: int | None = None
    cache_write_1h_tokens: int | None = None
    cost_usd: float | None = None
    seconds: float | None = None
    stop_reason: str | None = None
    error: str | None = None
    #: True as the call begins and False as it ends. `None` for one that is only seen afterwards.
    in_flight: bool | None = None


class ToolCall(Event):
    table = "tool_calls"

    tool: str
    kind: Literal["bash", "mcp", "other"]
    seconds: float | None = None
    failed: bool = False


class LeanCheck(Event):
    table = "lean_checks"

    status: str
    seconds: float
    errors: int
    sorries: int
    first_error: str | None = None


class Ruling(Event):
    """A verdict of the judge."""

    table = "verdicts"

    accepted: bool
    reason: str
    detail: str
    claim: str
    axioms: tuple[str, ...]
    illegal: tuple[str, ...] = ()
    challenge_hash: str
    solution_hash: str
    lean_version: str
    judge: str
    judge_version: str
    sandbox: str
    metaprograms: bool | None = None
    seconds: float


class TheoremRow(Record):
    """A theorem of a `Derived.lean`. One that has left the file is no row."""

    table = "theorems"
    key = ("subject", "name")

    name: str
    theory: str
    present: bool = True
    position: int
    statement: str
    doc: str
    source: str
    is_main: bool
    uses: tuple[str, ...]
    proved_at: datetime
    prover: str | None
    attempt_id: str | None
    problem_id: str | None


class ProblemRow(Record):
    table = "problems"
    key = ("subject", "problem_id")

    problem_id: str
    theory: str
    name: str
    statement: str
    origin: str
    priority: Priority
    status: Literal["open", "proved", "refuted", "dropped", "covered"]
    failures: int
    #: The attempt that settled it, and for a refuted problem the Lean source of the disproof.
    attempt_id: str | None = None
    disproof: str | None = None


class Compression(Record):
    """What one run of `compress` did to a `Derived.lean`."""

    table = "compressions"
    key = ("subject", "id")

    id: str = Field(default_factory=new_id)
    theory: str
    shortened: int
    proof_size_before: int
    proof_size_after: int
    independent_before: int
    independent_after: int
    citations_before: int
    citations_after: int


TABLES: dict[str, type[Record]] = {
    kind.table: kind
    for kind in (
        Run,
        Attempt,
        LlmCall,
        ToolCall,
        LeanCheck,
        Ruling,
        TheoremRow,
        ProblemRow,
        Compression,
    )
}


class Entry(BaseModel):
    """One step of a transcript."""

    model_config = ConfigDict(frozen=True)

    at: datetime = Field(default_factory=now)
    role: Literal[
        "system", "user", "assistant", "thinking", "tool_call", "tool_result", "judge", "note"
    ]
    text: str
    #: The tool, or the agent among several, that the step belongs to.
    name: str | None = None
