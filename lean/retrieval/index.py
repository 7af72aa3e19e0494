"""Keeps a shard of the index for each compiled library, and renews it when the library changes."""

import asyncio
import contextlib
import functools
import json
import os
import sys
from pathlib import Path

from lean.errors import Fault
from lean.runtime.conda import cache_folder, exclusively
from lean.runtime.programs import fingerprint, program
from lean.runtime.project import Project
from lean.syntax.challenge import digest

INDEXER = "Theorymill.Retrieval.Indexer"
#: A worker indexes fewer modules than this faster than the indexer starts.
_FEW = 20


def _libraries(project: Project) -> list[Path]:
    """What Lake did not build lies in a scratch folder, and only what is imported of it counts."""
    built = (it for it in project.lean_path if it in project.dependencies or _is_own(project, it))
    return [*built, project.toolchain.library]


def _is_own(project: Project, library: Path) -> bool:
    inside = project.is_lake and library.is_relative_to(project.root)
    return inside and library not in project.dependencies


def public_folder() -> Path:
    """It holds the shards of Lean's own libraries, which tell nothing of any project."""
    return cache_folder() / "index" / "lean"


def _folder(project: Project, library: Path) -> Path:
    parent = public_folder() if library == project.toolchain.library else public_folder().parent
    return parent / digest(str(library))[:16]


def folders(project: Project) -> list[Path]:
    """Where the project's shards are or will be. A worker sees those of no other project."""
    found = [_folder(project, library) for library in _libraries(project)]
    for folder in found:
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
    return found


def _contents(library: Path) -> tuple[list[tuple[str, ...]], str]:
    """The modules, and a hash that changes when one is compiled again."""
    modules, stamps = [], []
    for file in sorted(library.rglob("*.olean")):
        try:
            stat = file.stat()
        except OSError:
            continue
        modules.append(file.relative_to(library).with_suffix("").parts)
        stamps.append((stat.st_size, stat.st_mtime_ns))
    return modules, digest(repr((modules, stamps)))


#: A toolchain does not change while we run.
_shipped = functools.cache(_contents)


async def shards(project: Project, *, everything: bool = False) -> list[Path]:
    """Those of Lean and of large dependencies, which is all that a worker needs for its imports.
    With `everything`, those of small ones and of the project too, for what is not imported."""
    found = []
    for library, folder in zip(_libraries(project), folders(project), strict=True):
        if _is_own(project, library) and not everything:
            continue
        read = _shipped if library == project.toolchain.library else _contents
        modules, stamp = await asyncio.to_thread(read, library)
        if len(modules) < (1 if everything else _FEW):
            continue
        name = digest(project.toolchain.version + fingerprint(INDEXER) + stamp)[:16]
        shard = folder / f"{name}.shard"
        if not shard.exists():
            # In an agent's sandbox the cache is read-only. The worker then indexes its imports.
            if not os.access(folder, os.W_OK):
                continue
            async with exclusively(shard.parent):
                if not shard.exists():
                    await _build(project, library, modules, shard)
        found.append(shard)
    return found


def docs_of(shard: Path) -> Path:
    """A line of JSON for each declaration: its name and its docstring."""
    return shard.with_suffix(".docs")


async def _build(
    project: Project, library: Path, modules: list[tuple[str, ...]], shard: Path
) -> None:
    indexer = await program(project.toolchain, INDEXER)
    if len(modules) >= _FEW:
        print(f"Indexing the {len(modules)} modules in {library}, once", file=sys.stderr)
    for old in shard.parent.iterdir():
        old.unlink()
    staged = shard.with_suffix(".part")
    argv = [indexer, library, staged, docs_of(shard)]
    async with project.start(argv, write=[shard.parent]) as child:
        child.stdin.write(json.dumps(modules, ensure_ascii=False).encode() + b"\n")
        if await child.wait():
            cause = "Raise THEORYMILL_LEAN_MEMORY_MB." if child.over_memory else child.stderr
            raise Fault(f"Could not index {library}. {cause.strip()[-500:]}")
    staged.replace(shard)
