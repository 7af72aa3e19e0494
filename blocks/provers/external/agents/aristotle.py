"""Harmonic's hosted Aristotle as a prover: a round is one task."""

import asyncio
import contextlib
import time
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import BaseModel, Field

from blocks.llm.prices import Dollars
from blocks.provers.external.failures import api_failure, crash
from blocks.provers.external.lake import lakefile
from blocks.provers.external.parser import Json, JsonParser, Parsed, ToolKind, json_object
from blocks.provers.external.preset import PROXIES, version
from blocks.provers.external.programs import Programs
from blocks.provers.external.round import Round
from blocks.provers.external.runner import Harness
from lean.errors import BadInput, Fault
from lean.syntax.source import imports, module_path
from warehouse.records import Entry, LlmCall

_CLIENT = Path(__file__).resolve().with_name("aristotle_client.py")
_INSTALL = "Run: uv tool install 'aristotlelib<3'"
_KEY = "ARISTOTLE_API_KEY"
_CANCEL_SECONDS = 30
_PROSE = ("MESSAGE", "THINKING", "SUMMARY", "FINISHED", "ERROR", "QUESTION", "AGENT_QUESTION")


class _Submitted(BaseModel):
    """Kept in the store, so that a run that was killed finds its task again."""

    format: Literal[1] = 1
    task: str | None = None


class AristotleProver(Harness):
    """Uploads the challenge to Aristotle, and takes the Lean files that come back."""

    _block_type_name = "Theorymill Aristotle Prover"

    paid: ClassVar[bool] = True
    answers: ClassVar[bool] = False

    cost_per_task: Dollars = Field(description="What a task costs you. Aristotle does not say.")

    @property
    def variables(self) -> tuple[str, ...]:
        return _KEY, *PROXIES

    async def gather(self, programs: Programs) -> None:
        found = await programs.require("aristotle", _INSTALL)
        await programs.require(found.with_name("python"), _INSTALL)
        programs.visible.add(_CLIENT)
        if not self.passed.get(_KEY):
            raise BadInput(f"Aristotle needs a key. Set {_KEY}.")

    async def preflight(self) -> dict[str, str]:
        found = await version([(await self.programs()).named["aristotle"], "--version"])
        if not found.startswith("aristotlelib 2."):
            raise BadInput(f"Only aristotlelib 2 offers Lean, and this is {found}. {_INSTALL}")
        return {"aristotle": found}

    async def play(self, round: Round) -> None:
        job, recorder = round.job, round.job.trace.recorder
        client = [(await self.programs()).named["aristotle"].with_name("python"), _CLIENT]
        key = f"{job.memory}/aristotle-{job.round}.json"
        task = _Submitted.model_validate_json(await recorder.get(key) or "{}").task
        if task is None:
            task = await _submit(client, round)
            await recorder.put(key, _Submitted(task=task).model_dump_json())
            call = LlmCall(role="harness", model="aristotle", cost_usd=self.cost_per_task)
            await job.trace.called(call)
        parser = AristotleParser()
        try:
            await round.follow([*client, "follow", task], parser, {})
        except asyncio.CancelledError:
            # An interrupted run leaves the task running, to take it up again.
            if job.deadline <= time.monotonic():
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_CANCEL_SECONDS):
                        round.scribe.note((await round.run([*client, "cancel", task])).output)
            raise
        if parser.status in ("FAILED", "CANCELED"):
            await recorder.put(key, _Submitted().model_dump_json())
            raise Fault(f"Aristotle's task {task} ended as {parser.status}.")


async def _submit(client: list[Path], round: Round) -> str:
    """Aristotle has its own Mathlib and refuses local packages, so it gets a project of its own."""
    project, sources = round.job.lean.project, round.imported
    libraries = {module_path(module).parts[0].removesuffix(".lean") for module in sources}
    texts = (round.job.challenge.source, *sources.values())
    revision = f"v{project.toolchain.version}"
    mathlib = {"name": "mathlib", "scope": "leanprover-community", "rev": revision}
    needed = any(name.startswith("Mathlib") for text in texts for name in imports(text))
    package = lakefile(project, sorted({"Solution", *libraries}), require=[mathlib] * needed)
    for module, text in sources.items():
        round.write(f"project/{module_path(module)}", text)
    folder = round.write("project/lakefile.toml", package).parent
    done = await round.run([*client, "submit", folder])
    answer = json_object(done.stdout) or {}
    if "task" in answer:
        return str(answer["task"])
    failure = _failure(answer, done.code, done.stderr)
    raise type(failure)(round.scribe.redact(str(failure)))


def _failure(answer: Json, code: int, stderr: str) -> Exception:
    failure = "error" in answer and api_failure("Aristotle", answer["status"], answer["error"])
    return failure or crash("Aristotle's client", code, stderr)


class AristotleParser(JsonParser):
    #: The task was charged when it was submitted.
    complete = True

    def __init__(self) -> None:
        super().__init__()
        self.status: str | None = None
        self._last: Json = {}

    def event(self, event: Json) -> Iterable[Parsed]:
        self._last = event
        match event:
            case {"event": str(kind), "text": str(text)} if kind in _PROSE:
                yield Entry(role="thinking" if kind == "THINKING" else "assistant", text=text)
            case {"event": str(kind), "text": str(text), "seconds": seconds}:
                tool: ToolKind = "bash" if kind == "RUNNING_COMMAND" else "other"
                yield from self.tool_began(kind, kind.lower(), tool, text)
                yield from self.tool_ended(kind, "", False, seconds or 0)
            case {"ended": str(status)}:
                self.status = status
                yield Entry(role="system", text=f"The task ended as {status}.")

    def failure(self, code: int, stderr: str) -> Exception | None:
        return None if self.status else _failure(self._last, code, stderr)
