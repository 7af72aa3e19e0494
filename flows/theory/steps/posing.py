"""States a problem as a challenge at the end of the file."""

from collections.abc import Mapping
from dataclasses import dataclass

from flows.theory.derived import passages, rebase
from flows.theory.model import events as e
from flows.theory.model.events import Passage, Problem, Turn
from flows.theory.theory import Theory
from lean.errors import Fault
from lean.syntax.challenge import Challenge, Prelude
from lean.syntax.definitions import framed, joined
from lean.syntax.statement import Unfit, freeze


class Shelved(Fault):
    """An attempt ended in a fault. Its problem waits, without a strike, for the next run."""

    def __init__(self, problem: Problem, detail: str) -> None:
        super().__init__(f"The attempt on {problem.conjecture.name} failed: {detail}")
        self.problem_id = problem.id


@dataclass(frozen=True)
class Posed:
    problem: Problem
    is_main: bool
    turn: Turn
    #: The file as it stood, and its reviews' new names.
    file: Prelude
    renamed: Mapping[str, str]
    #: What the problem needs and the file lacked. The challenge's prelude ends with these, where no
    #: prover can change them.
    definitions: tuple[str, ...]
    challenge: Challenge
    setting: str


Unposed = e.Covered | e.Failed


async def pose(theory: Theory, problem: Problem, is_main: bool, turn: Turn) -> Posed | Unposed:
    """The file has grown since the problem was admitted, so see that it still reads the same."""
    pool, file, renamed = theory.lean.pool, theory.prelude, theory.state.renamed
    conjecture = problem.conjecture
    definitions = await rebase.missing_definitions(theory, problem)
    statement = await freeze(pool, file, conjecture.statement, joined(definitions))
    if isinstance(statement, Unfit):
        why, unfinished = statement.reason, statement.unfinished
    elif statement.restates:
        return e.Covered(problem_id=problem.id, by=statement.restates)
    elif not conjecture.definitions and problem.fingerprint not in ("", statement.fingerprint):
        why, unfinished = "It reads differently at the end of the file.", False
    else:
        prelude = theory.chain([Passage(text=text) for text in definitions], file)
        # A name may be a keyword, or have been taken since.
        for name in (conjecture.name, f"{conjecture.name}_{problem.id}"):
            # Framed as in the file, so that the judge can take over its work on the solution.
            source = framed(passages.sorried(problem, name, is_main))
            if (check := await pool.check(source, prelude=prelude, plain=True)).builds:
                target = passages.qualified(name, conjecture.namespace)
                challenge = theory.base.challenge(source, (target,), prelude)
                return Posed(
                    problem, is_main, turn, file, renamed, definitions, challenge, statement.setting
                )
        why, unfinished = check.complaint, check.status != "finished"
    if unfinished:
        raise Shelved(problem, why)
    theory.progress.tell(f"{conjecture.name} can no longer be stated: {why}")
    reason = f"It can no longer be stated: {why}"
    return e.Failed(problem_id=problem.id, strike=False, turn=turn, reason=reason)


async def up_to_date(theory: Theory, posed: Posed) -> Posed | Unposed:
    if posed.file is theory.prelude:
        return posed
    return await pose(theory, posed.problem, posed.is_main, posed.turn)
