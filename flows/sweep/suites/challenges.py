"""Turns a suite's problems into challenges, over a library that holds none of its answers."""

import contextlib
import functools
import itertools
import shutil
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from flows.concurrency import for_each
from flows.sweep.suites.suite import SuiteProblem
from lean.errors import BadInput
from lean.runtime.pool import Pool
from lean.runtime.project import Project
from lean.runtime.user_modules import compile_imports, local_sources
from lean.syntax.challenge import Challenge
from lean.syntax.source import header, imports, module_path
from lean.syntax.statement import Unfit
from lean.syntax.targets import challenge_of
from lean.workbench import Workbench

_COMPILED = (".olean", ".olean.server", ".olean.private", ".ir", ".ir.sig", ".ilean")


@dataclass(frozen=True)
class Posed:
    challenge: Challenge
    #: Problems that are read with the same options share one.
    project: Project

    async def read(self, problem: SuiteProblem, lean: Workbench) -> "Posed | Unfit":
        """With its targets, if finding them was put off."""
        if self.challenge.targets:
            return self
        found = await challenge_of(lean.pool, problem.source, line_name=problem.line_name)
        return found if isinstance(found, Unfit) else replace(self, challenge=found)


def own_sources(project: Project) -> Callable[[str], dict[str, str]]:
    """For a source, the modules of the project itself that it imports, directly or not."""
    folders = project.own_source_path
    of_imports = functools.cache(lambda modules: local_sources(_importing(modules), folders))
    return lambda source: of_imports(tuple(imports(source)))


def beyond_toolchain(project: Project, modules: Iterable[str]) -> list[str]:
    compiled = {module: module_path(module).with_suffix(".olean") for module in modules}
    library = project.toolchain.library
    return sorted(module for module, path in compiled.items() if not (library / path).exists())


async def pose(
    project: Project,
    problems: Sequence[SuiteProblem],
    scratch: Path,
    workers: int,
    options: Mapping[str, bool | int | str] | None = None,
    later: Collection[str] = (),
) -> dict[str, Posed | Unfit]:
    """By name. `scratch` is an empty folder that lives as long as the result is used.

    `options` stand in for those that Lake gives a problem's file. The problems named in `later` get
    no targets yet, unless they import a module of the project: only one that is fit may bring that
    into the library.
    """
    if not problems:
        return {}
    wanted = beyond_toolchain(project, (name for each in problems for name in imports(each.source)))
    project = replace(project, options=options or project.options)
    built, broken = await _build(project, wanted, scratch)
    built = built if options is None else replace(built, options=options)
    posed: dict[str, Posed | Unfit] = {
        problem.name: Unfit(broken[module])
        for problem in problems
        for module in imports(problem.source)
        if module in broken
    }
    posed |= {each.name: Unfit(each.unreadable) for each in problems if each.unreadable}
    groups = await _by_options(built, [each for each in problems if each.name not in posed])
    sources = own_sources(project)
    for number, (setting, group) in enumerate(groups):
        unread = {
            each.name: Challenge(each.source, ())
            for each in group
            if each.name in later and not sources(each.source)
        }
        now = [each for each in group if each.name not in unread]
        found = await _challenges(setting, now, workers) | unread
        fit = [each for each in found.values() if isinstance(each, Challenge)]
        needed = {name: text for each in fit for name, text in sources(each.source).items()}
        shown = _showing_only(setting, needed, scratch / f"library-{number}")
        for name, each in found.items():
            posed[name] = each if isinstance(each, Unfit) else Posed(each, shown)
    return posed


def _importing(modules: Iterable[str]) -> str:
    return "".join(f"import {module}\n" for module in modules)


async def _build(
    project: Project, modules: list[str], scratch: Path
) -> tuple[Project, dict[str, str]]:
    """The project with `modules` built, in one run of Lake, and why any of them cannot be."""
    file = scratch / "Imports.lean"

    async def build(some: list[str]) -> Project:
        file.write_text(_importing(some), encoding="utf-8")
        return await compile_imports(project, file, scratch / "built")

    async def failures(some: list[str]) -> dict[str, str]:
        try:
            await build(some)
        except BadInput as error:
            if len(some) == 1:
                cause = str(error).partition("\n")[2]
                return {some[0]: f"It imports {some[0]}, which does not compile:\n{cause}"}
            half = len(some) // 2
            return await failures(some[:half]) | await failures(some[half:])
        return {}

    try:
        return await build(modules), {}
    except BadInput:
        if not modules:
            raise
        broken = await failures(modules)
        return await build([module for module in modules if module not in broken]), broken


async def _by_options(
    project: Project, problems: list[SuiteProblem]
) -> list[tuple[Project, list[SuiteProblem]]]:
    """Options belong to a Lake library, so Lake is asked about one problem of each folder."""
    folders: defaultdict[Path | None, list[SuiteProblem]] = defaultdict(list)
    for problem in problems:
        file = problem.file
        folders[file and file.parents[file.name == "Main.lean"]].append(problem)
    groups: dict[str, tuple[Project, list[SuiteProblem]]] = {}
    for members in folders.values():
        setting = replace(project, options=(await _as_lake_reads(project, members)).options)
        groups.setdefault(repr(setting.options), (setting, []))[1].extend(members)
    return list(groups.values())


async def _as_lake_reads(project: Project, problems: list[SuiteProblem]) -> Project:
    for problem in problems:
        with contextlib.suppress(BadInput):
            return (await project.prepared(problem.file))[0] if problem.file else project
    return project


async def _challenges(
    project: Project, problems: list[SuiteProblem], workers: int
) -> dict[str, Challenge | Unfit]:
    found: dict[str, Challenge | Unfit] = {}
    async with Pool(project, workers) as pool:

        async def find(problem: SuiteProblem) -> None:
            found[problem.name] = await challenge_of(
                pool, problem.source, line_name=problem.line_name
            )

        # A worker imports once, so problems with the same imports go together.
        await for_each(sorted(problems, key=lambda each: header(each.source)), find, workers)
    return found


def _showing_only(project: Project, sources: dict[str, str], folder: Path) -> Project:
    """The dependencies as they are, and of the project's own modules only those in `sources`.

    The rest are the problems themselves, sorried or already solved, and whatever else lies there.
    """
    folder.mkdir()
    own = project.own(project.lean_path)
    for module, source in sources.items():
        path = module_path(module)
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(source, encoding="utf-8")
        for built, suffix in itertools.product(own, _COMPILED):
            if (file := built / path.with_suffix(suffix)).exists():
                shutil.copy(file, (folder / path).with_suffix(suffix))
    shown = (folder,) if sources else ()
    hidden = {*own, *project.own(project.source_path)}

    def visible(paths: tuple[Path, ...]) -> tuple[Path, ...]:
        outside = (path for path in paths if not project.root.is_relative_to(path))
        return (*shown, *(path for path in outside if path not in hidden))

    return replace(
        project,
        lean_path=visible(project.lean_path),
        source_path=visible(project.source_path),
    )
