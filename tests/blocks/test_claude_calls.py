"""Calls of the model: what is sent, what is recorded, and each way in which a call fails."""

import asyncio
import socket
import threading
import typing

import anthropic
import pytest

from blocks.claude import Claude
from blocks.llm.calls import FIRST_TRIES, TRIES, Request
from blocks.llm.prices import Tokens, price_of
from blocks.llm.stream import ReplyStream
from blocks.llm.structured import Question, ask
from blocks.meter import Meter, OverBudget
from blocks.provers.blueprint.model.revision import Revision
from blocks.provers.claude import ClaudeProver
from blocks.trace import Trace
from lean.errors import BadInput, Fault, Refused
from tests.messages.script import fail, refuse, say, think, use
from tests.messages.server import KEY, serving
from tests.processes import until
from tests.warehouse.stores import all_text
from warehouse.records import LlmCall

HELLO = Request("tester", "hash", "Be brief.", [{"role": "user", "content": "Hello"}])


async def reply(trace):
    return await (await ClaudeProver().connect()).reply(trace, HELLO)


async def calls(trace):
    return sorted(await trace.recorder.rows(LlmCall), key=lambda call: call.at)


def test_each_kind_of_token_has_its_price():
    price = price_of("claude-opus-5-5")
    costs = {kind: price.cost(Tokens(**{kind: 10**6})) for kind in vars(Tokens())}
    assert costs == {
        "input": 4,
        "output": 20,
        "cache_read": 0.2,
        "cache_write_5m": 5,
        "cache_write_1h": 8,
    }


def test_each_public_model_of_the_sdk_has_a_price_and_its_own_limits():
    named = typing.get_args(typing.get_args(anthropic.types.Model)[0])
    prices = {name: price_of(name) for name in named if "mythos" not in name}
    limits = {name: (price.context, price.reply_limit) for name, price in prices.items()}
    assert limits["claude-opus-5-6"] == (1_000_000, 128_000)
    assert limits["claude-haiku-4-5-20251001"] == (200_000, 64_000)
    costs = [prices["claude-haiku-5-5"].cost(Tokens(input=n)) for n in (100_000, 200_000)]
    assert costs == pytest.approx([0.01, 0.1])


@pytest.mark.parametrize(
    "limit",
    [
        fail(429, "No.").but(details={"error_code": "enforced_spend_limit_reached"}, headers={}),
        fail(429, "No.").but(details={"error_code": "contract_spend_limit_reached"}),
        fail(429, "This would exceed your account's rate limit").but(headers={"retry-after": 9000}),
        fail(400, "You have reached your specified workspace API usage limits."),
    ],
)
async def test_a_spend_or_subscription_limit_is_not_retried(monkeypatch, trace, limit):
    with serving(monkeypatch, [limit]), pytest.raises(BadInput, match="reached a limit"):
        await reply(trace)
    assert [row.cost_usd for row in await calls(trace)] == [0]


@pytest.mark.parametrize(("category", "billed"), [("reasoning_extraction", True), ("cyber", False)])
async def test_a_refusal_is_told_with_its_reason_and_billed_as_documented(
    monkeypatch, trace, category, billed
):
    question = Question("coordinator", "Plan.", "A theorem.", Revision)
    script, told = [refuse(category, "Not this.")], rf"refused \({category}\)\. Not this\."
    with serving(monkeypatch, script) as server, pytest.raises(Refused, match=told) as raised:
        await ask(await ClaudeProver().connect(), trace, question)
    [row] = await calls(trace)
    assert (row.stop_reason, row.error) == ("refusal", str(raised.value))
    assert row.cost_usd == pytest.approx(server.dollars() * billed)
    assert "reasoning" not in str(server.asked[0].body)


