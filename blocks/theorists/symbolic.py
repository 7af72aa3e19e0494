"""The theorist that needs no model. `lean/explore/` does the work."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, replace

from pydantic import PrivateAttr

from blocks.theorists.theorist import Conjecture, Desk, Theorist
from lean.explore.explorer import Explorer, Progress, Proposal
from lean.explore.queries import Queries
from lean.runtime.user_modules import local_sources
from lean.syntax.statement import Statement
from warehouse.records import Priority

_BATCH = 16
_EXPANSION = 5


def _progress(desk: Desk) -> Progress:
    return Progress(
        [(it.name, f"type_of% @_root_.{it.name}", it.uses) for it in desk.lemmas],
        [Proposal(each.name, each.statement, each.doc) for each in desk.open],
        [each.statement for each in (*desk.refuted, *desk.dropped, *desk.declined)],
        desk.prelude,
    )


def _queries(desk: Desk) -> Queries:
    project = desk.lean.project
    own = [path for path in project.source_path if ".lake" not in path.parts]
    folders = [path for path in own if path.is_relative_to(project.root)] or [project.root]
    modules = (*local_sources(desk.theory, tuple(folders)), desk.module)
    return Queries(desk.lean.pool, desk.prelude, modules)


class SymbolicTheorist(Theorist):
    """Finds laws by testing well-known forms and small terms on examples. It costs nothing."""

    _block_type_name = "Symbolic Theorist"

    _explorers: dict[tuple[object, ...], Explorer] = PrivateAttr(default_factory=dict)
    _opening: asyncio.Lock = PrivateAttr(default_factory=asyncio.Lock)

    async def _explorer(self, desk: Desk) -> Explorer:
        key = (desk.lean.pool, desk.module, desk.theory, desk.agenda)
        async with self._opening:
            if key not in self._explorers:
                queries = _queries(desk)
                self._explorers = {key: Explorer(queries, await queries.settings(), desk.agenda)}
            return self._explorers[key]

    async def _ranked(self, desk: Desk, proposals: Sequence[Proposal]) -> list[Conjecture]:
        if not proposals:
            return []
        progress = _progress(desk)
        explorer = await self._explorer(desk)
        levels = await explorer.priorities(replace(progress, open=[*progress.open, *proposals]))
        return [
            Conjecture(**asdict(it), priority=levels.get(it.name, "medium")) for it in proposals
        ]

    async def seed(self, desk: Desk) -> list[Conjecture]:
        explorer, progress = await self._explorer(desk), _progress(desk)
        while proposals := await explorer.next_laws(progress, _BATCH):
            # A batch of restatements would end the run while there is more to find.
            for proposal in proposals:
                frozen = await desk.freeze(Conjecture(**asdict(proposal)))
                if isinstance(frozen, Statement) and not frozen.restates:
                    return await self._ranked(desk, proposals)
            closed = [*progress.closed, *(each.statement for each in proposals)]
            progress = replace(progress, closed=closed)
        return []

    async def follow_up(self, desk: Desk, settled: Conjecture, holds: bool) -> list[Conjecture]:
        explorer = await self._explorer(desk)
        found = await explorer.relatives(_progress(desk), settled.statement, holds)
        return await self._ranked(desk, found)

    async def formalize(self, desk: Desk, prose: str) -> Conjecture | None:
        """It reads no prose: only a Lean term, bare or in Markdown's backticks."""
        text = prose.strip().removeprefix("```lean").strip("`").strip()
        conjecture = Conjecture(name="seed", statement=text)
        return conjecture if isinstance(await desk.freeze(conjecture), Statement) else None

    async def prioritize(self, desk: Desk) -> dict[str, Priority]:
        return await (await self._explorer(desk)).priorities(_progress(desk))

    async def suggest(self, desk: Desk) -> Conjecture | None:
        found = await (await self._explorer(desk)).main_theorem(_progress(desk))
        return Conjecture(**asdict(found), priority="high") if found else None

    async def plan(self, desk: Desk, candidate: Conjecture) -> str:
        return await (await self._explorer(desk)).plan(_progress(desk), candidate.statement)

    async def expand(self, desk: Desk, main_theorem: Conjecture) -> list[Conjecture]:
        explorer = await self._explorer(desk)
        found = await explorer.next_laws(_progress(desk), _EXPANSION, near=main_theorem.statement)
        return await self._ranked(desk, found)
