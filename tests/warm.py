"""Real Lean that is started once. Most of a test's time would go into starting it.

The product gives each solution and each agent a process of its own, so that what one runs cannot
reach the next. The tests of that isolation use `open_workbench`, as the product does.
"""

import contextlib

from lean.judge.judge import Judge
from lean.runtime.pool import Pool
from lean.workbench import Workbench


class _Judge(Judge):
    def _needs_fresh(self, case):
        return super()._needs_fresh(case) and (case.isolated or bool(case.offered.own))


class _Pool(Pool):
    def __init__(self, project, size, lent):
        super().__init__(project, size)
        self._lent = lent

    def private(self):
        return contextlib.nullcontext(self._lent)


@contextlib.asynccontextmanager
async def warm_workbench(project):
    async with Pool(project, 2) as lent, _Pool(project, 2, lent) as pool, _Judge(project) as judge:
        yield Workbench(project, pool, judge)
