"""A theory during a run. Every change goes through `record`: the journal first, then the file."""

import asyncio
from collections.abc import Mapping, Sequence

from flows.attempt import RunContext
from flows.theory.derived.base_theory import BaseTheory
from flows.theory.derived.file import DerivedFile
from flows.theory.folder import Folder
from flows.theory.journal import Journal
from flows.theory.model.events import Event, Passage, Steered
from flows.theory.model.rows import changed_rows
from flows.theory.model.state import State
from flows.theory.progress import Narrator
from lean.errors import BadInput
from lean.judge import comparator
from lean.judge.case import Case
from lean.judge.clock import DEFAULT_TIMEOUT
from lean.judge.verdict import Verdict
from lean.syntax.challenge import Prelude


class Theory:
    def __init__(
        self,
        folder: Folder,
        base: BaseTheory,
        context: RunContext,
        journal: Journal,
        progress: Narrator,
        kernels: Mapping[str, Sequence[str]],
    ) -> None:
        self.folder = folder
        self.base = base
        self.context = context
        self.lean = context.lean
        self.journal = journal
        self.progress = progress
        self.kernels = kernels
        self.file = DerivedFile(folder.derived, context.recorder, journal.folder)
        #: Held from judging a passage at the end of the file until it is recorded.
        self.growing = asyncio.Lock()
        #: The last text that was built from scratch and accepted in this run.
        self.judged_whole: str | None = None
        #: The theorems that earlier runs or the user added. Others may be citing their names.
        self.released: frozenset[str] = frozenset()
        self._recording = asyncio.Lock()
        self._chained: tuple[Passage, ...] = ()
        self._prelude: Prelude | None = None

    @property
    def state(self) -> State:
        return self.journal.state

    @property
    def prelude(self) -> Prelude:
        """The file so far."""
        passages, known = self.state.passages, len(self._chained)
        if passages[:known] != self._chained:
            self._prelude, known = None, 0
        self._prelude, self._chained = self.chain(passages[known:], self._prelude), passages
        return self._prelude

    def chain(self, passages: Sequence[Passage], prelude: Prelude | None = None) -> Prelude:
        for passage in passages:
            prelude = Prelude(passage.text, prelude, self.base.derived_module)
        assert prelude
        return prelude

    async def confirmed(self, verdict: Verdict, text: str, prelude: Prelude | None) -> Verdict:
        """The judge's verdict on `text`, unless a further kernel refuses one of its theorems."""
        # comparator cannot name a private theorem. It is checked with those that cite it.
        names = [it.name for it in verdict.declared if it.is_theorem]
        public = tuple(name for name in names if not name.startswith("_private."))
        if not (self.kernels and public):
            return verdict
        case = Case.of(self.lean.project, self.base.challenge(text, public, prelude), text)
        return await comparator.confirmed(verdict, case, self.kernels, DEFAULT_TIMEOUT)

    async def record(self, event: Event) -> None:
        """Once begun it is carried through, even if the caller is cancelled."""
        task = asyncio.create_task(self._record(event))
        try:
            await asyncio.shield(task)
        except asyncio.CancelledError:
            await task
            raise

    async def _record(self, event: Event) -> None:
        async with self._recording:
            self.file.check_untouched()
            before = self.state
            while not await self.journal.append(event):
                await self._take_in_steering()
                before = self.state
            await self._follow(event, before)

    async def heed(self) -> None:
        """Take in what `theorymill pool` has written to the journal."""
        async with self._recording:
            await self._take_in_steering()

    async def _take_in_steering(self) -> None:
        before = self.state
        while event := await self.journal.advance():
            if not isinstance(event, Steered):
                raise BadInput(
                    "Another run is working on this theory in the same store. Wait for it."
                )
            await self._follow(event, before)
            before = self.state

    async def _follow(self, event: Event, before: State) -> None:
        self.context.recorder.note(*changed_rows(self.folder.path.name, before, self.state))
        if self.state.passages is not before.passages:
            await self.file.write(self.state.passages)
        self.progress.report(event, self.state)
