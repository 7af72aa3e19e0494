"""Compiles theorymill's own Lean programs for a toolchain, once, module by module."""

import asyncio
import contextlib
import functools
import os
import shutil
import sys
from pathlib import Path

from lean.errors import Fault
from lean.runtime.conda import cache_folder, exclusively, installed
from lean.runtime.process import NO_SANDBOX, run
from lean.runtime.toolchain import USE_TESTED, Toolchain
from lean.syntax.challenge import digest
from lean.syntax.source import imports, module_path, read_text

WORKER = "Theorymill.Worker"
ELABORATOR = "Theorymill.Judge.Elaborator"
CHECKER = "Theorymill.Judge.Checker"

_SOURCES = Path(__file__).parent.parent
#: So that `do` blocks mean on every toolchain what they mean before Lean 4.32.
_OLDER_DO = "-Dweak.backward.do.legacy=true"
#: The theorist spends most of its time in these. Optimizing all would triple the time to compile.
_HOT = {
    *(f"Theorymill.Eval.{it}" for it in ("Code", "Machine", "Run", "Samples")),
    *(f"Theorymill.Conjecture.Testing.{it}" for it in ("Lab", "Solutions", "Rows")),
    "Theorymill.Conjecture.Term",
}
GPERFTOOLS_VERSION = "2.18.1"


@functools.cache
def _own_imports(module: str) -> tuple[str, ...]:
    source = read_text(_SOURCES / module_path(module))
    return tuple(name for name in imports(source) if name.startswith("Theorymill."))


@functools.cache
def fingerprint(module: str) -> str:
    """A hash of the sources of `module` and of all that it imports."""
    below = "".join(map(fingerprint, _own_imports(module)))
    return digest(below + read_text(_SOURCES / module_path(module)))[:16]


def _closure(module: str) -> list[str]:
    below = [name for imported in _own_imports(module) for name in _closure(imported)]
    return list(dict.fromkeys([*below, module]))


def _folder(toolchain: Toolchain, module: str) -> Path:
    lean = f"{toolchain.version}-{digest(str(toolchain.prefix))[:8]}"
    return cache_folder() / "programs" / lean / f"{module}-{fingerprint(module)}"


async def program(toolchain: Toolchain, module: str) -> Path:
    """The executable whose `main` is in `module`, such as `Theorymill.Worker`."""
    executable = _folder(toolchain, module) / "program"
    if not executable.exists():
        async with exclusively(executable):
            if not executable.exists():
                print(f"Compiling {module} for Lean {toolchain.version}, once", file=sys.stderr)
                await _link(toolchain, module, executable)
    return executable


async def _link(toolchain: Toolchain, module: str, executable: Path) -> None:
    cores = asyncio.Semaphore(os.cpu_count() or 1)
    elaborated: dict[str, asyncio.Task[None]] = {}

    async def elaborate(name: str) -> None:
        await asyncio.gather(*(elaborated[imported] for imported in _own_imports(name)))
        async with cores:
            await _to_c(toolchain, name)

    async def compile_c(name: str) -> Path:
        await elaborated[name]
        folder = _folder(toolchain, name)
        flags = ("-c", "-DNDEBUG", "-O2" if name in _HOT else "-Og")
        async with cores:
            await _make(toolchain, folder / "release.o", "leanc", *flags, folder / "module.c")
        return folder / "release.o"

    try:
        async with asyncio.TaskGroup() as group:
            for name in _closure(module):
                elaborated[name] = group.create_task(elaborate(name))
            objects = [group.create_task(compile_c(name)) for name in elaborated]
    except* Fault as faults:
        raise faults.exceptions[0] from None
    shared = [f"-l{path.stem[3:]}" for path in toolchain.library.glob("lib*shared*.*")]
    await _make(
        toolchain,
        executable,
        *("leanc", "-leanshared"),
        *(task.result() for task in objects),
        *await _allocator(toolchain, module),
        *sorted((flag for flag in shared if "Lake" not in flag), reverse=True),
        f"-Wl,-rpath,{toolchain.library}",
    )


async def _allocator(toolchain: Toolchain, module: str) -> list[str | Path]:
    """Lean's own releases bring a fast one. conda-forge's build uses the C library's, and spends a
    quarter of its time there. The checker is trusted, so it gets nothing that Lean lacks."""
    if module != CHECKER and (toolchain.prefix / "conda-meta").is_dir():
        # Offline, it is slower and no less right.
        with contextlib.suppress(Fault):
            archive = (
                await installed("gperftools", GPERFTOOLS_VERSION) / "lib/libtcmalloc_minimal.a"
            )
            return ["-Wl,--whole-archive", archive, "-Wl,--no-whole-archive"]
    return []


async def _to_c(toolchain: Toolchain, module: str) -> None:
    folder = _folder(toolchain, module)
    async with exclusively(folder):
        if (folder / "module.c").exists():
            return
        # Lean wants all modules of a package under one root, so link those that this one needs.
        root = folder / "imports"
        shutil.rmtree(root, ignore_errors=True)
        for name in _closure(module)[:-1]:
            link = root / module_path(name).with_suffix(".olean")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(_folder(toolchain, name) / "module.olean")
        folder.mkdir(exist_ok=True)
        await _make(
            toolchain,
            folder / "module.c",
            *("lean", _OLDER_DO, f"--root={_SOURCES}", _SOURCES / module_path(module)),
            *("-o", folder / "module.olean"),
            flag="-c",
            lean_path=root,
        )


async def _make(
    toolchain: Toolchain,
    target: Path,
    *argv: str | Path,
    flag: str = "-o",
    lean_path: Path = Path(),
) -> None:
    """Run a compiler so that `target` appears whole or not at all."""
    if target.exists():
        return
    staged = target.with_name(f"{os.getpid()}-{id(argv)}-{target.name}")
    env = toolchain.env | {"LEAN_PATH": str(lean_path)}
    done = await run([*argv, flag, staged], env=env, sandbox=NO_SANDBOX)
    if done.code:
        raise Fault(
            f"theorymill's Lean code does not compile with Lean {toolchain.version}. "
            f"Use a supported Lean (docs/lean.md). {USE_TESTED}\n{done.output}"
        )
    staged.replace(target)
