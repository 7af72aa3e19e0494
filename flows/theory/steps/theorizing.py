"""Asks the theorist, and lets the policy decide what comes of its proposals."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from blocks.theorists.literature.shelf import Literature
from blocks.theorists.theorist import Chapter, Conjecture, TheoremView, Theorist, TheoryView
from blocks.trace import Trace
from flows.tasks import step
from flows.theory.derived.review import Reviewer
from flows.theory.folder import Seed
from flows.theory.model import events as e
from flows.theory.model.policy import is_trivial
from flows.theory.steps import admission
from flows.theory.steps.admission import Frozen, offer
from flows.theory.theory import Theory
from lean.errors import Fault, Refused
from lean.syntax.statement import Unfit

T = TypeVar("T")

_CALL_TIMEOUT = 3600.0


@dataclass(frozen=True)
class Theorizing:
    theory: Theory
    theorist: Theorist
    agenda: str
    #: The user's seed problems, by key.
    seeds: Mapping[str, Seed]
    #: A folder of prompts that replaces the theory's.
    prompts: Path | None = None
    _begun: list[asyncio.Task[Frozen]] = field(default_factory=list)
    _unread: set[str] = field(default_factory=set)

    def _view(self) -> TheoryView:
        theory, state = self.theory, self.theory.state
        theorems = state.theorems
        names = {theorem.name for theorem in theorems}
        # The failures are in the order of their last tries. Main theorems matter most.
        failed = [it for it in map(state.problems.__getitem__, state.news) if it.tries]
        failed.sort(key=lambda it: it.id in state.plans)
        declared = (name for passage in state.passages for name in passage.names)
        return TheoryView(
            theory=theory.base.source,
            module=theory.base.compiled.module,
            agenda=self.agenda,
            prelude=theory.prelude,
            lemmas=[
                TheoremView(
                    t.name, t.statement, t.doc, tuple(filter(names.__contains__, t.uses)), t.is_main
                )
                for t in theorems
            ],
            open=[problem.conjecture for problem in state.open],
            refuted=[problem.conjecture for problem in state.having("refuted")],
            dropped=[each.conjecture for each in state.having("dropped") if each.fingerprint],
            declined=[*state.declined, *(each.conjecture for each in state.having("covered"))],
            lean=theory.lean,
            trace=Trace(theory.context.recorder, theory.context.meter),
            prompts=self.prompts or theory.folder.prompts,
            defined=[it for it in declared if it not in names and not it.startswith("_private.")],
            glossary=state.glossary,
            seedings=state.seedings,
            tell=theory.progress.tell,
            failed=[(each.conjecture, each.reason) for each in failed],
        )

    async def _literature(self) -> Literature:
        """As it is now, so that a paper may be added during a run. Only a model reads it."""
        if not self.theorist.paid:
            return Literature()
        literature = await asyncio.to_thread(Literature.read, self.theory.folder.materials)
        for line in literature.unread:
            if line not in self._unread:
                self._unread.add(line)
                self.theory.progress.tell(f"warning: {line}")
        return literature

    async def _call(self, title: str, role: Callable[[TheoryView], Awaitable[T]]) -> T:
        async def call() -> T:
            literature = await self._literature()
            try:
                async with asyncio.timeout(_CALL_TIMEOUT):
                    return await role(replace(self._view(), literature=literature))
            except TimeoutError:
                raise Fault(f"The theorist did not answer in time ({title}). Run again.") from None

        return await step("theorist", title, call)

    async def ask(self, title: str, role: Callable[[TheoryView], Awaitable[T]]) -> T | None:
        """A step that is owed would meet the same refusal in every run, so it goes without."""
        try:
            return await self._call(title, role)
        except Refused as refusal:
            self.theory.progress.tell(f"warning: no answer to `{title}`. {refusal}")
            return None

    def begin_seeding(self) -> asyncio.Task[Frozen]:
        """Do the work of the next `seed` now, which needs no flow."""

        async def work() -> Frozen:
            return await admission.frozen(self.theory, await self.theorist.seed(self._view()))

        self._begun.append(asyncio.create_task(work()))
        return self._begun[-1]

    async def seed(self) -> None:
        frozen: Frozen = []

        async def propose(view: TheoryView) -> list[Conjecture]:
            if not self._begun:
                return await self.theorist.seed(view)
            frozen.extend(await self._begun.pop())
            return []

        proposals = await self._call("seed the pool", propose)
        await offer(self.theory, "seed", "", proposals, frozen)

    async def take_seed(self, key: str) -> None:
        theory, seed = self.theory, self.seeds[key]
        name = seed.name or f"seed_{list(self.seeds).index(key) + 1}"
        written = Conjecture(name=name, statement=seed.text)
        conjecture: Conjecture | None = written
        statement = await admission.freeze(theory, written, theory.state.glossary, theory.prelude)
        if isinstance(statement, Unfit):
            conjecture = await self.ask(
                f"state {name}", lambda view: self.theorist.formalize(view, seed.text)
            )
            if conjecture is None:
                theory.progress.tell(
                    f"warning: Seeds.md:{seed.line} is left out, as it is no Lean statement and "
                    f"this theorist cannot make it one: {seed.text[:200]} ({statement.reason})"
                )
        proposals = [conjecture.model_copy(update={"priority": "high"})] if conjecture else []
        await offer(theory, "user", key, proposals)

    async def follow_up(self, problem_id: str) -> None:
        problem = self.theory.state.problems[problem_id]
        settled, holds = problem.conjecture, problem.status == "proved"
        if self.theorist.paid and is_trivial(problem):
            return await offer(self.theory, "follow_up", problem_id, [])
        proposals = await self.ask(
            f"follow up {settled.name}", lambda view: self.theorist.follow_up(view, settled, holds)
        )
        return await offer(self.theory, "follow_up", problem_id, proposals or [])

    async def expand(self, problem_id: str) -> None:
        main = self.theory.state.problems[problem_id].conjecture
        proposals = await self.ask(
            f"expand {main.name}", lambda view: self.theorist.expand(view, main)
        )
        await offer(self.theory, "expansion", problem_id, proposals or [])

    @property
    def reviewer(self) -> Reviewer | None:
        async def review(chapter: Chapter) -> None:
            await self.ask("review", lambda view: self.theorist.review(view, chapter))

        return review if self.theorist.reviews else None

    async def refresh(self, answers: int) -> None:
        pool, after_main = self.theory.state.open, self.theory.state.owes_refresh
        ranked = await self.ask("refresh priorities", self.theorist.prioritize) if pool else None
        # The user's own problems keep their place at the front.
        priorities = {
            problem.id: ranked[problem.conjecture.name]
            for problem in pool
            if ranked and problem.conjecture.name in ranked and problem.origin != "user"
        }
        await self.theory.record(
            e.Refreshed(priorities=priorities, answers=answers, after_main=after_main)
        )
