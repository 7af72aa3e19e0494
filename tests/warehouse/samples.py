"""Records with every required field filled, so that a test states only what it is about."""

from datetime import UTC, datetime, timedelta

from warehouse.db.database import open_warehouse
from warehouse.records import Attempt, LlmCall, ProblemRow, Ruling, Run, TheoremRow, ToolCall
from warehouse.store.recorder import Recorder

START = datetime(2030, 1, 1, tzinfo=UTC)


def minute(number):
    return START + timedelta(minutes=number)


def run(kind="sweep", name="bench", **fields):
    return Run(**{"kind": kind, "name": name, "started_at": START} | fields)


def attempt(problem, prover, outcome, cost=0.0, trial=1, **fields):
    given = {
        "attempt_id": f"{problem}-{prover}-{trial}",
        "started_at": START,
        "seconds": 60.0 if outcome else None,
        "cost_complete": cost is not None or outcome is None,
        "proof_lines": 10 if outcome == "proved" else None,
    } | fields
    return Attempt(
        problem=problem, prover=prover, outcome=outcome, cost_usd=cost, trial=trial, **given
    )


def call(cost=1.0, attempt_id="a", **fields):
    given = {"role": "prover", "model": "some-model"} | fields
    return LlmCall(cost_usd=cost, attempt_id=attempt_id, **given)


def tool(attempt_id, kind):
    return ToolCall(attempt_id=attempt_id, tool=kind, kind=kind)


def verdict(attempt_id, reason, axioms=(), detail=""):
    return Ruling(
        attempt_id=attempt_id,
        accepted=reason == "ok",
        reason=reason,
        detail=detail,
        claim="proof",
        axioms=axioms,
        illegal=axioms if reason == "illegal_axiom" else (),
        challenge_hash="c",
        solution_hash="s",
        lean_version="4",
        judge="builtin",
        judge_version="1",
        sandbox="bubblewrap",
        seconds=0.1,
    )


def theorem(name, position=1, **fields):
    given = {
        "theory": "Group",
        "statement": "1 = 1",
        "doc": "",
        "source": f"theorem {name} : 1 = 1 := rfl",
        "is_main": False,
        "uses": (),
        "proved_at": minute(position),
        "prover": "symbolic",
        "attempt_id": None,
        "problem_id": None,
    } | fields
    return TheoremRow(name=name, position=position, **given)


def problem(name, status="open", **fields):
    given = {
        "theory": "Group",
        "statement": "1 = 1",
        "origin": "seed",
        "priority": "high",
        "failures": 0,
    } | fields
    return ProblemRow(problem_id=name, name=name, status=status, **given)


async def record(store, *records, subject="s"):
    async with Recorder(store, subject) as recorder:
        recorder.note(*records)


def ask(store, home, sql):
    with open_warehouse(store, home) as warehouse:
        return warehouse.query(sql).rows
