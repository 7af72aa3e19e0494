"""Codex as a prover, and the reading of its `--json` output and its session logs."""

import contextlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, Self

import tomli_w
from pydantic import Field, PrivateAttr, model_validator

from blocks.llm.prices import Price, Tokens, known_price
from blocks.provers.external import mcp_and_skills
from blocks.provers.external.agents import sign_in
from blocks.provers.external.failures import api_failure, crash
from blocks.provers.external.logs import LoggedParser
from blocks.provers.external.parser import Json, Parsed, count, model_call
from blocks.provers.external.preset import PROXIES, START_SECONDS, TOOL_SECONDS, Preset
from blocks.provers.external.programs import Programs, absolute
from blocks.provers.external.round import Round
from lean.errors import BadInput
from warehouse.records import Entry, LlmCall, ToolCall

_BRIDGED = re.compile(r"""\bmcporter\s+(?:call\s+)?['"\\]*([\w-]+\.\w+)""")
_USAGE = ("input_tokens", "cached_input_tokens", "output_tokens")


class CodexProver(Preset):
    """Codex, headless."""

    _block_type_name = "Theorymill Codex Prover"

    program: ClassVar[str] = "codex"
    package: ClassVar[str] = "@openai/codex"

    mcporter: bool = Field(
        default=False, description="Offer the MCP servers in the shell, through mcporter."
    )
    sign_in: Path | None = Field(
        default=None, description="Codex's auth.json, to use a ChatGPT subscription and no key."
    )

    _tokens: dict[str, str] = PrivateAttr(default={})

    @model_validator(mode="after")
    def _only_codex_renews_a_sign_in(self) -> Self:
        if self.sign_in and self.gated:
            raise ValueError("the gateway cannot renew a `sign_in`. Use a key, or network = true")
        return self

    @property
    def keys(self) -> tuple[str, ...]:
        return () if self.sign_in else ("CODEX_API_KEY", "OPENAI_API_KEY")

    @property
    def secrets(self) -> dict[str, str]:
        return super().secrets | self._tokens

    @property
    def variables(self) -> tuple[str, ...]:
        return *self.keys, "OPENAI_BASE_URL", *PROXIES

    @property
    def notes(self) -> str:
        bridge = (
            "\nReach a server from the shell: `mcporter list SERVER` shows its tools, and "
            "`mcporter call SERVER.TOOL key=value` calls one."
        )
        return super().notes + (bridge if self.mcporter else "")

    async def gather(self, programs: Programs) -> None:
        await super().gather(programs)
        if self.sign_in:
            sign_in.check(absolute(self.sign_in).resolve())
        if self.mcporter and not self.mcp:
            raise BadInput('`mcporter` needs a server to call. Add mcp = ["lean-lsp"].')
        if self.mcporter:
            await programs.require("mcporter", "Run: npm install -g mcporter")

    async def play(self, round: Round) -> None:
        servers = await self.equip(round)
        env = mcp_and_skills.link_skills(self.skills, round)
        # It refuses to install its helpers, such as `apply_patch`, under the temporary folder.
        (round.home / "tmp").mkdir()
        env["TMPDIR"] = str(round.home / "tmp")
        provider: Json = {"name": "OpenAI"}
        if self.sign_in:
            provider["requires_openai_auth"] = True
        else:
            provider["env_key"] = next(filter(round.passed.get, self.keys))
            provider["base_url"] = "https://api.openai.com/v1"
        if url := round.passed.get("OPENAI_BASE_URL"):
            provider["base_url"] = url
        config: Json = {
            "model": self.model,
            "model_provider": "keyed",
            "model_providers": {"keyed": provider},
            "cli_auth_credentials_store": "file",
            "web_search": "disabled",
            "check_for_update_on_startup": False,
            "analytics": {"enabled": False},
            # With endless retries, an outage would run into the timeout and count as a miss.
            "features": {"apps": False, "plugins": False, "unbounded_connection_retries": False},
        }
        if url:
            # Signed in, it would compress its requests, which only OpenAI's own backend expects.
            config["features"]["enable_request_compression"] = False
        if self.effort:
            config["model_reasoning_effort"] = self.effort
        if self.mcporter:
            # Kept alive, or every call would start the language server anew.
            kept = {name: server | {"lifecycle": "keep-alive"} for name, server in servers.items()}
            file = round.write("mcporter.json", json.dumps({"mcpServers": kept, "imports": []}))
            limits = ("CALL_TIMEOUT", "LIST_TIMEOUT", "DAEMON_TIMEOUT_MS")
            env |= {f"MCPORTER_{limit}": f"{TOOL_SECONDS}000" for limit in limits}
            env |= {"MCPORTER_CONFIG": str(file)}
        else:
            timing = {"startup_timeout_sec": START_SECONDS, "tool_timeout_sec": TOOL_SECONDS}
            config["mcp_servers"] = {
                name: server | timing | {"required": True} for name, server in servers.items()
            }
        folder = round.write(".codex/config.toml", tomli_w.dumps(config)).parent
        argv = [self.program, "exec", "--json", "--skip-git-repo-check"]
        argv += ["--dangerously-bypass-approvals-and-sandbox", "-"]
        async with contextlib.AsyncExitStack() as stack:
            if self.sign_in:
                files = absolute(self.sign_in).resolve(), folder / "auth.json"
                await stack.enter_async_context(sign_in.lent(*files, self._tokens))
            parser = CodexParser(round.home, self.model, self.own_price())
            await round.follow(argv, parser, env, paid=True)


