"""Turns an agent's output into transcript entries, model calls and tool calls."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Literal

from blocks.llm.prices import Tokens
from warehouse.records import Entry, LlmCall, ToolCall

Parsed = Entry | LlmCall | ToolCall
Json = dict[str, Any]
ToolKind = Literal["bash", "mcp", "other"]


class Parser:
    """Reads one round's output. This one takes it as plain text of unknown cost."""

    #: Whether every model call so far is known to have been reported.
    complete = False

    @property
    def idle(self) -> bool:
        """Whether nothing is under way, so that stopping now loses nothing that was paid for."""
        return True

    def fault(self, stderr: str) -> Exception | None:
        """Why the agent must be stopped now, before it spends on a round that is not fair."""
        return None

    def read(self, lines: list[str]) -> Iterable[Parsed]:
        """Called with the lines that have arrived, and with none at least twice a second."""
        if lines:
            yield Entry(role="assistant", text="\n".join(lines))

    def rest(self) -> Iterable[Parsed]:
        """What was still open when the agent ended or was killed."""
        return ()

    def failure(self, code: int, stderr: str) -> Exception | None:
        """Why an agent that ended by itself did not get a fair round, if it did not."""
        return None


class JsonParser(Parser, ABC):
    """Reads a JSON object a line, and pairs the calls of tools with their results."""

    def __init__(self) -> None:
        self.tools: dict[str, tuple[ToolCall, float]] = {}

    @abstractmethod
    def event(self, event: Json) -> Iterable[Parsed]: ...

    def read(self, lines: list[str]) -> Iterable[Parsed]:
        for line in filter(str.strip, lines):
            event = json_object(line)
            yield from [Entry(role="system", text=line)] if event is None else self.event(event)

    def rest(self) -> Iterable[Parsed]:
        for key in list(self.tools):
            yield from self.tool_ended(key, "[The agent ended before this tool did.]", True)

    def tool_began(self, key: str, tool: str, kind: ToolKind, given: object) -> Iterable[Parsed]:
        if key not in self.tools:
            self.tools[key] = ToolCall(tool=tool, kind=kind), time.monotonic()
            yield Entry(role="tool_call", name=tool, text=as_text(given))

    def tool_ended(
        self, key: str, output: object, failed: bool, seconds: float | None = None
    ) -> Iterable[Parsed]:
        if key in self.tools:
            call, began = self.tools.pop(key)
            seconds = time.monotonic() - began if seconds is None else seconds
            yield Entry(role="tool_result", name=call.tool, text=as_text(output))
            yield call.model_copy(update={"failed": failed, "seconds": seconds})


def model_call(model: str, tokens: Tokens, cost: float | None, stop: str | None = None) -> LlmCall:
    return LlmCall(
        role="harness",
        model=model,
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_5m_tokens=tokens.cache_write_5m,
        cache_write_1h_tokens=tokens.cache_write_1h,
        cost_usd=cost,
        stop_reason=stop,
    )


def json_object(line: str | bytes) -> Json | None:
    try:
        found = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def as_text(value: object) -> str:
    match value:
        case str(text) | {"type": "text", "text": str(text)}:
            return text
        case list(parts) | {"content": list(parts)}:
            return "\n".join(map(as_text, parts))
    return json.dumps(value, ensure_ascii=False)


def count(source: object, *path: str) -> int:
    """The number of tokens at `path` in a JSON value, or 0."""
    for key in path:
        source = source.get(key) if isinstance(source, dict) else None
    return max(source, 0) if isinstance(source, int) else 0
