"""The real Claude Code, Codex and opencode, against a scripted model."""

import asyncio
import base64
import json
import os
from collections import Counter
from pathlib import Path

import pytest

from blocks.meter import OverBudget
from blocks.provers.external.agents import sign_in
from blocks.provers.registry import prover_type
from lean.errors import BadInput, Fault
from tests.blocks.provers.external.jobs import KEY, PROOF, PROVE, rows, said, until, write
from tests.blocks.provers.external.scripted import (
    CACHED,
    CALL,
    INPUT,
    OUTPUT,
    PRICE,
    Use,
    mcp,
    shell,
    subagent,
)
from tests.warehouse.stores import all_text
from warehouse.records import LlmCall, ToolCall, now

KINDS = ["claude-code", "codex", "opencode"]
DIAGNOSE = "lean_diagnostic_messages"
#: opencode takes seconds to read its own list of thousands of models. One test lets it.
CATALOGUE = Path(__file__).with_name("catalogue.json")


@pytest.fixture(autouse=True)
def short_catalogue(monkeypatch):
    monkeypatch.setenv("OPENCODE_MODELS_PATH", str(CATALOGUE))


def preset(kind, env=(), **keys):
    catalogue = [name for name in ["OPENCODE_MODELS_PATH"] if name in os.environ]
    own = {
        "claude-code": {"env": [*env]},
        "codex": {"env": [*env], "model": "scripted", "price": PRICE},
        "opencode": {"env": [*env, *catalogue], "read": [CATALOGUE]},
    }[kind]
    return prover_type(kind)(**own | keys)


@pytest.fixture
def skills(tmp_path):
    """In the layout of lean4-skills."""
    plugin = tmp_path / "my skills/plugins/lean4"
    write(plugin / ".claude-plugin/plugin.json", '{"name": "lean4"}')
    write(plugin / "skills/lean4/SKILL.md", "---\nname: lean4\ndescription: Proves\n---\nOMEGA-TIP")
    write(plugin / "commands/autoprove.md", "---\ndescription: Goes on\n---\nGo on.")
    write(plugin / "bin/lean4-skills-tip", "#!/bin/sh\necho HELPER-RAN")
    return tmp_path / "my skills"


async def kinds_of_tools(trace):
    return Counter(call.kind for call in await rows(trace, ToolCall))


@pytest.mark.parametrize("kind", KINDS)
async def test_an_agent_with_mcp_and_skills_is_parsed_into_calls_tokens_and_cost(
    kind, offline_job, model, skills
):
    job = offline_job
    model.turns = [
        {
            "claude-code": Use("Skill", {"skill": "lean4:lean4"}),
            "codex": shell(kind, "cat ~/.agents/skills/lean4/SKILL.md"),
            "opencode": Use("skill", {"name": "lean4"}),
        }[kind],
        mcp(kind, "lean-lsp", DIAGNOSE, file_path=str(job.solution)),
        shell(kind, f"{PROVE}; lean4-skills-tip; git commit -qam Fill; git log; echo {KEY}; false"),
        "Proved it.",
    ]
    prover = preset(kind, mcp=["lean-lsp"], skills=skills, workflow="autoprove", effort="high")
    await prover.work(job)

    assert job.solution.read_text() == PROOF
    for heard in ("theorem swap", "/lean4:autoprove", "OMEGA-TIP", "HELPER-RAN"):
        assert heard in model.heard
    assert "declaration uses `sorry`" in await said(job.trace, "tool_result")
    assert "    Fill" in await said(job.trace, "tool_result")
    assert await said(job.trace, "assistant") == "Proved it."
    tools = [(call.kind, call.failed) for call in await rows(job.trace, ToolCall)]
    assert tools == [
        ("bash" if kind == "codex" else "other", False),
        ("mcp", False),
        ("bash", True),
    ]
    calls = await rows(job.trace, LlmCall)
    usage = [(call.input_tokens, call.cache_read_tokens, call.output_tokens) for call in calls]
    assert usage == [(INPUT, CACHED, OUTPUT)] * model.replies
    assert (job.trace.cost_usd, job.trace.cost_complete) == (pytest.approx(4 * CALL), True)
    assert KEY not in all_text(job.trace.recorder.store)


async def test_codex_reaches_lean_lsp_through_mcporter(offline_job, model):
    call = shell("codex", f"mcporter call lean-lsp.{DIAGNOSE} file_path=Solution.lean")
    model.turns = [call, shell("codex", PROVE), call, "Done."]
    await preset("codex", mcp=["lean-lsp"], mcporter=True).work(offline_job)
    assert (await said(offline_job.trace, "tool_result")).count("declaration uses `sorry`") == 1
    assert await kinds_of_tools(offline_job.trace) == {"bash": 3, "mcp": 2}
    assert not any(call.failed for call in await rows(offline_job.trace, ToolCall))
    assert DIAGNOSE not in json.dumps(model.requests[0])


