import asyncio

from prefect import flow, get_client
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.filters import ArtifactFilter

from blocks.artifact import Artifact


async def test_a_showing_that_is_cancelled_in_flight_leaves_no_twin(prefect, monkeypatch):
    created, answered = asyncio.Event(), asyncio.Event()
    create = PrefectClient.create_artifact

    async def answer_late(client, artifact):
        made = await create(client, artifact)
        created.set()
        await answered.wait()
        return made

    monkeypatch.setattr(PrefectClient, "create_artifact", answer_late)

    @flow
    async def showing():
        bar = Artifact("cancelled in flight")
        first = asyncio.create_task(bar.show(10, "first"))
        await created.wait()
        first.cancel()
        answered.set()
        await bar.show(20, "second")

    await showing()
    async with get_client() as client:
        own = ArtifactFilter(key={"any_": ["cancelled-in-flight"]})
        assert [found.data for found in await client.read_artifacts(artifact_filter=own)] == [20]
