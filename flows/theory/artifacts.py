"""A construction's artifacts in the Prefect UI: its progress, its theorems and its pool."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from prefect.artifacts import (
    acreate_progress_artifact,
    acreate_table_artifact,
    aupdate_progress_artifact,
)

from flows.theory.theory import Theory

_EVERY = 30.0
_ROWS = 200


async def _tables(theory: Theory, known: set[str]) -> None:
    state = theory.state
    new = [theorem for theorem in state.theorems if theorem.name not in known]
    theorems = [
        {"name": each.name, "statement": each.statement, "main": "yes" if each.is_main else ""}
        for each in new[-_ROWS:]
    ]
    pool = [
        each.conjecture.model_dump(include={"name", "statement", "priority"})
        | {"failures": each.failures}
        for each in state.open[:_ROWS]
    ]
    for key, rows, description in (
        ("theorems", theorems, f"{len(new)} new theorems, of {state.theorem_count}"),
        ("pool", pool, f"{len(state.pool)} open problems"),
    ):
        await acreate_table_artifact(rows, f"{theory.folder.id}-{key}", description)


@contextlib.asynccontextmanager
async def shown(theory: Theory, max_theorems: int | None) -> AsyncIterator[None]:
    """The UI is a view: a server that fails to take an artifact stops nothing."""
    known = {theorem.name for theorem in theory.state.theorems}
    bar = None
    length = -1

    async def update() -> None:
        nonlocal bar, length
        state = theory.state
        goal = max_theorems or state.theorem_count + len(state.pool)
        percent = min(100 * state.theorem_count / (goal or 1), 100)
        about = f"{state.theorem_count} theorems, {len(state.pool)} open problems"
        if length != theory.journal.length:
            length = theory.journal.length
            with contextlib.suppress(Exception):
                bar = bar or await acreate_progress_artifact(percent, description=about)
                await aupdate_progress_artifact(bar, percent, about)
                await _tables(theory, known)

    async def keep_updating() -> None:
        while True:
            await asyncio.sleep(_EVERY if bar else _EVERY / 6)
            await update()

    updating = asyncio.create_task(keep_updating())
    try:
        yield
    finally:
        updating.cancel()
    await update()
