"""Whose turn it is, and for how long a try: hard problems must not starve the rest. Pure."""

from collections.abc import Sequence
from itertools import islice

from flows.theory.model.events import Failed, Problem, Turn
from flows.theory.model.state import RETRY_COST, STRIKES, State

_RANK = {"high": 0, "medium": 1, "low": 2}
_LATEST = 10


def _rank(problem: Problem) -> int:
    return _RANK[problem.conjecture.priority]


def unstruck(problems: Sequence[Problem]) -> list[Problem]:
    """Those that have been tried, and are still owed their first full try."""
    return [it for it in problems if it.status == "open" and it.tried and not it.failures]


def urgent(
    state: State, waiting: Sequence[Problem], room: float, spare: int | None
) -> tuple[Problem, Turn] | None:
    """A try that goes before asking the theorist for more. Among equals, the oldest is first.

    Where tries are free and run side by side, one slot is kept for the theorist's new problems
    as long as they are good ones. `spare` is how many of the others no long try holds.
    """
    if fresh := min((it for it in waiting if not it.tried), key=_rank, default=None):
        # Easy problems must not take the last places under the limit from those that matter more.
        better = [it for it in unstruck(waiting) if _rank(it) < _rank(fresh)]
        if len(better) < room:
            return fresh, "short"
        return _helped(state, better) or (min(better, key=_rank), "full")
    if state.retry_credit >= RETRY_COST and (helped := _helped(state, waiting)):
        return helped
    # A theorist seldom runs dry. What it ranks high, or above all its latest, beats its next batch.
    seeded = (it for it in reversed([*state.problems.values()]) if it.origin == "seed")
    bar = max(1, min(map(_rank, islice(seeded, _LATEST)), default=0))
    if spare is not None and bar < _RANK["low"]:
        bar = _RANK["low"] if spare > 0 else _RANK["high"]
    prized = (it for it in unstruck(waiting) if _rank(it) < bar and it.origin != "user")
    best = min(prized, key=_rank, default=None)
    return (best, "full") if best else None


def remaining(state: State, waiting: Sequence[Problem]) -> tuple[Problem, Turn] | None:
    """The cheapest try that is left, once every problem has had a short one."""
    if first := unstruck(waiting):
        return min(first, key=_rank), "full"
    if helped := _helped(state, waiting):
        return helped
    if stale := [it for it in waiting if it.stale]:
        return min(stale, key=_rank), "retry"
    last = min((it for it in waiting if it.status == "open"), key=_rank, default=None)
    return (last, "full") if last else None


def _helped(state: State, waiting: Sequence[Problem]) -> tuple[Problem, Turn] | None:
    """The problem that has gained most from the theorems proved since its last try. Each try
    that it has failed makes another less promising."""
    helped = (it for it in waiting if state.news.get(it.id))

    def promise(problem: Problem) -> float:
        return float(state.news[problem.id] / 3 ** (_rank(problem) + problem.free_tries))

    best = max(helped, key=promise, default=None)
    return (best, "short") if best else None


def session_turn(state: State, problem: Problem, paid: bool) -> Turn:
    """A session does not repeat a free try that has failed, nor strike its candidate out by one."""
    if paid or not problem.failures:
        return "full"
    return "retry" if problem.stale or state.news.get(problem.id) else "short"


def failure(state: State, problem_id: str, turn: Turn, seen: int, paid: bool) -> Failed:
    """A free try is not the last strike if lemmas that bear on the problem came while it ran."""
    problem = state.problems[problem_id]
    spared = not paid and problem.failures == STRIKES - 1 and state.news_for(problem, seen) > 0
    return Failed(problem_id=problem_id, strike=turn == "full" and not spared, turn=turn, seen=seen)