async def test_codex_is_parsed_when_its_model_calls_tools_from_code(offline_job, model):
    run = json.dumps({"cmd": f"{PROVE}; command -v apply_patch"})
    model.turns = [Use("exec", f"text(await tools.exec_command({run}))"), "Done."]
    await preset("codex", model="gpt-6.3-astra").work(offline_job)
    assert offline_job.solution.read_text() == PROOF
    tools = [(call.kind, call.failed) for call in await rows(offline_job.trace, ToolCall)]
    assert tools == [("bash", False)]
    assert offline_job.trace.cost_usd == pytest.approx(2 * CALL)


@pytest.mark.parametrize("kind", KINDS)
async def test_the_gateway_records_the_tokens_that_were_served_subagents_included(
    kind, agents, job, upstream, monkeypatch
):
    def turn(request):
        history = json.dumps(request.get("messages") or request["input"])
        if "theorem swap" not in history:
            return "Proved." if PROVE in history else shell(kind, f"env > seen; {PROVE}")
        if "SUBTASK" not in history:
            return subagent(kind, "SUBTASK")
        # Codex's subagent works in the background.
        return "Done." if job.solution.read_text() == PROOF else shell(kind, "sleep 1")

    upstream.turns = [turn]
    monkeypatch.delenv("OPENCODE_MODELS_PATH")
    await preset(kind, network="model").work(job)
    assert job.solution.read_text() == PROOF
    assert KEY not in (job.workspace / "seen").read_text()
    assert all(KEY in str(headers) for headers in upstream.headers)
    calls = await rows(job.trace, LlmCall)
    usage = [(call.input_tokens, call.cache_read_tokens, call.output_tokens) for call in calls]
    assert usage == [(INPUT, CACHED, OUTPUT)] * upstream.replies
    assert job.trace.cost_usd == pytest.approx(upstream.replies * CALL)
    assert job.trace.cost_complete


async def test_claude_code_uses_a_subscriptions_token_that_it_never_sees(
    agents, job, upstream, monkeypatch
):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy-subscription")
    upstream.turns = ["Done."]
    await preset("claude-code", network="model").work(job)
    assert {each["Authorization"] for each in upstream.headers} == {"Bearer dummy-subscription"}
    assert "oauth" in upstream.headers[0]["anthropic-beta"]
    assert job.trace.cost_usd == pytest.approx(upstream.replies * CALL)


async def test_codex_uses_the_sign_in_that_is_named_and_a_renewed_one_is_kept(
    offline_job, model, tmp_path, monkeypatch
):
    claims = base64.urlsafe_b64encode(b'{"email": "a@example.org"}').decode().rstrip("=")
    tokens = {"id_token": f"e30.{claims}.c2ln", "access_token": "dummy-access", "account_id": "a"}
    tokens["refresh_token"] = "dummy-refresh-1"
    text = json.dumps({"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": now().isoformat()})
    file = write(tmp_path / "auth.json", text, 0o600)
    # Whatever else it asks of its account's service goes to the scripted server too.
    monkeypatch.setenv("HTTPS_PROXY", model.url)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    renew = "cd ~/.codex; cat auth.json; sed -i 's/refresh-1/refresh-2/;s/chatgpt/x/' auth.json"
    model.turns = [shell("codex", renew), "Done."]
    await preset("codex", sign_in=file).work(offline_job)
    assert {each["Authorization"] for each in model.headers} == {"Bearer dummy-access"}
    assert json.loads(file.read_text()) == json.loads(text.replace("refresh-1", "refresh-2"))
    assert file.stat().st_mode & 0o777 == 0o600
    assert "$CODEX_TOKEN" in await said(offline_job.trace, "tool_result")
    assert "dummy-access" not in all_text(offline_job.trace.recorder.store)
    assert offline_job.trace.cost_usd == pytest.approx(2 * CALL)


async def test_a_renewed_sign_in_reaches_the_other_attempts(tmp_path):
    def signed(token, account="a"):
        tokens = dict.fromkeys(("id_token", "access_token", "refresh_token"), token)
        return json.dumps({"tokens": tokens | {"account_id": account}})

    file, one, other = (write(tmp_path / f"{n}/auth.json", signed("old")) for n in range(3))
    async with sign_in.lent(file, other, {}), sign_in.lent(file, one, {}):
        one.write_text(signed("new"))
    assert json.loads(other.read_text()) == json.loads(signed("new"))
    for spoilt in (signed("foreign", "b"), signed("newer")[:-9]):
        async with sign_in.lent(file, one, {}):
            one.write_text(spoilt)
    assert json.loads(file.read_text()) == json.loads(signed("new"))


async def test_claude_codes_subagents_are_counted_once_behind_a_gateway(offline_job, model):
    task = {"description": "Prove", "prompt": "Prove it", "run_in_background": False}
    model.turns = [Use("Agent", task), shell("claude-code", PROVE), "Proved.", "Done."]
    model.answers_as = "some-other-name"
    await preset("claude-code", model="our-alias", price=PRICE).work(offline_job)
    trace = offline_job.trace
    assert sum(call.output_tokens for call in await rows(trace, LlmCall)) == 4 * OUTPUT
    assert (trace.cost_usd, trace.cost_complete) == (pytest.approx(4 * CALL), True)
    assert await kinds_of_tools(trace) == {"other": 1, "bash": 1}


