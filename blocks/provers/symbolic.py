"""The prover that needs no model: `lean.prover` on each target in turn."""

import re
from dataclasses import replace
from functools import partial
from typing import ClassVar, Literal

from pydantic import Field

from blocks.provers.prover import Job, Prover
from lean.conditional import SORRY
from lean.prover.goal import Selection
from lean.prover.holes import fill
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
        challenge = job.challenge
        axioms = (*challenge.axioms, *([SORRY] if challenge.assumed else []))
        selection = Selection(axioms=axioms, without=challenge.barred, also=_names_in(job.plan))
        avoiding = replace(selection, without=(*challenge.barred, *job.avoid))
        passes = [(first, avoiding)] if job.avoid else []
        # One hard theorem must not use up the time of the easy ones after it.
        if len(challenge.targets) > 1 and first != last:
            passes.append((first, selection))
        return [*passes, (last, selection)]

    async def work(self, job: Job) -> None:
        challenge = job.challenge
        # A theorem about a definition rests on the proofs in it, so those come first.
        definitions = () if challenge.prelude else challenge.definitions
        source, pending = challenge.source, [*definitions, *challenge.theorems]
        for effort, selection in self._passes(job):
            for theorem in list(pending):
                notes: list[str] = []
                in_place = challenge.keep_sketch or theorem in definitions
                search = fill if in_place else partial(prove, prelude=challenge.prelude)
                try:
                    found = await search(
                        job.lean.pool,
                        source,
                        theorem,
                        effort=effort,
                        selection=selection,
                        checked=job.trace.checked,
                        say=notes.append,
                    )
                    notes.append(f"{theorem}: {found.kind}\n{found.text}".strip())
                finally:
                    job.trace.say(Entry(role="assistant", text="\n".join(notes)))
                if found.kind != "unknown":
                    pending.remove(theorem)
                if found.source != source:
                    source = found.source
                    job.solution.write_text(source, encoding="utf-8")
