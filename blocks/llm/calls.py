"""One metered call of a model: admitted by the cap, streamed, retried, and always recorded."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import anthropic
import httpx2
import tenacity
from anthropic.types import Message, MessageParam, StopReason, ToolParam, Usage

from blocks.llm.endpoint import Endpoint, Passing, failure
from blocks.llm.prices import Price, Tokens
from blocks.trace import Trace
from lean.errors import BadInput, Fault
from prompts.loader import BadPrompt, load
from warehouse.records import Entry, LlmCall

Effort = Literal["low", "medium", "high", "xhigh", "max"]

TRIES = 8
#: For text that the server did not count. Lean's symbols make tokens short.
BYTES_PER_TOKEN = 3
_LONGEST_WAIT = 300
_backoff = tenacity.wait_exponential_jitter(initial=1, max=60, jitter=0.5)
# The SDK raises the last three for events that are malformed or out of order.
_FAILURES = (anthropic.AnthropicError, httpx2.HTTPError, ValueError, RuntimeError, IndexError)


@dataclass(frozen=True)
class Request:
    #: What the call is for, as the warehouse shows it.
    role: str
    prompt_hash: str
    system: str
    messages: Sequence[MessageParam]
    tools: Sequence[ToolParam] = ()
    #: The JSON schema that the reply must follow.
    schema: dict[str, Any] | None = None
    #: Whose steps these are in a transcript of several agents.
    speaker: str | None = None


@dataclass(frozen=True)
class Reply:
    stop_reason: StopReason
    #: The blocks that arrived whole, as they are to be sent back.
    content: list[Any]
    tokens: Tokens

    @property
    def text(self) -> str:
        return "".join(block["text"] for block in self.content if block["type"] == "text")

    @property
    def complete(self) -> bool:
        return self.stop_reason in ("end_turn", "stop_sequence", "tool_use")

    @property
    def turn(self) -> list[MessageParam]:
        return [{"role": "assistant", "content": self.content}] if self.content else []


@dataclass(frozen=True)
class Model:
    endpoint: Endpoint
    name: str
    price: Price
    effort: Effort

    async def reply(self, trace: Trace, request: Request) -> Reply:
        """Raises `OverBudget`, `BadInput`, or `Fault` once passing failures have not passed."""
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(Passing),
            wait=_wait,
            stop=tenacity.stop_after_attempt(TRIES),
            reraise=True,
        )
        try:
            reply: Reply = await retrying(self._try, trace, request)
        except Passing as last:
            raise Fault(f"{self.name} failed {TRIES} times ({last}). Try again later.") from None
        return reply

    async def _try(self, trace: Trace, request: Request) -> Reply:
        async with self.endpoint.slots, self.endpoint.client() as client:
            # Inside the limit, so that a call which waited sees what was spent meanwhile.
            trace.meter.admit()
            call = _Call(self, request)
            try:
                reply = await call.stream(client)
            except _FAILURES as error:
                meaning = failure(error, client)
                call.failed(error, str(meaning))
                raise meaning from None
            else:
                _transcribe(trace, request, reply)
                return reply
            finally:
                if call.error:
                    note = f"The call failed: {call.error}"
                    trace.say(Entry(role="note", text=note, name=request.speaker))
                await asyncio.shield(trace.called(call.record()))

    def arguments(self, request: Request) -> dict[str, Any]:
        cached = {"cache_control": {"type": "ephemeral"}}
        output: dict[str, Any] = {"effort": self.effort} if self.price.thinking else {}
        if request.schema:
            output["format"] = {"type": "json_schema", "schema": request.schema}
        arguments = {
            "model": self.name,
            "max_tokens": self.price.reply_limit,
            "system": [{"type": "text", "text": request.system, **cached}],
            "messages": request.messages,
            "tools": request.tools,
            "thinking": self.price.thinking and {"type": "adaptive", "display": "summarized"},
            "output_config": output,
            # Writing to the cache costs extra, and only a tool loop is sure to read it again.
            **(cached if request.tools else {}),
        }
        return {name: value for name, value in arguments.items() if value}


def prompt(name: str, overrides: Path | None) -> str:
    try:
        return load(name, overrides)
    except BadPrompt as error:
        raise BadInput(str(error)) from None


def _wait(state: tenacity.RetryCallState) -> float:
    match state.outcome and state.outcome.exception():
        case Passing(retry_after=float(asked)):
            return min(asked, _LONGEST_WAIT)
    return _backoff(state)


class _Call:
    """One request, and as much of its answer as has arrived."""

    def __init__(self, model: Model, request: Request) -> None:
        self.model = model
        self.request = request
        self.started = time.monotonic()
        self.message: Message | None = None
        self.streamed_bytes = 0
        self.error: str | None = "cancelled"
        self.unbilled = False

    async def stream(self, client: anthropic.AsyncAnthropic) -> Reply:
        async with client.messages.stream(**self.model.arguments(self.request)) as events:
            async for event in events:
                self.message = events.current_message_snapshot
                if event.type == "content_block_delta":
                    for kind in ("text", "thinking", "partial_json"):
                        self.streamed_bytes += len(getattr(event.delta, kind, "").encode())
        if not (self.message and self.message.stop_reason):
            raise httpx2.ReadError("the stream ended before the reply did")
        self.error = None
        return Reply(self.message.stop_reason, _whole_blocks(self.message), self._tokens())

    def failed(self, error: Exception, meaning: str) -> None:
        self.error = meaning
        unsent = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
        self.unbilled = unsent or isinstance(error, anthropic.APIStatusError)

    def _tokens(self) -> Tokens:
        if self.message is None:
            return Tokens()
        tokens = _counted(self.message.usage)
        if self.message.stop_reason:
            return tokens
        # The server counts the output only at the end of a stream.
        streamed = math.ceil(self.streamed_bytes / BYTES_PER_TOKEN)
        return replace(tokens, output=max(tokens.output, streamed))

    def record(self) -> LlmCall:
        tokens = self._tokens()
        counts = {f"{kind}_tokens": count for kind, count in vars(tokens).items()}
        spent: dict[str, Any] = counts | {"cost_usd": self.model.price.cost(tokens)}
        return LlmCall(
            role=self.request.role,
            model=self.model.name,
            prompt_hash=self.request.prompt_hash,
            seconds=time.monotonic() - self.started,
            stop_reason=self.message.stop_reason if self.message else None,
            error=self.error,
            # A request that was sent and never answered may have been billed.
            **(spent if self.message or self.unbilled else {}),
        )


def _counted(usage: Usage) -> Tokens:
    hour = usage.cache_creation.ephemeral_1h_input_tokens if usage.cache_creation else 0
    return Tokens(
        input=usage.input_tokens or 0,
        output=usage.output_tokens or 0,
        cache_read=usage.cache_read_input_tokens or 0,
        cache_write_5m=max((usage.cache_creation_input_tokens or 0) - hour, 0),
        cache_write_1h=hour,
    )


def _whole_blocks(message: Message) -> list[Any]:
    blocks = [block.to_dict(mode="json", exclude_none=True) for block in message.content]
    if message.stop_reason == "refusal":
        return []
    # A tool call that was cut looks whole, but has lost arguments.
    if message.stop_reason not in ("end_turn", "stop_sequence", "tool_use"):
        blocks = blocks if blocks[-1:] and blocks[-1]["type"] == "text" else blocks[:-1]
    # The API takes neither blank text nor a turn that ends in thinking.
    blocks = [block for block in blocks if block["type"] != "text" or str(block["text"]).strip()]
    while blocks and blocks[-1]["type"] not in ("text", "tool_use"):
        blocks.pop()
    return blocks


def _transcribe(trace: Trace, request: Request, reply: Reply) -> None:
    for block in reply.content:
        if block["type"] == "text":
            trace.say(Entry(role="assistant", text=block["text"], name=request.speaker))
        elif block.get("thinking"):
            trace.say(Entry(role="thinking", text=block["thinking"], name=request.speaker))
    if not reply.complete:
        note = f"The reply stopped early: {reply.stop_reason}."
        trace.say(Entry(role="note", text=note, name=request.speaker))
