"""An external agent as a theorist: it is run once for each question, and answers in a file."""

import asyncio
import contextlib
import json
import re
import time
from collections.abc import Iterator
from typing import Self

from pydantic import PrivateAttr, ValidationError

from blocks.llm.calls import prompt
from blocks.llm.structured import TRIES, Question
from blocks.meter import OverBudget
from blocks.provers.external.logs import read_plain
from blocks.provers.external.preset import Preset
from blocks.provers.external.runner import Harness
from blocks.provers.prover import Job
from blocks.theorists.prompted import PromptedTheorist, Review, T
from blocks.theorists.theorist import TheoryView
from lean.errors import Fault, Refused
from lean.runtime.scratch import scratch_folder
from lean.syntax.challenge import Challenge
from lean.tools.tool import clipped
from prompts.loader import fingerprint, sections

ANSWER = "answer.json"
#: For each try. All the tries of a question fit in the hour that a theorist has for it.
_SECONDS = 900.0
_MAX_ANSWER_CHARS = 500_000


class AgentTheorist(PromptedTheorist):
    """A coding agent answers the theorist's prompts, with Lean and the theory at hand."""

    _block_type_name = "Theorymill Agent Theorist"

    _agent: Harness = PrivateAttr()
    _has_answered: bool = PrivateAttr(default=False)

    @classmethod
    def of(cls, agent: Harness) -> Self:
        theorist = cls()
        # The workflows of the skills are for proving.
        plain = {"workflow": None} if isinstance(agent, Preset) else {}
        theorist._agent = agent.model_copy(update=plain)
        return theorist

    async def preflight(self) -> dict[str, str]:
        return await self._agent.preflight()

    async def context_tokens(self) -> int:
        if isinstance(self._agent, Preset):
            return self._agent.own_price().context
        return await super().context_tokens()

    async def answer(
        self, view: TheoryView, question: Question[T], review: Review[T] | None
    ) -> T | None:
        how = prompt("agent_theorist.md", view.prompts)
        schema = json.dumps(question.shape.model_json_schema(), ensure_ascii=False)
        parts = (question.shared_prompt, question.shared_material, question.prompt)
        task = "\n\n".join((*parts, question.material, how, sections(schema=schema))).strip()
        prompt_hash = fingerprint(question.shared_prompt, question.prompt, how)
        retry = ""
        for _ in range(TRIES):
            view.trace.meter.admit()
            text, stop = await self._run(view, f"{task}\n\n{retry}", question.role, prompt_hash)
            answer, objection = _parsed(text, question.shape)
            # Also after the cap or a fault has stopped the agent: the answer is paid for.
            if answer is not None:
                self._has_answered = True
                objection = (await review(answer) if review else None) or ""
                if not objection:
                    return answer
            if stop:
                raise stop
            retry = sections(your_answer=clipped(text), objection=objection)
        if not self._has_answered:
            # Taken for "nothing to propose", a broken agent would end the run as if it were done.
            raise Refused(
                f"The theorist gave no answer that fits in {TRIES} tries. To see what it did: "
                f"theorymill transcript {view.trace.id}"
            )
        return None

    async def _run(
        self, view: TheoryView, task: str, role: str, prompt_hash: str
    ) -> tuple[str, Exception | None]:
        """What it answered, in the file or else in its last words, and what stopped it."""
        scribe = self._agent.scribe(view.trace, role, prompt_hash)
        stop: Exception | None = None
        with scratch_folder() as folder:
            scratch = Challenge("", (), prelude=view.prelude)
            deadline = time.monotonic() + _SECONDS
            job = Job(scratch, folder, view.lean, view.trace, deadline, memory="")
            try:
                async with asyncio.timeout(_SECONDS):
                    await self._agent.perform(job, task.strip(), scribe)
            except TimeoutError:
                scribe.note("The agent was stopped at its time limit.")
            except (OverBudget, Fault) as error:
                stop = error
            written = read_plain(folder / ANSWER).decode("utf-8-sig", errors="replace")
        text = written.strip() or scribe.last_words
        return self._agent.redact(text[:_MAX_ANSWER_CHARS]), stop


def _parsed(text: str, shape: type[T]) -> tuple[T | None, str]:
    """The last JSON object in `text` that has the shape, or else what is wrong."""
    objections = []
    for found in reversed(list(_objects(text))):
        try:
            return shape.model_validate_json(found), ""
        except ValidationError as error:
            objections.append(error.json(include_url=False, include_input=False)[:2000])
    return None, next(iter(objections), f"{ANSWER} holds no JSON object.")


def _objects(text: str) -> Iterator[str]:
    end = 0
    for opening in re.finditer(r'\{\s*"', text):
        if opening.start() >= end:
            with contextlib.suppress(ValueError, RecursionError):
                _, end = json.JSONDecoder().raw_decode(text, opening.start())
                yield text[opening.start() : end]
