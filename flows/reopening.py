"""Lets an attempt go on from where it stood, once the limit that ended it has been raised."""

from flows.attempt import stored_result
from warehouse.store.recorder import Recorder


async def reopen(recorder: Recorder, key: str) -> None:
    result = await stored_result(recorder, key)
    assert result
    result.final = False
    await recorder.put(f"{key}/attempt.json", result.model_dump_json())
