"""One holder at a time, among machines that share only the store."""

import asyncio

import pytest

from flows.service import lease
from flows.service.lease import Busy, holding
from lean.errors import Fault
from warehouse.store.store import open_store


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "BEAT_SECONDS", 0.01)
    return open_store(str(tmp_path / "store"))


async def test_of_many_contenders_one_holds_and_afterwards_another_can(store):
    refused = []

    async def contend():
        try:
            async with holding(store, "work", "It"):
                while len(refused) < 5:
                    await asyncio.sleep(0.01)
        except Busy as busy:
            refused.append(busy)

    await asyncio.wait_for(asyncio.gather(*(contend() for _ in range(6))), 120)
    async with holding(store, "work", "It") as held:
        assert (len(refused), held.number) == (5, 2)


async def test_a_holder_on_another_machine_is_known_by_its_beat(store, tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "MISSED_BEATS", 10_000)
    async with holding(store, "work", "It"):
        monkeypatch.setenv("THEORYMILL_HOME", str(tmp_path / "elsewhere"))
        with pytest.raises(Busy, match="It is already running"):
            async with holding(store, "work", "It"):
                pass


async def test_a_silent_holder_is_replaced(store):
    store.put("work/00000007.json", b'{"format": 1, "holder": "far-away", "count": 3}')
    async with holding(store, "work", "It") as held:
        assert held.number == 8


async def test_a_holder_that_was_given_up_for_dead_stops_working(store):
    with pytest.raises(Fault, match="given up for dead"):
        async with holding(store, "work", "It") as held:
            await held.revoke()
            await asyncio.sleep(120)
