"""What the presets for coding agents share: a priced model, MCP servers and skills."""

import asyncio
import os
from dataclasses import asdict
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from blocks.llm.prices import Price, known_price
from blocks.provers.external import mcp_and_skills
from blocks.provers.external.mcp_and_skills import ServerName
from blocks.provers.external.networked import Networked
from blocks.provers.external.parser import Json
from blocks.provers.external.programs import Programs
from blocks.provers.external.round import Round
from lean.errors import BadInput
from lean.runtime.process import NO_SANDBOX, run
from lean.runtime.scratch import scratch_folder

PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy")
#: How long an MCP server may take to start, and one of its tools to answer.
START_SECONDS, TOOL_SECONDS = 300, 1800
_VERSION_SECONDS = 120
#: The workflows of lean4-skills commit as they go, and look at what has changed.
_REPOSITORY = (
    "git init -q && echo .lake > .git/info/exclude && git config user.name agent && "
    "git config user.email agent@localhost && git add -A && git commit -qm 'Start a round'"
)


class Preset(Networked):
    """A coding agent's command-line program."""

    paid: ClassVar[bool] = True
    program: ClassVar[str]
    package: ClassVar[str]

    model: str = Field(min_length=1, description="The model's full name.")
    effort: str | None = Field(
        default=None, pattern=r"^\w+$", description="Reasoning effort, in the agent's own words."
    )
    network: Literal[True, "model"] = Field(
        default=True, description='"model" for the metering gateway alone, true for all of it.'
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
    def model_name(self) -> str:
        return self.model

    @property
    def checkout(self) -> Path | None:
        """Of the skills that it gets."""
        return self.skills

    @property
    def server_notes(self) -> str:
        return "\n".join(f"The MCP server `{name}` offers tools for Lean." for name in self.mcp)

    @property
    def notes(self) -> str:
        notes = [self.server_notes]
        if self.skills:
            notes.append("Use the `lean4` skill.")
        if self.skills and self.workflow:
            file = mcp_and_skills.workflow_file(self.skills, self.workflow)
            notes.append(f"Work by its `/lean4:{self.workflow}` workflow, described in {file}.")
        return "\n".join(filter(None, notes))

    def own_price(self) -> Price:
        if price := self.price or known_price(self.model_name):
            return price
        raise BadInput(
            f"The model {self.model!r} has no known price, so no cap could hold. Give its full "
            "name, or add price = { input = 3, output = 15, cache_read = 0.3 } to the prover, "
            "with your dollars per million tokens."
        )

    def price_of(self, model: str) -> Price:
        """A side model without a price is charged like the main one, so that the cap holds."""
        return (model != self.model_name and known_price(model)) or self.own_price()

    async def gather(self, programs: Programs) -> None:
        await programs.require(self.program, f"Run: npm install -g {self.package}")
        self.own_price()
        if self.keys and not any(map(os.environ.get, self.keys)):
            raise BadInput(
                f"{self.program} runs without your own sign-in. Set {' or '.join(self.keys)}."
            )
        if self.workflow and not self.checkout:
            raise BadInput("`workflow` names a command of the skills. Give `skills` too.")
        if self.checkout:
            programs.visible.add(mcp_and_skills.plugin(self.checkout))
            await programs.offer("git")
        if self.checkout and self.workflow:
            mcp_and_skills.workflow_file(self.checkout, self.workflow)
        for name in self.mcp:
            await mcp_and_skills.gather(name, programs)
        for usual in ("rg", "python3"):
            await programs.offer(usual)
        await super().gather(programs)

    async def preflight(self) -> dict[str, str]:
        named = (await self.programs()).named
        tools = [name for name in (self.program, "lean-lsp-mcp", "mcporter") if name in named]
        versions = {name: await version([named[name], "--version"]) for name in tools}
        skills = self.checkout
        return versions | ({"skills": mcp_and_skills.digest(skills)} if skills else {})

    async def equip(self, round: Round) -> dict[str, Json]:
        """Ready the workspace for the skills. Returns the MCP servers, by name."""
        if self.checkout and "git" in (await self.programs()).named:
            # In the sandbox, since an earlier round may have left hooks.
            await round.run(["/bin/sh", "-c", _REPOSITORY])
        return {name: asdict(await mcp_and_skills.server(name, round)) for name in self.mcp}


async def version(argv: list[str | Path]) -> str:
    return (await answer_of(argv)).partition("\n")[0]


async def answer_of(argv: list[str | Path]) -> str:
    """What a user's program prints when it is asked about itself."""
    with scratch_folder() as home:
        env = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(home), "DO_NOT_TRACK": "1"}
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
    return done.stdout.strip()
