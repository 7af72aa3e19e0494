"""How often Prefect is asked. A counter stands in for its client, and the clock jumps."""

import asyncio
import contextlib
import selectors
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest
from prefect.states import Scheduled

from flows.service import cancellation
from flows.sweep.dispatch import remote

#: Of the 250 requests a minute that Prefect Cloud may allow, the rest is for artifacts and logs.
ALLOWED = 160
MINUTES = 10


class Hurried(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        self.now += timeout
        return super().select(0)


@pytest.mark.parametrize("lanes", [1, 40])
def test_a_sweep_and_all_its_workers_stay_under_prefect_clouds_rate_limit(monkeypatch, lanes):
    run = SimpleNamespace(id="run", state=Scheduled())
    client = SimpleNamespace(read_flow_run=AsyncMock(return_value=run))
    monkeypatch.setattr(cancellation, "get_client", lambda: contextlib.nullcontext(client))

    async def never():
        return False

    async def sweep():
        lease, asking = SimpleNamespace(was_taken=never), asyncio.Lock()
        waiting = [remote._abandoned(client, run.id, lease, asking) for _ in range(lanes)]
        working = [cancellation._asked_to_stop(run, [], among) for among in [1, *[lanes] * lanes]]
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*waiting, *working), 60 * MINUTES)

    loop = asyncio.SelectorEventLoop(selector := Hurried())
    loop.time = lambda: selector.now
    with contextlib.closing(loop):
        loop.run_until_complete(sweep())
    assert 60 < client.read_flow_run.call_count / MINUTES < ALLOWED
