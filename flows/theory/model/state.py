"""A theory's state, as a pure fold of its events."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import assert_never

from blocks.theorists.theorist import Conjecture, Plan, Section
from flows.theory.model import events as e
from flows.theory.model.events import Event, Passage, Problem, Theorem
from lean.syntax.definitions import Glossary, merged
from lean.syntax.statement import Definition
from warehouse.records import Priority

STRIKES = 2
#: A problem whose proofs never fit into the file must not be paid for without end.
TRIES = 5
#: How many seedings in a row may bring only duplicates before the theorist has nothing new.
BARREN_SEEDINGS = 3
#: What a failure earns for short retries, which get about a sixth of the lost time.
_CREDIT = {"short": 1, "retry": 5, "full": 5}
RETRY_COST = 5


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
    #: All that were proposed, whether or not they are in the file.
    definitions: tuple[Definition, ...] = ()
    #: From reviews. An old name leads to the one of today, and is not given out again.
    sections: tuple[Section, ...] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)
    #: Every problem that was ever admitted. The pool is `open`.
    problems: Mapping[str, Problem] = field(default_factory=dict)
    #: Ids, in the order of their turns among equal priorities.
    pool: tuple[str, ...] = ()
    declined: tuple[Conjecture, ...] = ()
    seeds_taken: frozenset[str] = frozenset()
    barren_seedings: int = 0
    seedings: int = 0
    sessions: int = 0
    refreshes: int = 0
    session: Session | None = None
    #: By id, each problem that has been a session's candidate: whenever proved, it is a main one.
    plans: Mapping[str, Plan] = field(default_factory=dict)

    # Whose turn it is.
    #: The subjects of each passage that was added, in order. Empty where they are not known.
    additions: tuple[frozenset[str], ...] = ()
    #: By id, for each unsettled problem that has failed: how much those since its try bear on it.
    news: Mapping[str, float] = field(default_factory=dict)
    retry_credit: int = 0
    #: Tries that have ended since the last seeding, first ones aside. `None` before a run's first.
    since_seeding: int | None = None
    since_compression: int = 0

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

    @property
    def names(self) -> set[str]:
        """All that the file declares."""
        return {name for passage in self.passages for name in passage.names}

    @property
    def glossary(self) -> Glossary:
        present = self.names if self.definitions else ()
        waiting = tuple(each for each in self.definitions if each.name not in present)
        return Glossary(waiting, frozenset(name for each in self.open for name in each.needs))

    def having(self, status: str) -> list[Problem]:
        return [problem for problem in self.problems.values() if problem.status == status]

    def news_for(self, problem: Problem, seen: int) -> float:
        return sum(bearing(subjects, problem) for subjects in self.additions[seen:])


def bearing(subjects: frozenset[str], problem: Problem) -> float:
    """How much a lemma about `subjects` promises: it shares some with the problem, or speaks only
    of what the problem's rest on. Where either's are not known, it may help."""
    if not (subjects and problem.subjects):
        return 0.5
    shared = len(subjects.intersection(problem.subjects)) / len(subjects.union(problem.subjects))
    return shared + subjects.issubset(problem.reach)


def apply(state: State, event: Event) -> State:
    match event:
        case e.Started():
            return replace(state, barren_seedings=0, since_seeding=None)
        case e.Grounded():
            state = replace(_rewrite(state, event.passages), digest=event.digest, declined=())
            state = _store(state, event.problems)
            state = replace(state, header=event.header, seeds_taken=frozenset(), news={})
            lives = state.session and state.session.problem_id in state.pool
            return state if lives else replace(state, session=None)
        case e.Adopted():
            return _rewrite(state, event.passages)
        case e.Compressed():
            return _compressed(state, event)
        case e.Defined():
            return _defined(state, event)
        case e.Proposed():
            return _proposed(state, event)
        case e.Proved():
            return _proved(state, event)
        case e.Salvaged():
            return _append(state, event, frozenset())
        case e.Refuted():
            found = {"attempt_id": event.attempt_id, "disproof": event.disproof}
            state = _conclude(state, event.problem_id, status="refuted", **found)
            return replace(state, owes_follow_ups=(*state.owes_follow_ups, event.problem_id))
        case e.Failed():
            return _failed(state, event)
        case e.Covered():
            reason = event.by and f"It follows at once from `{event.by}`."
            return _conclude(state, event.problem_id, status="covered", reason=reason)
        case e.Steered():
            return _steered(state, event)
        case e.Refreshed():
            return _refreshed(state, event)
        case e.SessionOpened():
            return _session_opened(state, event)
        case e.Planned() if state.session:
            plan, problem_id = Plan(event.plan, event.avoid), state.session.problem_id
            plans = {**state.plans, problem_id: plan}
            return replace(state, session=Session(problem_id, plan), plans=plans)
        case e.Planned():
            return state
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
    problem = state.problems[problem_id]
    state = _store(state, [problem.model_copy(update=changes)])
    since = state.since_seeding
    return replace(
        state,
        session=None if state.session and state.session.problem_id == problem_id else state.session,
        news={other: news for other, news in state.news.items() if other != problem_id},
        since_seeding=None if since is None else since + bool(problem.tried),
    )


def _failed(state: State, event: e.Failed) -> State:
    problem, turn = state.problems[event.problem_id], event.turn
    failures, tries = problem.failures + event.strike, problem.tries + (turn == "full")
    if problem.withdrawn:
        # The try is counted only so that another does not find its stored result.
        return _conclude(state, problem.id, tries=tries, free_tries=problem.free_tries + 1)
    spent = failures >= STRIKES or tries - problem.forgiven >= TRIES
    dropped = spent or problem.status == "dropped"
    again = turn == "short" and problem.tried > 0
    news = 0.0 if event.seen is None else state.news_for(problem, event.seen)
    state = _conclude(
        state,
        problem.id,
        status="dropped" if dropped else "open",
        failures=failures,
        tries=tries,
        free_tries=problem.free_tries + (turn != "full"),
        # A glance has less to say than the full try before it.
        reason=event.reason if turn == "full" or not problem.tries else problem.reason,
        stale=again and (problem.stale or bool(state.news.get(problem.id))),
    )
    credit = max(0, state.retry_credit + (-RETRY_COST if again else _CREDIT[turn]))
    return replace(state, news={**state.news, problem.id: news}, retry_credit=credit)


def _steered(state: State, event: e.Steered) -> State:
    """The problem may have been settled while the user spoke."""
    problem = state.problems.get(event.problem.id)
    if problem is None:
        return _store(state, [event.problem])
    if problem.status not in ("open", "dropped"):
        return state
    if event.action == "drop":
        return _conclude(
            state, problem.id, status="dropped", withdrawn=True, reason="You dropped it."
        )
    if event.action == "retry":
        fresh = {"failures": 0, "forgiven": problem.tries, "withdrawn": False, "reason": ""}
        return _store(state, [problem.model_copy(update={"status": "open", **fresh})])
    ranked = _ranked(problem, event.problem.conjecture.priority, pinned=True)
    return replace(state, problems={**state.problems, problem.id: ranked})


def superseded(state: State, new: Sequence[Definition]) -> set[str]:
    """The names of the definitions that `new` would put an end to."""
    staying = {each.text for each in merged(state.definitions, new)}
    return {each.name for each in state.definitions if each.text not in staying}


def _defined(state: State, event: e.Defined) -> State:
    """A problem about a name that now means something else is no duplicate of any new one."""
    definitions = merged(state.definitions, event.definitions)
    ended = superseded(state, event.definitions)
    outdated = {
        each.id: each.model_copy(update={"fingerprint": "", "needs": ()})
        for each in state.problems.values()
        if each.status != "open" and not ended.isdisjoint(each.needs)
    }
    news = {key: news for key, news in state.news.items() if key not in outdated}
    return replace(
        state, definitions=definitions, problems={**state.problems, **outdated}, news=news
    )


def _compressed(state: State, event: e.Compressed) -> State:
    earlier = {old: event.renamed.get(new, new) for old, new in state.renamed.items()}
    return replace(
        _rewrite(state, event.passages or state.passages),
        sections=state.sections if event.sections is None else event.sections,
        renamed=earlier | event.renamed,
        owes_compression=False,
        since_compression=0,
    )


def _session_opened(state: State, event: e.SessionOpened) -> State:
    new_lemmas = max(0, state.new_lemmas - event.answers)
    state = replace(state, sessions=state.sessions + 1, new_lemmas=new_lemmas)
    if event.candidate is None:
        return state
    # An attempt on a candidate from the pool may have ended a moment ago.
    problem = state.problems.get(event.candidate.id, event.candidate)
    if problem.status != "open":
        return state
    plans = {problem.id: Plan(), **state.plans}
    return replace(_store(state, [problem]), session=Session(problem.id), plans=plans)


def _rewrite(state: State, passages: tuple[Passage, ...]) -> State:
    count = sum(len(passage.theorems) for passage in passages)
    return replace(state, passages=passages, theorem_count=count)


def _append(state: State, event: e.Proved | e.Salvaged, subjects: frozenset[str]) -> State:
    added = (*event.definitions, event.passage)
    count = sum(len(passage.theorems) for passage in added)
    return replace(
        state,
        passages=(*state.passages, *added),
        theorem_count=state.theorem_count + count,
        new_theorems=state.new_theorems + count,
        since_compression=state.since_compression + count,
        additions=(*state.additions, subjects),
        news={
            problem_id: news + bearing(subjects, state.problems[problem_id])
            for problem_id, news in state.news.items()
        },
        barren_seedings=0,
    )


def _proved(state: State, event: e.Proved) -> State:
    state = _conclude(state, event.problem_id, status="proved", attempt_id=event.attempt_id)
    problem = state.problems[event.problem_id]
    state = _append(state, event, frozenset(problem.subjects))
    if not any(theorem.is_main for theorem in event.passage.theorems):
        # A proof's own helpers do not count towards a session, even those proved on their own.
        if problem.parent:
            return state
        follow_ups = (*state.owes_follow_ups, event.problem_id)
        return replace(state, owes_follow_ups=follow_ups, new_lemmas=state.new_lemmas + 1)
    expansions = (*state.owes_expansions, event.problem_id)
    return replace(state, owes_expansions=expansions, owes_refresh=True, owes_compression=True)


def _proposed(state: State, event: e.Proposed) -> State:
    state = replace(_store(state, event.admitted), declined=state.declined + event.declined)
    state = replace(state, seedings=state.seedings + (event.origin == "seed"))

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
            return replace(state, barren_seedings=0, since_seeding=0)
        case "seed":
            barren = state.barren_seedings + 1 if event.declined else BARREN_SEEDINGS
            return replace(state, barren_seedings=barren, since_seeding=0)
        case _:
            return state


def _ranked(problem: Problem, priority: Priority, pinned: bool) -> Problem:
    conjecture = problem.conjecture.model_copy(update={"priority": priority})
    return problem.model_copy(update={"conjecture": conjecture, "pinned": pinned})


def _refreshed(state: State, event: e.Refreshed) -> State:
    problems = dict(state.problems)
    for problem_id, priority in event.priorities.items():
        if not problems[problem_id].pinned:
            problems[problem_id] = _ranked(problems[problem_id], priority, pinned=False)
    return replace(
        state,
        problems=problems,
        refreshes=state.refreshes + 1,
        new_theorems=state.new_theorems - event.answers,
        owes_refresh=state.owes_refresh and not event.after_main,
    )
