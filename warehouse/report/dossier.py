"""What the store holds of one attempt: its challenge, files, blueprint and transcript."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ValidationError

from warehouse.records import Entry
from warehouse.store import reading
from warehouse.store.store import Store

#: Files may take this many characters whatever the budget is: the proof is the point.
_FILES_AT_LEAST = 100_000
_ENTRY_AT_LEAST = 400
#: What an entry costs on a page beyond its text.
_ENTRY_MARKUP = 150


class BlueprintNode(BaseModel):
    name: str
    statement: str
    status: str
    uses: list[str]


class _Blueprint(BaseModel):
    format: Literal[1]
    nodes: list[BlueprintNode]


@dataclass(frozen=True)
class Dossier:
    attempt_id: str
    challenge: str
    files: dict[str, str]
    blueprint: list[BlueprintNode]
    transcript: list[Entry]
    #: Whether anything was shortened to fit a budget.
    abridged: bool = False


def read_dossier(store: Store, attempt_id: str) -> Dossier:
    folder = f"attempts/{attempt_id}"

    def text(key: str) -> str:
        return (store.get(key) or b"").decode(errors="replace")

    keys = store.keys(folder)
    files = {
        key.removeprefix(f"{folder}/files/"): text(key)
        for key in sorted(keys, key=lambda key: key != f"{folder}/files/Solution.lean")
        if key.startswith(f"{folder}/files/")
    }
    entries = reading.transcript(store, attempt_id)
    lemmas: list[BlueprintNode] = []
    if (blueprint := f"{folder}/blueprint.json") in keys:
        try:
            lemmas = _Blueprint.model_validate_json(text(blueprint)).nodes
        except ValidationError:
            entries.append(Entry(role="note", text=f"This release cannot read {blueprint}."))
    return Dossier(attempt_id, text(f"{folder}/Challenge.lean"), files, lemmas, entries)


def clip(text: str, limit: int) -> str:
    """The start and the end say the most: the question, and how it came out."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"


def _fair_share(lengths: list[int], budget: int) -> int:
    """The largest limit on each length that keeps their sum within `budget`."""
    for cut, length in enumerate(sorted(lengths)):
        if length * (len(lengths) - cut) > budget:
            return max(budget // (len(lengths) - cut), _ENTRY_AT_LEAST)
        budget -= length
    return max(lengths, default=0)


def abridge(dossier: Dossier, budget: int) -> Dossier:
    """Fit the transcript to about `budget` characters: long steps first, then its middle."""
    entries = dossier.transcript
    ends = max(budget // (_ENTRY_AT_LEAST + _ENTRY_MARKUP) // 2, 2)
    if len(entries) > 2 * ends + 1:
        gap = f"[… {len(entries) - 2 * ends:,} steps left out …]"
        note = Entry(at=entries[ends].at, role="note", text=gap)
        entries = [*entries[:ends], note, *entries[-ends:]]
    limit = _fair_share([len(each.text) for each in entries], budget - _ENTRY_MARKUP * len(entries))
    entries = [each.model_copy(update={"text": clip(each.text, limit)}) for each in entries]
    room = max(budget, _FILES_AT_LEAST)
    limit = _fair_share([len(text) for text in dossier.files.values()], room)
    files = {name: clip(text, limit) for name, text in dossier.files.items()}
    challenge = clip(dossier.challenge, max(budget // 4, 4 * _ENTRY_AT_LEAST))
    cut = (entries, files, challenge) != (dossier.transcript, dossier.files, dossier.challenge)
    return Dossier(dossier.attempt_id, challenge, files, dossier.blueprint, entries, cut)
