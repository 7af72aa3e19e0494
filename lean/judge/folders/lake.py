"""Reads where a Lake project keeps its modules, and with which options, without touching it.

`lake env` would write into the project and run its `lakefile.lean` unconfined.
"""

from __future__ import annotations

import asyncio
import json
import shutil
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lean.errors import BadInput
from lean.judge.ruling import printable
from lean.runtime.project import Project, lake_root
from lean.runtime.scratch import scratch_folder
from lean.syntax.source import module_path, read_text

Options = dict[str, bool | int | str]
_TRANSLATE_TIMEOUT = 300


@dataclass(frozen=True)
class LeanLib:
    """A `lean_lib`."""

    folder: Path
    #: The modules at and below these paths belong to it.
    roots: tuple[Path, ...]
    options: Options

    def covers(self, module: str) -> bool:
        return any(map(module_path(module).with_suffix("").is_relative_to, self.roots))


@dataclass(frozen=True)
class LakeLayout:
    options: Options
    libraries: tuple[LeanLib, ...]
    #: The compiled modules of the packages that it requires.
    lean_path: tuple[Path, ...]


async def read_layout(project: Project) -> LakeLayout:
    root = project.root
    try:
        if (root / "lakefile.lean").is_file():
            config = tomllib.loads(await _translated(project))
        else:
            config = tomllib.loads(read_text(root / "lakefile.toml"))
        options = _options(config)
        sources = root / config.get("srcDir", ".")
        libraries = [_library(each, sources, options) for each in config.get("lean_lib", ())]
        # A manifest can name any folder, and what is named here is shown to the solution.
        packages = [each for each in _packages(root, config) if lake_root(each) == each]
        compiled = [(each / ".lake/build/lib/lean").resolve() for each in packages]
        inside = [
            path for path, each in zip(compiled, packages, strict=True) if each in path.parents
        ]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise BadInput(
            f"The lakefile or the manifest in {root} is malformed ({error}). Try `lake build`."
        ) from None
    return LakeLayout(options, tuple(libraries), tuple(inside))


async def _translated(project: Project) -> str:
    """Lake's own translation of a copy of `lakefile.lean`, made in the sandbox."""
    with scratch_folder() as scratch:
        shutil.copyfile(project.root / "lakefile.lean", scratch / "lakefile.lean")
        script = "lake translate-config toml out.toml >&2 && cat out.toml"
        async with project.start(["/bin/sh", "-c", script], write=[scratch], cwd=scratch) as lake:
            lake.stdin.close()
            try:
                async with asyncio.timeout(_TRANSLATE_TIMEOUT):
                    return (await lake.stdout.readexactly(2**20)).decode()
            except asyncio.IncompleteReadError as ended:
                if not await lake.wait():
                    return ended.partial.decode()
            except TimeoutError:
                pass
            cause = printable(lake.stderr.strip()) or "It takes too long."
            raise BadInput(f"Lake cannot read {project.root / 'lakefile.lean'} on its own: {cause}")


def _library(config: Mapping[str, Any], sources: Path, inherited: Options) -> LeanLib:
    globs = config.get("globs", [])
    globs = [globs] if isinstance(globs, str) else globs
    names = [*config.get("roots", [config["name"]]), *globs]
    roots = tuple(module_path(name).with_suffix("") for name in names)
    return LeanLib(sources / config.get("srcDir", "."), roots, inherited | _options(config))


def _options(config: Mapping[str, Any]) -> Options:
    written = config.get("leanOptions", {})
    if isinstance(written, list):
        written = {each["name"]: each["value"] for each in written}
    arguments = (*config.get("weakLeanArgs", ()), *config.get("moreLeanArgs", ()))
    flags = " ".join(arguments).replace("-D ", "-D").split()
    defined = dict(flag[2:].partition("=")[::2] for flag in flags if flag.startswith("-D"))
    return {**defined, **dict(_dotted(written))}


def _dotted(table: Mapping[str, Any], above: str = "") -> Iterator[tuple[str, bool | int | str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{above}{key}.")
        elif isinstance(value, bool | int | str):
            yield above + key, value
        else:
            raise TypeError(f"the option {above}{key} is no Boolean, number or string")


def _packages(root: Path, config: Mapping[str, Any]) -> list[Path]:
    file = root / "lake-manifest.json"
    if not file.is_file():
        required = config.get("require", ())
        return [(root / each["path"]).resolve() for each in required if "path" in each]
    manifest = json.loads(read_text(file))
    fetched = root / (manifest.get("packagesDir") or ".lake/packages")
    return [
        (root / each["dir"]).resolve()
        if each["type"] == "path"
        else (fetched / each["name"].strip("«»") / (each.get("subDir") or ".")).resolve()
        for each in manifest.get("packages", ())
    ]
