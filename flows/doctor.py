"""Tries each thing that a run needs."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from blocks.settings import Settings
from flows.in_place.files import lean_files
from lean.errors import BadInput, Fault
from lean.runtime.process import NO_SANDBOX
from lean.runtime.project import build_advice, open_project
from lean.runtime.soundness import caveat
from lean.runtime.toolchain import LEAN_VERSION, USE_TESTED, find_sandbox
from lean.runtime.user_modules import unbuilt
from lean.syntax.challenge import Challenge
from lean.workbench import open_workbench
from warehouse.errors import WarehouseError
from warehouse.store.store import open_store, prepare


@dataclass(frozen=True)
class Diagnosis:
    subject: str
    ok: bool
    detail: str


async def _lean() -> str:
    project = await open_project(Path.cwd(), NO_SANDBOX)
    challenge = Challenge("theorem t : 1 + 1 = 2 := sorry", ("t",))
    proof = "theorem t : 1 + 1 = 2 := rfl"
    async with open_workbench(project) as lean:
        check, honest, empty = await asyncio.gather(
            lean.pool.check(proof),
            lean.judge.rule(challenge, proof),
            lean.judge.rule(challenge, challenge.source),
        )
    if not check.clean or not honest.accepted or empty.accepted:
        raise Fault(f"Lean misjudges 1 + 1 = 2: {check.complaint} {honest.detail}")
    found = f"{project.toolchain.version} in {project.toolchain.prefix}; worker and judge work"
    untested = not project.is_lake and project.toolchain.version != LEAN_VERSION
    return f"{found}. {USE_TESTED}" if untested else found


async def _libraries() -> str:
    project = await open_project(Path.cwd(), NO_SANDBOX)
    if not project.dependencies:
        return "no dependency to build"
    sources = (file.read_text("utf-8-sig", "replace") for file in lean_files(project.root))
    if notice := unbuilt(project, sources):
        raise BadInput(f"{notice} {build_advice(project.root)}")
    return "what the project imports of its dependencies is built"


async def _kernel() -> str:
    return caveat((await open_project(Path.cwd(), NO_SANDBOX)).toolchain.version)


async def sandbox() -> str:
    return f"bubblewrap at {(await find_sandbox()).bwrap}"


async def _store() -> str:
    store = open_store(Settings().store_location)
    await asyncio.to_thread(prepare, store)
    return f"{store.location} is writable"


async def _claude() -> str:
    names = [name for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN") if os.environ.get(name)]
    if names:
        return f"{names[0]} is set (not tried); it is used only when you name claude"
    return "no ANTHROPIC_API_KEY; the symbolic theorist and prover need none"


async def examine() -> list[Diagnosis]:
    checks: dict[str, Callable[[], Awaitable[str]]] = {
        "lean": _lean,
        "libraries": _libraries,
        "kernel": _kernel,
        "sandbox": sandbox,
        "store": _store,
        "claude": _claude,
    }
    return await diagnosed(checks)


async def diagnosed(checks: Mapping[str, Callable[[], Awaitable[str]]]) -> list[Diagnosis]:
    findings = []
    for subject, check in checks.items():
        try:
            findings.append(Diagnosis(subject, True, await check()))
        except (BadInput, Fault, WarehouseError, OSError) as failure:
            findings.append(Diagnosis(subject, False, str(failure)))
    return findings
