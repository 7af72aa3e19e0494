"""The metering gateway, between a command in the real sandbox and a scripted model."""

import asyncio
import socket
import sys
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from pydantic import ValidationError

from blocks.llm.prices import Tokens
from blocks.meter import OverBudget
from blocks.provers.external import CommandProver
from blocks.provers.external.gateway import apis, server
from blocks.provers.registry import prover_type
from lean.errors import BadInput, Fault
from lean.runtime.process import NO_SANDBOX
from tests.blocks.provers.external.jobs import KEY, rows, said, until
from tests.blocks.provers.external.scripted import CALL, PRICE, scripted_model
from warehouse.records import LlmCall

CALLER = str(Path(__file__).with_name("caller.py"))
TOOLS = "tools=[{'name': 'own'}]"


def caller(*lines, **keys):
    return CommandProver(command=[sys.executable, "-S", CALLER, *lines], network="model", **keys)


async def printed(job, *lines, **keys):
    await caller(*lines, **keys).work(job)
    return (job.workspace / "out").read_text()


def show(expression):
    return f"open('out', 'w').write(str({expression}))"


@pytest.fixture
def other():
    """The port of a server on this machine's loopback."""
    with scripted_model(socket.create_server(("127.0.0.1", 0))) as started:
        yield urlsplit(started.url).port


async def test_an_agent_has_a_token_of_its_own_and_no_way_out_but_the_model(job, upstream, other):
    seen = await printed(job, show("dict(os.environ)"), "open('token', 'w').write(TOKEN)")
    assert KEY not in seen and upstream.url not in seen
    assert "OPENAI_BASE_URL" in seen and "OPENAI_API_KEY" in seen
    assert (job.trace.cost_usd, job.trace.cost_complete) == (0, True)

    model = urlsplit(upstream.url).port
    ways = f"reaches({other}), reaches({model}), fetch({other}, False), fetch({other}, True)"
    calls = "call(token=open('token').read())[0], call()[0]"
    assert await printed(job, show(f"({ways}, {calls})")) == "(False, False, 403, 403, 401, 200)"
    assert [(each["x-api-key"], each["Authorization"]) for each in upstream.headers] == [
        (KEY, None)
    ]
    assert caller().paid and caller().closed_book


async def test_an_allowed_host_is_reached_through_the_proxy_and_no_other(job, upstream, other):
    model, allow = urlsplit(upstream.url).port, [f"127.0.0.1:{other}"]
    ways = f"[fetch(port, tunnel) for port in ({other}, {model}) for tunnel in (False, True)]"
    by_variables = f"urlopen('http://127.0.0.1:{other}/y').read()"
    lines = "from urllib.request import urlopen", show(f"({ways}, {by_variables})")
    assert await printed(job, *lines, allow=allow) == str(
        (["page /x", "page /x", 403, 403], b"page /y")
    )
    assert not caller(allow=allow).closed_book


def test_a_host_is_allowed_by_its_whole_name_on_the_ports_of_the_web():
    allow = ["a.example", "*.b.example:8080"]
    assert server.allowed(allow, "a.example", 443) and server.allowed(allow, "x.b.example", 8080)
    for host, port in [("a.example", 22), ("xa.example", 443), ("x.b.example", 443)]:
        assert not server.allowed(allow, host, port)


WAYS = {
    "messages": "while call()[0] == 200: pass",
    "a stream": "while call(stream=True)[0] == 200: pass",
    "responses": "for n in range(9): call('/v1/responses', stream=n % 2)",
    "chat without usage": "while (got := call('/v1/chat/completions', stream=True))[0] == 200:\n"
    "  assert 'usage' not in got[1]",
    "hanging up": "for _ in range(20): send(stream=True).close()\ncall()",
    "all at once": "for each in [send() for _ in range(20)]: each.getresponse().read()",
    "for ever": "while True: call()",
}


@pytest.mark.parametrize("way", WAYS)
async def test_a_command_is_stopped_at_the_cap_however_it_calls(job, upstream, way, monkeypatch):
    monkeypatch.setattr(server, "_GRACE", 0)
    job.trace.meter.cap = 2.5 * CALL
    with pytest.raises(OverBudget):
        await caller(WAYS[way]).work(job)
    assert upstream.replies == len(await rows(job.trace, LlmCall)) == 3
    assert (job.trace.cost_usd, job.trace.cost_complete) == (pytest.approx(3 * CALL), True)


