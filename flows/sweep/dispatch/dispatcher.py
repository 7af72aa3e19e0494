"""Takes each attempt that is due from start to end, wherever the attempt is made."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from flows.attempt import Result
from flows.reopening import reopen
from flows.sweep.dispatch.local import Local
from flows.sweep.pending import Pending
from flows.sweep.plan import Cell, Standing
from flows.sweep.results.progress import Progress
from lean.errors import BadInput


@dataclass(frozen=True)
class Dispatcher:
    pending: Pending
    local: Local
    make: Callable[[Cell], Awaitable[Result]]
    progress: Progress
    #: The keys of the attempts that ended in this run, for good or for now.
    made: set[str] = field(default_factory=set)
    _judgeable: set[str] = field(default_factory=set)

    async def take(self, cell: Cell) -> None:
        before, paid = self.pending.stood.get(cell.key), cell.contestant.prover.paid
        if cell.problem.name in self.pending.skipped or (
            paid and before and not self.local.meter.left
        ):
            return self.progress.passed_over()
        if before and before.damaged:
            self.made.add(cell.key)
            return self.progress.ended(cell, before)
        if paid and not await self._can_be_judged(cell):
            return self.progress.passed_over()
        if before and before.final:
            await reopen(self.local.recorder, cell.key)
            self.pending.stood[cell.key] = replace(before, final=False)
        try:
            after = self.pending.stood[cell.key] = Standing.of(await self.make(cell))
        except BadInput:
            if await self._can_be_judged(cell):
                raise
            return self.progress.passed_over()
        self.made.add(cell.key)
        return self.progress.ended(cell, after)

    async def _can_be_judged(self, cell: Cell) -> bool:
        """The judge refuses a few files that Lean compiles. Such a problem is skipped.

        Asking costs a ruling, so it comes first only where money is at stake.
        """
        name = cell.problem.name
        challenge = self.pending.posed[name].challenge
        if name not in self._judgeable:
            try:
                await self.local.lean[name].judge.rule(challenge, challenge.source)
            except BadInput as refusal:
                self.pending.skipped[name] = str(refusal)
                self.progress.skipping(name)
                return False
            self._judgeable.add(name)
        return True
