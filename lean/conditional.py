"""Checks a proof that cites lemmas which are still sorried, so that all can be proved at once."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from lean.judge.verdict import Claim, Verdict
from lean.syntax.challenge import Challenge
from lean.workbench import Workbench

SORRY = "sorryAx"
#: The proof has passed the judge, so it is given as long as the judge gives.
_TIMEOUT = 1800.0


@dataclass(frozen=True)
class Conditional:
    """A proof or disproof that would be accepted if its `lemmas` were. It is no verdict: it ends a
    prover's work, and settles nothing."""

    claim: Claim
    lemmas: tuple[str, ...]
    #: What the judge said of it.
    rejection: Verdict

    @property
    def detail(self) -> str:
        return f"It holds if these do: {', '.join(self.lemmas)}."

    @property
    def record(self) -> Verdict:
        rejection = self.rejection
        return replace(rejection, detail=self.detail, judge=f"{rejection.judge}, assuming")


def suffices(found: Verdict | Conditional) -> bool:
    """Whether its prover has nothing left to do."""
    return isinstance(found, Conditional) or found.accepted


def lacks_only_proofs(verdict: Verdict) -> bool:
    """It builds, and each statement is the challenge's. A `sorry` may be left."""
    return verdict.accepted or (verdict.reason == "illegal_axiom" and verdict.illegal == (SORRY,))


async def cited(lean: Workbench, challenge: Challenge, text: str, *, disproves: bool) -> set[str]:
    """The earlier constants that `text` mentions, with `sorryAx` if it has a `sorry` of its own."""
    answer = await lean.pool.ask(
        "cited",
        {"without": challenge.targets if disproves else ()},
        text,
        prelude=challenge.prelude,
        timeout=_TIMEOUT,
        plain=True,
    )
    return set(answer.value) if answer.check.builds else {SORRY}


async def check_assuming(
    lean: Workbench,
    assumed: Collection[str],
    challenge: Challenge,
    solution: str,
    modules: Mapping[str, str] | None = None,
) -> Verdict | Conditional:
    """The judge's verdict, unless all that it objects to is the sorries of `assumed` lemmas."""
    verdict = await lean.judge.rule(challenge, solution, modules, disproof=True)
    if verdict.accepted or not (assumed and lacks_only_proofs(verdict)):
        return verdict
    used = await cited(lean, challenge, solution, disproves=verdict.claim == "disproof")
    leaned_on = used.intersection(assumed)
    if SORRY in used or not leaned_on:
        return verdict
    return Conditional(verdict.claim, tuple(sorted(leaned_on)), verdict)