class CodexParser(LoggedParser):
    """The output counts tokens only at the very end, so each call is taken from the logs."""

    def __init__(self, home: Path, model: str, price: Price) -> None:
        super().__init__(home, ".codex/sessions/*/*/*/*.jsonl")
        self._model = model
        self._price = price
        #: Tools that the model has asked for, and that have not answered.
        self._asked: set[str] = set()
        self._responses: set[str] = set()
        self._totals: dict[Path, object] = {}
        self._seen = dict.fromkeys(_USAGE, 0)
        self._error: str | None = None

    @property
    def idle(self) -> bool:
        return not self._asked

    def event(self, event: Json) -> Iterable[Parsed]:
        match event:
            case {"type": "item.started" | "item.completed" as stage, "item": dict(item)}:
                yield from self._item(item, stage == "item.completed")
            case {"type": "error", "message": str(message)}:
                yield Entry(role="system", text=message)
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                yield from self.logged()
                self._error, self.complete = message, True
            case {"type": "turn.completed", "usage": dict(usage)}:
                yield from self.logged()
                unseen = {name: count(usage, name) - seen for name, seen in self._seen.items()}
                if max(unseen.values()) > 0:
                    yield self._charge(unseen, self._model)
                self.complete = True

    def failure(self, code: int, stderr: str) -> Exception | None:
        if self._error is None:
            return None if self.complete else crash("Codex", code, stderr)
        status = re.search(r"status:? (\d{3})", self._error)
        return api_failure("Codex", status and int(status[1]), self._error)

    def _item(self, item: Json, done: bool) -> Iterable[Parsed]:
        key, failed = str(item.get("id")), item.get("status") in ("failed", "declined")
        output: object = ""
        match item:
            case {"type": "agent_message" | "reasoning" as kind, "text": str(text)} if done:
                yield Entry(role="thinking" if kind == "reasoning" else "assistant", text=text)
            case {"type": "error", "message": str(message)}:
                yield Entry(role="system", text=message)
            case {"type": "command_execution", "command": str(command)}:
                yield from self.tool_began(key, "shell", "bash", command)
                output = item.get("aggregated_output")
                # As in the published counts, a call through the bridge is both bash and MCP.
                for tool in _BRIDGED.findall(command) if done else ():
                    yield ToolCall(tool=tool, kind="mcp", failed=failed)
            case {"type": "mcp_tool_call", "server": str(server), "tool": str(tool)}:
                yield from self.tool_began(key, f"{server}.{tool}", "mcp", item.get("arguments"))
                output = item.get("error") or item.get("result")
            case {"type": str(tool)} if "text" not in item:
                yield from self.tool_began(key, tool, "other", item)
        if done:
            yield from self.tool_ended(key, output, failed)

    def logged(self) -> Iterable[LlmCall]:
        for file, row in () if self.complete else self.logs.new():
            match row.get("payload"):
                case {"type": "function_call" | "custom_tool_call", "call_id": str(key)}:
                    self._asked.add(key)
                case {"call_id": str(key), "output": _}:
                    self._asked.discard(key)
                case {"response_id": str(key), "usage": dict(usage), **rest}:
                    if key not in self._responses:
                        self._responses.add(key)
                        yield self._charge(usage, str(rest.get("model") or self._model))
                # Older releases log only this, and may repeat it.
                case {"info": {"last_token_usage": dict(usage), "total_token_usage": total}}:
                    if not self._responses and self._totals.get(file) != total:
                        self._totals[file] = total
                        yield self._charge(usage, self._model)

    def _charge(self, usage: Json, model: str) -> LlmCall:
        for name in _USAGE:
            self._seen[name] += count(usage, name)
        whole, cached, output = (count(usage, name) for name in _USAGE)
        written = count(usage, "cache_write_input_tokens")
        tokens = Tokens(max(whole - cached - written, 0), output, cached, written)
        # A subagent's model without a price is charged like the main one, so that the cap holds.
        price = (model != self._model and known_price(model)) or self._price
        return model_call(model, tokens, price.cost(tokens))
