"""What one run of a sweep has to do, given what the store holds."""

import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

from blocks.settings import Settings
from flows.runs import sandbox_for
from flows.sweep.library import Libraries, Library, libraries_of
from flows.sweep.plan import Cell, Standing, Sweep, is_due, standings
from flows.sweep.results.text_table import Table, gist
from flows.sweep.suites.challenges import Posed, pose
from lean.errors import BadInput
from lean.runtime.project import Project, open_project
from lean.runtime.scratch import scratch_folder
from lean.syntax.statement import Unfit
from warehouse.store.store import Store


@dataclass(frozen=True)
class Pending:
    #: The suite's own project, with its answers.
    project: Project
    #: The chosen attempts, less those of the problems in `skipped`.
    cells: list[Cell]
    due: list[Cell]
    #: Solves whose verdict let a definition with a `sorry` be replaced as a whole.
    doubted: list[Cell]
    #: By key. A run brings it up to date as attempts end.
    stood: dict[str, Standing]
    #: The problems of the attempts that are due or doubted, by name.
    posed: dict[str, Posed]
    #: Why a problem cannot be posed, by name.
    skipped: dict[str, str]
    #: The ids of stored attempts that the sweep file no longer asks for.
    superseded: list[str]
    library: Library
    libraries: Libraries

    @property
    def update(self) -> str:
        """What has changed in Lean or the dependencies since the last run, in words."""
        old, new = self.libraries.last.versions, self.library.versions
        changed = sorted(name for name in old | new if old.get(name) != new.get(name))
        names = ", ".join(name.removeprefix("library: ") for name in changed)
        return names and f"The last run had another version of {names}: its results are set aside."

    @property
    def skipped_rows(self) -> list[dict[str, str]]:
        return [{"problem": name, "reason": reason} for name, reason in self.skipped.items()]

    @property
    def skipped_table(self) -> list[Table]:
        rows = [[name, gist(reason)] for name, reason in self.skipped.items()]
        return [Table("Skipped problems", ["Problem", "Why"], rows)] if rows else []


@contextlib.asynccontextmanager
async def pending_of(
    sweep: Sweep,
    chosen: Sweep,
    store: Store,
    no_sandbox: bool,
    wanted: Callable[[Cell, Standing | None], bool] | None = None,
    *,
    read_ahead: int | None = None,
    as_last_run: bool = False,
) -> AsyncIterator[Pending]:
    """`chosen` is the part of `sweep` to work on. Lean reads only the problems that are due.

    Beyond the first `read_ahead` of them, that may be left to `Posed.read`. With `as_last_run`,
    the attempts are those of the last run's library, even if today's is another.
    """
    settings = Settings()
    sandbox = await sandbox_for(no_sandbox)
    project = await open_project(sweep.lean_folder, sandbox, settings.lean_memory_mb)
    stood = await standings(store, sweep)
    library, judged = Library.of(project), (each.lean_version for each in stood.values())
    libraries = await libraries_of(store, sweep.folder, library, judged)
    mark = libraries.mark(libraries.last if as_last_run else library)
    current = {cell.key for cell in sweep.cells(project, mark)}
    superseded = sorted(each.attempt_id for key, each in stood.items() if key not in current)
    superseded = list(filter(None, superseded))
    cells, limits = chosen.cells(project, mark), sweep.file.limits
    wanted = wanted or (lambda cell, one: is_due(one, limits, cell.contestant.prover.learns))
    due = [cell for cell in cells if wanted(cell, stood.get(cell.key))]
    doubted = [cell for cell in cells if cell.key in stood and stood[cell.key].doubted]
    problems = list({cell.problem.name: cell.problem for cell in (*due, *doubted)}.values())
    with scratch_folder() as scratch:
        later = {each.name for each in problems[read_ahead:]} if read_ahead else set()
        later -= {cell.problem.name for cell in doubted}
        found = await pose(project, problems, scratch, settings.workers, None, later)
        skipped = {name: each.reason for name, each in found.items() if isinstance(each, Unfit)}
        if len(skipped) == len(chosen.problems):
            first = chosen.problems[0]
            reason = gist(skipped[first.name])
            raise BadInput(f"No problem can be posed. Mend {first.place} first: {reason}")
        yield Pending(
            project,
            [cell for cell in cells if cell.problem.name not in skipped],
            [cell for cell in due if cell.problem.name not in skipped],
            [cell for cell in doubted if cell.problem.name not in skipped],
            stood,
            {name: each for name, each in found.items() if isinstance(each, Posed)},
            dict(sorted(skipped.items())),
            superseded,
            library,
            libraries,
        )
