"""Claude Code as a prover, and the reading of its `stream-json` output."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, astuple
from functools import cache
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from blocks.llm.prices import Price, Tokens, known_price
from blocks.provers.harness import equipment
from blocks.provers.harness.logs import Logs
from blocks.provers.harness.parser import Json, JsonParser, Step, ToolKind, as_text, count
from blocks.provers.harness.preset import (
    PROXIES,
    START_SECONDS,
    TOOL_SECONDS,
    Preset,
    api_failure,
    crash,
    model_call,
)
from blocks.provers.harness.round import Round
from lean.errors import Fault
from warehouse.records import Entry, LlmCall

#: Its own budget is a backstop for calls that it reports only at the end. It lies above our cap,
#: because it drops the tools that the last call asked for.
_BACKSTOP_USD = 1.0


class ClaudeCodeProver(Preset):
    """Claude Code, headless."""

    program: ClassVar[str] = "claude"
    package: ClassVar[str] = "@anthropic-ai/claude-code"

    model: str = Field(default="claude-opus-5-5", min_length=1, description="The model's name.")

    @property
    def keys(self) -> tuple[str, ...]:
        return "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"

    @property
    def variables(self) -> tuple[str, ...]:
        return *self.keys, "ANTHROPIC_BASE_URL", *PROXIES

    @property
    def model_name(self) -> str:
        return self.model.removesuffix("[1m]")

    async def play(self, round: Round) -> None:
        servers = {name: asdict(server) for name, server in (await self.servers(round)).items()}
        config = round.write("mcp.json", json.dumps({"mcpServers": servers}))
        argv: list[str | Path] = [
            *(self.program, "--print", f"--model={self.model}", "--dangerously-skip-permissions"),
            *("--output-format=stream-json", "--verbose", "--include-partial-messages"),
            *("--strict-mcp-config", "--mcp-config", config),
            "--disallowedTools=WebSearch,WebFetch",
        ]
        argv += [f"--effort={self.effort}"] if self.effort else []
        argv += ["--plugin-dir", equipment.plugin(self.skills)] if self.skills else []
        if not self.price and math.isfinite(left := round.job.trace.meter.left):
            argv.append(f"--max-budget-usd={left + _BACKSTOP_USD:.2f}")
        env = {
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "MCP_TIMEOUT": f"{START_SECONDS}000",
            "MCP_TOOL_TIMEOUT": f"{TOOL_SECONDS}000",
        }
        if round.job.lean.project.sandbox.bwrap:
            # As root it works without asking only when told that it is confined.
            env["IS_SANDBOX"] = "1"
        own = self.own_price()
        prices = cache(lambda model: own if self.model_name in model else known_price(model))
        await round.follow(argv, ClaudeCodeParser(round.home, prices), env, paid=True)


class ClaudeCodeParser(JsonParser):
    """The output has the main agent's usage, the logs its subagents', and the result the rest."""

    def __init__(self, home: Path, prices: Callable[[str], Price | None]) -> None:
        super().__init__()
        self._logs = Logs(home, ".claude/projects/*/*/subagents/**/*.jsonl")
        self._prices = prices
        #: The reply that is being streamed.
        self._reply: Json | None = None
        self._charged: set[str] = set()
        self._tokens: defaultdict[str, list[Tokens]] = defaultdict(list)
        self._result: Json | None = None
        self._broken: list[str] = []

    @property
    def idle(self) -> bool:
        return not (self.tools or self._reply)

    def read(self, lines: list[str]) -> Iterable[Step]:
        yield from super().read(lines)
        yield from self._subagents()

    def event(self, event: Json) -> Iterable[Step]:
        match event:
            case {"type": "stream_event", "event": dict(part), "parent_tool_use_id": None}:
                yield from self._streamed(part)
            case {"type": "assistant" | "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    yield from self._block(block, event)
            case {"type": "system", "subtype": "init", "mcp_servers": list(servers)}:
                self._broken = [each["name"] for each in servers if each["status"] == "failed"]
            case {"type": "system", "subtype": "api_retry"}:
                yield Entry(role="system", text=f"Retrying after: {event.get('error')}")
            case {"type": "result"}:
                yield from self._subagents()
                yield from self._cut_reply()
                yield from self._remainder(event.get("modelUsage") or {})
                self._result, self.complete = event, True

    def rest(self) -> Iterable[Step]:
        yield from self._subagents()
        yield from self._cut_reply()
        yield from super().rest()

    def fault(self, stderr: str) -> Exception | None:
        broken = ", ".join(self._broken)
        return Fault(f"Claude Code could not start the MCP server {broken}.") if broken else None

    def failure(self, code: int, stderr: str) -> Exception | None:
        match self._result:
            case None:
                return crash("Claude Code", code, stderr)
            case {"is_error": True, "subtype": "success" | "error_during_execution", **rest}:
                message = as_text(rest.get("result") or rest.get("errors"))
                return api_failure("Claude Code", rest.get("api_error_status"), message)
        return None

    def _block(self, block: object, event: Json) -> Iterable[Step]:
        agent = event.get("subagent_type")
        match block:
            case {"type": "text", "text": str(text)}:
                yield Entry(role=event["type"], text=text, name=agent)
            case {"type": "thinking", "thinking": str(text)} if text:
                yield Entry(role="thinking", text=text, name=agent)
            case {"type": "tool_use", "id": str(key), "name": str(tool), "input": given}:
                yield from self.tool_began(key, tool, _kind(tool), given)
            case {"type": "tool_result", "tool_use_id": str(key), **rest}:
                yield from self.tool_ended(key, rest.get("content", ""), bool(rest.get("is_error")))

    def _streamed(self, part: Json) -> Iterable[Step]:
        match part:
            case {"type": "message_start", "message": dict(message)}:
                yield from self._cut_reply()
                self._reply, self.complete = message, False
            case {"type": "message_delta", "delta": dict(delta), "usage": dict(last)} if (
                self._reply
            ):
                usage = self._reply["usage"] | {key: value for key, value in last.items() if value}
                reply, self._reply = self._reply | delta | {"usage": usage}, None
                yield from self._charge(reply)

    def _cut_reply(self) -> Iterable[Step]:
        """Its input was paid for, though its output was never counted."""
        reply, self._reply = self._reply, None
        return self._charge(reply) if reply else ()

    def _subagents(self) -> Iterable[Step]:
        for _, row in self._logs.new():
            match row:
                case {"type": "assistant", "message": {"stop_reason": str()} as message}:
                    yield from () if self.complete else self._charge(message)

    def _charge(self, message: Json) -> Iterable[LlmCall]:
        """A model without a price is left to the remainder, where Claude Code prices it."""
        match message:
            case {"id": str(key), "model": str(model), "usage": dict(usage)}:
                if key not in self._charged and (price := self._prices(model)):
                    hour = count(usage, "cache_creation", "ephemeral_1h_input_tokens")
                    tokens = Tokens(
                        count(usage, "input_tokens"),
                        count(usage, "output_tokens"),
                        count(usage, "cache_read_input_tokens"),
                        max(count(usage, "cache_creation_input_tokens") - hour, 0),
                        hour,
                    )
                    self._charged.add(key)
                    self._tokens[model].append(tokens)
                    stop = message.get("stop_reason")
                    yield model_call(model, tokens, price.cost(tokens), stop and str(stop))

    def _remainder(self, totals: Json) -> Iterable[LlmCall]:
        """What the result counts beyond the calls seen, such as compaction: one call a model."""
        for name, usage in totals.items():
            model = name.removesuffix("[1m]")
            seen = [
                each for other, calls in self._tokens.items() if model in other for each in calls
            ]
            names = ("inputTokens", "outputTokens", "cacheReadInputTokens")
            hour = count(usage, "cacheCreationEphemeral1hInputTokens")
            hour = max(hour, sum(each.cache_write_1h for each in seen))
            writes = count(usage, "cacheCreationInputTokens") - hour
            total = (*(count(usage, name) for name in names), writes, hour)
            columns = zip(total, *map(astuple, seen), strict=True)
            tokens = Tokens(*(max(whole - sum(parts), 0) for whole, *parts in columns))
            if tokens.total:
                self._tokens[model].append(tokens)
                reported = None if usage.get("costBasis") == "unknown" else usage.get("costUSD")
                price = self._prices(model)
                yield model_call(model, tokens, price.cost(tokens) if price else reported)


def _kind(tool: str) -> ToolKind:
    return "bash" if tool == "Bash" else "mcp" if tool.startswith("mcp__") else "other"
