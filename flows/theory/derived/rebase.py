"""Fits a problem and its solution to a file that other attempts have added to meanwhile."""

from collections.abc import Sequence

from blocks.theorists.theorist import Conjecture
from flows.attempt import Result
from flows.theory.derived.passages import as_written, renamed
from flows.theory.model.events import Passage
from flows.theory.model.policy import free_name, short
from flows.theory.theory import Theory
from lean.syntax.challenge import Prelude
from lean.syntax.outline import outline
from lean.syntax.statement import Unfit
from lean.syntax.tokens import declared, words

_TIMEOUT = 60.0


async def _brought_already(
    theory: Theory, text: str, file: Sequence[Passage], prelude: Prelude
) -> list[str]:
    """The declarations of `text` that stand in the file, word for word."""
    commands = text and await outline(theory.lean.pool, text, prelude, timeout=_TIMEOUT)
    if isinstance(commands, str | Unfit):
        return []
    return [
        piece
        for piece in (text[command.start : command.stop] for command in commands)
        if any(
            f"{piece}\n" in passage.text and words(piece) & set(map(short, passage.names))
            for passage in file
        )
    ]


def _without(text: str, pieces: list[str]) -> str:
    for piece in pieces:
        before, _, after = text.partition(piece)
        text = before + after.lstrip("\n")
    return text


async def new_definitions(
    theory: Theory, conjecture: Conjecture, file: Sequence[Passage], prelude: Prelude
) -> str:
    """What must precede the conjecture's statement at the end of the file."""
    brought = await _brought_already(theory, conjecture.definitions, file, prelude)
    text = _without(conjecture.definitions, brought).strip()
    return text and f"{text}\n\n"


async def draft(theory: Theory, unfinished: str) -> str:
    """An earlier attempt's text, without what has entered the file since."""
    file = theory.state.passages
    return _without(unfinished, await _brought_already(theory, unfinished, file, theory.prelude))


async def fitted(theory: Theory, conjecture: Conjecture, name: str, result: Result) -> str:
    """The solution, as the theorem `name`, without what the file has and with no name of its."""
    assert result.verdict
    brought = await _brought_already(
        theory, conjecture.definitions, theory.state.passages, theory.prelude
    )
    text = _without(result.solution, brought)
    taken = {as_written(each) for passage in theory.state.passages for each in passage.names}
    own = [as_written(declared.name) for declared in result.verdict.declared]
    avoided = {*taken, *own, name}
    for old in own:
        if old in taken and old not in declared(conjecture.definitions):
            avoided.add(new := name if old == conjecture.name else free_name(old, avoided))
            text = renamed(text, old, new)
    return text
