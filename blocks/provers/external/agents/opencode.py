"""opencode as a prover, and the reading of its `--format json` output."""

import json
import re
from collections.abc import Collection, Iterable
from typing import ClassVar, Self

from pydantic import Field, model_validator

from blocks.llm.prices import Price, Tokens
from blocks.provers.external import mcp_and_skills
from blocks.provers.external.failures import api_failure, crash
from blocks.provers.external.parser import (
    Json,
    JsonParser,
    Parsed,
    ToolKind,
    as_text,
    count,
    model_call,
)
from blocks.provers.external.preset import PROXIES, TOOL_SECONDS, Preset
from blocks.provers.external.round import Round
from lean.errors import Fault
from warehouse.records import Entry

_SWITCHED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "PROJECT_CONFIG")
#: The providers whose variables are known, with what opencode wants after their base URL.
_URL_ENDS = {"anthropic": "/v1", "openai": ""}


class OpencodeProver(Preset):
    """opencode, headless."""

    _block_type_name = "Theorymill Opencode Prover"

    program: ClassVar[str] = "opencode"
    package: ClassVar[str] = "opencode-ai"

    model: str = Field(
        default="anthropic/claude-opus-5-5", pattern=r"^[\w.-]+/.", description="provider/model"
    )

    @model_validator(mode="after")
    def _the_gateway_knows_two_apis(self) -> Self:
        if self.gated and not self.keys:
            raise ValueError(f"the gateway serves anthropic and openai, and not {self.provider}")
        return self

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    @property
    def model_name(self) -> str:
        return self.model.partition("/")[2]

    @property
    def keys(self) -> tuple[str, ...]:
        return (f"{self.provider.upper()}_API_KEY",) if self.provider in _URL_ENDS else ()

    @property
    def variables(self) -> tuple[str, ...]:
        return *self.keys, f"{self.provider.upper()}_BASE_URL", *PROXIES

    async def play(self, round: Round) -> None:
        # Declared, so that a model that is newer than opencode's own list is known too. Without
        # its limits, opencode would never compact.
        price = self.own_price()
        limit = {"context": price.context, "output": price.reply_limit}
        provider: Json = {"models": {self.model_name: {"limit": limit}}}
        # Its output leaves out what subagents spend, so only the gateway can keep a cap with them.
        denied = ("webfetch", "websearch", *(() if self.gated else ("task",)))
        if url := round.passed.get(f"{self.provider.upper()}_BASE_URL"):
            provider["options"] = {"baseURL": url.rstrip("/") + _URL_ENDS.get(self.provider, "")}
        config = {
            "provider": {self.provider: provider},
            "permission": {"*": "allow"} | dict.fromkeys(denied, "deny"),
            "share": "disabled",
            "snapshot": False,
            "mcp": {
                name: {
                    "type": "local",
                    "command": [server["command"], *server["args"]],
                    "environment": server["env"],
                    "timeout": TOOL_SECONDS * 1000,
                }
                for name, server in (await self.equip(round)).items()
            },
        }
        env = {f"OPENCODE_DISABLE_{feature}": "1" for feature in _SWITCHED_OFF}
        env |= {"OPENCODE_CONFIG_CONTENT": json.dumps(config)}
        env |= mcp_and_skills.link_skills(self.skills, round)
        # With a title given, it makes no unreported call to think of one.
        argv = [self.program, "run", "--format=json", "--thinking", "--title=theorymill"]
        argv += ["--pure", "--print-logs", "--log-level=WARN"]
        argv += [f"--model={self.model}", *([f"--variant={self.effort}"] if self.effort else [])]
        parser = OpencodeParser(self.model_name, price, self.mcp)
        await round.follow(argv, parser, env, paid=True)


class OpencodeParser(JsonParser):
    """A step is one model call with the tools that it asked for."""

    def __init__(self, model: str, price: Price, servers: Collection[str]) -> None:
        super().__init__()
        self._model = model
        self._price = price
        self._prefixes = tuple(f"{server}_" for server in servers)
        self._stepping = False
        self._error: Json | None = None

    @property
    def idle(self) -> bool:
        return not self._stepping

    def event(self, event: Json) -> Iterable[Parsed]:
        match event:
            case {"type": "step_start"}:
                self._stepping, self.complete, self._error = True, False, None
            case {"type": "text" | "reasoning" as kind, "part": {"text": str(text)}} if text:
                yield Entry(role="assistant" if kind == "text" else "thinking", text=text)
            case {"type": "tool_use", "part": {"tool": str(tool), "state": dict(state)}}:
                failed = state.get("status") == "error" or count(state, "metadata", "exit") > 0
                seconds = (count(state, "time", "end") - count(state, "time", "start")) / 1000
                output = state.get("error") or state.get("output", "")
                yield from self.tool_began(tool, tool, self._kind(tool), state.get("input"))
                yield from self.tool_ended(tool, output, failed, max(seconds, 0))
            case {"type": "step_finish", "part": {"tokens": dict(usage), "reason": str(reason)}}:
                self._stepping, self.complete = False, reason != "tool-calls"
                tokens = Tokens(
                    count(usage, "input"),
                    count(usage, "output") + count(usage, "reasoning"),
                    count(usage, "cache", "read"),
                    count(usage, "cache", "write"),
                )
                yield model_call(self._model, tokens, self._price.cost(tokens), reason)
            case {"type": "error", "error": dict(error)}:
                self._error, self.complete = error, not self._stepping
                yield Entry(role="system", text=_describe(error))

    def fault(self, stderr: str) -> Exception | None:
        broken = re.search(r'message="server unavailable" key=(\S+)', stderr)
        return Fault(f"opencode could not start the MCP server {broken[1]}.") if broken else None

    def failure(self, code: int, stderr: str) -> Exception | None:
        if self._error is None:
            return crash("opencode", code, stderr) if code else None
        unkeyed = self._error.get("name") == "ProviderAuthError"
        status = 401 if unkeyed else count(self._error, "data", "statusCode")
        return api_failure("opencode", status, _describe(self._error))

    def _kind(self, tool: str) -> ToolKind:
        return "bash" if tool == "bash" else "mcp" if tool.startswith(self._prefixes) else "other"


def _describe(error: Json) -> str:
    match error:
        case {"name": str(name), "data": {"message": str(message)}}:
            return f"{name}: {message}"
    return as_text(error)
