"""Compiles a user's own file, with the local modules that it imports, into the library."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from lean.errors import BadInput
from lean.runtime.project import Project, build_advice
from lean.syntax.challenge import digest
from lean.syntax.source import imports, module_path, read_text


@dataclass(frozen=True)
class Compiled:
    #: The project in which `module` can be imported.
    project: Project
    module: str
    #: The text of the file and of the project's own modules below it, imports first.
    sources: dict[str, str]
    #: The same, with the modules of dependencies that the manifest names by path and cannot pin.
    unpinned: dict[str, str]

    @property
    def digest(self) -> str:
        """Changes whenever what the module means may have changed."""
        manifest = self.project.root / "lake-manifest.json"
        pins = read_text(manifest) if self.project.is_lake and manifest.exists() else ""
        setting = (self.project.toolchain.version, sorted(self.project.options.items()), pins)
        return digest(repr((setting, self.sources, self.unpinned)))


def local_sources(source: str, folders: tuple[Path, ...]) -> dict[str, str]:
    """The modules in `folders` that `source` imports, directly or not; imports first."""
    found: dict[str, str] = {}
    seen: set[str] = set()

    def visit(text: str) -> None:
        for module in imports(text):
            files = [folder / module_path(module) for folder in folders]
            file = next((file for file in files if file.is_file()), None)
            if file and module not in seen:
                seen.add(module)
                visit(imported := read_text(file))
                found[module] = imported

    visit(source)
    return found


def unbuilt(project: Project, sources: Iterable[str]) -> str:
    """Says so if these sources, or own modules below them, import an uncompiled dependency."""
    header = "".join(f"import {name}\n" for source in sources for name in imports(source))
    texts = (header, *local_sources(header, project.own_source_path).values())
    for module in dict.fromkeys(name for text in texts for name in imports(text)):
        path = module_path(module)
        is_theirs = any((folder / path).is_file() for folder in project.dependencies)
        built = (folder / path.with_suffix(".olean") for folder in project.lean_path)
        if is_theirs and not any(file.exists() for file in built):
            return f"The dependency {module} is not built."
    return ""


async def _prepared(project: Project, file: Path) -> tuple[Project, str | None]:
    """Lake is silent while it builds, which would look like a hang."""
    if project.dependencies and (notice := unbuilt(project, [read_text(file)])):
        print(f"{notice} Lake builds it first. {build_advice(project.root)}", file=sys.stderr)
    return await project.prepared(file)


async def compile_imports(project: Project, file: Path, scratch: Path) -> Project:
    """The project in which the imports of `file` can be imported."""
    project, module = await _prepared(project, file)
    if project.is_lake:
        return replace(project, module=module or project.module)
    return await compile_modules(project, local_sources(read_text(file), (project.root,)), scratch)


async def compile_file(project: Project, file: Path, scratch: Path) -> Compiled:
    """Compile `file`. `scratch` is an empty folder that lives as long as the result is used."""
    source = read_text(file)
    project, module = await _prepared(project, file)
    packages = project.root / ".lake"
    editable = tuple(path for path in project.source_path if not path.is_relative_to(packages))
    sources = local_sources(source, project.own_source_path) | {module or file.stem: source}
    unpinned = local_sources(source, editable)
    if module is None:
        pending = {file.stem: source} if project.is_lake else sources
        return Compiled(
            await compile_modules(project, pending, scratch), file.stem, sources, unpinned
        )
    done = await project.lake("build", "--log-level=error", f"+{module}")
    if done.code:
        marked = file.read_bytes().startswith(b"\xef\xbb\xbf")
        cause = "Lake cannot read a byte-order mark. Save it without." if marked else done.output
        raise BadInput(f"{file} does not compile:\n{cause}")
    return Compiled(project, module, sources, unpinned)


async def compile_modules(project: Project, sources: dict[str, str], scratch: Path) -> Project:
    if not sources:
        return project
    scratch = scratch.resolve()
    project = project.with_library(scratch)
    for module, source in sources.items():
        path = module_path(module)
        (scratch / path).parent.mkdir(parents=True, exist_ok=True)
        (scratch / path).write_text(source, encoding="utf-8")
        argv: list[str | Path] = [project.toolchain.lean, *project.flags, path]
        argv += ["-o", path.with_suffix(".olean")]
        async with project.start(argv, write=[scratch], cwd=scratch) as lean:
            lean.stdin.close()
            output = (await lean.stdout.read()).decode(errors="replace")
            if await lean.wait():
                cause = "It needs too much memory." if lean.over_memory else output + lean.stderr
                raise BadInput(f"{path} does not compile:\n{cause.strip()[:4000]}")
    return project
