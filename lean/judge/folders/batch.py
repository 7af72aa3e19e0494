"""Judges many folders, a few at a time, with the built-in judge, comparator or both."""

from __future__ import annotations

import asyncio
import contextlib
import os
from collections.abc import AsyncGenerator, Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from lean.errors import BadInput, Fault
from lean.judge import comparator
from lean.judge.folders.folder import read_case, read_config
from lean.judge.judge import Judge
from lean.judge.verdict import Verdict
from lean.runtime.process import Sandbox


@dataclass(frozen=True)
class Terms:
    judge: Literal["builtin", "comparator", "both"]
    sandbox: Sandbox
    disproof: bool
    timeout: float
    memory_mb: int


async def judge_folders(
    folders: Sequence[Path], terms: Terms
) -> AsyncGenerator[Verdict | BadInput | Fault, None]:
    """One result for each folder, in order. A folder that fails does not stop the others."""
    cores = asyncio.Semaphore(os.cpu_count() or 1)
    judges: dict[Hashable, Judge] = {}

    async def rule(folder: Path) -> Verdict:
        config = read_config(folder / "config.json")
        if terms.judge == "builtin" and (config.nanoda or config.kernels):
            raise BadInput("config.json asks for an external kernel. Use --judge comparator.")
        second = (
            None if terms.judge == "builtin" else comparator.find(config.nanoda, config.kernels)
        )
        case = await read_case(folder, config, terms.sandbox, terms.memory_mb)
        case = replace(case, disproof=terms.disproof)
        if second and terms.judge == "comparator":
            return await comparator.hear(second, case, terms.timeout)
        library = (case.project.toolchain, case.project.lean_path)
        if library not in judges:
            judges[library] = Judge(case.project)
            stack.push_async_exit(judges[library].__aexit__)
        verdict = await judges[library].hear(case, terms.timeout)
        if second:
            comparator.agree(verdict, await comparator.hear(second, case, terms.timeout))
        return replace(verdict, judge=terms.judge)

    async def result(folder: Path) -> Verdict | BadInput | Fault:
        try:
            async with cores:
                return await rule(folder)
        except (BadInput, Fault) as error:
            return error
        except OSError as error:
            return BadInput(str(error))

    async with contextlib.AsyncExitStack() as stack:
        tasks = [asyncio.create_task(result(folder)) for folder in folders]
        try:
            for task in tasks:
                yield await task
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
