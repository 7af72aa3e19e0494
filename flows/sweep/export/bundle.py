"""A sweep's solves, tables, transcripts and manifest, in one folder that needs no store."""

import hashlib
import importlib.metadata
import json
import re
import shutil
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from blocks.settings import Settings
from blocks.store import find_store
from flows.attempt import read_result
from flows.concurrency import for_each
from flows.progress import say
from flows.sweep.config import stamped
from flows.sweep.contestant import is_access, prompt_texts
from flows.sweep.export.solves import Writer, copy_local_packages
from flows.sweep.pending import Pending, pending_of
from flows.sweep.plan import Cell, Standing, Sweep
from flows.sweep.results.published import formalqualbench
from flows.sweep.results.tables import VIEWS, tables_of
from flows.sweep.results.text_table import gist
from lean.errors import BadInput
from lean.judge.judge import Judge
from lean.runtime.scratch import scratch_folder
from prompts.loader import SHIPPED
from warehouse.db.database import Row, Warehouse, open_warehouse
from warehouse.db.output import plain, write_csv, write_json
from warehouse.records import now
from warehouse.report.transcript import find_transcript
from warehouse.store.store import Store

_FOLDERS = {"proved": "solves", "refuted": "refutations"}
_TABLES = (*VIEWS, "sweep_attempts", "llm_calls", "verdicts")
#: What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(r"(?is)\s*(?:[-=+@－＝＋＠].*|\d[\d.,:/e%+ -]*|true|false)")


