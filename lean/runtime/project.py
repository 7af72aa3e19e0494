"""The setting in which Lean files are read: toolchain, libraries, options and sandbox."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lean.errors import BadInput
from lean.runtime.process import NO_SANDBOX, Child, Finished, Sandbox, View, run, spawn
from lean.runtime.toolchain import Toolchain, find_toolchain, user_env

DEFAULT_MEMORY_MB = 8192


@dataclass(frozen=True)
class Project:
    toolchain: Toolchain
    sandbox: Sandbox
    #: The Lake project's folder, or the bare folder.
    root: Path
    is_lake: bool = False
    #: Folders of compiled modules and of their sources, beside the toolchain's own.
    lean_path: tuple[Path, ...] = ()
    source_path: tuple[Path, ...] = ()
    #: Those of them that belong to other packages than the project's.
    dependencies: frozenset[Path] = frozenset()
    options: Mapping[str, bool | int | str] = field(default_factory=dict)
    #: Native code that the libraries' tactics need.
    dynlibs: tuple[Path, ...] = ()
    memory_mb: int = DEFAULT_MEMORY_MB
    #: The module that a worker takes a whole file for. Unnamed instances are named after it.
    module: str = "Solution"

    @property
    def env(self) -> dict[str, str]:
        return self.toolchain.env | {"LEAN_PATH": os.pathsep.join(map(str, self.lean_path))}

    @property
    def readable(self) -> tuple[Path, ...]:
        """The compiled library, and none of the project's other files."""
        return (self.toolchain.prefix, *self.lean_path, *self.dynlibs)

    @property
    def settings(self) -> dict[str, object]:
        """What `Theorymill.Settings` reads."""
        options = [[name, _word(value)] for name, value in self.options.items()]
        return {"options": options, "dynlibs": list(map(str, self.dynlibs))}

    @property
    def flags(self) -> list[str]:
        """The same, for the `lean` command."""
        options = [f"-D{name}={_word(value)}" for name, value in self.options.items()]
        return options + [f"--load-dynlib={path}" for path in self.dynlibs]

    def own(self, folders: Iterable[Path]) -> tuple[Path, ...]:
        """Those of `lean_path` or `source_path` that hold the user's own modules."""
        return tuple(folder for folder in folders if folder not in self.dependencies)

    @property
    def own_source_path(self) -> tuple[Path, ...]:
        return self.own(self.source_path) or (self.root,)

    def with_library(self, compiled: Path) -> Project:
        return replace(self, lean_path=(compiled, *self.lean_path))

    def start(
        self,
        argv: Sequence[str | Path],
        read: Sequence[Path] = (),
        write: Sequence[Path] = (),
        cwd: Path | None = None,
    ) -> AbstractAsyncContextManager[Child]:
        """Start a Lean program in the sandbox, under the memory cap."""
        view = View((*self.readable, Path(argv[0]), *read), tuple(write))
        return spawn(
            argv, env=self.env, sandbox=self.sandbox, view=view, cwd=cwd, memory_mb=self.memory_mb
        )

    async def lake(self, *arguments: str | Path) -> Finished:
        """Run Lake on the user's own project, as the user would: outside the sandbox."""
        env = user_env()
        env["PATH"] = f"{self.toolchain.prefix / 'bin'}{os.pathsep}{env.get('PATH', os.defpath)}"
        argv = [self.toolchain.lake, *arguments]
        return await run(argv, env=env, sandbox=NO_SANDBOX, cwd=self.root)

    async def prepared(self, file: Path) -> tuple[Project, str | None]:
        """Have Lake build the imports of `file`, a file of the user's own.

        Returns the project with the options that apply to the file, and the file's module name
        if it belongs to one of the project's libraries.
        """
        if not self.is_lake:
            return self, None
        done = await self.lake("setup-file", file.resolve())
        if done.code:
            raise BadInput(f"Lake cannot build the imports of {file}:\n{done.output}")
        setup = json.loads(done.stdout.splitlines()[-1])
        plugins = [each["path"] if isinstance(each, dict) else each for each in setup["plugins"]]
        native = tuple(self.root / path for path in (*setup["dynlibs"], *plugins))
        module = None if setup["name"] == "_unknown" else setup["name"]
        return replace(self, options=setup["options"], dynlibs=native), module


def _word(value: bool | int | str) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def lake_root(folder: Path) -> Path | None:
    for candidate in (folder, *folder.parents):
        if (candidate / "lakefile.toml").is_file() or (candidate / "lakefile.lean").is_file():
            return candidate
    return None


def _manifest(root: Path) -> dict[str, Any]:
    """Lake itself says what is wrong with one that cannot be read."""
    with contextlib.suppress(OSError, ValueError, TypeError):
        return dict(json.loads((root / "lake-manifest.json").read_bytes()))
    return {}


def _unfetched(root: Path) -> list[str]:
    manifest = _manifest(root)
    folder = root / manifest.get("packagesDir", ".lake/packages")
    names = (each["name"] for each in manifest.get("packages", ()) if each.get("type") == "git")
    return [name for name in names if not (folder / name.strip("«»")).is_dir()]


def build_advice(root: Path) -> str:
    manifest = _manifest(root)
    names = [manifest.get("name"), *(each.get("name") for each in manifest.get("packages", ()))]
    if "mathlib" in names:
        return (
            f"Building Mathlib takes hours: in {root}, run `lake exe cache get`, then `lake build`."
        )
    return f"In {root}, `lake build` builds it and shows its progress."


async def open_project(
    folder: Path, sandbox: Sandbox, memory_mb: int = DEFAULT_MEMORY_MB
) -> Project:
    """The Lake project that `folder` lies in, or else the bare folder."""
    folder = folder.resolve()
    root = lake_root(folder)
    toolchain = await find_toolchain(root or folder, lake=root is not None)
    project = Project(toolchain, sandbox, root or folder, root is not None, memory_mb=memory_mb)
    if root is None:
        return project
    if missing := _unfetched(root):
        print(f"Lake is fetching {', '.join(missing)} first. {build_advice(root)}", file=sys.stderr)
    done = await project.lake("env")
    if done.code:
        raise BadInput(f"Lake cannot read the project in {root}:\n{done.output}")
    compiled = lake_paths(done.stdout, "LEAN_PATH", project)
    sources = lake_paths(done.stdout, "LEAN_SRC_PATH", project)
    others = frozenset(folder for folder in (*compiled, *sources) if lake_root(folder) != root)
    return replace(project, lean_path=compiled, source_path=sources, dependencies=others)


def lake_paths(lake_env: str, variable: str, project: Project) -> tuple[Path, ...]:
    """The folders in one variable of the output of `lake env`, less the toolchain's own."""
    value = dict(line.partition("=")[::2] for line in lake_env.splitlines())[variable]
    paths = ((project.root / entry).resolve() for entry in value.split(os.pathsep) if entry)
    return tuple(path for path in paths if not path.is_relative_to(project.toolchain.prefix))
