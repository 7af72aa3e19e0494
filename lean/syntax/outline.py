"""The commands of a source, as Lean sees them."""

from dataclasses import dataclass

from lean.runtime.pool import Pool
from lean.syntax.challenge import Prelude
from lean.syntax.source import character_offsets
from lean.syntax.statement import Unfit


@dataclass(frozen=True)
class Stated:
    name: str
    statement: str
    doc: str


@dataclass(frozen=True)
class Command:
    """Offsets count the characters of the source."""

    start: int
    stop: int
    #: Where a docstring would go, and where the `:=` of the first declaration stands.
    modifiers: int | None
    proof: int | None
    #: All that it declares under a name of the author's choosing.
    names: tuple[str, ...]
    theorems: tuple[Stated, ...]
    #: After it: the open namespaces and sections, innermost first, and the declared universes.
    scopes: tuple[str, ...]
    universes: tuple[str, ...]


def _parents_first(names: list[str]) -> tuple[str, ...]:
    """A structure and its unnamed constructor stand in the same place."""
    return tuple(sorted(names, key=lambda name: name.rpartition(".")[0] in names))


async def outline(
    pool: Pool,
    source: str,
    prelude: Prelude | None = None,
    plain: bool = True,
    timeout: float = 3600.0,
) -> list[Command] | Unfit:
    """With `plain`, only plain commands are run. Errors are passed over: ask the judge."""
    answer = await pool.ask("outline", {}, source, prelude=prelude, timeout=timeout, plain=plain)
    if answer.value is None:
        return Unfit(answer.check.complaint)
    places = character_offsets(source)
    return [
        Command(
            places[command["start"]],
            places[command["stop"]],
            places.get(command["modifiers"]),
            places.get(command["proof"]),
            _parents_first(command["names"]),
            tuple(Stated(**theorem) for theorem in command["theorems"]),
            tuple(command["scopes"]),
            tuple(command["universes"]),
        )
        for command in answer.value
    ]
