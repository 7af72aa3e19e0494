"""The prover that needs no model: `lean.prover` on each target in turn."""

import re
from dataclasses import replace
from typing import ClassVar, Literal

from pydantic import Field

from blocks.provers.prover import Job, Prover
from lean.prover.goal import Selection
from lean.prover.prove import Effort, prove
from warehouse.records import Entry

_NAME = re.compile(r"[^\W\d][\w']*(?:\.[^\W\d][\w']*)*")
_MAX_NAMES = 200


def _names_in(plan: str) -> tuple[str, ...]:
    """The words that look like names of lemmas. Lean drops those that are not."""
    quoted = " ".join(re.findall("`([^`]*)`", plan))
    words = _NAME.findall(quoted) + [it for it in _NAME.findall(plan) if "_" in it or "." in it]
    return tuple(dict.fromkeys(words))[:_MAX_NAMES]


class SymbolicProver(Prover):
    """Completion, induction, Lean's own tactics and finite countermodels. It costs nothing."""

    _block_type_name = "Theorymill Symbolic Prover"

    learns: ClassVar[bool] = False

    effort: Literal["auto", "quick", "normal", "high", "max"] = Field(
        default="auto",
        description="When to give up. `auto` is `high`, or what a construction asks for.",
    )

    def _passes(self, job: Job) -> list[tuple[Effort, Selection]]:
        usual: Effort = job.effort or ("normal" if job.challenge.prelude else "high")
        last = usual if self.effort == "auto" else self.effort
        first: Effort = "quick" if last == "quick" or job.effort else "normal"
        selection = Selection(axioms=job.challenge.axioms, also=_names_in(job.plan))
        passes = [(first, replace(selection, without=job.avoid))] if job.avoid else []
        # One hard theorem must not use up the time of the easy ones after it.
        if len(job.challenge.theorems) > 1 and first != last:
            passes.append((first, selection))
        return [*passes, (last, selection)]

    async def work(self, job: Job) -> None:
        challenge = job.challenge
        source, pending = challenge.source, list(challenge.theorems)
        for effort, selection in self._passes(job):
            for theorem in list(pending):
                notes: list[str] = []
                try:
                    found = await prove(
                        job.lean.pool,
                        source,
                        theorem,
                        prelude=challenge.prelude,
                        effort=effort,
                        selection=selection,
                        checked=job.trace.checked,
                        say=notes.append,
                    )
                    notes.append(f"{theorem}: {found.kind}\n{found.text}".strip())
                finally:
                    job.trace.say(Entry(role="assistant", text="\n".join(notes)))
                if found.kind != "unknown":
                    source = found.source
                    pending.remove(theorem)
                    job.solution.write_text(source, encoding="utf-8")
