"""Tells the terminal and the Prefect UI how a run of a sweep stands."""

import asyncio
import contextlib
import math
import sys
import time

from prefect import get_run_logger

from blocks.artifact import Artifact
from blocks.meter import Meter
from flows.sweep.pending import Pending
from flows.sweep.plan import Cell, Standing, Sweep
from flows.sweep.results.published import formalqualbench
from flows.sweep.results.tables import results
from flows.sweep.results.text_table import Table, gist, printable
from warehouse.errors import WarehouseError
from warehouse.store.store import Store
from warehouse.wording import dollars, span

_BAR_EVERY = 2.0
_TABLES_EVERY = 20.0


def say(text: str) -> None:
    line = printable(text)
    print(line, file=sys.stderr, flush=True)
    get_run_logger().info("%s", line)


class Progress:
    """An async context manager."""

    def __init__(
        self, sweep: Sweep, pending: Pending, store: Store, meter: Meter, published: bool
    ) -> None:
        self._sweep = sweep
        self._pending = pending
        self._store = store
        self._meter = meter
        self._published = formalqualbench() if published else None
        self._total = len(pending.cells)
        self._done = self._total - len(pending.due)
        self._bar = Artifact(f"{sweep.id}-progress")
        self._page = Artifact(f"{sweep.id}-leaderboard")

    async def __aenter__(self) -> "Progress":
        meter = self._meter
        for name in self._pending.skipped:
            self.skipping(name)
        opening = f"{self._sweep.name}: {len(self._pending.due)} of {self._total} attempts to make."
        if meter.cap is not None:
            opening += (
                f" The cap is {dollars(meter.cap)}, of which {dollars(meter.spent)} is spent."
            )
        say(opening)
        await self._move_bar()
        self._refreshing = asyncio.create_task(self._refresh())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._refreshing.cancel()

    def skipping(self, problem: str) -> None:
        say(f"Skipping {problem}. {gist(self._pending.skipped[problem])}")

    def passed_over(self) -> None:
        self._done += 1

    def ended(self, cell: Cell, standing: Standing) -> None:
        self._done += 1
        cost = f", {dollars(standing.cost_usd)}" if standing.cost_usd else ""
        say(
            f"[{self._done}/{self._total}] {cell.title}: "
            f"{standing.outcome} in {span(standing.seconds)}{cost}"
        )

    async def finish(self) -> list[Table]:
        self._refreshing.cancel()
        await self._move_bar()
        return await self._tables()

    async def _move_bar(self) -> None:
        caption = f"{self._done} of {self._total} attempts, {dollars(self._meter.spent)} spent"
        await self._bar.show(100 * self._done / self._total, caption)

    async def _tables(self) -> list[Table]:
        tables = await asyncio.to_thread(results, self._store, self._sweep.id, self._published)
        tables += self._pending.skipped_table
        await self._page.show("\n".join(table.markdown for table in tables), "The sweep's results")
        return tables

    async def _refresh(self) -> None:
        tabled, tabled_at = self._done, -math.inf
        while True:
            await asyncio.sleep(_BAR_EVERY)
            await self._move_bar()
            if tabled != self._done and time.monotonic() - tabled_at > _TABLES_EVERY:
                tabled = self._done
                with contextlib.suppress(WarehouseError):
                    await self._tables()
                tabled_at = time.monotonic()
