"""One file with its Lean: poses its sorried declarations, and writes back what is judged."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import AsyncIterator, Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from flows.attempt import Result
from flows.in_place.files import count_sorries, fingerprint, replace_whole
from flows.in_place.graft import Graft, graft, renaming_imports
from lean.conditional import lacks_only_proofs
from lean.errors import BadInput
from lean.judge.sources import Sources
from lean.judge.verdict import Verdict
from lean.runtime.pool import Pool
from lean.runtime.project import Project
from lean.runtime.scratch import scratch_folder
from lean.runtime.user_modules import compile_imports, compile_modules, local_sources
from lean.syntax.challenge import STANDARD_AXIOMS, Challenge
from lean.syntax.sorries import Command, Imported, commands_of, imported_by, objection, shown
from lean.syntax.source import header, header_end, read_text, styled_like
from lean.syntax.statement import Unfit
from lean.syntax.tokens import parts
from lean.workbench import Workbench, open_workbench

EDITED = "The file, or one that it imports, was edited meanwhile, so it is left alone."
_UNFILLED = "The solution has as many sorries as the file."


@dataclass
class UserFile:
    #: As the user would write it.
    path: Path
    project: Project
    #: Its fingerprint when the run began or last wrote it.
    seen: str
    written: bool = False

    @property
    def below(self) -> dict[str, str]:
        return local_sources(read_text(self.path), self.project.own_source_path)


@dataclass(frozen=True)
class Unit:
    """A command with a `sorry`. It is one attempt's work, as its declarations stand together."""

    #: The same while other proofs are filled.
    key: str
    names: tuple[str, ...]
    line: int
    index: int


@dataclass(frozen=True)
class Posed:
    unit: Unit
    #: The file through the unit, in which an example has a name.
    challenge: Challenge
    commands: list[Command]
    #: The text of the unit up to where the file's and the challenge's agree again.
    opening: tuple[str, str] = ("", "")

    @property
    def text(self) -> str:
        return self.challenge.source[self.commands[-1].start :]


@dataclass(frozen=True)
class Patch:
    """The whole file with a proof that is judged, and the proof's own modules."""

    source: str
    modules: dict[str, str]
    commands: list[Command]
    verdict: Verdict


class Refused(Exception):
    """Why a solution does not go into the file."""


def _builds(commands: list[Command] | Unfit) -> list[Command]:
    if isinstance(commands, Unfit):
        raise Refused(commands.reason)
    return commands


def _names(command: Command) -> tuple[str, ...]:
    """Of its outermost declarations that have a `sorry`: a `where` clause is part of its owner."""
    places = [it.start for it in command.sorries] + [it.span[0] for it in command.open]
    holding = [it for it in command.declared if any(it.span[0] <= at < it.span[1] for at in places)]
    names = [shown(it.name) for it in holding]
    outer = (name for name in names if not any(name.startswith(f"{it}.") for it in names))
    return tuple(dict.fromkeys(outer))


