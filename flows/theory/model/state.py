"""A theory's state, as a pure fold of its events."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import assert_never

from blocks.theorists.theorist import Conjecture, Plan
from flows.theory.model import events as e
from flows.theory.model.events import Event, Passage, Problem, Theorem

STRIKES = 2
#: A problem whose proofs never fit into the file must not be paid for without end.
TRIES = 5
#: How many seedings in a row may bring only duplicates before the theorist has nothing new.
BARREN_SEEDINGS = 3


@dataclass(frozen=True)
class Session:
    problem_id: str
    plan: Plan | None = None


@dataclass(frozen=True)
class State:
    #: Of the `Theory.lean` that the passages were judged against.
    digest: str | None = None
    header: str | None = None
    passages: tuple[Passage, ...] = ()
    theorem_count: int = 0
    #: Every problem that was ever admitted. The pool is `open`.
    problems: Mapping[str, Problem] = field(default_factory=dict)
    #: Ids, in the order of their turns among equal priorities.
    pool: tuple[str, ...] = ()
    declined: tuple[Conjecture, ...] = ()
    seeds_taken: frozenset[str] = frozenset()
    barren_seedings: int = 0
    sessions: int = 0
    refreshes: int = 0
    session: Session | None = None

    # What is owed. It follows from the events, so that a crash cannot skip it.
    new_lemmas: int = 0
    new_theorems: int = 0
    owes_refresh: bool = False
    owes_compression: bool = False
    owes_follow_ups: tuple[str, ...] = ()
    owes_expansions: tuple[str, ...] = ()

    @property
    def theorems(self) -> list[Theorem]:
        return [theorem for passage in self.passages for theorem in passage.theorems]

    @property
    def open(self) -> list[Problem]:
        return [self.problems[problem_id] for problem_id in self.pool]

    def having(self, status: str) -> list[Problem]:
        return [problem for problem in self.problems.values() if problem.status == status]


def apply(state: State, event: Event) -> State:
    match event:
        case e.Started():
            return replace(state, barren_seedings=0)
        case e.Grounded():
            state = replace(_rewrite(state, event.passages), digest=event.digest, declined=())
            state = _store(state, event.problems)
            state = replace(state, header=event.header, seeds_taken=frozenset())
            lives = state.session and state.session.problem_id in state.pool
            return state if lives else replace(state, session=None)
        case e.Adopted():
            return _rewrite(state, event.passages)
        case e.Compressed():
            return replace(
                _rewrite(state, event.passages or state.passages), owes_compression=False
            )
        case e.Proposed():
            return _proposed(state, event)
        case e.Proved():
            return _proved(state, event)
        case e.Salvaged():
            return _append(state, event.passage)
        case e.Refuted():
            found = {"attempt_id": event.attempt_id, "disproof": event.disproof}
            state = _conclude(state, event.problem_id, status="refuted", **found)
            return replace(state, owes_follow_ups=(*state.owes_follow_ups, event.problem_id))
        case e.Failed():
            problem = state.problems[event.problem_id]
            failures, tries = problem.failures + event.strike, problem.tries + 1
            status = "dropped" if failures >= STRIKES or tries >= TRIES else "open"
            return _conclude(state, problem.id, status=status, failures=failures, tries=tries)
        case e.Covered():
            return _conclude(state, event.problem_id, status="covered")
        case e.Refreshed():
            return _refreshed(state, event)
        case e.SessionOpened():
            state = replace(
                state, sessions=state.sessions + 1, new_lemmas=state.new_lemmas - event.answers
            )
            if event.candidate is None:
                return state
            return replace(_store(state, [event.candidate]), session=Session(event.candidate.id))
        case e.Planned():
            plan = Plan(event.plan, event.avoid)
            return replace(state, session=state.session and replace(state.session, plan=plan))
        case _:
            assert_never(event)


def _store(state: State, problems: Iterable[Problem]) -> State:
    """An open problem among `problems` takes the last turn."""
    changed = {problem.id: problem for problem in problems}
    waiting = (problem_id for problem_id in state.pool if problem_id not in changed)
    joining = (problem.id for problem in changed.values() if problem.status == "open")
    return replace(state, problems={**state.problems, **changed}, pool=(*waiting, *joining))


def _conclude(state: State, problem_id: str, **changes: object) -> State:
    """An attempt on the problem has ended, and with it the session that it was the candidate of."""
    state = _store(state, [state.problems[problem_id].model_copy(update=changes)])
    ends = state.session and state.session.problem_id == problem_id
    return replace(state, session=None) if ends else state


def _rewrite(state: State, passages: tuple[Passage, ...]) -> State:
    count = sum(len(passage.theorems) for passage in passages)
    return replace(state, passages=passages, theorem_count=count)


def _append(state: State, passage: Passage) -> State:
    return replace(
        state,
        passages=(*state.passages, passage),
        theorem_count=state.theorem_count + len(passage.theorems),
        new_theorems=state.new_theorems + len(passage.theorems),
        new_lemmas=state.new_lemmas + sum(not theorem.is_main for theorem in passage.theorems),
        barren_seedings=0,
    )


def _proved(state: State, event: e.Proved) -> State:
    state = _conclude(state, event.problem_id, status="proved", attempt_id=event.attempt_id)
    state = _append(state, event.passage)
    if not any(theorem.is_main for theorem in event.passage.theorems):
        return replace(state, owes_follow_ups=(*state.owes_follow_ups, event.problem_id))
    expansions = (*state.owes_expansions, event.problem_id)
    return replace(state, owes_expansions=expansions, owes_refresh=True, owes_compression=True)


def _proposed(state: State, event: e.Proposed) -> State:
    state = replace(_store(state, event.admitted), declined=state.declined + event.declined)

    def without_cause(owed: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(problem_id for problem_id in owed if problem_id != event.cause)

    match event.origin:
        case "user":
            return replace(state, seeds_taken=state.seeds_taken | {event.cause})
        case "follow_up":
            return replace(state, owes_follow_ups=without_cause(state.owes_follow_ups))
        case "expansion":
            return replace(state, owes_expansions=without_cause(state.owes_expansions))
        case "seed" if event.admitted:
            return replace(state, barren_seedings=0)
        case "seed":
            barren = state.barren_seedings + 1 if event.declined else BARREN_SEEDINGS
            return replace(state, barren_seedings=barren)
        case _:
            return state


def _refreshed(state: State, event: e.Refreshed) -> State:
    problems = dict(state.problems)
    for problem_id, priority in event.priorities.items():
        conjecture = problems[problem_id].conjecture.model_copy(update={"priority": priority})
        problems[problem_id] = problems[problem_id].model_copy(update={"conjecture": conjecture})
    return replace(
        state,
        problems=problems,
        refreshes=state.refreshes + 1,
        new_theorems=state.new_theorems - event.answers,
        owes_refresh=False,
    )
