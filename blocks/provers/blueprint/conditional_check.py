"""Rules on a proof that cites lemmas which are still sorried, so that all can be proved at once.

Such a ruling only ends a prover's work. A node is proved when the judge accepts it without them.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from lean.judge.judge import Judge
from lean.judge.verdict import Verdict
from lean.syntax.challenge import Challenge
from lean.workbench import Workbench

SORRY = "sorryAx"
#: The proof has passed the judge, so it is given as long as the judge gives.
_TIMEOUT = 1800.0


def lacks_only_proofs(verdict: Verdict) -> bool:
    """It builds, and each statement is the challenge's. A `sorry` may be left."""
    return verdict.accepted or (verdict.reason == "illegal_axiom" and verdict.illegal == (SORRY,))


async def cited(lean: Workbench, challenge: Challenge, text: str, *, disproves: bool) -> set[str]:
    """The earlier constants that `text` mentions, with `sorryAx` if it has a `sorry` of its own."""
    without = (*challenge.theorems, *challenge.definitions) if disproves else ()
    answer = await lean.pool.ask(
        "cited",
        {"without": without},
        text,
        prelude=challenge.prelude,
        timeout=_TIMEOUT,
        plain=True,
    )
    return set(answer.value) if answer.check.builds else {SORRY}


class Assuming(Judge):
    """Stands in for the workbench's judge, on whose processes it works."""

    def __init__(self, lean: Workbench, assumed: frozenset[str]) -> None:
        super().__init__(lean.project)
        self._lean = lean
        self._assumed = assumed

    async def rule(
        self,
        challenge: Challenge,
        solution: str,
        modules: Mapping[str, str] | None = None,
        **options: Any,
    ) -> Verdict:
        verdict = await self._lean.judge.rule(challenge, solution, modules, **options)
        if verdict.accepted or not (self._assumed and lacks_only_proofs(verdict)):
            return verdict
        used = await cited(self._lean, challenge, solution, disproves=verdict.claim == "disproof")
        leaned_on = used & self._assumed
        if SORRY in used or not leaned_on:
            return verdict
        detail = f"It holds if these do: {', '.join(sorted(leaned_on))}."
        return replace(verdict, reason="ok", detail=detail, judge=f"{verdict.judge}, assuming")