async def export(
    sweep: Sweep, target: Path, *, published: bool = False, no_sandbox: bool = False
) -> dict[str, Any]:
    """Returns the manifest. `target` appears whole or not at all."""
    target = target.expanduser().resolve()
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise BadInput(f"{target} exists and is not an empty folder. Name another.")
    store = await find_store()
    with open_warehouse(store, Settings().home) as warehouse:
        attempts = warehouse.view("sweep_attempts", sweep.id)
        if not attempts:
            raise BadInput(f"{sweep.path} has no attempt in {store.location}. Run the sweep first.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(target.parent) as scratch:
            folder = scratch / "export"
            async with pending_of(sweep, sweep, store, no_sandbox, _is_settled) as pending:
                _check_in_step(sweep, pending, attempts)
                names = _folder_names(attempts)
                solves = await _write_solves(folder, sweep, pending, store, names)
            _write_tables(folder, warehouse, sweep, published)
            _write_transcripts(folder, warehouse, store, names)
            _write_prompts(folder, sweep)
            shutil.copyfile(Path(__file__).with_name("README.md"), folder / "README.md")
            manifest = _manifest(warehouse, sweep, pending) | {"solves": solves}
            manifest["sha256"] = _hashes(folder)
            _write(folder / "manifest.json", json.dumps(manifest, indent=1) + "\n")
            folder.replace(target)
    return manifest


def _is_settled(_: Cell, standing: Standing | None) -> bool:
    return standing is not None and standing.outcome in _FOLDERS


def _check_in_step(sweep: Sweep, pending: Pending, attempts: list[Row]) -> None:
    """The tables describe the last run, and the solves are posed from today's files."""
    counted = {row["attempt_id"] for row in attempts if row["outcome"] in _FOLDERS}
    posed = {pending.stood[cell.key].attempt_id for cell in pending.due}
    if counted != posed or pending.doubted or pending.update:
        raise BadInput(
            f"{sweep.path}, its problems or its libraries are not as at its last run, so the "
            "solves would not match the tables. Undo the change, or run the sweep again."
        )


def _folder_names(attempts: list[Row]) -> dict[str, str]:
    """By attempt id. Names that are plain, and differ on any file system, stay as they are."""
    names = {row["attempt_id"]: "{problem}--{prover}--{trial}".format(**row) for row in attempts}
    uses = Counter(name.casefold() for name in names.values())
    return {
        key: name
        if re.fullmatch(r"\w[\w.-]{0,150}", name, re.ASCII) and uses[name.casefold()] == 1
        else stamped(name, key)
        for key, name in names.items()
    }


async def _write_solves(
    folder: Path, sweep: Sweep, pending: Pending, store: Store, names: dict[str, str]
) -> list[Row]:
    project, rows = pending.project, dict[str, Row]()
    dependencies = tuple(each for each in project.lean_path if each in project.dependencies)
    copy_local_packages(project, folder / "packages")

    async def write(cell: Cell) -> None:
        text = (store.get(f"{cell.key}/attempt.json") or b"").decode(errors="replace")
        result = read_result(store, cell.key, text)
        path = f"{_FOLDERS[result.outcome]}/{names[result.attempt_id]}"
        verdict = await writer.write(folder / path, pending.posed[cell.problem.name], result)
        rows[cell.key] = {
            "path": path,
            "problem": cell.problem.name,
            "prover": cell.contestant.name,
            "trial": cell.trial,
            "outcome": result.outcome,
            "attempt_id": result.attempt_id,
            "confirmed": verdict.accepted,
            "detail": verdict.detail,
        }
        ruling = "confirmed" if verdict.accepted else f"NOT confirmed. {gist(verdict.detail)}"
        say(f"[{len(rows)}/{len(pending.due)}] {path}: {ruling}")

    async with Judge(replace(project, lean_path=dependencies)) as judge:
        writer = Writer(project, judge, sweep.file.judge_timeout)
        await for_each(pending.due, write, Settings().workers)
    return [rows[cell.key] for cell in pending.due]


def _write_tables(folder: Path, warehouse: Warehouse, sweep: Sweep, published: bool) -> None:
    (folder / "tables").mkdir(parents=True)
    views = {}
    for name in _TABLES:
        found = warehouse.query("FROM query_table(?) WHERE subject = ?", [name, sweep.id])
        views[name] = [dict(zip(found.columns, row, strict=True)) for row in found.rows]
        file = folder / "tables" / name
        with file.with_suffix(".json").open("w", encoding="utf-8") as out:
            write_json(found.columns, found.rows, out)
        # Without the byte-order mark, Excel garbles Lean's symbols.
        with file.with_suffix(".csv").open("w", encoding="utf-8-sig", newline="") as out:
            write_csv(found.columns, (list(map(as_text, row)) for row in found.rows), out)
    tables = tables_of(views, formalqualbench() if published else None, sys.maxsize)
    # The tables leave out what was never tried, which would flatter a sweep that was run in part.
    asked = len(sweep.problems) * len(sweep.contestants) * sweep.file.trials
    decided = sum(row["decided"] for row in views["sweep_attempts"])
    scope = f"Problems: {len(sweep.problems)}. Attempts decided: {decided} of {asked}.\n"
    _write(folder / "tables" / "results.md", "\n".join([scope, *(it.markdown for it in tables)]))


def as_text(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    # The CSV writer may leave a bare carriage return unquoted, which would start a row.
    cell = re.sub(r"\r\n?", "\n", cell)
    return f"'{cell}" if _NOT_TEXT.fullmatch(cell) else cell


def _write_transcripts(
    folder: Path, warehouse: Warehouse, store: Store, names: dict[str, str]
) -> None:
    for attempt_id, name in names.items():
        found = find_transcript(warehouse, store, attempt_id)
        _write(folder / "transcripts" / f"{name}.md", found.markdown())
        steps = (f"{entry.model_dump_json()}\n" for entry in found.dossier.transcript)
        _write(folder / "transcripts" / f"{name}.jsonl", "".join(steps))


def _write_prompts(folder: Path, sweep: Sweep) -> None:
    overrides = {stamped(each.name): each.prompts for each in sweep.contestants}
    for owner, source in ({"shipped": SHIPPED} | overrides).items():
        for name, text in prompt_texts(source).items():
            _write(folder / "prompts" / owner / name, text)


def _manifest(warehouse: Warehouse, sweep: Sweep, pending: Pending) -> dict[str, Any]:
    """No key and no address of an API is in it."""
    runs = sorted(warehouse.view("runs", sweep.id), key=lambda run: run["started_at"])
    calls = warehouse.rows(
        "SELECT prover, role, model, prompt_hash, count(*) AS calls FROM llm_calls "
        "JOIN sweep_attempts a USING (attempt_id) WHERE a.subject = ? GROUP BY ALL ORDER BY ALL",
        [sweep.id],
    )
    return {
        "format": 1,
        "sweep": sweep.name,
        "exported_at": plain(now()),
        "theorymill": importlib.metadata.version("theorymill"),
        "lean": pending.library.lean,
        "libraries": pending.library.pins,
        "problems": [each.name for each in sweep.problems],
        "settings": sweep.file.model_dump(mode="json", exclude={"provers"}),
        "provers": {
            each.name: {
                key: value
                for key, value in each.resolved.items()
                if key in ("kind", "prompts") or not is_access(each.prover, key)
            }
            for each in sweep.contestants
        },
        "models": calls,
        "runs": [
            {key: plain(run[key]) for key in ("run_id", "kind", "started_at", "stop_reason")}
            | {"versions": json.loads(run["versions"])}
            | {
                key: json.loads(run["config"]).get(key)
                for key in ("max_cost", "sandbox", "skipped")
            }
            for run in runs
        ],
    }


def _hashes(folder: Path) -> dict[str, str]:
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    return {
        file.relative_to(folder).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in files
    }


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8", errors="replace")
