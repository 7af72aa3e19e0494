"""Which theorems a run is to prove, and what became of each."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flows.attempt import Result

#: A run's outcome is the first of these that one of its theorems has.
_OUTCOMES = ("error", "refuted", "over_budget", "timed_out", "rejected", "unproved", "conditional")
_LIMITS = {"over_budget": "--max-cost", "timed_out": "--max-time"}


@dataclass
class Choice:
    """`--only` and `--skip`."""

    only: tuple[str, ...]
    skip: tuple[str, ...]
    matched: set[str] = field(default_factory=set)
    skipped: set[Sequence[str]] = field(default_factory=set)

    @classmethod
    def of(cls, only: Sequence[str], skip: Sequence[str]) -> Choice:
        def split(given: Sequence[str]) -> tuple[str, ...]:
            return tuple(filter(None, map(str.strip, ",".join(given).split(","))))

        return cls(split(only), split(skip))

    def takes(self, names: Sequence[str], known: Collection[str]) -> bool:
        """A pattern may leave out the namespace, unless it is a full name among the `known`."""

        def matches(pattern: str) -> bool:
            rest = ".*".join(map(re.escape, pattern.split("*")))
            whole = rest if pattern in known else rf"(.*\.)?{rest}"
            return any(re.fullmatch(whole, name) for name in names)

        found = set(filter(matches, (*self.only, *self.skip)))
        self.matched |= found
        taken = (not self.only or bool(found & {*self.only})) and not found & {*self.skip}
        if not taken:
            self.skipped.add(names)
        return taken

    @property
    def unmatched(self) -> list[str]:
        return [it for it in (*self.only, *self.skip) if it not in self.matched]

    @property
    def takes_nothing(self) -> bool:
        return bool(self.only) and self.matched.isdisjoint(self.only)

    @property
    def complaint(self) -> str:
        return f"Nothing with a `sorry` is named {' or '.join(self.unmatched)}."


@dataclass
class TheoremStatus:
    file: str
    #: Several for a `mutual` block.
    names: tuple[str, ...]
    line: int
    outcome: str = "timed_out"
    detail: str = "The time ran out before it was tried."
    #: The sorried declarations that its proof, written or not, leans on.
    rests_on: list[str] = field(default_factory=list)
    attempt_id: str | None = None
    seconds: float = 0.0
    #: No further attempt can change its outcome.
    settled: bool = False
    may_assume: bool = False
    filled_some: bool = False

    def stands(self, outcome: str, detail: str, settled: bool = False) -> None:
        # The judge's word on a `sorry` that is still there tells the user nothing.
        detail = "" if detail.startswith("A `sorry` is left") else detail
        detail = "Its statement is false." if outcome == "refuted" else detail
        self.outcome, self.detail, self.settled = outcome, detail, settled

    def leans(self, lemmas: list[str], false: bool = False) -> None:
        remedy = "one of which is false" if false else "which --assume-sorries takes for granted"
        self.rests_on = lemmas
        self.stands("unproved", f"Its proof rests on the `sorry` of {', '.join(lemmas)}, {remedy}.")

    @property
    def remark(self) -> str:
        some = self.filled_some and self.outcome not in ("proved", "conditional")
        return " ".join(filter(None, [self.detail, "Some of its sorries are filled." * some]))


@dataclass
class Summary:
    choice: Choice
    theorems: list[TheoremStatus] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    #: Why Lean could not read a file.
    faults: dict[str, str] = field(default_factory=dict)
    #: The files that the time did not reach.
    unread: list[str] = field(default_factory=list)
    #: By file: the declarations without a `sorry` of their own that lean on others'.
    resting: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    seconds: float = 0.0
    cost_usd: float | None = 0.0
    closed_book: bool = True
    #: Of the last attempt.
    trial: int = 1
    last: Result | None = None

    def count(self, trial: int, result: Result, spent_before: float) -> None:
        self.trial, self.last = trial, result
        self.closed_book &= bool(result.closed_book)
        if self.cost_usd is not None:
            cost = result.cost_usd
            self.cost_usd = None if cost is None else self.cost_usd + max(cost - spent_before, 0)

    @property
    def outcome(self) -> str:
        found = {it.outcome for it in self.theorems}
        found |= {"error"} if self.faults else {"timed_out"} if self.unread else set()
        return next((it for it in _OUTCOMES if it in found), "proved")

    def fields(self) -> dict[str, object]:
        """For `--json`: those of one attempt, summed or else of the last, and the theorems."""
        theorems = [
            {"file": it.file, "name": name, "outcome": it.outcome, "line": it.line}
            | {"detail": it.remark, "rests_on": it.rests_on, "attempt_id": it.attempt_id}
            for it in self.theorems
            for name in it.names
        ]
        return {
            "trial": self.trial,
            "outcome": self.outcome,
            "cost_usd": self.cost_usd,
            "seconds": self.seconds,
            "attempt_id": self.last and self.last.attempt_id,
            "detail": "\n".join(self.lines()),
            "closed_book": self.closed_book,
            "solution": self.last.solution if self.last else "",
            "modules": self.last.modules if self.last else {},
            "theorems": theorems,
            "written": self.written,
            "unread": [*self.faults, *self.unread],
        }

    def lines(self) -> Iterator[str]:
        """What is left, and then the totals."""
        for it in self.theorems:
            if it.outcome != "proved":
                names = ", ".join(it.names)
                yield f"{it.file}:{it.line}: {names}: {it.outcome}. {it.remark}".strip()
                if it.attempt_id and it.outcome in ("refuted", "rejected", "error"):
                    yield f"  To read it: theorymill transcript {it.attempt_id}"
        for file, resting in self.resting.items():
            for name, lemmas in resting.items():
                yield f"{file}: {name} rests on the `sorry` of {', '.join(lemmas)}."
        yield from (f"{file}: {why}" for file, why in self.faults.items())
        yield from (f"{file}: The time ran out before it was read." for file in self.unread)
        if self.choice.unmatched and not self.unread:
            yield self.choice.complaint
        counts = Counter(it.outcome for it in self.theorems for _ in it.names)
        counts["skipped"] = len(self.choice.skipped)
        totals = [f"{counts[it]} {it}" for it in ("proved", *_OUTCOMES, "skipped") if counts[it]]
        cost = "unknown cost" if self.cost_usd is None else f"${self.cost_usd:.2f}"
        yield f"{', '.join(totals) or 'No `sorry` was filled'} ({self.seconds:.0f} s, {cost})."
        if self.written:
            yield f"Wrote {', '.join(self.written)}."
        for limit in (flag for outcome, flag in _LIMITS.items() if counts[outcome]):
            yield f"The work so far is kept. Run again, or with a higher {limit}, to go on."
