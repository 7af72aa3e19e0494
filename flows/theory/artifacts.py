"""A construction's artifacts in the Prefect UI: its progress, its new theorems and its pool."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from blocks.artifact import Artifact, Content
from flows.theory.model.policy import short
from flows.theory.model.state import State
from flows.theory.theory import Theory

_EVERY = 5.0
_ROWS = 200


def _cards(state: State, known: set[str], limit: int | None) -> dict[str, tuple[Content, str]]:
    """The data and the description of each artifact."""
    new = [theorem for theorem in state.theorems if theorem.name not in known]
    theorems = [
        {"name": short(each.name), "main": "★" * each.is_main, "statement": each.statement}
        for each in new[-_ROWS:]
    ]
    pool = [
        each.conjecture.model_dump(include={"name", "priority"})
        | {"failures": each.failures, "statement": each.conjecture.statement}
        for each in state.open[:_ROWS]
    ]
    goal = limit or state.theorem_count + len(state.pool) or 1
    percent = min(100 * state.theorem_count / goal, 100)
    return {
        "progress": (percent, f"{state.theorem_count} theorems, {len(state.pool)} open problems"),
        "theorems": (theorems, f"{len(new)} new theorems in this run"),
        "pool": (pool, f"{len(state.pool)} open problems"),
    }


@contextlib.asynccontextmanager
async def shown(theory: Theory, max_theorems: int | None) -> AsyncIterator[None]:
    known = {theorem.name for theorem in theory.state.theorems}
    artifacts: dict[str, Artifact] = {}

    async def update() -> None:
        for name, card in _cards(theory.state, known, max_theorems).items():
            await artifacts.setdefault(name, Artifact(f"{theory.folder.id}-{name}")).show(*card)

    async def keep_updating() -> None:
        while True:
            await asyncio.sleep(_EVERY)
            await update()

    updating = asyncio.create_task(keep_updating())
    try:
        yield
    finally:
        updating.cancel()
    await update()
