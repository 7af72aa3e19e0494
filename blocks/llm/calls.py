"""One metered call of a model: admitted by the cap, streamed, retried, and always recorded."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import anthropic
import tenacity
from anthropic.types import MessageParam, StopReason, ToolParam

from blocks.llm.endpoint import LONGEST_WAIT, Endpoint, TransientError, failure, unsent
from blocks.llm.prices import Price, Tokens
from blocks.llm.stream import BYTES_PER_TOKEN as BYTES_PER_TOKEN
from blocks.llm.stream import FAILURES, FINISHED, ReplyStream, refusal, whole_blocks
from blocks.trace import Trace
from lean.errors import BadInput, Fault
from prompts.loader import BadPrompt, load
from warehouse.records import Entry, LlmCall

Effort = Literal["low", "medium", "high", "xhigh", "max"]

TRIES = 8
#: For a server that has never answered this process: no work is under way that waiting would save.
FIRST_TRIES = 5
_backoff = tenacity.wait_exponential_jitter(initial=1, max=60, jitter=0.5)
#: The addresses that have answered.
_answered: set[str | None] = set()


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
    stop_reason: StopReason | None
    #: The blocks that arrived whole, as they are to be sent back.
    content: list[Any]
    tokens: Tokens
    #: Why the model declined, if it did.
    refusal: str = ""

    @property
    def text(self) -> str:
        return "".join(block["text"] for block in self.content if block["type"] == "text")

    @property
    def complete(self) -> bool:
        return self.stop_reason in FINISHED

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
        tries = TRIES if self.endpoint.base_url in _answered else FIRST_TRIES
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            wait=_wait,
            stop=tenacity.stop_after_attempt(tries),
            reraise=True,
        )
        try:
            reply: Reply = await retrying(self._try, trace, request)
        except TransientError as last:
            raise Fault(f"{self.name} failed {tries} times ({last}). Try again later.") from None
        _answered.add(self.endpoint.base_url)
        return reply

    async def _try(self, trace: Trace, request: Request) -> Reply:
        async with self.endpoint.slots, self.endpoint.client() as client:
            # Inside the limit, so that a call which waited sees what was spent meanwhile.
            trace.meter.admit()
            stream, started = ReplyStream(self.arguments(request)), time.monotonic()
            error: str | None = "cancelled"
            free = False
            call = partial(
                LlmCall, role=request.role, model=self.name, prompt_hash=request.prompt_hash
            )
            begun = trace.calling(call())
            try:
                message = await stream.receive(client)
                blocks = whole_blocks(message)
                reply = Reply(message.stop_reason, blocks, stream.tokens, refusal(message))
            except FAILURES as cause:
                meaning = failure(cause, client)
                refused = unsent(cause) or isinstance(cause, anthropic.APIStatusError)
                error, free = str(meaning), refused and stream.message is None
                raise meaning from None
            else:
                error = reply.refusal or None
                _transcribe(trace, request, reply)
                return reply
            finally:
                if error:
                    note = f"The call failed: {error}"
                    trace.say(Entry(role="note", text=note, name=request.speaker))
                trace.cost_complete &= free or stream.exact
                row = call(
                    seconds=time.monotonic() - started,
                    stop_reason=stream.message.stop_reason if stream.message else None,
                    error=error,
                    # A request that was sent and never answered may have been billed.
                    **(self._bill(stream) if stream.message or free else {}),
                )
                await asyncio.shield(trace.called(row, begun))

    def _bill(self, stream: ReplyStream) -> dict[str, Any]:
        tokens = stream.tokens
        counts = {f"{kind}_tokens": count for kind, count in vars(tokens).items()}
        return counts | {"cost_usd": self.price.cost(tokens) if stream.billed else 0.0}

    def arguments(self, request: Request) -> dict[str, Any]:
        # The default of five minutes ends during one long reply or one long Lean check.
        cached = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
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
        case TransientError(retry_after=float(asked)):
            return min(asked, LONGEST_WAIT)
    return _backoff(state)


def _transcribe(trace: Trace, request: Request, reply: Reply) -> None:
    for block in reply.content:
        if block["type"] == "text":
            trace.say(Entry(role="assistant", text=block["text"], name=request.speaker))
        elif block.get("thinking"):
            trace.say(Entry(role="thinking", text=block["thinking"], name=request.speaker))
    if not (reply.complete or reply.refusal):
        note = f"The reply stopped early: {reply.stop_reason}."
        trace.say(Entry(role="note", text=note, name=request.speaker))