@dataclass
class OpenFile:
    file: UserFile
    lean: Workbench
    source: str
    imported: Imported
    commands: list[Command]
    below: dict[str, str]

    @property
    def edited(self) -> bool:
        return fingerprint(self.file.path) != self.file.seen or self.file.below != self.below

    def units(self) -> Iterator[Unit]:
        examples = itertools.count(1)
        for index, command in enumerate(self.commands):
            number = next(examples) if command.example else 0
            if command.sorries or command.open:
                names = _names(command) or ("example" if number else "command",)
                key = f"example_{number}" if number else (*command.names, str(index))[0]
                first = command.sorries[0].start if command.sorries else command.start
                yield Unit(key, names, self.source.count("\n", 0, first) + 1, index)

    def owners(self, constants: Collection[str]) -> list[str]:
        """The declarations that these sorried constants belong to."""
        owner = {part: it.name for each in self.commands for it in each.open for part in it.sorried}
        names = (shown(owner.get(name, name)).partition("._")[0] for name in constants)
        return list(dict.fromkeys(names))

    async def pose(self, unit: Unit) -> Posed:
        commands, opening = self.commands[: unit.index + 1], ("", "")
        source = self.source[: commands[-1].stop] + "\n"
        if commands[-1].example:
            source, commands, opening = await self._named(unit, source, commands[-1])
        command = commands[-1]
        theorems = tuple(it.name for it in command.open if it.kind == "theorem")
        definitions = tuple(it.name for it in command.open if it.kind == "definition")
        if not command.sorries:
            raise Refused("Its `sorry` is not written in it: a macro or a tactic makes it.")
        if not command.open or len(theorems + definitions) < len(command.open):
            raise Refused(
                "The judge can check a proof only in a theorem or a safe, total definition."
            )
        open_statement = not all(it.statement for it in command.open)
        if (definitions or open_statement) and not all(it.is_proof for it in command.sorries):
            raise Refused("A `sorry` in it stands for data, which is yours to write.")
        declared = [it for each in commands[:-1] for it in each.declared]
        axioms = [it.name for it in declared if it.kind == "axiom"]
        challenge = Challenge(
            source,
            theorems,
            definitions,
            (*STANDARD_AXIOMS, *self.imported.axioms, *axioms),
            self.lean.project.module,
            self.lean.project.module,
            barred=(*self.imported.sorried, *(part for it in declared for part in it.sorried)),
            keep_sketch=True,
            open_statement=open_statement,
        )
        return Posed(unit, challenge, commands, opening)

    async def _named(
        self, unit: Unit, source: str, command: Command
    ) -> tuple[str, list[Command], tuple[str, str]]:
        """The judge looks a proof up by name. An example may use any of the section's variables."""
        assert command.example
        (start, stop), variables = command.example.opening, command.example.variables
        included = f"include {' '.join(dict.fromkeys(variables))} in " if variables else ""
        for keyword in (f"{included}private theorem", "private noncomputable def"):
            named = f"{source[:start]}{keyword} {unit.key}"
            found = await commands_of(self.lean.pool, named + source[stop:], self.imported.sorried)
            if not isinstance(found, Unfit):
                break
        opening = source[command.start : stop], named[command.start :]
        return named + source[stop:], _builds(found), opening

    async def patch(self, posed: Posed, result: Result, *, trusted: bool) -> Patch:
        """What of an attempt's last solution can go into the file."""
        challenge = posed.challenge
        if result.solution == challenge.source or not result.solution:
            raise Refused(_UNFILLED)
        async with contextlib.AsyncExitStack() as stack:
            pool = self.lean.pool
            if result.modules:
                scratch = stack.enter_context(scratch_folder())
                project = await self._with_modules(result, scratch)
                pool = await stack.enter_async_context(Pool(project, 1))
            # A model's solution may run code, so it is read by a worker that nothing else uses.
            async with contextlib.nullcontext(pool) if trusted else pool.private() as reader:
                theirs = _builds(await commands_of(reader, result.solution, despite_errors=True))
            if not (made := graft(challenge.source, posed.commands, result.solution, theirs)):
                raise Refused("The solution does not keep what you wrote around the `sorry`.")
            if count_sorries(made.text[made.start :]) >= count_sorries(posed.text):
                raise Refused(_UNFILLED)
            if not trusted and (why := await objection(pool, made.text, made.first, made.spans)):
                raise Refused(why)
            verdict = await self._judged(posed, made, result, pool)
            user, named = posed.opening
            source = made.text[: made.start] + user + made.text[made.start + len(named) :]
            source += self.source[self.commands[posed.unit.index].stop :]
            self._check_imports(source, result.modules)
            commands = _builds(await commands_of(pool, source, self.imported.sorried))
            self._check_statements(commands)
            return Patch(source, result.modules, commands, verdict)

    async def _judged(self, posed: Posed, made: Graft, result: Result, pool: Pool) -> Verdict:
        """A proof, or a sketch with fewer sorries that leans on no others than it did."""
        text, verdict = made.text + "\n", result.verdict
        if not verdict or text != result.solution:
            verdict = await self.lean.judge.rule(posed.challenge, text, result.modules)
        if verdict.accepted and verdict.claim == "proof":
            return verdict
        if count_sorries(made.text[made.start :]) and lacks_only_proofs(verdict):
            after = _builds(await commands_of(pool, text, self.imported.sorried))[-1]
            if set(after.rests_on) <= set(posed.commands[-1].rests_on):
                return verdict
        raise Refused(verdict.detail)

    async def _with_modules(self, result: Result, scratch: Path) -> Project:
        """Lake will build them unconfined, so each is screened before it is compiled."""
        project = self.lean.project
        if project.is_lake and project.module == Project.module:
            raise Refused("The solution has modules, and the file is in no library to hold them.")
        for module in Sources.of(project.module, result.solution, result.modules).own:
            text, start = module.text, header_end(module.text)
            async with Pool(project, 1) as pool:
                why = await objection(pool, text, start, [(start, len(text))], contained=False)
            if why or count_sorries(text):
                raise Refused(f"{module.path}: {why or 'It has a `sorry`.'}")
            try:
                project = await compile_modules(project, {module.name: text}, scratch)
            except BadInput as error:
                raise Refused(str(error)) from None
        return project

    def _check_imports(self, source: str, modules: dict[str, str]) -> None:
        folders = self.lean.project.own_source_path
        reached = (
            it for text in (source, *modules.values()) for it in local_sources(text, folders)
        )
        if self.lean.project.module in reached:
            raise Refused("The solution imports a module that imports this file.")

    def _check_statements(self, commands: list[Command]) -> None:
        """The judge compares only what the proof reaches. A lemma or import could change more."""
        now = {it.name: it.statement for command in commands for it in command.declared}
        for it in (it for command in self.commands for it in command.declared):
            if it.statement and now.get(it.name) != it.statement:
                raise Refused(f"With it, the statement of `{shown(it.name)}` would read otherwise.")

    def write(self, patch: Patch) -> list[Path]:
        """Gives the proof's own modules, which go into a folder that is named as the file is."""
        file, names = self.file, dict[str, str]()
        if self.edited:
            raise Refused(EDITED)
        folder, paths = file.path.with_suffix(""), dict[Path, str]()
        for module, text in patch.modules.items():
            stem = "".join(filter(str.isalnum, parts(module)[-1]))
            free = (folder / f"{stem}{n if n > 1 else ''}.lean" for n in itertools.count(1))
            path = next(it for it in free if not it.exists() and it not in paths)
            names[module], paths[path] = f"{self.lean.project.module}.{path.stem}", text
        source = renaming_imports(patch.source, names)
        try:
            for path, text in paths.items():
                folder.mkdir(exist_ok=True)
                path.write_text(renaming_imports(text, names), encoding="utf-8")
            replace_whole(file.path, styled_like(file.path.read_bytes(), source))
        except OSError as error:
            raise Refused(f"The file cannot be written: {error.strerror}.") from None
        file.seen, file.written = fingerprint(file.path), True
        self.source, self.commands = source, patch.commands
        return list(paths)


def _bare_module(file: Path, root: Path) -> str:
    names = file.relative_to(root).with_suffix("").parts
    return ".".join(name if name.isidentifier() else f"«{name}»" for name in names)


@contextlib.asynccontextmanager
async def opened(file: UserFile, workers: int) -> AsyncIterator[OpenFile]:
    """Its imports are built first, with the proofs that they have got by now."""
    path, source, below = file.path.resolve(), read_text(file.path), file.below
    if "prelude" in header(source)[:2]:
        raise BadInput("The judge cannot check a `prelude` file.")
    with scratch_folder() as scratch:
        project = await compile_imports(file.project, path, scratch)
        if not project.is_lake:
            project = replace(project, module=_bare_module(path, project.root))
        async with open_workbench(project, workers) as lean:
            imported = await imported_by(lean.pool, source) if below else Imported()
            commands = await commands_of(lean.pool, source, imported.sorried)
            if isinstance(commands, Unfit):
                raise BadInput(commands.reason)
            yield OpenFile(file, lean, source, imported, commands, below)
