"""What to do next, and which proposals to admit. Pure."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from blocks.theorists.theorist import Conjecture
from flows.theory.model.events import Origin, Problem, Proposed
from flows.theory.model.state import BARREN_SEEDINGS, State
from lean.syntax.statement import Statement, Unfit

#: How many problems a proved main theorem leads to.
EXPANSION = 5
_RANK = {"high": 0, "medium": 1, "low": 2}


@dataclass(frozen=True)
class Policy:
    main_every: int = 10
    refresh_every: int = 5
    max_theorems: int | None = None
    parallel: int = 2
    #: The keys of the user's seed problems.
    seeds: tuple[str, ...] = ()


@dataclass(frozen=True)
class Step:
    kind: Literal[
        "user_seed", "seed", "attempt", "follow_up", "refresh", "session", "expand", "compress"
    ]
    #: A problem's id, or a seed's key.
    about: str = ""
    #: For a refresh or a session, how many new theorems it answers for.
    answers: int = 0


@dataclass(frozen=True)
class Stop:
    reason: str


def next_step(
    state: State, policy: Policy, running: Collection[Step] = (), shelved: Collection[str] = ()
) -> Step | Stop | None:
    """`None` is: wait for a running step. `shelved` problems are passed over."""
    kinds = [step.kind for step in running]
    if {"user_seed", "seed", "refresh", "session", "expand", "compress"} & set(kinds):
        return None
    room = None if policy.max_theorems is None else policy.max_theorems - state.theorem_count

    # What a main theorem brings about comes first, even at the limit.
    if state.owes_compression:
        return None if running else Step("compress")
    if state.owes_expansions:
        return Step("expand", state.owes_expansions[0])
    due = _due(state.new_theorems, policy.refresh_every, policy)
    if due or state.owes_refresh:
        return Step("refresh", answers=due)
    if room is not None and room <= 0:
        return None if running else Stop(f"reached the limit of {policy.max_theorems} theorems")
    for key in policy.seeds:
        if key not in state.seeds_taken:
            return Step("user_seed", key)

    # Everything else stops for a session.
    if state.session and state.session.problem_id not in shelved:
        return None if running else Step("session", state.session.problem_id)
    if not state.session and (due := _due(state.new_lemmas, policy.main_every, policy)):
        return None if running else Step("session", answers=due)

    if state.owes_follow_ups and "follow_up" not in kinds:
        return Step("follow_up", state.owes_follow_ups[0])
    busy = {step.about for step in running if step.kind == "attempt"}
    waiting = [each for each in state.open if each.id not in busy and each.id not in shelved]
    if waiting and len(busy) < min(policy.parallel, room or policy.parallel):
        return Step("attempt", min(waiting, key=lambda each: _RANK[each.conjecture.priority]).id)
    if running:
        return None
    if state.barren_seedings < BARREN_SEEDINGS:
        return Step("seed")
    return Stop("the theorist has nothing new")


def _due(new: int, every: int, policy: Policy) -> int:
    """What attempts in flight add past a trigger counts towards the next; a larger backlog, left
    by a run with another setting, is answered at once."""
    return max(every, new - policy.parallel) if new >= every else 0


def admit(
    state: State,
    origin: Origin,
    cause: str,
    proposals: Sequence[tuple[Conjecture, Statement | Unfit]],
) -> Proposed:
    """Turn away what is ill-formed, known or a duplicate, and give the rest ids and free names."""
    fingerprints = {problem.fingerprint for problem in state.problems.values()}
    names = {problem.conjecture.name for problem in state.open}
    names |= {short(name) for passage in state.passages for name in passage.names}
    admitted: list[Problem] = []
    declined: list[Conjecture] = []
    for conjecture, statement in proposals:
        if origin == "expansion" and len(admitted) == EXPANSION:
            break
        if (
            isinstance(statement, Unfit)
            or statement.restates
            or statement.fingerprint in fingerprints
        ):
            declined.append(conjecture)
            continue
        name = free_name(conjecture.name, names)
        names.add(name)
        fingerprints.add(statement.fingerprint)
        problem = Problem(
            id=f"p{len(state.problems) + len(admitted) + 1}",
            conjecture=conjecture.model_copy(update={"name": name}),
            signature=statement.signature,
            fingerprint=statement.fingerprint,
            origin=origin,
        )
        admitted.append(problem)
    return Proposed(origin=origin, cause=cause, admitted=tuple(admitted), declined=tuple(declined))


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
    stem = re.sub(r"[^A-Za-z0-9_']+", "_", short(wish)).strip("_")[:80]
    stem = stem if stem[:1].isalpha() else f"law_{stem}".rstrip("_")
    numbered = (f"{stem}_{number}" for number in range(2, len(taken) + 3))
    return stem if stem not in taken else next(name for name in numbered if name not in taken)
