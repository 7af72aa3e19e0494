"""Reads the problems of a suite: a folder of Lean files, or a JSONL file."""

import difflib
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from flows.sweep.suites.answers import without_answers
from lean.errors import BadInput
from lean.syntax.source import header, imports, module_path, read_text
from lean.syntax.tokens import code, value_start

_MAIN = "Main.lean"
_LAKEFILES = {"lakefile.lean", "lakefile.toml"}


@dataclass(frozen=True)
class SuiteProblem:
    name: str
    #: All that a prover is shown of it.
    source: str
    #: Its own file, unless it is a row.
    file: Path | None
    #: Where it is written, for messages.
    place: str
    #: Why its file cannot be read, if it cannot.
    unreadable: str | None = None
    #: For a row, how many lines of `source` come before its statement.
    opening: int | None = None

    def line_name(self, line: int) -> str:
        """What its author would call this line of `source`."""
        if self.opening is None:
            return f"line {line}"
        if line <= self.opening:
            return f"line {line} of `header`"
        return f"line {line - self.opening} of `formal_statement`"


def read_suite(path: Path) -> list[SuiteProblem]:
    if path.is_dir():
        problems = _of_folder(path)
    elif not path.exists():
        raise BadInput(f"The suite {path} does not exist. `suite` is relative to the sweep file.")
    elif path.suffix.lower() == ".jsonl":
        problems = list(_of_rows(path))
    else:
        raise BadInput(f"The suite {path} is neither a folder nor a .jsonl file.")
    if not problems:
        raise BadInput(
            f"The suite {path} is empty: it has no problems. Give it NAME.lean files, "
            "NAME/Main.lean folders, or rows."
        )
    return list(_told_apart(problems))


def _told_apart(problems: list[SuiteProblem]) -> Iterator[SuiteProblem]:
    """The first of a name keeps it. The next are `name~2`, `name~3` and so on."""
    written, last = {problem.name for problem in problems}, dict[str, int]()
    for problem in problems:
        name, number = problem.name, last.get(problem.name, 0) + 1
        while number > 1 and f"{name}~{number}" in written:
            number += 1
        last[name] = number
        yield problem if number == 1 else replace(problem, name=f"{name}~{number}")


def matching(names: Sequence[str], patterns: Sequence[str] | None, what: str) -> set[str]:
    """The names that the patterns choose, or all. A pattern that chooses none is a mistake."""
    known = set(names)
    if not patterns:
        return known
    chosen: set[str] = set()
    for pattern in patterns:
        found = {pattern} & known or {name for name in names if fnmatchcase(name, pattern)}
        if not found:
            near = difflib.get_close_matches(pattern, names, 3) or names[:3]
            raise BadInput(f"No {what} matches {pattern!r}. Try {', '.join(map(repr, near))}.")
        chosen |= found
    return chosen


def _of_folder(suite: Path) -> list[SuiteProblem]:
    mains, loose = _lean_files(suite)
    if mains:
        # A checkout of this layout keeps scratch files and comparator's stubs elsewhere.
        homes = {main.parent.parent for main in mains}
        loose = [file for file in loose if file.parent in homes]
    named = [(file.parent.name, file) for file in mains] + [(file.stem, file) for file in loose]
    found = [_of_file(name, file) for name, file in sorted(named)]
    found = [each for each in found if not _only_imports(each.source)]
    imported = {module_path(module).parts for each in found for module in imports(each.source)}

    def is_support(problem: SuiteProblem) -> bool:
        parts = Path(problem.place).parts
        is_imported = any(parts[start:] in imported for start in range(len(parts)))
        return is_imported and "sorry" not in code(problem.source)

    return [each for each in found if not is_support(each)]


def _of_file(name: str, file: Path) -> SuiteProblem:
    try:
        return SuiteProblem(name, without_answers(read_text(file)), file, str(file))
    except BadInput as refusal:
        return SuiteProblem(name, "", file, str(file), str(refusal))


def _only_imports(source: str) -> bool:
    return bool(words := header(source)) and "".join(code(source)) == "".join(words)


def _lean_files(suite: Path) -> tuple[list[Path], list[Path]]:
    """The `Main.lean` of each problem's folder, and the Lean files outside those folders."""
    mains, loose = [], []
    seen: set[Path] = set()
    for name, folders, files in os.walk(suite, followlinks=True):
        folder = Path(name)
        folders[:] = sorted(each for each in folders if not each.startswith("."))
        is_dependency = folder != suite and _LAKEFILES.intersection(files)
        if is_dependency or folder.resolve() in seen:
            folders.clear()
        elif folder != suite and _MAIN in files:
            folders.clear()
            mains.append(folder / _MAIN)
        else:
            wanted = (each for each in files if each[0] != "." and each not in _LAKEFILES)
            loose += [folder / each for each in wanted if each.endswith(".lean")]
        seen.add(folder.resolve())
    return mains, loose


def _of_rows(path: Path) -> Iterator[SuiteProblem]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            yield _of_row(line, f"{path}, line {number}")


def _of_row(line: str, place: str) -> SuiteProblem:
    """Only the name, the header and the statement are read: other fields may be answers."""
    try:
        row = json.loads(line)
        json.dumps(row, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else error
        raise BadInput(f"{place} is not JSON ({cause}). Write one object a line.") from None
    if not isinstance(row, dict):
        raise BadInput(f"{place} is not a JSON object. Write one object a line.")
    name = row.get("id") if row.get("name") is None else row["name"]
    if type(name) not in (str, int) or not str(name).strip():
        raise BadInput(f"{place} has no name. Give it `name` or `id`.")
    opening, statement = row.get("header") or "", row.get("formal_statement")
    if not isinstance(statement, str) or not statement.strip():
        raise BadInput(f"{place} has no statement. Give it `formal_statement`, as text.")
    if not isinstance(opening, str):
        raise BadInput(f"{place}: `header` must be text.")
    source = f"{opening.rstrip()}\n\n{_sorried(statement.rstrip())}\n".lstrip("\n")
    source = without_answers(source.replace("\r\n", "\n"))
    before = without_answers(opening.rstrip().lstrip("\n"))
    lines = before.count("\n") + 2 if before else 0
    return SuiteProblem(str(name).strip(), source, None, place, opening=lines)


def _sorried(statement: str) -> str:
    """Rows often stop where the proof would begin."""
    words = code(statement)
    if words[-1:] == ["by"]:
        return f"{statement}\n  sorry"
    if words[-1:] == [":="]:
        return f"{statement}\n  by sorry"
    if value_start(statement) is None and "sorry" not in words:
        return f"{statement}\n  := by sorry"
    return statement
