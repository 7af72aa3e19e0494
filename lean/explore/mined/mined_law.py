"""A mined law, as Lean describes it."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

_OWN = ("inductive", "predicate", "function", "given")


@dataclass(frozen=True)
class Node:
    """A formula or a term."""

    #: Its Lean text.
    text: str
    #: The constant or the connective at its head. A variable has none.
    head: str = ""
    #: `logic`, `constructor` or `library`. The theory's own are `inductive`, `predicate`,
    #: `function`, and `given` for a parameter or a field of one.
    role: str = "variable"
    #: The place of its head among the theory's declarations.
    level: int = 0
    parts: tuple[Node, ...] = ()

    @property
    def is_variable(self) -> bool:
        return not self.head

    @property
    def is_own(self) -> bool:
        return self.role in _OWN

    @property
    def is_plain(self) -> bool:
        """Whether its arguments are all variables."""
        return all(part.is_variable for part in self.parts)

    def walk(self) -> Iterator[Node]:
        yield self
        for part in self.parts:
            yield from part.walk()


def _node(found: str | Mapping[str, Any]) -> Node:
    if isinstance(found, str):
        return Node(found)
    parts = tuple(map(_node, found["parts"]))
    return Node(found["text"], found["word"], found["role"], found["level"], parts)


@dataclass(frozen=True)
class MinedLaw:
    statement: str
    premises: tuple[Node, ...]
    conclusion: Node
    #: The lower, the sooner it should be stated.
    cost: int
    #: The place of the latest definition that it mentions.
    level: int
    is_corollary: bool
    #: What to try if it is not proved: its directions, or the same law under more classes.
    fallbacks: tuple[MinedLaw, ...]
    #: In a library: the namespace of its function, and whether it leads to a normal form.
    namespace: str = ""
    simp: bool = False

    @functools.cached_property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(it for part in (*self.premises, self.conclusion) for it in part.walk())

    @functools.cached_property
    def subjects(self) -> frozenset[str]:
        """The theory's functions and relations that it is about."""
        return frozenset(it.head for it in self.nodes if it.is_own)


def read_law(found: Mapping[str, Any]) -> MinedLaw:
    *premises, conclusion = map(_node, found["form"])
    return MinedLaw(
        found["statement"],
        tuple(premises),
        conclusion,
        found["cost"],
        found["level"],
        found["corollary"],
        tuple(map(read_law, found["fallbacks"])),
        found.get("namespace", ""),
        found.get("simp", False),
    )