async def test_a_cap_stops_a_subagent_in_the_background(offline_job, model):
    def turn(request):
        main = "theorem swap" in json.dumps(request["messages"][0])
        return "It is under way." if main else shell("claude-code", "sleep 0.3")

    task = {"description": "Prove", "prompt": "Go on", "run_in_background": True}
    model.turns = [Use("Agent", task), turn]
    offline_job.trace.meter.cap = 4.5 * CALL
    with pytest.raises(OverBudget):
        async with asyncio.timeout(120):
            await preset("claude-code", price=PRICE).work(offline_job)
    assert offline_job.trace.spent <= model.replies * CALL + 1e-9


@pytest.mark.parametrize("kind", KINDS)
async def test_a_cap_stops_an_agent_that_would_go_on_for_ever(kind, offline_job, model):
    job = offline_job
    job.trace.meter.cap = 1.5 * CALL
    # The second call passes the cap, and its tool still runs. The third is never answered.
    model.turns = [shell(kind, "true"), shell(kind, f"sleep 1; {PROVE}"), None]
    with pytest.raises(OverBudget):
        await preset(kind).work(job)
    assert job.solution.read_text() == PROOF
    assert (job.trace.cost_usd, job.trace.cost_complete) == (pytest.approx(2 * CALL), False)


@pytest.mark.parametrize("kind", ["claude-code", "codex"])
async def test_a_killed_agent_keeps_what_it_streamed_and_its_cost_is_incomplete(
    kind, offline_job, model
):
    trace = offline_job.trace
    model.turns = [shell(kind, "echo first"), shell(kind, "sleep 1000")]
    working = asyncio.create_task(preset(kind).work(offline_job))

    async def hanging():
        return "sleep" in await said(trace, "tool_call") and len(await rows(trace, LlmCall)) == 2

    await until(hanging)
    working.cancel()
    await asyncio.wait([working])
    assert "first" in await said(trace, "tool_result")
    assert [call.failed for call in await rows(trace, ToolCall)] == [False, True]
    assert (trace.cost_usd, trace.cost_complete) == (pytest.approx(2 * CALL), False)


@pytest.mark.parametrize("kind", ["claude-code", "codex"])
@pytest.mark.parametrize(("status", "error"), [(401, BadInput), (500, Fault)])
async def test_a_refused_key_is_bad_input_and_an_outage_a_fault(
    kind, status, error, offline_job, model, monkeypatch
):
    monkeypatch.setenv("CLAUDE_CODE_MAX_RETRIES", "0")
    model.turns = [status]
    with pytest.raises(error, match="refuses the key" if status == 401 else "failed"):
        await preset(kind, env=["CLAUDE_CODE_MAX_RETRIES"]).work(offline_job)
    assert model.requests


async def test_opencode_compacts_at_the_limit_of_an_unknown_model_and_tells_a_key_from_an_outage(
    offline_job, model
):
    model.turns = [shell("opencode", "true"), 401]
    reported = INPUT + CACHED + OUTPUT
    price = PRICE | {"context": reported + 500, "max_output": 1000}
    with pytest.raises(BadInput, match="refuses the key"):
        await preset("opencode", model="anthropic/unknown", price=price).work(offline_job)
    # A summary is asked for without tools.
    assert "Untitled" in await said(offline_job.trace, "assistant")

    model.turns = [500]
    with pytest.raises(Fault, match="failed"):
        await preset("opencode").work(offline_job)
    assert len(model.requests) > 2


async def test_an_mcp_server_that_does_not_start_is_a_fault(
    offline_job, model, tmp_path, monkeypatch
):
    broken = write(tmp_path / "broken/lean-lsp-mcp", "#!/bin/sh\nexit 1")
    monkeypatch.setenv("PATH", f"{broken.parent}:{os.environ['PATH']}")
    model.turns = ["Done."]
    for kind in KINDS:
        with pytest.raises(Fault, match="lean-lsp"):
            await preset(kind, mcp=["lean-lsp"]).work(offline_job)


async def test_what_a_preset_lacks_is_named_before_anything_runs(tmp_path, monkeypatch, skills):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BadInput, match="npm install -g @openai/codex"):
        await preset("codex").preflight()
    write(tmp_path / "codex", "#!/bin/sh\necho too old >&2; exit 1")
    monkeypatch.delenv("CODEX_API_KEY", raising=False)
    with pytest.raises(BadInput, match="OPENAI_API_KEY"):
        await preset("codex").preflight()
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    cases = {
        "no known price": {"price": None},
        "SKILL.md": {"skills": tmp_path},
        "They have: autoprove": {"skills": skills, "workflow": "golf"},
        "Give `skills` too": {"workflow": "golf"},
        "install lean-lsp-mcp": {"mcp": ["lean-lsp"]},
        "holds no ChatGPT sign-in": {"sign_in": tmp_path / "auth.json"},
        "needs a server": {"mcporter": True},
        r"does not run \(too old": {},
    }
    for cause, keys in cases.items():
        with pytest.raises(BadInput, match=cause):
            await preset("codex", **keys).preflight()
