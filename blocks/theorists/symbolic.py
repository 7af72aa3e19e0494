"""The theorist that needs no model. `lean/explore/` does the work."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, replace

from pydantic import PrivateAttr

from blocks.theorists.theorist import Conjecture, Plan, Theorist, TheoryView
from lean.explore.explorer import Explorer
from lean.explore.mined.explorer import Miner
from lean.explore.queries import Queries
from lean.explore.standing import Proposal, Standing
from lean.runtime.user_modules import local_sources
from lean.syntax.source import imports
from lean.syntax.statement import Statement
from warehouse.records import Priority

_BATCH = 16
_EXPANSION = 5


def _standing(view: TheoryView) -> Standing:
    return Standing(
        [(it.name, f"type_of% @_root_.{it.name}", it.uses) for it in view.lemmas],
        [Proposal(each.name, each.statement, each.doc) for each in view.open],
        [each.statement for each in (*view.refuted, *view.dropped, *view.declined)],
        view.prelude,
    )


def _queries(view: TheoryView) -> Queries:
    modules = (*local_sources(view.theory, view.lean.project.own_source_path), view.module)
    defined, imported = tuple(view.defined), tuple(imports(view.theory))
    return Queries(view.lean.pool, view.prelude, modules, defined, imported)


class _Explorers:
    """The two ways to explore one theory. Each is opened when it is first needed."""

    def __init__(self, view: TheoryView, miner: Miner | None) -> None:
        self.miner = miner
        self._queries, self._agenda = _queries(view), view.agenda
        self._algebra: Explorer | None = None
        self._opening = asyncio.Lock()

    async def algebra(self) -> Explorer:
        async with self._opening:
            if not self._algebra:
                settings = await self._queries.settings()
                self._algebra = Explorer(self._queries, settings, self._agenda)
            return self._algebra

    async def active(self) -> list[Explorer | Miner]:
        if self.miner and not self.miner.has_algebra:
            return [self.miner]
        return [await self.algebra(), *filter(None, [self.miner])]

    async def next_laws(self, standing: Standing, count: int, near: str = "") -> list[Proposal]:
        explorers, found = await self.active(), list[Proposal]()
        for done, explorer in enumerate(explorers):
            share = (count - len(found)) // (len(explorers) - done)
            found += await explorer.next_laws(standing, share, near)
        return found


class SymbolicTheorist(Theorist):
    """Finds laws by testing small statements on examples. It costs nothing."""

    _block_type_name = "Symbolic Theorist"

    _opened: dict[tuple[object, ...], _Explorers] = PrivateAttr(default_factory=dict)
    _opening: asyncio.Lock = PrivateAttr(default_factory=asyncio.Lock)

    async def _explorers(self, view: TheoryView) -> _Explorers:
        key = (view.lean.pool, view.module, view.theory, view.agenda, *view.defined)
        async with self._opening:
            if key not in self._opened:
                miner = await Miner.open(_queries(view), view.agenda)
                for line in miner.library.report() if miner and miner.library else ():
                    view.tell(line)
                self._opened = {key: _Explorers(view, miner)}
            return self._opened[key]

    async def _priorities(self, view: TheoryView, standing: Standing) -> dict[str, Priority]:
        levels: dict[str, Priority] = {}
        for explorer in await (await self._explorers(view)).active():
            levels |= await explorer.priorities(standing)
        return levels

    async def _ranked(self, view: TheoryView, proposals: Sequence[Proposal]) -> list[Conjecture]:
        if not proposals:
            return []
        standing = _standing(view)
        levels = await self._priorities(view, replace(standing, open=[*standing.open, *proposals]))
        return [
            Conjecture(**asdict(it), priority=levels.get(it.name, "medium")) for it in proposals
        ]

    async def seed(self, view: TheoryView) -> list[Conjecture]:
        explorers, standing = await self._explorers(view), _standing(view)
        while proposals := await explorers.next_laws(standing, _BATCH):
            # A batch of restatements would end the run while there is more to find.
            for proposal in proposals:
                frozen = await view.freeze(Conjecture(**asdict(proposal)))
                if isinstance(frozen, Statement) and not frozen.restates:
                    return await self._ranked(view, proposals)
            closed = [*standing.closed, *(each.statement for each in proposals)]
            standing = replace(standing, closed=closed)
        return []

    async def follow_up(
        self, view: TheoryView, settled: Conjecture, holds: bool
    ) -> list[Conjecture]:
        explorers = await self._explorers(view)
        # The relatives of a mined law are mined too, and come in their turn.
        miner = explorers.miner
        if miner and (miner.library or await miner.states(settled.statement)):
            return []
        found = await (await explorers.algebra()).relatives(
            _standing(view), settled.statement, holds
        )
        return await self._ranked(view, found)

    async def formalize(self, view: TheoryView, prose: str) -> Conjecture | None:
        """It reads no prose: only a Lean term, bare or in Markdown's backticks."""
        text = prose.strip().removeprefix("```lean").strip("`").strip()
        conjecture = Conjecture(name="seed", statement=text)
        return conjecture if isinstance(await view.freeze(conjecture), Statement) else None

    async def prioritize(self, view: TheoryView) -> dict[str, Priority]:
        return await self._priorities(view, _standing(view))

    async def suggest(self, view: TheoryView) -> Conjecture | None:
        for explorer in await (await self._explorers(view)).active():
            if found := await explorer.main_theorem(_standing(view)):
                return Conjecture(**asdict(found), priority="high")
        return None

    async def plan(self, view: TheoryView, candidate: Conjecture) -> Plan:
        explorers, standing = await self._explorers(view), _standing(view)
        if explorers.miner and await explorers.miner.states(candidate.statement):
            return Plan(explorers.miner.plan(standing, candidate.statement))
        return Plan(*await (await explorers.algebra()).plan(standing, candidate.statement))

    async def expand(self, view: TheoryView, main_theorem: Conjecture) -> list[Conjecture]:
        explorers = await self._explorers(view)
        found = await explorers.next_laws(_standing(view), _EXPANSION, main_theorem.statement)
        return await self._ranked(view, found)