async def test_a_model_without_a_price_is_refused_with_a_line_that_adds_it(monkeypatch, tmp_path):
    monkeypatch.setenv("THEORYMILL_MODEL", "claude-unheard-of")
    with serving(monkeypatch):
        with pytest.raises(BadInput, match="THEORYMILL_PRICES") as refusal:
            await ClaudeProver().preflight()
        line = str(refusal.value).partition("the line: ")[2].partition(" (")[0]
        (tmp_path / "p.toml").write_bytes(b"\xef\xbb\xbf" + line.encode() + b"\r\n")
        monkeypatch.setenv("THEORYMILL_PRICES", str(tmp_path / "p.toml"))
        assert "anthropic" in await ClaudeProver().preflight()
    assert price_of("claude-opus-4-5-20251101").input == 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("models.x = {input = -1, output = 1}", "models.x.input"),
        ("models.x = {input = nan, output = 1}", "models.x.input"),
        ("models.x = {input = 1}", "models.x.output"),
        ("models.x = {", "not TOML"),
    ],
)
def test_a_wrong_price_table_is_refused(monkeypatch, tmp_path, text, cause):
    (tmp_path / "p.toml").write_text(text)
    monkeypatch.setenv("THEORYMILL_PRICES", str(tmp_path / "p.toml"))
    with pytest.raises(BadInput, match=cause):
        price_of("x")


async def test_calls_are_recorded_as_they_were_served(monkeypatch, trace):
    with serving(monkeypatch, [think("Hm.") + say("Hi."), say("Hi again.")]) as server:
        assert [(await reply(trace)).text for _ in range(2)] == ["Hi.", "Hi again."]
    rows = await calls(trace)
    assert [row.model_dump(include=set(server.served[0])) for row in rows] == server.served
    assert rows[0].cache_write_1h_tokens == rows[1].cache_read_tokens > 0
    assert (rows[0].role, rows[0].prompt_hash, rows[0].stop_reason) == (
        "tester",
        "hash",
        "end_turn",
    )
    assert trace.meter.spent == pytest.approx(server.dollars())
    assert server.asked[0].body["thinking"]["type"] == "adaptive"


async def test_rate_limits_and_overload_are_waited_out_and_recorded_as_free(monkeypatch, trace):
    with serving(monkeypatch, [fail(429), fail(529), fail(500), say("Hi.")]):
        assert (await reply(trace)).text == "Hi."
    failed = (await calls(trace))[:3]
    assert [(row.error[:3], row.cost_usd) for row in failed] == [("429", 0), ("529", 0), ("500", 0)]


async def test_lasting_overload_is_a_fault(monkeypatch, trace):
    monkeypatch.setattr("blocks.llm.calls._answered", set())
    with serving(monkeypatch, [*[fail(529)] * FIRST_TRIES, say("Hi."), *[fail(529)] * TRIES]):
        with pytest.raises(Fault, match=f"{FIRST_TRIES} times .529"):
            await reply(trace)
        await reply(trace)
        with pytest.raises(Fault, match=f"{TRIES} times .529"):
            await reply(trace)
    assert len(await calls(trace)) == FIRST_TRIES + 1 + TRIES


@pytest.mark.parametrize("fault", ["error", "cut", "drop"])
async def test_a_broken_stream_is_paid_for_and_asked_again(monkeypatch, trace, fault):
    monkeypatch.setattr("blocks.llm.calls._backoff", lambda _: 0)
    with serving(monkeypatch, [say("x" * 300).but(fault=fault), say("Whole.")]) as server:
        assert (await reply(trace)).text == "Whole."
    broken, whole = await calls(trace)
    assert broken.error and not whole.error
    assert broken.cache_write_1h_tokens == server.served[0]["cache_write_1h_tokens"] > 0
    assert broken.output_tokens == 100
    assert trace.meter.spent == pytest.approx(broken.cost_usd + whole.cost_usd)
    assert not trace.cost_complete


