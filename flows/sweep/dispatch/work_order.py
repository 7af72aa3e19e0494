"""One attempt, written out for a worker that shares only the store, and the worker's reply."""

import base64
import os
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from blocks.settings import Settings
from flows.runs import sandbox_for
from flows.sweep.config import Limits
from flows.sweep.contestant import Contestant, contestant, is_access, prompt_texts
from flows.sweep.library import Library
from flows.sweep.suites.challenges import Posed, beyond_toolchain, own_sources, pose
from flows.sweep.suites.suite import SuiteProblem
from lean.errors import BadInput
from lean.runtime.project import Project, open_project
from lean.syntax.source import imports, module_path, read_text
from lean.syntax.statement import Unfit

MAX_SHIPPED_BYTES = 16 * 2**20
_CHECKOUT = "THEORYMILL_PROJECT"


class PackedProver(BaseModel):
    name: str
    table: dict[str, Any]
    #: Its prompts and the scripts that its command names by a relative path, in base64.
    files: dict[str, str]

    @staticmethod
    def of(entered: Contestant) -> "PackedProver":
        table = {**entered.table, "kind": entered.kind}
        files = {
            f"prompts/{name}": text.encode() for name, text in prompt_texts(entered.prompts).items()
        }
        if files:
            table["prompts"] = "prompts"
        for key, written in entered.table.items():
            if key == "command" and isinstance(written, list):
                words = zip(written, entered.resolved[key], strict=True)
                table[key] = [_shipped(word, found, files) for word, found in words]
            elif is_access(entered.prover, key):
                # Keys stay out of the store: a worker uses its own.
                del table[key]
            elif _is_path(getattr(entered.prover, key)):
                table[key] = entered.resolved[key]
        if model := entered.resolved.get("model"):
            table["model"] = model
        encoded = {name: base64.b64encode(data).decode() for name, data in files.items()}
        return PackedProver(name=entered.name, table=table, files=encoded)

    def unpack(self, folder: Path) -> Contestant:
        for name, data in self.files.items():
            _write(folder, name, base64.b64decode(data)).chmod(0o700)
        return contestant(self.name, self.table, folder)


def _is_path(value: object) -> bool:
    return any(map(_is_path, value)) if isinstance(value, list | tuple) else isinstance(value, Path)


def _shipped(written: str, resolved: str, files: dict[str, bytes]) -> str:
    if written == resolved:
        return written
    option, slash, rest = resolved.partition("/")
    file = Path(slash + rest)
    if file.stat().st_size > MAX_SHIPPED_BYTES:
        raise BadInput(
            f"{file} is too large to send to workers. Install it there, and give its full path."
        )
    name = f"command/{len(files)}/{file.name}"
    files[name] = file.read_bytes()
    return option + name


def _write(folder: Path, name: str | Path, data: bytes) -> Path:
    file = (folder / name).resolve()
    if not file.is_relative_to(folder):
        raise BadInput(f"The order names a file outside its folder: {name}.")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
    return file


class PackedProblem(BaseModel):
    name: str
    source: str
    lean_version: str
    #: What tells elan which Lean to run.
    lean_toolchain: str | None
    options: dict[str, bool | int | str]
    #: The project's own modules that it imports.
    modules: dict[str, str]
    #: If it imports a dependency, which is too large to send: where the sender has the project,
    #: and which revisions that pins.
    checkout: Path | None
    pins: dict[str, str | None]

    @staticmethod
    def of(problem: SuiteProblem, posed: Posed, project: Project) -> "PackedProblem":
        modules = own_sources(project)(problem.source)
        imported = {name for text in (problem.source, *modules.values()) for name in imports(text)}
        needs_checkout = beyond_toolchain(project, imported - modules.keys())
        pinned = project.root / "lean-toolchain"
        return PackedProblem(
            name=problem.name,
            source=problem.source,
            lean_version=project.toolchain.version,
            lean_toolchain=read_text(pinned) if pinned.exists() else None,
            options=dict(posed.project.options),
            modules=modules,
            checkout=project.root if needs_checkout else None,
            pins=Library.of(project).pins if needs_checkout else {},
        )

    async def unpack(self, scratch: Path, no_sandbox: bool) -> Posed:
        """Pose it on this machine, or refuse if it would mean something else here."""
        sandbox = await sandbox_for(no_sandbox)
        project = await open_project(self._folder(scratch), sandbox, Settings().lean_memory_mb)
        if project.toolchain.version != self.lean_version:
            raise BadInput(
                f"It has Lean {project.toolchain.version}, and the sweep {self.lean_version}. "
                "Give both the same."
            )
        same_modules = own_sources(project)(self.source) == self.modules
        if self.checkout and not (same_modules and Library.of(project).pins == self.pins):
            raise BadInput(f"Its project {project.root} differs from the sweep's. Update it.")
        problem = SuiteProblem(self.name, self.source, None, self.name)
        found = (await pose(project, [problem], scratch, 1, self.options))[self.name]
        if isinstance(found, Unfit):
            raise BadInput(f"It cannot pose {self.name}. {found.reason}")
        return found

    def _folder(self, scratch: Path) -> Path:
        if self.checkout:
            folder = Path(os.environ.get(_CHECKOUT) or self.checkout)
            if not folder.is_dir():
                raise BadInput(
                    f"It has no {folder}. Set {_CHECKOUT} to a built checkout of the Lake project."
                )
            return folder
        folder = scratch / "project"
        folder.mkdir()
        for module, text in self.modules.items():
            _write(folder, module_path(module), text.encode())
        if self.lean_toolchain:
            _write(folder, "lean-toolchain", self.lean_toolchain.encode())
        return folder


class WorkOrder(BaseModel):
    """Kept at `<folder>/order.json`, beside the worker's lease and its reply."""

    format: Literal[1] = 1
    subject: str
    run_id: str
    #: The lease of the run that gave the order. The order lapses with it.
    sweep_lease: tuple[str, int]
    key: str
    trial: int
    problem: PackedProblem
    prover: PackedProver
    limits: Limits
    #: The dollars of the sweep's cap that are set aside for this order.
    allowance: float | None
    no_sandbox: bool
    #: How many orders the sweep gives out at once.
    lanes: int = 1


class WorkerReply(BaseModel):
    """Kept at `<folder>/reply.json`. The result itself is where every attempt keeps its own."""

    format: Literal[1] = 1
    machine: str
    #: Why this worker cannot make the attempt, if the user must mend that.
    refusal: str | None = None
    #: The fault that outlasted the attempt's retries, if there was one.
    fault: str | None = None