async def test_a_stream_arrives_as_it_was_sent_also_without_a_sandbox(job, upstream):
    job = replace(
        job, lean=replace(job.lean, project=replace(job.lean.project, sandbox=NO_SANDBOX))
    )
    usage = {"include_usage": True}
    ask = show(f"call('/v1/chat/completions', stream=True, stream_options={usage})[1]")
    through = await printed(job, ask)
    direct = f"GATEWAY = '{urlsplit(upstream.url).netloc}'"
    assert through == await printed(job, direct, ask)
    assert "usage" in through and job.trace.spent == pytest.approx(CALL)


async def test_what_tokens_do_not_pay_for_is_refused_and_never_sent(job, upstream):
    page = {"type": "document", "source": {"type": "url", "url": f"{upstream.url}/proof.pdf"}}
    refused = [
        "call('/v1/messages/batches')",
        "call('/v1/responses', background=True)",
        "call(tools=[{'type': 'web_search_20250305', 'name': 'web_search'}])",
        f"call(messages=[{{'content': [{page}]}}])",
        "call(speed='fast')",
        "call(model='unpriced')",
    ]
    with pytest.raises(BadInput, match="'unpriced' has no known price"):
        await printed(job, show(f"[each[0] for each in [{', '.join(refused)}]]"))
    assert (job.workspace / "out").read_text() == str([404, 400, 400, 400, 400, 400])
    assert not upstream.headers
    assert "web_search" in await said(job.trace, "note")
    assert await printed(job, show("call(model='unpriced')[0]"), price=PRICE) == "200"


async def test_a_failing_api_is_no_miss_and_one_without_usage_stops_the_run(job, upstream):
    for status, error in [(401, BadInput), (529, Fault)]:
        upstream.turns = [status]
        with pytest.raises(error, match="scripted failure"):
            await caller(f"call({TOOLS})").work(job)
    upstream.turns = [400]
    await caller(f"call({TOOLS})").work(job)
    assert (job.trace.cost_usd, job.trace.cost_complete) == (0, True)

    upstream.reports_usage = False
    with pytest.raises(BadInput, match="reports no usage"):
        await caller("for _ in range(5): call('/v1/chat/completions', stream=True)").work(job)
    assert (upstream.replies, job.trace.cost_usd) == (1, None)


async def test_a_call_in_flight_when_the_time_is_up_has_a_row_of_unknown_cost(job, upstream):
    upstream.turns = [None]
    working = asyncio.create_task(caller(f"call({TOOLS})").work(job))

    async def asked():
        return upstream.requests

    await until(asked)
    assert [row.in_flight for row in await rows(job.trace, LlmCall)] == [True]
    working.cancel()
    await asyncio.wait([working])
    [row] = await rows(job.trace, LlmCall)
    assert (row.error, row.cost_usd, job.trace.cost_complete) == ("cancelled", None, False)


def test_compaction_and_cache_writes_are_counted():
    writes = {"cache_creation_input_tokens": 7, "cache_creation": {"ephemeral_1h_input_tokens": 3}}
    parts = [{"input_tokens": 100, "output_tokens": 10}, {"input_tokens": 1} | writes]
    assert apis.anthropic_tokens({"input_tokens": 1, "iterations": parts}) == Tokens(
        101, 10, 0, 4, 3
    )


async def test_settings_that_would_defeat_the_gateway_are_refused(upstream, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    for name in ("MY_KEY", "OPENAI_API_KEY"):
        with pytest.raises(BadInput, match=f"names {name}, but the gateway keeps the key"):
            await caller(env=[name]).preflight()
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "no url")
    with pytest.raises(BadInput, match="ANTHROPIC_BASE_URL is not a URL"):
        await caller().preflight()
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(name)
    with pytest.raises(BadInput, match="needs a key"):
        await caller().preflight()
    cases = [
        ("command", {"command": ["x"], "allow": ["a.example"]}, "adds hosts to the gateway"),
        ("claude-code", {"network": "model", "allow": ["https://a.example/"]}, "allow"),
        ("codex", {"model": "m", "network": "model", "sign_in": "a"}, "cannot renew"),
        ("opencode", {"model": "other/m", "network": "model"}, "and not other"),
    ]
    for kind, keys, cause in cases:
        with pytest.raises(ValidationError, match=cause):
            prover_type(kind)(**keys)
