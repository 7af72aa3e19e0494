"""What the explorers are told about a run, and what they answer with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from lean.syntax.challenge import Prelude

Level = Literal["low", "medium", "high"]


@dataclass(frozen=True)
class Proposal:
    name: str
    statement: str
    doc: str
    #: For a lemma about a library: the namespace that it belongs in, and whether `simp` gets it.
    namespace: str = ""
    simp: bool = False


@dataclass(frozen=True)
class Standing:
    """The state of a run. Statements are Lean text."""

    #: Name, statement, and the theorems that its proof cites.
    theorems: Sequence[tuple[str, str, tuple[str, ...]]]
    open: Sequence[Proposal]
    #: What was refuted, dropped or declined.
    closed: Sequence[str]
    #: The file so far, at whose end the statements are read.
    prelude: Prelude
