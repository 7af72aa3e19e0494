"""A project with its warm workers and its judge."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

from lean.judge.judge import Judge
from lean.retrieval.index import shards
from lean.runtime.pool import Pool
from lean.runtime.programs import CHECKER, ELABORATOR, WORKER, program
from lean.runtime.project import Project


@dataclass(frozen=True)
class Workbench:
    project: Project
    pool: Pool
    judge: Judge


async def compile_programs(project: Project) -> None:
    for module in (WORKER, ELABORATOR, CHECKER):
        await program(project.toolchain, module)


@contextlib.asynccontextmanager
async def open_workbench(project: Project, workers: int = 2) -> AsyncIterator[Workbench]:
    """Processes start when they are first needed, and all end with the block.

    Programs are compiled and libraries indexed first, so that no time limit pays for that.
    """
    await compile_programs(project)
    await shards(project)
    async with Pool(project, workers) as pool, Judge(project) as judge:
        yield Workbench(project, pool, judge)
