"""What to do next, and which proposals to admit. Pure."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from blocks.theorists.theorist import Conjecture
from flows.theory.model import turns
from flows.theory.model.events import Origin, Problem, Proposed, Turn
from flows.theory.model.state import BARREN_SEEDINGS, State, superseded
from lean.syntax.statement import Statement, Unfit

#: How many problems a proved main theorem leads to.
EXPANSION = 5
#: So many triggers can be owed at once. A larger backlog is answered by one step.
_BACKLOG = 4
#: A compression builds the file several times, which a run that no model slows down would feel.
_COMPRESS_EVERY = 100


@dataclass(frozen=True)
class Policy:
    main_every: int = 10
    refresh_every: int = 5
    max_theorems: int | None = None
    parallel: int = 2
    #: The keys of the user's seed problems.
    seeds: tuple[str, ...] = ()
    #: Whether a model takes part.
    paid: bool = False

    @property
    def tries_per_seeding(self) -> int:
        """While problems wait for a full try, so many get a turn between two seedings."""
        return 20 if self.paid else 1


@dataclass(frozen=True)
class Step:
    kind: Literal[
        "user_seed", "seed", "attempt", "follow_up", "refresh", "session", "expand", "compress"
    ]
    #: A problem's id, or a seed's key.
    about: str = ""
    #: For a refresh or a session, how many new theorems it answers for.
    answers: int = 0
    turn: Turn = "full"


@dataclass(frozen=True)
class Stop:
    reason: str


def next_step(
    state: State, policy: Policy, running: Collection[Step] = (), shelved: Collection[str] = ()
) -> Step | Stop | None:
    """`None` is: wait for a running step. `shelved` problems are passed over."""
    kinds = Counter(step.kind for step in running)
    room = math.inf if policy.max_theorems is None else policy.max_theorems - state.theorem_count

    # What a main theorem brings about comes first, even at the limit.
    if state.owes_expansions and not (kinds["expand"] or kinds["seed"]):
        return Step("expand", state.owes_expansions[0])
    due = _due(state.new_theorems, policy.refresh_every, policy)
    if (due or state.owes_refresh) and not (kinds["refresh"] or state.owes_expansions):
        return Step("refresh", answers=due)
    if _compression_is_due(state, policy) and not kinds["compress"]:
        return Step("compress")
    if room <= 0:
        return None if running else Stop(f"reached the limit of {policy.max_theorems} theorems")
    for key in policy.seeds:
        if key not in state.seeds_taken:
            return None if kinds["user_seed"] else Step("user_seed", key)
    if state.owes_follow_ups and not kinds["follow_up"]:
        return Step("follow_up", state.owes_follow_ups[0])

    # The rest keeps a core busy, and each attempt or session may add a theorem.
    room -= kinds["attempt"] + kinds["session"]
    if kinds["attempt"] + kinds["session"] + kinds["seed"] < policy.parallel and room > 0:
        step = _next_work(state, policy, running, shelved, room)
        if step:
            return step
    return None if running else Stop("the theorist has nothing new")


def _next_work(
    state: State, policy: Policy, running: Collection[Step], shelved: Collection[str], room: float
) -> Step | None:
    kinds = {step.kind for step in running}
    away = {*shelved, *(step.about for step in running if step.kind == "attempt")}
    if state.session:
        if "session" not in kinds and state.session.problem_id not in away:
            return Step("session", state.session.problem_id)
        away.add(state.session.problem_id)
    elif "session" not in kinds and (due := _due(state.new_lemmas, policy.main_every, policy)):
        return Step("session", answers=due)
    # The sessions that are owed keep their places under the limit.
    if "session" in kinds and (room := room - state.new_lemmas // policy.main_every) <= 0:
        return None

    # A proof is taken up again once the lemmas that it left open have had their chance.
    steps = (each for each in state.open if each.id not in shelved and not each.failures)
    away.update(each.parent for each in steps if each.parent)
    # A dropped problem costs no more money, but the free prover comes back to it with new lemmas.
    dropped = (state.problems[each] for each in state.news if each not in state.pool)
    waiting = [each for each in (*state.open, *dropped) if each.id not in away]
    is_shared = policy.parallel > 1 and not policy.paid
    spare = policy.parallel - 1 - _long_tries(running) if is_shared else None
    chosen = turns.urgent(state, waiting, room, spare)
    if not chosen and _may_seed(state, policy, running, waiting):
        return Step("seed")
    chosen = chosen or turns.remaining(state, waiting)
    return chosen and Step("attempt", chosen[0].id, turn=chosen[1])


def _may_seed(
    state: State, policy: Policy, running: Collection[Step], waiting: Sequence[Problem]
) -> bool:
    kinds = {step.kind for step in running}
    if state.barren_seedings >= BARREN_SEEDINGS or "seed" in kinds or state.owes_expansions:
        return False
    if state.owes_follow_ups and (policy.paid or not turns.remaining(state, waiting)):
        return False
    if state.since_seeding is None or not turns.unstruck(waiting):
        return True
    return state.since_seeding + _long_tries(running) >= policy.tries_per_seeding


def _long_tries(running: Collection[Step]) -> int:
    return sum(step.kind in ("attempt", "session") and step.turn == "full" for step in running)


def _compression_is_due(state: State, policy: Policy) -> bool:
    """Each costs as much as the file is long, so they come further apart as it grows. What is owed
    and not due is done at the end of the run."""
    count = state.theorem_count
    enough = (count - _COMPRESS_EVERY) // 3 if policy.paid else max(_COMPRESS_EVERY, count // 2)
    return state.owes_compression and state.since_compression >= enough


def _due(new: int, every: int, policy: Policy) -> int:
    """What is added past a trigger counts towards the next."""
    if new < every:
        return 0
    return every if new <= _BACKLOG * every + policy.parallel else new - policy.parallel


def admit(
    state: State,
    origin: Origin,
    cause: str,
    proposals: Sequence[tuple[Conjecture, Statement | Unfit]],
) -> Proposed:
    """Turn away what is ill-formed, known or a duplicate, and give the rest ids and free names."""
    offered = (
        it for _, each in proposals if isinstance(each, Statement) for it in each.definitions
    )
    ended = superseded(state, [*offered])
    # The same words about a name with a new meaning are another problem.
    fingerprints = {it.fingerprint for it in state.problems.values() if ended.isdisjoint(it.needs)}
    names = reserved(state)
    admitted: list[Problem] = []
    declined: list[Conjecture] = []
    for conjecture, statement in proposals:
        if origin == "expansion" and len(admitted) == EXPANSION:
            break
        if isinstance(statement, Unfit) and statement.unfinished:
            # Lean's trouble is not held against it: it may be proposed again.
            continue
        if (
            isinstance(statement, Unfit)
            or statement.restates
            or statement.fingerprint in fingerprints
        ):
            declined.append(conjecture)
            continue
        names.update(short(each.name) for each in statement.definitions)
        name = free_name(conjecture.name, names)
        names.add(name)
        fingerprints.add(statement.fingerprint)
        problem = Problem(
            id=f"p{len(state.problems) + len(admitted) + 1}",
            conjecture=conjecture.with_needs_of(statement).model_copy(update={"name": name}),
            signature=statement.signature,
            fingerprint=statement.fingerprint,
            origin=origin,
            subjects=statement.subjects,
            reach=statement.reach,
            needs=tuple(each.name for each in statement.definitions),
            parent=cause if origin == "skeleton" else None,
        )
        admitted.append(problem)
    return Proposed(origin=origin, cause=cause, admitted=tuple(admitted), declined=tuple(declined))


def reserved(state: State) -> set[str]:
    """The names, without their namespaces, that a new theorem may not have."""
    names = {problem.conjecture.name for problem in (*state.open, *state.having("dropped"))}
    proposed = (each.name for each in state.definitions)
    return names | set(map(short, (*state.names, *state.renamed, *proposed)))


def is_trivial(problem: Problem) -> bool:
    """Proved at the free prover's first glance, and not prized by whoever posed it."""
    return (
        problem.status == "proved" and not problem.tried and problem.conjecture.priority != "high"
    )


def candidate(state: State, conjecture: Conjecture, statement: Statement | Unfit) -> Problem | None:
    """A session's candidate is a new problem, or an open one raised to that rank."""
    if isinstance(statement, Unfit) or statement.restates:
        return None
    known = (problem for problem in state.open if problem.fingerprint == statement.fingerprint)
    new = admit(state, "session", "", [(conjecture, statement)]).admitted
    return next(known, new[0] if new else None)


def short(name: str) -> str:
    return name.rpartition(".")[2]


def free_name(wish: str, taken: Collection[str]) -> str:
    """An identifier like `wish` that is not taken."""
    stem = re.sub(r"[^A-Za-z0-9_'?!]+", "_", short(wish)).strip("_")[:80]
    stem = stem if stem[:1].isalpha() else f"law_{stem}".rstrip("_")
    numbered = (f"{stem}_{number}" for number in range(2, len(taken) + 3))
    return stem if stem not in taken else next(name for name in numbered if name not in taken)
