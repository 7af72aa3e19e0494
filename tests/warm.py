"""Real Lean that is started once. Most of a test's time would go into starting it.

The product gives each agent, and each solution that runs code, a process that no other gets
afterwards. The tests of that isolation use `open_workbench`, as the product does.
"""

import contextlib

from lean.judge.judge import Judge
from lean.runtime.pool import Pool
from lean.runtime.process_pool import ProcessPool
from lean.workbench import Workbench

#: Tests come back to the same few imports, so more processes wait than in the product.
_KEPT = 8
#: Seconds to wait for a busy process. Most requests end sooner than another has started.
_PATIENCE = 2.0


class _AnyRole(ProcessPool):
    """One elaborator reads challenges, solutions and preludes that have the same imports."""

    def shared(self, key, start):
        role, *rest = key
        return super().shared(key if role == "checker" else tuple(rest), start)


class _Judge(Judge):
    def __init__(self, project):
        super().__init__(project)
        self.processes = _AnyRole(_KEPT, project.memory_mb, patience=_PATIENCE)

    def expect(self, challenge):
        """Many tests end before a ruling."""

    def _needs_fresh(self, case):
        """The product keeps only two such processes, and none that has read a whole theory."""
        return super()._needs_fresh(case) and (case.isolated or bool(case.offered.own))


class _Pool(Pool):
    def __init__(self, project, size, lent=None):
        super().__init__(project, size)
        self._workers._size, self._workers._patience = _KEPT, _PATIENCE
        self._lent = lent

    def private(self):
        return contextlib.nullcontext(self._lent) if self._lent else super().private()


@contextlib.asynccontextmanager
async def warm_workbench(project, workers=2):
    async with (
        _Pool(project, 2) as lent,
        _Pool(project, workers, lent) as pool,
        _Judge(project) as judge,
    ):
        yield Workbench(project, pool, judge)
