"""The warehouse rows that follow from a change of a theory's state."""

from collections.abc import Iterator

from flows.theory.model.events import Passage, Problem, Theorem
from flows.theory.model.state import State
from warehouse import records


def changed_rows(theory: str, before: State, after: State) -> Iterator[records.Record]:
    if after.problems is not before.problems:
        for problem in after.problems.values():
            if before.problems.get(problem.id) is not problem:
                yield _problem(theory, problem)
    if after.passages is before.passages:
        return
    kept = len(before.passages)
    if after.passages[:kept] == before.passages:
        yield from _theorems(theory, after.passages[kept:], before.theorem_count)
        return
    staying = {theorem.name for theorem in after.theorems}
    for row in _theorems(theory, before.passages, 0):
        if row.name not in staying:
            yield row.model_copy(update={"present": False})
    yield from _theorems(theory, after.passages, 0)


def _theorems(
    theory: str, passages: tuple[Passage, ...], ahead: int
) -> Iterator[records.TheoremRow]:
    placed = ((passage, theorem) for passage in passages for theorem in passage.theorems)
    shared = Theorem.model_fields.keys() & records.TheoremRow.model_fields.keys()
    for position, (passage, theorem) in enumerate(placed, ahead + 1):
        yield records.TheoremRow(
            theory=theory,
            position=position,
            source=passage.text.strip(),
            **theorem.model_dump(include=shared),
        )


def _problem(theory: str, problem: Problem) -> records.ProblemRow:
    return records.ProblemRow(
        problem_id=problem.id,
        theory=theory,
        name=problem.conjecture.name,
        statement=problem.conjecture.statement,
        origin=problem.origin,
        priority=problem.conjecture.priority,
        status=problem.status,
        failures=problem.failures,
        attempt_id=problem.attempt_id,
        disproof=problem.disproof,
    )
