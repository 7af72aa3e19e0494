"""Looks, briefly, for a proof that a theory's axioms contradict one another."""

import time

from flows.theory.derived import passages
from flows.theory.theory import Theory
from lean.errors import BadInput
from lean.prover.goal import Selection
from lean.prover.prove import prove

_SECONDS_EACH = 3.0
_SECONDS_IN_ALL = 10.0
_NAME = "the_axioms_are_contradictory"


async def check_consistency(theory: Theory) -> None:
    """Finding none proves nothing. Only a proof that the judge accepts stops the run."""
    pool, prelude = theory.lean.pool, theory.prelude
    deadline = time.monotonic() + _SECONDS_IN_ALL
    for statement in theory.base.absurdities:
        source = f"theorem {_NAME} : {statement} := by\n  sorry\n"
        if time.monotonic() > deadline or not (await pool.check(source, prelude=prelude)).builds:
            continue
        name = passages.qualified(_NAME)
        challenge = theory.base.challenge(source, (name,), prelude)
        selection = Selection(axioms=challenge.axioms, also=theory.base.axioms)
        found = await prove(
            pool,
            source,
            name,
            prelude=prelude,
            seconds=_SECONDS_EACH,
            selection=selection,
            # A model of a class's laws ends the search early. `False` is refuted regardless.
            refute=statement != "False",
        )
        if found.kind != "proof":
            continue
        if (await theory.lean.judge.rule(challenge, found.source)).accepted:
            raise BadInput(
                f"The axioms in {theory.folder.theory} prove False, so every statement would "
                f"follow. Mend them. The proof:\n{found.source.rstrip()}"
            )
