"""A transcript as it is read: prose, code and diffs, in place of JSON."""

import difflib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Literal

from warehouse.records import Entry

#: How Claude's own tools, Claude Code and opencode name the arguments of an edit.
_EDITS = (("old", "new"), ("old_string", "new_string"), ("oldString", "newString"))
_PATHS = ("path", "file_path", "filePath")
_CONTENTS = ("text", "content")
_LEAN = {"code", "source", "statement", "definitions", "proof", "tactic", "tactics", "snippets"}
_FENCE = re.compile(r"^```(\w*)[ \t]*\n(.*?)^```[ \t]*$", re.M | re.S)
_PATCH = re.compile(r"\*\*\* Begin Patch|--- .*\n\+\+\+ |@@ |diff --git ")
#: The symbolic prover ends its notes with what it found.
_FINDING = re.compile(r"^\S+: (?:proof|disproof)\n", re.M)
_ESCAPES = {"n": "\n", "t": "\t", '"': '"', "\\": "\\"}
_DEEPEST = 4
#: Comparing two files takes time with the square of their lines.
_DIFFED_LINES = 2000
_SOLUTION = "Solution.lean"


@dataclass(frozen=True)
class Block:
    kind: Literal["prose", "plain", "lean", "diff"]
    text: str
    label: str = ""

    @property
    def is_short(self) -> bool:
        return bool(self.label) and len(self.text) < 100 and "\n" not in self.text


@dataclass(frozen=True)
class ShownEntry:
    entry: Entry
    #: Since the first step.
    seconds: float
    blocks: list[Block]


def json_object(text: str) -> dict[str, Any] | None:
    try:
        # Half of a surrogate pair can be written in JSON, but not in a page.
        found = json.loads(text) if text.lstrip().startswith("{") else None
        json.dumps(found, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return None
    return found


def steps(entries: Sequence[Entry], challenge: str = "") -> list[ShownEntry]:
    files = {_SOLUTION: challenge} if challenge else {}
    return [
        ShownEntry(entry, (entry.at - entries[0].at).total_seconds(), list(_blocks(entry, files)))
        for entry in entries
    ]


def _blocks(entry: Entry, files: dict[str, str]) -> Iterator[Block]:
    text = entry.text
    if entry.role in ("tool_call", "tool_result", "assistant") and (fields := json_object(text)):
        yield from _call(fields, files) if entry.role == "tool_call" else _fields(fields)
    elif entry.role == "tool_call" and text.startswith("{"):
        # It was cut short, and is JSON no longer.
        yield Block("plain", re.sub(r'\\([nt"\\])', lambda found: _ESCAPES[found[1]], text))
    elif entry.role in ("tool_call", "tool_result"):
        yield Block("diff" if _PATCH.match(text) else "plain", text)
    elif entry.role == "judge":
        reason, _, detail = text.partition("\n")
        # Its word for a `sorry` is that for a cheat, and the detail tells them apart.
        heading = "Accepted." if reason == "ok" else "Not accepted."
        yield Block("prose", f"{heading} {detail or reason.replace('_', ' ')}".removesuffix(" ok"))
    elif entry.role == "assistant" and (finding := _FINDING.search(text)):
        yield Block("prose", settled(text[: finding.end()].strip()))
        yield Block("lean", text[finding.end() :])
    else:
        yield from _prose(text)


def settled(notes: str) -> str:
    """Earlier releases noted a search among small models as if it had been among all."""
    if "There is a finite countermodel." not in notes:
        return notes
    return notes.replace("No finite countermodel found.\n", "")


def _prose(text: str) -> Iterator[Block]:
    done = 0
    for fence in _FENCE.finditer(text):
        if before := text[done : fence.start()].strip():
            yield Block("prose", before)
        language, code = fence[1].removesuffix("4"), fence[2].rstrip("\n")
        yield Block(
            "diff" if language == "diff" else "lean" if language == "lean" else "plain", code
        )
        done = fence.end()
    if rest := text[done:].strip():
        yield Block("prose", rest)


def _call(fields: dict[str, Any], files: dict[str, str]) -> Iterator[Block]:
    """`files` follows the edits, so that a file that is written anew shows as its change."""
    path = next((str(fields[key]) for key in _PATHS if fields.get(key)), _SOLUTION)
    name, rest = PurePath(path).name, {k: v for k, v in fields.items() if k not in _PATHS}
    edits = fields["edits"] if isinstance(fields.get("edits"), list) else [fields]
    changes = [
        (edit[old], edit[new])
        for edit in edits
        for old, new in _EDITS
        if isinstance(edit, dict) and all(isinstance(edit.get(key), str) for key in (old, new))
    ]
    written = next((key for key in _CONTENTS if isinstance(fields.get(key), str)), None)
    if changes:
        for old, new in changes:
            yield Block("diff", _diff(old, new, context=1000), path)
            if name in files:
                files[name] = files[name].replace(old, new, 1)
        shown = {"edits", *(key for pair in _EDITS for key in pair)}
        yield from _fields({key: it for key, it in rest.items() if key not in shown and it})
    elif written:
        before, files[name] = files.get(name), rest.pop(written)
        if before and (change := _diff(before, files[name], context=3)):
            yield Block("diff", change, f"{path}, against its last version in this transcript")
        else:
            yield Block("lean" if name.endswith(".lean") else "plain", files[name], path)
        yield from _fields(rest)
    else:
        yield from _fields(fields)


def _diff(old: str, new: str, context: int) -> str:
    before, after = old.splitlines(), new.splitlines()
    if max(len(before), len(after)) > _DIFFED_LINES:
        return "\n".join([*(f"-{line}" for line in before), *(f"+{line}" for line in after)])
    lines = list(difflib.unified_diff(before, after, n=context, lineterm=""))[3:]
    return "\n".join("@@" if line.startswith("@@") else line for line in lines)


def _fields(value: object, label: str = "", key: str = "", depth: int = 0) -> Iterator[Block]:
    if isinstance(value, dict) and depth < _DEEPEST:
        for name, inner in value.items():
            yield from _fields(inner, f"{label} {name}".strip(), name, depth + 1)
    elif (
        isinstance(value, list)
        and depth < _DEEPEST
        and any(isinstance(it, dict | str) for it in value)
    ):
        for number, inner in enumerate(value, 1):
            yield from _fields(inner, f"{label} {number}", key, depth + 1)
    elif not isinstance(value, str):
        yield Block("plain", json.dumps(value, ensure_ascii=False), label)
    elif value:
        kind: Literal["lean", "plain"] = "lean" if key in _LEAN else "plain"
        yield Block("diff" if _PATCH.match(value) else kind, value, label)
