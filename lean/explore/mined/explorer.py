"""Proposes the mined laws of a theory in their order, as far as the run has not seen them."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Mapping
from typing import Any

from lean.explore.agenda import Agenda
from lean.explore.mined import ranking, wording
from lean.explore.mined.library import Library
from lean.explore.mined.mined_law import MinedLaw, read_law
from lean.explore.queries import Queries
from lean.explore.standing import Level, Proposal, Standing
from lean.syntax.statement import Statement, freeze

#: Effort, in millions of heartbeats, and how many laws are kept: for a first batch, and in full.
_GLANCE, _SEARCH = (10, 6), (80, 100)
#: How many times that effort goes into a second search, once the best of the first are proposed.
_DEEPER = 3
#: The effort for a library. A glance at one only finds out what can be explored.
_LIBRARY_EFFORT = 130
#: The cost up to which a law of the first glance is trusted to be among the best.
_SURE = 4
#: Headlines are kept for the sessions, until there are this many theorems and open problems. An
#: open one counts three times, since it may be waiting for a headline.
_KEPT_BACK = 36


def _is_about_models(law: MinedLaw) -> bool:
    return any(it.role == "given" for it in law.nodes)


def _helps(lemma: MinedLaw, law: MinedLaw) -> bool:
    return lemma != law and not lemma.is_corollary and lemma.subjects <= law.subjects


class Miner:
    """What it keeps is a cache: its answers follow from the theory, the agenda and `Standing`."""

    def __init__(self, queries: Queries, agenda: Agenda, found: Mapping[str, Any]) -> None:
        #: Whether the theory has axioms about operations too, whose laws are left to `Explorer`.
        self.has_algebra: bool = found["algebra"]
        self._queries = queries
        self._agenda = agenda
        #: Given if `Theory.lean` only imports what is explored.
        self.library = Library.read(found["library"]) if "library" in found else None
        self._first = self._read(found)
        self._laws: list[MinedLaw] | None = None
        self._headlines: list[MinedLaw] = []
        #: The statements of low priority.
        self._lesser: set[str] = set()
        #: If a longer search would go further: the laws that are proposed before it.
        self._before_deepening: list[MinedLaw] | None = None
        self._mining = asyncio.Lock()
        self._by_text = {law.statement: law for law in self._first}
        self._names: dict[str, str] = {}
        #: The statements that a theorem already gives.
        self._settled: set[str] = set()

    @classmethod
    async def open(cls, queries: Queries, agenda: str) -> Miner | None:
        """`None` for an algebraic theory, which is not mined."""
        found = await queries.laws(Agenda(agenda), *_GLANCE, library_effort=0)
        return None if found is None else cls(queries, Agenda(agenda), found)

    def _read(self, found: Mapping[str, Any]) -> list[MinedLaw]:
        laws = (it for it in map(read_law, found["laws"]) if not ranking.peels(it))
        defines = ("predicate", "inductive")
        return [
            it for it in laws if not self.has_algebra or any(n.role in defines for n in it.nodes)
        ]

    async def _mine(self) -> None:
        if self._laws is None:
            async with self._mining:
                if self._laws is None:
                    await self._search(*_SEARCH)

    async def _search(self, effort: int, count: int) -> None:
        found = await self._queries.laws(self._agenda, effort, count, _LIBRARY_EFFORT)
        laws = self._read(found)
        if self.library:
            self.library = Library.read(found["library"])
            laws = self._missing(laws)
        else:
            laws = ranking.by_merit(laws)
            self._headlines = ranking.headlines(laws[: ranking.WORTHY])
        is_cut_short = self._laws is None and found.get("cutShort", False)
        best = [it for it in laws[: ranking.BEST] if it not in self._headlines]
        self._before_deepening = best if is_cut_short else None
        lesser = [*laws[ranking.WORTHY :], *filter(ranking.is_contrived, laws)]
        self._lesser = {it.statement for law in lesser for it in (law, *law.fallbacks)}
        self._by_text |= {it.statement: it for law in laws for it in (law, *law.fallbacks)}
        self._laws = self._steered(ranking.in_tiers(laws))

    async def _deepen(self, standing: Standing) -> None:
        """The lesser laws of a search that was cut short are worth less than what it missed."""
        seen = {*standing.closed, *(it.statement for it in standing.open)}
        async with self._mining:
            if self._before_deepening is not None:
                waiting = (it for it in self._before_deepening if it.statement not in seen)
                if not await self._take(waiting, standing, 1):
                    await self._search(_DEEPER * _SEARCH[0], _SEARCH[1])

    def _is_taken(self, law: MinedLaw, name: str) -> bool:
        return self.library is not None and f"{law.namespace}.{name}" in self.library.taken

    def _missing(self, laws: Iterable[MinedLaw]) -> list[MinedLaw]:
        """One lemma for each name. If the library has the name, it has said this in its own way."""
        first: dict[tuple[str, str], MinedLaw] = {}
        for law in laws:
            first.setdefault((law.namespace, next(wording.names(law))), law)
        return [law for (_, name), law in first.items() if not self._is_taken(law, name)]

    def _interest(self, law: MinedLaw) -> int:
        named = ((wording.word(it), wording.notation(it)) for it in law.nodes if it.is_own)
        return self._agenda.score(named, wording.form_of(law).doc)

    def _steered(self, laws: list[MinedLaw]) -> list[MinedLaw]:
        """What the agenda asks for comes first, with the earlier laws that it may need."""
        asked = [self._interest(law) for law in laws]

        def interest(at: int) -> int:
            later = range(at + 1, len(laws))
            return max([asked[at], *(asked[it] for it in later if _helps(laws[at], laws[it]))])

        return [laws[at] for at in sorted(range(len(laws)), key=lambda at: -interest(at))]

    async def _is_new(self, law: MinedLaw, standing: Standing) -> bool:
        if law.statement not in self._settled:
            frozen = await freeze(self._queries.pool, standing.prelude, law.statement)
            if not isinstance(frozen, Statement) or frozen.restates:
                self._settled.add(law.statement)
        return law.statement not in self._settled

    def _proposal(self, law: MinedLaw, standing: Standing) -> Proposal:
        if law.statement not in self._names:
            taken = {*self._names.values(), *(it.name for it in standing.open)}
            taken |= {name.rpartition(".")[2] for name, _, _ in standing.theorems}
            free = (it for it in wording.names(law) if not (it in taken or self._is_taken(law, it)))
            self._names[law.statement] = next(free)
        # A library documents its definitions, and lets the names of its lemmas speak.
        doc = "" if self.library else wording.form_of(law).doc
        return Proposal(self._names[law.statement], law.statement, doc, law.namespace, law.simp)

    async def _take(
        self, laws: Iterable[MinedLaw], standing: Standing, count: int
    ) -> list[Proposal]:
        tried = {*standing.closed, *(it.statement for it in standing.open)}
        found: list[Proposal] = []
        offered = set(tried)
        for law in laws:
            fallbacks = () if ranking.is_contrived(law) else law.fallbacks
            for each in fallbacks if law.statement in tried else (law,):
                is_due = len(found) < count and each.statement not in offered
                if is_due and await self._is_new(each, standing):
                    found.append(self._proposal(each, standing))
                    offered.add(each.statement)
        return found

    async def next_laws(self, standing: Standing, count: int, near: str = "") -> list[Proposal]:
        """The best that have not been proposed. Those about the subjects of `near` come first."""
        if not (standing.theorems or standing.open or standing.closed or self._agenda.text):
            # A glance has too few models to test a law about given operations.
            sure = (it for it in self._first if it.cost <= _SURE and not _is_about_models(it))
            usual = (it for it in sure if not ranking.is_contrived(it))
            plain = (it for it in usual if not wording.form_of(it).is_famous)
            if found := await self._take(ranking.in_tiers([*plain]), standing, count):
                return found
        await self._mine()
        await self._deepen(standing)
        laws = self._laws or []
        if origin := self._by_text.get(near):
            laws = sorted(laws, key=lambda it: not it.subjects & origin.subjects)
        if len(standing.theorems) + 3 * len(standing.open) < _KEPT_BACK:
            posed = {it.statement for it in standing.open}
            rest = [it for it in laws if it not in self._headlines or it.statement in posed]
            if found := await self._take(rest, standing, count):
                return found
        return await self._take(laws, standing, count)

    async def states(self, statement: str) -> bool:
        if statement not in self._by_text:
            await self._mine()
        return statement in self._by_text

    async def priorities(self, standing: Standing) -> dict[str, Level]:
        posed = {it.name: law for it in standing.open if (law := self._by_text.get(it.statement))}
        asked = [*filter(self._interest, posed.values())]
        wanted = {it.statement for law in self._headlines for it in (law, *law.fallbacks)}

        def level(law: MinedLaw) -> Level:
            helps = any(_helps(law, it) and law.cost <= it.cost for it in asked)
            if law.statement in wanted or law in asked or helps:
                return "high"
            return "low" if law.statement in self._lesser else "medium"

        return {name: level(law) for name, law in posed.items()}

    async def main_theorem(self, standing: Standing) -> Proposal | None:
        """The first headline that has not been posed."""
        await self._mine()
        tried = {*standing.closed, *(it.statement for it in standing.open)}
        waiting = [it for it in self._headlines if it.statement not in tried]
        return next(iter(await self._take(waiting, standing, 1)), None)

    def plan(self, standing: Standing, statement: str) -> str:
        law = self._by_text[statement]
        steps = ["Prove the two directions one by one."] * (law.conclusion.head == "iff")
        if derivations := [f"`{it.text}`" for it in law.premises if it.role == "inductive"]:
            steps.append(f"Use induction on the derivation of {' or '.join(derivations)}.")
        elif calls := dict.fromkeys(f"`{it.head}`" for it in law.nodes if it.role == "function"):
            steps.append(f"Use induction along the recursion of {' or '.join(calls)}.")
        else:
            steps.append("Assume the hypotheses, and unfold the definitions.")
        helping = {name for text, name in self._names.items() if _helps(self._by_text[text], law)}
        proved = [name for name, _, _ in standing.theorems if name.rpartition(".")[2] in helping]
        if proved:
            steps.append(f"Earlier theorems on its subjects: `{'`, `'.join(proved[:12])}`.")
        return "\n".join(steps)