async def test_a_call_cancelled_in_mid_stream_is_recorded(monkeypatch, trace):
    with serving(monkeypatch, [say("x" * 300).but(fault="hang")]):
        # Held here, to see when the client has read what was sent.
        call = ReplyStream((await ClaudeProver().connect()).arguments(HELLO))
        monkeypatch.setattr("blocks.llm.calls.ReplyStream", lambda *_: call)
        task = asyncio.create_task(reply(trace))
        await until(lambda: call.streamed_bytes == 300)
        [begun] = await calls(trace)
        assert begun.in_flight and begun.cost_usd is None
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
    [row] = await calls(trace)
    assert (row.error, row.output_tokens) == ("cancelled", 100)
    assert not await trace.recorder.in_flight(trace.id)
    assert trace.meter.spent == row.cost_usd > 0


@pytest.mark.parametrize("cut", [use("write_file", path="A.lean", text="x" * 99), think("Long.")])
async def test_a_block_that_was_cut_is_dropped(monkeypatch, trace, cut):
    with serving(monkeypatch, [(use("check") + cut).but(stop_reason="max_tokens")]):
        answer = await reply(trace)
    assert not answer.complete
    assert [block["name"] for block in answer.content] == ["check"]


async def test_a_reply_that_broke_its_schema_is_discarded(monkeypatch, trace):
    broken = (use("check") + say("Hm.")).but(stop_reason="schema_enforcement_failed")
    with serving(monkeypatch, [broken]):
        assert (await reply(trace)).content == []


async def test_retries_stop_at_the_cap(monkeypatch, recorder):
    script = [say("x" * 3000).but(fault="cut")]
    with serving(monkeypatch, script), pytest.raises(OverBudget):
        await reply(Trace(recorder, Meter(0.01)))


async def test_parallel_calls_share_one_limit_and_overshoot_by_those_in_flight(
    monkeypatch, recorder
):
    monkeypatch.setenv("THEORYMILL_MAX_CALLS", "2")
    meter, pair = Meter(0.5), threading.Barrier(2, timeout=60)

    def script(_):
        pair.wait()
        return say("Dear.").but(output_tokens=50_000)

    with serving(monkeypatch, script) as server:
        tries = (reply(Trace(recorder, meter.within(None))) for _ in range(10))
        outcomes = await asyncio.gather(*tries, return_exceptions=True)
    assert server.most_at_once == len(server.served) == 2
    assert sum(isinstance(each, OverBudget) for each in outcomes) == 8


async def test_a_wrong_key_is_bad_input_and_is_written_nowhere(monkeypatch, trace):
    with serving(monkeypatch):
        monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-wrong-secret")
        for failing in (ClaudeProver().preflight(), reply(trace)):
            with pytest.raises(BadInput, match="key was refused") as refusal:
                await failing
            assert "sk-wrong-secret" not in str(refusal.value)
    assert len(await calls(trace)) == 1
    assert "sk-wrong-secret" not in all_text(trace.recorder.store)


async def test_a_missing_key_is_bad_input(monkeypatch, home):
    with serving(monkeypatch):
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        monkeypatch.setenv("HOME", str(home))
        monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
        with pytest.raises(BadInput, match="Set ANTHROPIC_API_KEY"):
            await ClaudeProver().preflight()


async def test_an_address_where_nothing_listens_is_bad_input(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        claude = Claude(api_key=KEY, base_url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(BadInput, match="Cannot reach 127"):
            await ClaudeProver(claude=claude).preflight()


async def test_a_saved_block_supplies_the_key_and_never_shows_it(monkeypatch, trace, prefect):
    name = f"test-{trace.id}"
    with serving(monkeypatch, [say("Hi.")]) as server:
        block = Claude(api_key=KEY, base_url=server.url)
        await block.save(name)
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        monkeypatch.setenv("THEORYMILL_CLAUDE_BLOCK", name)
        assert (await reply(trace)).text == "Hi."
        prover = ClaudeProver(claude=block)
        assert KEY not in f"{prover!r} {prover.model_dump_json()} {await prover.connect()!r}"
        monkeypatch.setenv("THEORYMILL_CLAUDE_BLOCK", "absent")
        with pytest.raises(BadInput, match="no saved block"):
            await reply(trace)
