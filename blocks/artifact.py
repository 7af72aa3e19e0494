"""An artifact in the Prefect UI that is kept up to date while its run works."""

import asyncio
import contextlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import Literal
from uuid import UUID

from httpx import HTTPError
from prefect import get_client
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.client.schemas.filters import ArtifactFilter
from prefect.context import FlowRunContext, TaskRunContext
from prefect.exceptions import ObjectNotFound

_TIMEOUT = 30.0

#: A percentage, Markdown, or the rows of a table.
Content = float | str | Sequence[Mapping[str, object]]


class Artifact:
    """The UI is a view: a server that fails to take an artifact stops nothing."""

    def __init__(self, key: str) -> None:
        self._key = re.sub("[^a-z0-9]+", "-", key.lower()).strip("-")
        self._id: UUID | None = None
        self._shown: ArtifactUpdate | None = None
        self._sending: asyncio.Task[None] | None = None

    async def show(self, content: Content, description: str) -> None:
        """It belongs to the task or the flow in which it is first shown. Elsewhere it is not."""
        # A request that is given up may still reach the server, and the next would make a twin.
        self._sending = asyncio.create_task(self._send(content, description, self._sending))
        await asyncio.shield(self._sending)

    async def _send(
        self, content: Content, description: str, after: asyncio.Task[None] | None
    ) -> None:
        if after:
            await asyncio.wait([after])
        kind, data = _encoded(content)
        change = ArtifactUpdate(data=data, description=description)
        flow, task = FlowRunContext.get(), TaskRunContext.get()
        if change == self._shown or not (flow or task):
            return
        with contextlib.suppress(HTTPError, ObjectNotFound, TimeoutError):
            async with asyncio.timeout(_TIMEOUT), get_client() as client:
                if not self._id and flow and flow.flow_run and flow.flow_run.deployment_id:
                    self._id = await self._earlier(client, flow.flow_run.id)
                if self._id:
                    await client.update_artifact(self._id, change)
                else:
                    first = ArtifactCreate(
                        key=self._key,
                        type=kind,
                        data=data,
                        description=description,
                        flow_run_id=flow.flow_run.id if flow and flow.flow_run else None,
                        task_run_id=task.task_run.id if task else None,
                    )
                    self._id = (await client.create_artifact(first)).id
            self._shown = change

    async def _earlier(self, client: PrefectClient, run: UUID) -> UUID | None:
        """A run that is resumed or retried starts in a new process, and has its artifacts."""
        own = ArtifactFilter.model_validate(
            {"key": {"any_": [self._key]}, "flow_run_id": {"any_": [run]}}
        )
        found = await client.read_artifacts(artifact_filter=own, limit=1)
        return found[0].id if found else None


def _encoded(content: Content) -> tuple[Literal["progress", "markdown", "table"], float | str]:
    if isinstance(content, int | float):
        return "progress", float(content)
    if isinstance(content, str):
        return "markdown", content
    return "table", json.dumps(content)
