"""Tools that search and read the libraries."""

import asyncio
import re
import textwrap
from pathlib import Path
from typing import Any

from pydantic import Field, PositiveInt

from lean.errors import BadInput
from lean.retrieval import index
from lean.runtime.project import Project
from lean.syntax import tokens
from lean.syntax.source import module_path, read_text
from lean.tools.files import page
from lean.tools.proving import OnFile
from lean.tools.tool import Misuse, Workspace, clipped

_RESULTS = 25
_LINES_AROUND = 5


def _entry(found: dict[str, Any]) -> str:
    home = found["module"] or ("here; it has a sorry" if found["sorried"] else "here")
    home = home if found["imported"] else f"needs `import {home}`"
    return f"{clipped(found['signature'], 600)}  -- {home}"


async def _meant(description: str, shards: list[Path]) -> list[str]:
    try:
        from lean.retrieval import meaning

        docs = list(map(index.docs_of, shards))
        return await asyncio.to_thread(meaning.nearest, description, docs)
    except ImportError:
        cause = "Search by meaning needs `pip install 'theorymill[meaning]'`."
    except (BadInput, OSError) as error:
        cause = str(error)
    raise Misuse(f"{cause} Search by `name`, `patterns` or `goal` instead.")


class Search(OnFile):
    """Find declarations of the file and of all that it could import: by name, by type, for a goal,
    or by meaning. A result satisfies everything that is given, and says if it needs an import."""

    tool_name = "search"

    name: str = ""
    """Pieces of the name in any order and case, such as `list reverse append`."""
    patterns: list[str] = Field([], max_length=8)
    """What the type must contain: a constant such as `Nat.gcd`, or a term with holes such as
    `List.length (_ ++ _)`, `?a * ?b = ?b * ?a` or `_ < _ → _ ≤ _`."""
    goal: str = ""
    """A closed proposition. It finds the theorems that a proof of it is likeliest to use."""
    meaning: str = ""
    """A description in English, such as `sorting keeps the length of a list`."""

    async def run(self, workspace: Workspace) -> str:
        # Lean lowers the case of ASCII letters only.
        words = re.sub("[A-Z]", lambda letter: letter[0].lower(), self.name).split()
        goal, meaning = self.goal.strip(), self.meaning.strip()
        if not (words or self.patterns or goal or meaning):
            raise Misuse("Give `name`, `patterns`, `goal` or `meaning`.")
        source = workspace.context(self.path)
        shards = await index.shards(workspace.lean.project, everything=True)
        answer = await workspace.ask(
            "search",
            source,
            words=words,
            patterns=self.patterns,
            goal=goal or None,
            among=await _meant(meaning, shards) if meaning else None,
            shards=list(map(str, shards)),
            limit=_RESULTS + 1,
        )
        is_cut = len(answer.value) > _RESULTS and not (goal or meaning)
        more = ["[There are more. Narrow the search.]"] if is_cut else []
        found = [*map(_entry, answer.value[:_RESULTS]), *more]
        return "\n".join(found) or "Nothing matches. Ask for less, or prove the fact yourself."


class ExactSearch(OnFile):
    """Run `exact?` on a statement: find a lemma that proves it in one step. For the goal of a
    `sorry`, pass `exact?` to try_tactics instead."""

    tool_name = "exact_search"

    statement: str
    """A closed proposition, such as `∀ a b : Nat, a ≤ b → a < b + 1`."""

    async def run(self, workspace: Workspace) -> str:
        source = workspace.context(self.path)
        # Above the first `sorry`, or the unproved theorem would be found as its own proof.
        holes = (await workspace.check(source)).holes
        code = f"example :\n{textwrap.indent(self.statement, '    ')} := by\n  exact?"
        line = holes[0].line if holes else None
        return "\n".join((await workspace.ask("snippet", source, code=code, line=line)).value)


def _source_of(module: str, project: Project) -> str | None:
    shipped = project.toolchain.sources
    for folder in (*project.source_path, *project.lean_path, shipped, shipped / "lake"):
        if (file := folder / module_path(module)).is_file():
            try:
                return read_text(file)
            except BadInput as error:
                raise Misuse(str(error)) from None
    return None


def _own_source(workspace: Workspace, source: str, name: str, lines: list[int]) -> str | None:
    """The file or the part of its prelude that declares `name`. Each counts its own lines."""
    first, last = lines
    parts = workspace.prelude.parts() if workspace.prelude else []
    for text in (source, *(part.text for part in reversed(parts))):
        there = "\n".join(text.split("\n")[first - 1 : last])
        spelt = (each.removeprefix("_root_.") for each in tokens.declared(there))
        if any(f".{name}".endswith(f".{each}") for each in spelt):
            return text
    return None


class ReadSource(OnFile):
    """Read the source of a declaration, proof included, or of an imported module."""

    tool_name = "read_source"

    name: str
    """Such as `List.reverse_append` or `Init.Data.List.Lemmas`."""
    line: PositiveInt | None = None
    """Read on from this line of its file."""

    async def run(self, workspace: Workspace) -> str:
        source = workspace.context(self.path)
        found = (await workspace.ask("origin", source, name=self.name)).value
        parts = [_entry(found)] if "signature" in found else []
        text = _source_of(found["module"], workspace.lean.project) if found["module"] else None
        if not found["module"] and found["lines"]:
            name = found["signature"].split()[0].partition(".{")[0]
            text = _own_source(workspace, source, name, found["lines"])
        if text is None or (parts and not found["lines"] and not self.line):
            parts += [found.get("doc") or "", "Its source is not at hand. Try `#print`."]
        elif self.line or not parts:
            return page(text, self.line or 1)
        else:
            first, last = found["lines"]
            parts.append(page(text, max(first - _LINES_AROUND, 1), last + _LINES_AROUND))
        return "\n".join(filter(None, parts))
