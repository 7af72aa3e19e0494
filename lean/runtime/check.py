"""What a warm worker says about a source. It is advice: only the judge says "proved"."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["finished", "timeout", "memory", "crashed"]


@dataclass(frozen=True)
class Message:
    severity: Literal["error", "warning", "info"]
    line: int
    column: int
    text: str

    def __str__(self) -> str:
        return f"{self.line}:{self.column}: {self.severity}: {self.text}"


@dataclass(frozen=True)
class Hole:
    """A `sorry`, and the goal that it stands for. Lines count from 1, columns from 0."""

    line: int
    column: int
    goal: str


@dataclass(frozen=True)
class Check:
    status: Status
    seconds: float
    messages: tuple[Message, ...] = ()
    holes: tuple[Hole, ...] = ()
    #: Whether a declaration of the source mentions `sorryAx`, however that came about.
    sorried: bool = False
    #: How many leading commands were taken from the worker's previous check.
    reused: int = 0

    @property
    def errors(self) -> tuple[Message, ...]:
        return tuple(message for message in self.messages if message.severity == "error")

    @property
    def builds(self) -> bool:
        return self.status == "finished" and not self.errors

    @property
    def clean(self) -> bool:
        return self.builds and not self.sorried

    @property
    def complaint(self) -> str:
        """Why the source does not build."""
        unfinished = {
            "timeout": "Lean ran out of time.",
            "memory": "Lean ran out of memory.",
            "crashed": "Lean crashed.",
        }
        return unfinished.get(self.status) or "\n".join(map(str, self.errors))
