"""What every theorist is shown, and the roles that it fills."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from prefect.blocks.core import Block
from pydantic import BaseModel, ConfigDict

from blocks.theorists.literature.shelf import Literature
from blocks.trace import Trace
from lean.syntax.challenge import Prelude
from lean.syntax.definitions import Glossary, freeze_with, joined
from lean.syntax.statement import Statement, Unfit
from lean.workbench import Workbench
from warehouse.records import Priority


class Conjecture(BaseModel):
    """A proposal. Nothing in it is trusted."""

    model_config = ConfigDict(frozen=True)

    #: A telling name without a namespace. It is changed if it is taken.
    name: str
    #: One closed Lean term, such as `∀ {G : Type u} [MyGroup G] (a : G), a * 1 = a`.
    statement: str
    #: A sentence for the docstring.
    doc: str = ""
    priority: Priority = "medium"
    #: Plain Lean definitions that the statement needs and the theory lacks.
    definitions: str = ""
    #: The place in `materials/` that it was taken from.
    source: str = ""
    #: The library's namespace that it is declared in. If empty, that is `Derived`.
    namespace: str = ""
    #: Whether it is marked `@[simp]`.
    simp: bool = False

    def with_needs_of(self, statement: Statement) -> "Conjecture":
        """With all the definitions that it needs and no other, so that it stands on its own."""
        needed = joined(each.text for each in statement.definitions)
        return self.model_copy(update={"definitions": needed})


class Section(BaseModel):
    title: str
    introduction: str
    #: Names. What they rest on comes along.
    theorems: list[str]


class Rewording(BaseModel):
    """What is empty stays as it is."""

    name: str
    new_name: str = ""
    doc: str = ""


class NewProof(BaseModel):
    name: str
    #: What follows `:=`.
    proof: str


class Revision(BaseModel):
    """What a review would change in `Derived.lean`. Nothing in it is trusted."""

    #: Whole theorems with their proofs, for the new proofs to cite.
    lemmas: list[str] = []
    proofs: list[NewProof] = []
    rewordings: list[Rewording] = []
    sections: list[Section] = []


@dataclass(frozen=True)
class Chapter:
    """The part of `Derived.lean` that a review may change."""

    #: Its declarations with their proofs, in order.
    texts: Sequence[str]
    #: The theorems that may get a new name or docstring.
    unreleased: Sequence[str]
    sections: Sequence[Section]
    #: Offers a revision in place of any earlier one. Returns what is wrong with it, if anything;
    #: the rest of it stands.
    offer: Callable[[Revision], Awaitable[str]]


@dataclass(frozen=True)
class Plan:
    """How to prove a main theorem."""

    #: In prose.
    text: str = ""
    #: Full names of theorems that are to become its corollaries, so the proof should not cite them.
    avoid: tuple[str, ...] = ()


@dataclass(frozen=True)
class TheoremView:
    """A theorem of `Derived.lean`."""

    #: With its namespace.
    name: str
    statement: str
    doc: str
    #: The theorems of `Derived.lean` that its proof cites.
    uses: tuple[str, ...]
    is_main: bool


@dataclass(frozen=True)
class TheoryView:
    """The theory as it stands, and the means to ask Lean about it."""

    #: The text and the module name of `Theory.lean`.
    theory: str
    module: str
    agenda: str
    #: `Derived.lean` so far. It imports the theory, opens its namespaces, declares the
    #: universes `u v w` and is inside `namespace Derived`; statements are read at its end.
    prelude: Prelude
    lemmas: Sequence[TheoremView]
    open: Sequence[Conjecture]
    refuted: Sequence[Conjecture]
    dropped: Sequence[Conjecture]
    #: Proposals that were not admitted: ill-formed, duplicates, or restatements.
    declined: Sequence[Conjecture]
    lean: Workbench
    trace: Trace
    #: A folder whose prompts override the shipped ones.
    prompts: Path | None = None
    #: The full names of the file's definitions, with their constructors and fields, in order.
    defined: Sequence[str] = ()
    #: The definitions that wait for their first theorem.
    glossary: Glossary = field(default_factory=Glossary)
    #: The problems that a full try has failed on, the latest last, each with what went wrong.
    failed: Sequence[tuple[Conjecture, str]] = ()
    literature: Literature = field(default_factory=Literature)
    #: How often the pool has been seeded, in all runs.
    seedings: int = 0
    #: Says a line to the user.
    tell: Callable[[str], None] = lambda _: None

    async def freeze(self, conjecture: Conjecture) -> Statement | Unfit:
        return await freeze_with(
            self.lean.pool,
            self.prelude,
            self.glossary,
            conjecture.statement,
            conjecture.definitions,
        )


class Theorist(Block, ABC):
    """One instance serves a whole run, and several of its roles may be at work at once."""

    model_config = ConfigDict(extra="forbid")

    paid: ClassVar[bool] = False
    #: Whether it fills the role `review`.
    reviews: ClassVar[bool] = False

    async def preflight(self) -> dict[str, str]:
        """Raise `BadInput` if it cannot run here, spending nothing. Return its tools' versions."""
        return {}

    @abstractmethod
    async def seed(self, view: TheoryView) -> list[Conjecture]:
        """Fill an empty pool, best first. A seeding of which nothing is admitted ends the run."""

    @abstractmethod
    async def follow_up(
        self, view: TheoryView, settled: Conjecture, holds: bool
    ) -> list[Conjecture]:
        """What a proved or refuted problem leads to."""

    @abstractmethod
    async def formalize(self, view: TheoryView, prose: str) -> Conjecture | None:
        """State a user's seed problem in Lean, if this theorist can."""

    @abstractmethod
    async def prioritize(self, view: TheoryView) -> dict[str, Priority]:
        """New priorities for `view.open`, by name. A problem that is left out keeps its own."""

    @abstractmethod
    async def suggest(self, view: TheoryView) -> Conjecture | None:
        """A candidate main theorem, or none. It may be one of `view.open`."""

    @abstractmethod
    async def plan(self, view: TheoryView, candidate: Conjecture) -> Plan:
        """A proof plan for the candidate."""

    @abstractmethod
    async def expand(self, view: TheoryView, main_theorem: Conjecture) -> list[Conjecture]:
        """Five new open problems that a proved main theorem leads to."""

    async def review(self, view: TheoryView, chapter: Chapter) -> None:
        """Offer a revision of the chapter."""
