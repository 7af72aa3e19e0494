"""`Derived.lean` on disk. It follows the journal, and a user's edit is never overwritten."""

import os
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from flows.theory.model.events import Passage
from lean.errors import BadInput
from lean.syntax.challenge import digest
from lean.syntax.source import read_text
from warehouse.store.recorder import Recorder

NAMESPACE = "Derived"
ENTRANCE = f"\nnamespace {NAMESPACE}\n"
#: Under the module system, what follows can be cited and unfolded by those who import it.
PUBLIC = "@[expose] public section"
FOOTER = f"\nend {NAMESPACE}\n"


def render(passages: Sequence[Passage]) -> str:
    """Neighbours that share their first binders state them once. Only the last such run can do
    without a section, as the namespace ends with it."""
    runs = [[passage for _, passage in run] for _, run in groupby(_keyed(passages), itemgetter(0))]
    return "".join(_rendered(run, run is runs[-1]) for run in runs) + FOOTER


def _binders(passage: Passage) -> str:
    return passage.text[slice(*passage.shared)] if passage.shared else ""


def _keyed(passages: Sequence[Passage]) -> list[tuple[str, Passage]]:
    """Each with its shared binders. A heading goes with what follows it."""
    keyed, binders = [], ""
    for passage in reversed(passages):
        binders = binders if passage.kind == "heading" else _binders(passage)
        keyed.append((binders, passage))
    return keyed[::-1]


def _rendered(run: Sequence[Passage], is_last: bool) -> str:
    if sum(passage.shared is not None for passage in run) < 2:
        return "".join(passage.text for passage in run)
    return with_variables(run, in_section=not is_last)


def with_variables(run: Sequence[Passage], in_section: bool = True) -> str:
    """Passages that share the binders of the last one."""
    body = "".join(
        it.text[: it.shared[0]] + it.text[it.shared[1] :] if it.shared else it.text for it in run
    )
    text = f"variable{_binders(run[-1])}\n{body}"
    return f"\nsection\n{text}\nend\n" if in_section else f"\n{text}"


class Written(BaseModel):
    """What we last wrote. It tells a file that lags behind the journal from an edited one."""

    format: Literal[1] = 1
    digest: str
    passages: int


class DerivedFile:
    def __init__(self, path: Path, recorder: Recorder, folder: str) -> None:
        self.path = path
        self._recorder = recorder
        self._key = f"{folder}/written.json"
        #: The text that was on disk when we last looked or wrote.
        self.seen = self._read()

    def _read(self) -> str | None:
        return read_text(self.path) if self.path.exists() else None

    async def last_written(self) -> Written | None:
        text = await self._recorder.get(self._key)
        return Written.model_validate_json(text) if text else None

    def check_untouched(self) -> None:
        if self._read() not in (self.seen, None):
            raise BadInput(f"{self.path} was edited during the run. Run again to adopt the edit.")

    async def write(self, passages: Sequence[Passage]) -> None:
        text = render(passages)
        self.check_untouched()
        if text != self.seen or not self.path.exists():
            target = self.path.resolve()
            staged = target.with_name(f".{target.name}.new")
            with staged.open("w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            staged.replace(target)
            self.seen = text
        written = Written(digest=digest(text), passages=len(passages))
        await self._recorder.put(self._key, written.model_dump_json())
