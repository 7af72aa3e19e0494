"""Makes a challenge of a Lean file, by asking Lean what is sorried in it."""

from collections.abc import Callable

from lean.runtime.check import Check
from lean.runtime.pool import Pool
from lean.syntax.challenge import STANDARD_AXIOMS, Challenge
from lean.syntax.statement import Unfit


def not_compiling(
    source: str, check: Check, line_name: Callable[[int], str] = "line {}".format
) -> Unfit:
    lines = source.rstrip("\n").split("\n")
    quoted = [
        f"At {line_name(number)}, `{lines[number - 1].strip()[:120]}`: {error.text}"
        for error in check.errors[:5]
        for number in [min(error.line, len(lines))]
    ]
    return Unfit("\n".join(["It does not compile:", *(quoted or [check.complaint])]))


async def challenge_of(
    pool: Pool,
    source: str,
    timeout: float = 600,
    line_name: Callable[[int], str] = "line {}".format,
) -> Challenge | Unfit:
    """The axioms that the file itself declares are permitted."""
    answer = await pool.ask("targets", {}, source, timeout=timeout)
    if not answer.check.builds:
        return not_compiling(source, answer.check, line_name)
    found = answer.value
    if not (found["theorems"] or found["definitions"]):
        return Unfit("It has no named theorem or definition with a `sorry` to fill.")
    return Challenge(
        source,
        tuple(found["theorems"]),
        tuple(found["definitions"]),
        (*STANDARD_AXIOMS, *found["axioms"]),
        module=pool.project.module,
        solution_module=pool.project.module,
    )
