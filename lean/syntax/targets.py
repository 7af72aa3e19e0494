"""Makes a challenge of a Lean file, by asking Lean what is sorried in it."""

from lean.runtime.pool import Pool
from lean.syntax.challenge import STANDARD_AXIOMS, Challenge
from lean.syntax.statement import Unfit


async def challenge_of(pool: Pool, source: str, timeout: float = 600) -> Challenge | Unfit:
    """The axioms that the file itself declares are permitted."""
    answer = await pool.ask("targets", {}, source, timeout=timeout)
    if not answer.check.builds:
        return Unfit(f"It does not compile:\n{answer.check.complaint}")
    found = answer.value
    if not (found["theorems"] or found["definitions"]):
        return Unfit("It has no named theorem or definition with a `sorry` to fill.")
    return Challenge(
        source,
        tuple(found["theorems"]),
        tuple(found["definitions"]),
        (*STANDARD_AXIOMS, *found["axioms"]),
    )
