"""Claude Code as a prover, and the reading of its `stream-json` output."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from blocks.llm.prices import Price, Tokens, known_price
from blocks.meter import OverBudget
from blocks.provers.external import mcp_and_skills
from blocks.provers.external.failures import api_failure, crash
from blocks.provers.external.gateway.apis import anthropic_tokens
from blocks.provers.external.logs import LoggedParser
from blocks.provers.external.parser import Json, Parsed, ToolKind, as_text, count, model_call
from blocks.provers.external.preset import PROXIES, START_SECONDS, TOOL_SECONDS, Preset
from blocks.provers.external.round import Round
from lean.errors import Fault
from warehouse.records import Entry, LlmCall, now

#: Its own budget is a backstop for calls that it reports only at the end. It lies above our cap,
#: because it drops the tools that the last call asked for.
_BACKSTOP_USD = 1.0


class ClaudeCodeProver(Preset):
    """Claude Code, headless."""

    _block_type_name = "Theorymill Claude Code Prover"

    program: ClassVar[str] = "claude"
    package: ClassVar[str] = "@anthropic-ai/claude-code"

    model: str = Field(default="claude-opus-5-5", min_length=1, description="The model's name.")

    @property
    def keys(self) -> tuple[str, ...]:
        return "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"

    @property
    def variables(self) -> tuple[str, ...]:
        return *self.keys, "ANTHROPIC_BASE_URL", *PROXIES

    @property
    def model_name(self) -> str:
        return _family(self.model)

    def command(self, round: Round, flags: list[str | Path]) -> list[str | Path]:
        skills = ["--plugin-dir", str(mcp_and_skills.plugin(self.skills))] if self.skills else []
        return [self.program, *flags, *skills]

    async def play(self, round: Round) -> None:
        config = round.write("mcp.json", json.dumps({"mcpServers": await self.equip(round)}))
        flags: list[str | Path] = [
            *("--print", f"--model={self.model}", "--dangerously-skip-permissions"),
            *("--output-format=stream-json", "--verbose", "--include-partial-messages"),
            *("--strict-mcp-config", "--mcp-config", config),
            "--disallowedTools=WebSearch,WebFetch",
        ]
        flags += [f"--effort={self.effort}"] if self.effort else []
        if not (self.price or self.gated) and math.isfinite(left := round.job.trace.meter.left):
            flags.append(f"--max-budget-usd={left + _BACKSTOP_USD:.2f}")
        env = {
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "MCP_TIMEOUT": f"{START_SECONDS}000",
            "MCP_TOOL_TIMEOUT": f"{TOOL_SECONDS}000",
        }
        if round.job.lean.project.sandbox.bwrap:
            # As root it works without asking only when told that it is confined.
            env["IS_SANDBOX"] = "1"
        parser = ClaudeCodeParser(round.home, self.model, self.own_price())
        await round.follow(self.command(round, flags), parser, env, paid=True)


class ClaudeCodeParser(LoggedParser):
    """The output has the main agent's usage, the logs its subagents', and the result the rest."""

    def __init__(self, home: Path, model: str, price: Price) -> None:
        super().__init__(home, ".claude/projects/*/*/subagents/**/*.jsonl")
        self._model = _family(model)
        self._prices: dict[str, Price | None] = {self._model: price}
        #: The reply that is being streamed.
        self._reply: Json | None = None
        self._charged: set[str] = set()
        self._seen: list[tuple[str, Tokens]] = []
        self._dollars: dict[str, float] = {}
        self._result: Json | None = None
        #: When the last result came, which counts all that was logged before it.
        self._settled = ""
        self._broken: list[str] = []

    @property
    def idle(self) -> bool:
        return not (self.tools or self._reply)

    def event(self, event: Json) -> Iterable[Parsed]:
        match event:
            case {"type": "stream_event", "event": dict(part), "parent_tool_use_id": None}:
                yield from self._streamed(part)
            case {"type": "assistant" | "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    yield from self._block(block, event)
            case {"type": "system", "subtype": "init", "mcp_servers": list(servers)}:
                # An alias has been resolved by now.
                price, self._model = self._prices[self._model], _family(event["model"])
                self._prices[self._model] = price
                self._broken = [each["name"] for each in servers if each["status"] == "failed"]
            case {"type": "system", "subtype": "api_retry"}:
                yield Entry(role="system", text=f"Retrying after: {event.get('error')}")
            case {"type": "result"}:
                yield from self.logged()
                yield from self._cut_reply()
                yield from self._remainder(event.get("modelUsage") or {})
                self._result, self.complete = event, True
                self._settled = now().isoformat()

    def rest(self) -> Iterable[Parsed]:
        yield from self._cut_reply()
        yield from super().rest()

    def fault(self, stderr: str) -> Exception | None:
        broken = ", ".join(self._broken)
        return Fault(f"Claude Code could not start the MCP server {broken}.") if broken else None

    def failure(self, code: int, stderr: str) -> Exception | None:
        match self._result:
            case None:
                return crash("Claude Code", code, stderr)
            case {"subtype": "error_max_budget_usd"}:
                return OverBudget("Claude Code has reached the budget that it was given")
            case {"is_error": True, "subtype": "success" | "error_during_execution"} as result:
                message = as_text(result.get("result") or result.get("errors"))
                return api_failure("Claude Code", result.get("api_error_status"), message)
        return None

    def _block(self, block: object, event: Json) -> Iterable[Parsed]:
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

    def _streamed(self, part: Json) -> Iterable[Parsed]:
        match part:
            case {"type": "message_start", "message": dict(message)}:
                yield from self._cut_reply()
                self._reply, self.complete = message, False
            case {"type": "message_delta", "delta": dict(delta), "usage": dict(last)} if (
                self._reply
            ):
                usage = self._reply["usage"] | {key: value for key, value in last.items() if value}
                reply, self._reply = self._reply | delta | {"usage": usage}, None
                yield from self._charge(reply, main=True)

    def _cut_reply(self) -> Iterable[Parsed]:
        """Its input was paid for, though its output was never counted."""
        reply, self._reply = self._reply, None
        return self._charge(reply, main=True) if reply else ()

    def logged(self) -> Iterable[Parsed]:
        for _, row in self.logs.new():
            match row:
                case {"type": "assistant", "message": {"stop_reason": str()} as message}:
                    # A subagent in the background can go on after a result.
                    if str(row.get("timestamp")) > self._settled:
                        self.complete = False
                        yield from self._charge(message, main=False)

    def _price(self, model: str) -> Price | None:
        if model not in self._prices:
            self._prices[model] = known_price(model)
        return self._prices[model]

    def _charge(self, message: Json, main: bool) -> Iterable[LlmCall]:
        """A subagent's model without a price is left to the remainder, which has a price."""
        match message:
            case {"id": str(key), "model": str(model), "usage": dict(usage)}:
                price = self._price(self._model if main else _family(model))
                if price and key not in self._charged:
                    tokens = anthropic_tokens(usage)
                    self._charged.add(key)
                    self._seen.append((_family(model), tokens))
                    stop = message.get("stop_reason")
                    yield model_call(model, tokens, price.cost(tokens), stop and str(stop))

    def _remainder(self, totals: Json) -> Iterable[LlmCall]:
        """What the result counts beyond the calls seen, such as compaction: one call a model."""
        totals = {_family(name): usage for name, usage in totals.items()}
        # The result names the model that was asked for, and a gateway may answer as another.
        booked = [(name if name in totals else self._model, each) for name, each in self._seen]
        for model, usage in totals.items():
            seen = [each for name, each in booked if name == model]
            names = ("inputTokens", "outputTokens", "cacheReadInputTokens")
            hour = count(usage, "cacheCreationEphemeral1hInputTokens")
            hour = max(hour, sum(each.cache_write_1h for each in seen))
            writes = count(usage, "cacheCreationInputTokens") - hour
            total = (*(count(usage, name) for name in names), writes, hour)
            columns = zip(total, *map(astuple, seen), strict=True)
            tokens = Tokens(*(max(whole - sum(parts), 0) for whole, *parts in columns))
            if tokens.total:
                self._seen.append((model, tokens))
                if price := self._price(model):
                    yield model_call(model, tokens, price.cost(tokens))
                else:
                    yield model_call(model, tokens, self._reported(model, usage))

    def _reported(self, model: str, usage: Json) -> float | None:
        """Claude Code's own figure, unless it is a guess. It adds up over results."""
        if usage.get("costBasis") == "unknown" or "costUSD" not in usage:
            return None
        before, self._dollars[model] = self._dollars.get(model, 0.0), float(usage["costUSD"])
        return self._dollars[model] - before


def _family(model: str) -> str:
    """Without the date of a snapshot, or the mark of a long context."""
    return re.sub(r"(-\d{8})?(\[1m\])?$", "", model)


def _kind(tool: str) -> ToolKind:
    return "bash" if tool == "Bash" else "mcp" if tool.startswith("mcp__") else "other"
