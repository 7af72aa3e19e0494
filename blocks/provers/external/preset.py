"""What the presets for coding agents share: a priced model, MCP servers and skills."""

import asyncio
import os
import re
import tempfile
from abc import abstractmethod
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from blocks.llm.prices import Price, Tokens, known_price
from blocks.provers.external import mcp_and_skills
from blocks.provers.external.mcp_and_skills import Server, ServerName
from blocks.provers.external.programs import Programs
from blocks.provers.external.round import Round
from blocks.provers.external.runner import Harness
from lean.errors import BadInput, Fault
from lean.runtime.process import NO_SANDBOX, run
from warehouse.records import LlmCall

PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy")
#: How long an MCP server may take to start, and one of its tools to answer.
START_SECONDS, TOOL_SECONDS = 300, 1800
_VERSION_SECONDS = 120
_CONTEXT_FULL = re.compile(r"prompt is too long|context.(window|length|overflow)", re.IGNORECASE)
_NO_CREDIT = re.compile(r"credit balance|insufficient.quota|quota exceeded", re.IGNORECASE)


class Preset(Harness):
    """A coding agent's command-line program."""

    paid: ClassVar[bool] = True
    program: ClassVar[str]
    package: ClassVar[str]

    model: str = Field(min_length=1, description="The model's full name.")
    effort: str | None = Field(
        default=None, pattern=r"^\w+$", description="Reasoning effort, in the agent's own words."
    )
    price: Price | None = Field(
        default=None, description="Dollars per million tokens, instead of the price table's."
    )
    mcp: list[ServerName] = Field(default=[], description="The MCP servers that the agent gets.")
    skills: Path | None = Field(default=None, description="A checkout of lean4-skills.")
    workflow: str | None = Field(
        default=None, pattern=r"^[\w-]+$", description="A command of the skills to begin with."
    )

    @property
    @abstractmethod
    def keys(self) -> tuple[str, ...]:
        """The variables of which one must be set."""

    @property
    def model_name(self) -> str:
        return self.model

    @property
    def notes(self) -> str:
        notes = [f"The MCP server `{name}` offers tools for Lean." for name in self.mcp]
        if self.skills:
            notes.append("Use the `lean4` skill.")
        if self.skills and self.workflow:
            file = mcp_and_skills.workflow_file(self.skills, self.workflow)
            notes.append(f"Work by its `/lean4:{self.workflow}` workflow, described in {file}.")
        return "\n".join(notes)

    def own_price(self) -> Price:
        if price := self.price or known_price(self.model_name):
            return price
        raise BadInput(
            f"The model {self.model!r} has no known price, so no cap could hold. Give its full "
            "name, or add price = { input = 3, output = 15, cache_read = 0.3 } to the prover, "
            "with your dollars per million tokens."
        )

    async def gather(self, programs: Programs) -> None:
        await programs.require(self.program, f"Run: npm install -g {self.package}")
        self.own_price()
        if self.keys and not any(map(os.environ.get, self.keys)):
            raise BadInput(
                f"{self.program} runs without your own sign-in. Set {' or '.join(self.keys)}."
            )
        if self.workflow and not self.skills:
            raise BadInput("`workflow` names a command of the skills. Give `skills` too.")
        if self.skills:
            programs.visible.add(mcp_and_skills.plugin(self.skills))
        if self.skills and self.workflow:
            mcp_and_skills.workflow_file(self.skills, self.workflow)
        for name in self.mcp:
            await mcp_and_skills.gather(name, programs)
        for usual in ("rg", "python3"):
            await programs.offer(usual)

    async def preflight(self) -> dict[str, str]:
        named = (await self.programs()).named
        tools = [name for name in (self.program, "lean-lsp-mcp", "mcporter") if name in named]
        versions = {name: await version([named[name], "--version"]) for name in tools}
        return versions | ({"skills": mcp_and_skills.digest(self.skills)} if self.skills else {})

    async def servers(self, round: Round) -> dict[str, Server]:
        return {name: await mcp_and_skills.server(name, round) for name in self.mcp}


async def version(argv: list[str | Path]) -> str:
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ.get("PATH", os.defpath), "HOME": home, "DO_NOT_TRACK": "1"}
        if node := await Programs().offer("node"):
            env["PATH"] = f"{node.parent}:{env['PATH']}"
        try:
            async with asyncio.timeout(_VERSION_SECONDS):
                done = await run(argv, env=env, sandbox=NO_SANDBOX, cwd=Path(home))
        except TimeoutError:
            raise BadInput(f"{argv[0]} does not answer. Install it again.") from None
    if done.code:
        cause = done.output.rpartition("\n")[2][:300]
        raise BadInput(f"{argv[0]} does not run ({cause}). Install it again.")
    return done.stdout.strip().partition("\n")[0]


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


def api_failure(agent: str, status: object, message: str) -> Exception | None:
    """A full context is the agent's own doing. No other error of its API may count as a miss."""
    message = " ".join(message.split())[:500]
    if status in (401, 403):
        return BadInput(f"The API refuses the key of {agent} ({message}). Check the key.")
    if status == 402 or _NO_CREDIT.search(message):
        return BadInput(f"The account of {agent} is out of credit ({message}). Add some.")
    if status == 404:
        return BadInput(f"The API of {agent} answers 404 ({message}). Check `model` and the URL.")
    return None if _CONTEXT_FULL.search(message) else Fault(f"{agent} failed: {message}")


def crash(agent: str, code: int, stderr: str) -> Fault:
    lines = stderr.strip().splitlines() or ["no message"]
    cause = ([line for line in lines if line.lower().startswith("error")] or lines)[-1][:300]
    return Fault(f"{agent} ended with status {code} before it had finished ({cause}).")
