"""A construction's artifacts in the Prefect UI: its progress, its new theorems and its pool."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from uuid import UUID

from httpx import HTTPError
from prefect import get_client
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.context import FlowRunContext

from flows.theory.policy import short
from flows.theory.state import State
from flows.theory.theory import Theory

_EVERY = 5.0
_ROWS = 200


def _cards(state: State, known: set[str], limit: int | None) -> dict[str, tuple[object, str]]:
    """The data and the description of each artifact."""
    new = [theorem for theorem in state.theorems if theorem.name not in known]
    theorems = [
        {"name": short(each.name), "statement": each.statement, "main": "yes" * each.is_main}
        for each in new[-_ROWS:]
    ]
    pool = [
        each.conjecture.model_dump(include={"name", "statement", "priority"})
        | {"failures": each.failures}
        for each in state.open[:_ROWS]
    ]
    goal = limit or state.theorem_count + len(state.pool) or 1
    percent = min(100 * state.theorem_count / goal, 100)
    return {
        "progress": (percent, f"{state.theorem_count} theorems, {len(state.pool)} open problems"),
        "theorems": (json.dumps(theorems), f"{len(new)} new theorems in this run"),
        "pool": (json.dumps(pool), f"{len(state.pool)} open problems"),
    }


@contextlib.asynccontextmanager
async def shown(theory: Theory, max_theorems: int | None) -> AsyncIterator[None]:
    """The UI is a view: a server that fails to take an artifact stops nothing."""
    context = FlowRunContext.get()
    run_id = context.flow_run.id if context and context.flow_run else None
    known = {theorem.name for theorem in theory.state.theorems}
    created: dict[str, UUID] = {}
    shown_length = -1

    async def update() -> None:
        nonlocal shown_length
        if shown_length == (length := theory.journal.length):
            return
        with contextlib.suppress(HTTPError):
            async with get_client() as client:
                for name, (data, about) in _cards(theory.state, known, max_theorems).items():
                    if name in created:
                        change = ArtifactUpdate(data=data, description=about)
                        await client.update_artifact(created[name], change)
                        continue
                    card = ArtifactCreate(
                        key=f"{theory.folder.id}-{name}",
                        type="progress" if name == "progress" else "table",
                        data=data,
                        description=about,
                        flow_run_id=run_id,
                    )
                    created[name] = (await client.create_artifact(card)).id
            shown_length = length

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
