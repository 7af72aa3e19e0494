import asyncio
from dataclasses import replace
from types import SimpleNamespace

import pytest

from blocks.trace import Trace
from flows import tasks
from flows.attempt import Assignment, Result, attempt, rounds, stored_result
from flows.attempt.workspace import Backup
from flows.service import lease
from lean.syntax.challenge import Challenge
from warehouse.errors import Unreachable, WarehouseError
from warehouse.records import Attempt, LlmCall
from warehouse.store.recorder import Recorder

CHALLENGE = Challenge("theorem t : 1 + 1 = 2 := sorry\n", ("t",))
PROOF = CHALLENGE.source.replace("sorry", "rfl")
CHEAT = "theorem t : True := trivial\n"


def assignment(work, paid=False, **more):
    prover = SimpleNamespace(work=work, paid=paid, learns=True, closed_book=True, redact=str)
    return Assignment("proofs/test/t", "t", CHALLENGE, "scripted", prover, **more)


async def test_a_round_hears_why_the_last_failed_and_a_result_is_not_paid_for_twice(context):
    heard = []

    async def work(job):
        heard.append(job.feedback and job.feedback.reason)
        job.solution.write_text(PROOF if job.feedback else CHEAT)

    first = await attempt(context, assignment(work, timeout=600))
    assert (first.outcome, first.rounds, first.solution) == ("proved", 2, PROOF)
    assert (await attempt(context, assignment(work, timeout=600))).attempt_id == first.attempt_id
    assert heard == [None, "statement_mismatch"]


@pytest.mark.parametrize(("left", "outcome"), [(CHEAT, "rejected"), (CHALLENGE.source, "unproved")])
async def test_a_prover_that_repeats_itself_is_stopped(context, left, outcome):
    async def work(job):
        job.solution.write_text(left)

    result = await attempt(context, assignment(work, timeout=600))
    assert (result.outcome, result.rounds, result.final) == (outcome, 3, True)


@pytest.mark.parametrize(("left", "outcome"), [(PROOF, "proved"), (CHEAT, "timed_out")])
async def test_what_a_timeout_leaves_is_judged(context, left, outcome):
    async def work(job):
        job.solution.write_text(left)
        await asyncio.Event().wait()

    assert (await attempt(context, assignment(work, timeout=1))).outcome == outcome
    assert (await stored_result(context.recorder, "proofs/test/t")).solution == left


@pytest.mark.parametrize("interrupted", ["the prover", "the judge"])
async def test_a_proof_that_an_interruption_left_unjudged_is_not_paid_for_again(
    context, monkeypatch, interrupted
):
    begun, stuck = [], asyncio.Event()

    async def hang(*_, **__):
        stuck.set()
        await asyncio.Event().wait()

    async def work(job):
        begun.append(job.round)
        job.solution.write_text(PROOF)
        if interrupted == "the prover":
            await hang()

    with monkeypatch.context() as patch:
        patch.setattr(context.lean.judge, "rule", hang)
        first = asyncio.create_task(attempt(context, assignment(work, timeout=600)))
        await stuck.wait()
        first.cancel()
        await asyncio.wait([first])
    result = await attempt(context, assignment(work, timeout=600))
    assert (result.outcome, result.rounds, begun) == ("proved", 1, [1]) and result.seconds > 0


async def test_a_link_out_of_the_workspace_is_no_solution(context, tmp_path):
    (answer := tmp_path / "Answer.lean").write_text(PROOF)

    async def work(job):
        job.solution.unlink()
        job.solution.symlink_to(answer)

    result = await attempt(context, assignment(work, timeout=600, max_rounds=1))
    assert result.outcome != "proved" and result.solution == ""


async def test_an_outage_of_the_store_does_not_use_up_a_paid_attempts_time(context, monkeypatch):
    put, switched_off = context.recorder.store.put, asyncio.Event()

    def put_if_on(*arguments):
        if switched_off.is_set():
            raise Unreachable("It is switched off.")
        put(*arguments)

    async def work(job):
        switched_off.set()
        asyncio.get_running_loop().call_later(2.5, switched_off.clear)
        await context.recorder.put("proofs/test/note", "")
        job.solution.write_text(PROOF)

    monkeypatch.setattr(context.recorder.store, "put", put_if_on)
    assert (await attempt(context, assignment(work, paid=True, timeout=2))).outcome == "proved"


@pytest.fixture(params=["folder", "bucket"])
async def on_each_store(request, context, minio):
    store = minio.new_bucket().open() if request.param == "bucket" else context.recorder.store
    async with Recorder(store, "test") as recorder:
        yield replace(context, recorder=recorder)


async def test_a_run_that_lost_its_lease_replaces_no_result_and_no_row(on_each_store, monkeypatch):
    context = on_each_store
    recorder, key = context.recorder, "proofs/test/t/attempt.json"
    # As if it were suspended: it does not beat, and so does not see that it was taken over.
    monkeypatch.setattr(lease, "BEAT_SECONDS", 3600)
    monkeypatch.setattr(tasks, "_step", tasks._step.with_options(retries=0))
    theirs = Result(outcome="proved", final=True).model_dump_json().encode()

    async def work(job):
        recorder.store.put("lease/00000002.json", b"{}")
        recorder.store.put(key, theirs)
        await job.trace.called(LlmCall(role="prover", model="m", cost_usd=1))

    with pytest.raises(WarehouseError, match="given up for dead"):
        async with lease.holding(recorder.store, "lease", "It") as held:
            recorder.guard = held.confirm
            await attempt(context, assignment(work, timeout=600, max_rounds=1))
    assert recorder.store.get(key) == theirs and await recorder.spent() == 1
    assert [row.outcome for row in await recorder.rows(Attempt)] == [None]
    with pytest.raises(WarehouseError, match="given up for dead"):
        await recorder.create("journal/00000001.json", "{}")


async def test_a_call_that_a_kill_cut_off_leaves_the_attempts_cost_incomplete(context):
    earlier = Result()
    await context.recorder.put("proofs/test/t/attempt.json", earlier.model_dump_json())
    Trace(context.recorder, context.meter, earlier.attempt_id).calling(LlmCall(role="r", model="m"))

    async def work(job):
        await job.trace.called(LlmCall(role="prover", model="m", cost_usd=1))

    result = await attempt(context, assignment(work, paid=True, timeout=600, max_rounds=1))
    assert (result.cost_usd, result.cost_complete) == (1, False)


async def test_a_long_attempt_rarely_rewrites_its_result(context, monkeypatch):
    """Its clock goes on by 2 seconds at each look at its workspace, for an hour."""
    looks, written, save, put = [], [], Backup.save, context.recorder.put
    monkeypatch.setattr(rounds, "_SAVE_EVERY", 0)
    monkeypatch.setattr(rounds._Attempt, "_now", lambda _: 2.0 * len(looks))
    monkeypatch.setattr(Backup, "save", lambda it: looks.append(it) or save(it))
    monkeypatch.setattr(context.recorder, "put", lambda *it: written.append(it[0]) or put(*it))

    async def work(job):
        while len(looks) < 1800:
            await asyncio.sleep(0.01)

    result = await attempt(context, assignment(work, timeout=10**6, max_rounds=1))
    assert result.seconds >= 3600 and written.count("proofs/test/t/attempt.json") < 130
