"""A folder with comparator's `config.json`, read as a case. Nothing in it is run or written."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from lean.errors import BadInput
from lean.judge.case import Case
from lean.judge.folders.lake import LakeLayout, read_layout
from lean.judge.sources import Module, Sources
from lean.runtime.process import Sandbox
from lean.runtime.project import Project, lake_root
from lean.runtime.toolchain import find_toolchain
from lean.syntax.challenge import Challenge
from lean.syntax.source import MAX_SOURCE_BYTES, module_path, read_text

_PART = r"(?:«[^»/\x00]+»|[\w'!?]+)"
_RELEASE = r"(leanprover/lean4[\w-]*:)?\w[\w.-]*"


@dataclass(frozen=True)
class Config:
    challenge_module: str
    solution_module: str
    theorems: tuple[str, ...]
    definitions: tuple[str, ...]
    axioms: tuple[str, ...]
    nanoda: bool
    #: Further kernels that comparator is to run: a command by name.
    kernels: Mapping[str, tuple[str, ...]]


def read_config(file: Path) -> Config:
    if not file.is_file():
        raise BadInput(f"There is no {file}. Give a folder that holds comparator's config.json.")
    try:
        written = json.loads(read_text(file))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{file} is not JSON ({error}). Mend it.") from None
    if not isinstance(written, dict):
        raise BadInput(f"{file} must hold a JSON object.")

    def module(key: str) -> str:
        name = written.get(key)
        if not isinstance(name, str) or not re.fullmatch(rf"{_PART}(\.{_PART})*", name):
            raise BadInput(f'{file} needs "{key}": the name of a module, such as "A.B".')
        return name

    def words(key: str, value: object) -> tuple[str, ...]:
        if not isinstance(value, list) or not all(
            isinstance(each, str) and each and each.isprintable() for each in value
        ):
            raise BadInput(f'{file} needs "{key}": a list of strings.')
        return tuple(value)

    kernels = written.get("external_kernels") or {}
    if not isinstance(kernels, dict):
        raise BadInput(f'"external_kernels" in {file} must map names to commands.')
    return Config(
        module("challenge_module"),
        module("solution_module"),
        words("theorem_names", written.get("theorem_names")),
        words("definition_names", written.get("definition_names") or []),
        words("permitted_axioms", written.get("permitted_axioms")),
        bool(written.get("enable_nanoda")),
        {name: words(name, command) for name, command in kernels.items()},
    )


async def read_case(folder: Path, config: Config, sandbox: Sandbox, memory_mb: int) -> Case:
    """The project's own modules count as source: what was compiled from them is not used."""
    folder = folder.resolve()
    root = lake_root(folder)
    _refuse_foreign_toolchain(root or folder)
    toolchain = await find_toolchain(root or folder, lake=root is not None)
    project = Project(toolchain, sandbox, root or folder, root is not None, memory_mb=memory_mb)
    layout = await read_layout(project) if root else LakeLayout({}, (), ())
    project = replace(project, lean_path=layout.lean_path)

    def find(name: str) -> Module | None:
        return _own_module(name, folder, project, layout)

    def sources(name: str) -> Sources:
        if not (main := find(name)):
            raise BadInput(f"There is no {folder / module_path(name)}, which config.json names.")
        return Sources.reached(main, find)

    asked, offered = sources(config.challenge_module), sources(config.solution_module)
    challenge = Challenge(
        asked.main.text,
        config.theorems,
        config.definitions,
        config.axioms,
        config.challenge_module,
        config.solution_module,
        free_definitions=True,
    )
    return Case(project, challenge, asked, offered, isolated=True)


def _own_module(name: str, folder: Path, project: Project, layout: LakeLayout) -> Module | None:
    path = module_path(name)
    library = next((each for each in reversed(layout.libraries) if each.covers(name)), None)
    # A stray file must not stand in for a library that the challenge imports.
    if path.is_absolute() or ".." in path.parts or (not library and _compiled(path, project)):
        return None
    for place in (folder, library.folder if library else project.root):
        if (place / path).is_file():
            with (place / path).open(encoding="utf-8-sig", errors="surrogateescape") as file:
                text = file.read(MAX_SOURCE_BYTES + 1)
            return Module(name, text, tuple((library or layout).options.items()))
    return None


def _compiled(path: Path, project: Project) -> bool:
    package = path.with_suffix("").parts[0]
    places = (project.toolchain.library, *project.lean_path)
    return any((each / package).is_dir() or (each / f"{package}.olean").exists() for each in places)


def _refuse_foreign_toolchain(folder: Path) -> None:
    """elan would run, unconfined, any program that a `lean-toolchain` file points at."""
    files = (each / "lean-toolchain" for each in (folder, *folder.parents))
    file = next((each for each in files if each.is_file()), None)
    if file and not re.fullmatch(_RELEASE, read_text(file).strip()):
        raise BadInput(f"{file} must name a Lean release, such as leanprover/lean4:v4.33.0.")
