"""The theorist that needs no model. `lean/explore/` does the work."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, replace

from pydantic import PrivateAttr

from blocks.theorists.theorist import Conjecture, Plan, Theorist, TheoryView
from lean.explore.explorer import Explorer, Progress, Proposal
from lean.explore.queries import Queries
from lean.runtime.user_modules import local_sources
from lean.syntax.statement import Statement
from warehouse.records import Priority

_BATCH = 16
_EXPANSION = 5


def _progress(view: TheoryView) -> Progress:
    return Progress(
        [(it.name, f"type_of% @_root_.{it.name}", it.uses) for it in view.lemmas],
        [Proposal(each.name, each.statement, each.doc) for each in view.open],
        [each.statement for each in (*view.refuted, *view.dropped, *view.declined)],
        view.prelude,
    )


def _queries(view: TheoryView) -> Queries:
    modules = (*local_sources(view.theory, view.lean.project.own_source_path), view.module)
    return Queries(view.lean.pool, view.prelude, modules)


class SymbolicTheorist(Theorist):
    """Finds laws by testing well-known forms and small terms on examples. It costs nothing."""

    _block_type_name = "Symbolic Theorist"

    _explorers: dict[tuple[object, ...], Explorer] = PrivateAttr(default_factory=dict)
    _opening: asyncio.Lock = PrivateAttr(default_factory=asyncio.Lock)

    async def _explorer(self, view: TheoryView) -> Explorer:
        key = (view.lean.pool, view.module, view.theory, view.agenda)
        async with self._opening:
            if key not in self._explorers:
                queries = _queries(view)
                self._explorers = {key: Explorer(queries, await queries.settings(), view.agenda)}
            return self._explorers[key]

    async def _ranked(self, view: TheoryView, proposals: Sequence[Proposal]) -> list[Conjecture]:
        if not proposals:
            return []
        progress = _progress(view)
        explorer = await self._explorer(view)
        levels = await explorer.priorities(replace(progress, open=[*progress.open, *proposals]))
        return [
            Conjecture(**asdict(it), priority=levels.get(it.name, "medium")) for it in proposals
        ]

    async def seed(self, view: TheoryView) -> list[Conjecture]:
        explorer, progress = await self._explorer(view), _progress(view)
        while proposals := await explorer.next_laws(progress, _BATCH):
            # A batch of restatements would end the run while there is more to find.
            for proposal in proposals:
                frozen = await view.freeze(Conjecture(**asdict(proposal)))
                if isinstance(frozen, Statement) and not frozen.restates:
                    return await self._ranked(view, proposals)
            closed = [*progress.closed, *(each.statement for each in proposals)]
            progress = replace(progress, closed=closed)
        return []

    async def follow_up(
        self, view: TheoryView, settled: Conjecture, holds: bool
    ) -> list[Conjecture]:
        explorer = await self._explorer(view)
        found = await explorer.relatives(_progress(view), settled.statement, holds)
        return await self._ranked(view, found)

    async def formalize(self, view: TheoryView, prose: str) -> Conjecture | None:
        """It reads no prose: only a Lean term, bare or in Markdown's backticks."""
        text = prose.strip().removeprefix("```lean").strip("`").strip()
        conjecture = Conjecture(name="seed", statement=text)
        return conjecture if isinstance(await view.freeze(conjecture), Statement) else None

    async def prioritize(self, view: TheoryView) -> dict[str, Priority]:
        return await (await self._explorer(view)).priorities(_progress(view))

    async def suggest(self, view: TheoryView) -> Conjecture | None:
        found = await (await self._explorer(view)).main_theorem(_progress(view))
        return Conjecture(**asdict(found), priority="high") if found else None

    async def plan(self, view: TheoryView, candidate: Conjecture) -> Plan:
        explorer = await self._explorer(view)
        return Plan(*await explorer.plan(_progress(view), candidate.statement))

    async def expand(self, view: TheoryView, main_theorem: Conjecture) -> list[Conjecture]:
        explorer = await self._explorer(view)
        found = await explorer.next_laws(_progress(view), _EXPANSION, near=main_theorem.statement)
        return await self._ranked(view, found)
