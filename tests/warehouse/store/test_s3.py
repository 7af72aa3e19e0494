import asyncio
import dataclasses

import pytest
from botocore.exceptions import ConnectionClosedError

from tests.processes import until
from tests.warehouse.samples import ask, call
from warehouse.errors import Unreachable, WarehouseError
from warehouse.store.recorder import Recorder
from warehouse.store.store import open_store, prepare


def lose_answers(store, count):
    """The server carries out the next `count` puts, but the client never hears of it."""
    left = iter(range(count))

    def lose(**_):
        if next(left, None) is not None:
            raise ConnectionClosedError(endpoint_url="the test")

    store._client.meta.events.register("after-call.s3.PutObject", lose)


def test_a_missing_bucket_or_a_wrong_key_is_explained(bucket):
    access = bucket.server.access
    with pytest.raises(WarehouseError, match=r"NoSuchBucket.*Create the bucket"):
        open_store("s3://absent/x", access)
    with pytest.raises(WarehouseError, match="is no bucket name"):
        open_store("s3://", access)
    for wrong in [{"key_id": "wrong-user"}, {"secret": "wrong-secret"}]:
        with pytest.raises(WarehouseError, match="Check AWS_ACCESS_KEY_ID") as raised:
            open_store(bucket.location, dataclasses.replace(access, **wrong))
        assert "wrong-secret" not in str(raised.value)


def test_stores_in_one_bucket_do_not_see_each_other(bucket):
    open_store(f"{bucket.location}2/", bucket.server.access).put("a", b"")
    assert bucket.open().keys("") == []
    assert open_store(bucket.location.removesuffix("/mill"), bucket.server.access).keys("") == [
        "mill2/a"
    ]


def test_a_server_that_ignores_conditional_writes_is_refused(bucket):
    store = bucket.open()
    store._client.meta.events.register(
        "before-parameter-build.s3.PutObject",
        lambda params, **_: params.pop("IfNoneMatch") and None,
    )
    with pytest.raises(WarehouseError, match="ignores conditional writes"):
        prepare(store)


async def test_a_write_whose_answer_was_lost_still_counts_as_ours_and_counts_once(bucket):
    store = bucket.open()
    async with Recorder(store, "s") as recorder:
        lose_answers(store, 1)
        assert await recorder.create("journal/1", "same")
        assert not await recorder.create("journal/1", "same")
        for _ in range(2):
            lose_answers(store, 1)
            await recorder.commit(call(1))
        assert await recorder.spent() == 2


def test_a_late_request_cannot_undo_a_newer_one(bucket):
    slow, quick = bucket.open(), bucket.open()
    slow.grow("log", b"1")
    quick.grow("log", b"123")
    slow.grow("log", b"12")
    assert quick.get("log") == b"123"


async def test_a_run_waits_out_an_outage_and_one_that_gives_up_loses_nothing(bucket, home):
    store = bucket.open()
    async with Recorder(store, "s") as patient:
        with pytest.raises(Unreachable, match="that the service is up"):
            async with Recorder(store, "s", patience=0) as hasty:
                await hasty.commit(call(1))
                assert patient.away == 0
                bucket.server.stop()
                waiting = asyncio.gather(patient.commit(call(2)), patient.create("k", "v"))
                await hasty.commit(call(4))
        await until(lambda: patient.away)
        assert not waiting.done()
        await asyncio.to_thread(bucket.server.start)
        assert await waiting == [None, True]
        away = patient.away
        await patient.commit()
        assert patient.away == away > 0
    assert ask(store, home, "select sum(cost_usd), count(*) from llm_calls") == [(7, 3)]


@pytest.mark.parametrize("existed", [True, False])
def test_a_writer_that_is_suspended_after_its_guard_replaces_nothing(bucket, existed):
    sleeper, successor = bucket.open(), bucket.open()
    if existed:
        sleeper.put("attempt.json", b"running")

    def guard():
        if successor.get("attempt.json") == b"finished":
            raise WarehouseError("The lease is lost.")
        successor.put("attempt.json", b"finished")

    with pytest.raises(WarehouseError, match="lease is lost"):
        sleeper.put("attempt.json", b"still running", guard)
    assert successor.get("attempt.json") == b"finished"
