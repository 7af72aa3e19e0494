"""Works on one target until it is settled, given up, or the cap is reached."""

import asyncio
from dataclasses import dataclass

from blocks.llm.calls import Model
from blocks.meter import OverBudget
from blocks.provers.blueprint import resuming
from blocks.provers.blueprint.coordinator import Coordinator
from blocks.provers.blueprint.model.graph import Node
from blocks.provers.blueprint.model.scheduler import NextSteps, next_up
from blocks.provers.blueprint.proving import Hand, work_on
from blocks.provers.blueprint.target_state import TargetState
from lean.prover.prove import Effort


@dataclass(frozen=True)
class Team:
    coordinator: Model
    direct: Hand
    lemmas: Hand
    symbolic: Effort
    parallel: int
    max_revisions: int


async def pursue(state: TargetState, team: Team) -> None:
    coordinator = Coordinator(team.coordinator, state, team.max_revisions)
    await resuming.take_up(state)
    await coordinator.take_up()
    crew = _Crew(state, team)
    try:
        while next_steps := await crew.next_steps():
            for node in next_steps.start:
                crew.start(node)
            await state.persistence.show()
            if not next_steps.consult:
                await crew.wait()
            elif not await coordinator.revise():
                return
    except OverBudget:
        # A call in flight is paid for, and may hold a proof. No prover gets another.
        while crew.busy:
            await crew.wait(capped=True)
        if not state.graph.target.settled:
            raise
    finally:
        await crew.stop(list(crew.busy))


class _Crew:
    """The provers at work. Each writes its own result into the graph."""

    def __init__(self, state: TargetState, team: Team) -> None:
        self._state = state
        self._team = team
        self.busy: dict[asyncio.Task[None], Node] = {}

    async def next_steps(self) -> NextSteps | None:
        """`None` once the target is settled. Work that the graph no longer needs is stopped."""
        # With the lock, so that nobody is stopped in the middle of a change.
        async with self._state.lock:
            graph = self._state.graph
            self._collect()
            wanted = {(node.name, node.turn) for node in graph.live if node.status == "open"}
            stale = [task for task, it in self.busy.items() if (it.name, it.turn) not in wanted]
            await self.stop(stale)
            busy = [node.name for node in self.busy.values()]
            return None if graph.target.settled else next_up(graph, busy, self._team.parallel)

    def start(self, node: Node) -> None:
        direct = node.kind == "target" and not self._state.graph.history
        hand = self._team.direct if direct else self._team.lemmas
        self.busy[asyncio.create_task(work_on(self._state, node, hand, self._team.symbolic))] = node

    async def wait(self, *, capped: bool = False) -> None:
        await asyncio.wait(self.busy, return_when=asyncio.FIRST_COMPLETED)
        try:
            self._collect()
        except OverBudget:
            if not capped:
                raise

    def _collect(self) -> None:
        for task in [task for task in self.busy if task.done()]:
            del self.busy[task]
            task.result()

    async def stop(self, tasks: list[asyncio.Task[None]]) -> None:
        for task in tasks:
            del self.busy[task]
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
