"""The report: every theory and sweep of a store on one self-contained page."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from warehouse.db.database import Row, Warehouse
from warehouse.db.scripts import script
from warehouse.errors import WarehouseError
from warehouse.records import now
from warehouse.report import charts
from warehouse.report.dossier import abridge, read_dossier
from warehouse.report.rendering import anchor, page
from warehouse.store.store import Store, for_each

#: Characters of transcript on a page, shared among its attempts. Browsers choke on much more.
_TRANSCRIPTS = 30_000_000
_ONE_TRANSCRIPT = 2_000_000
_SWEEP_VIEWS = ("leaderboard", "head_to_head", "tool_usage", "pass_at_k", "rejected_cheats")
_TOOL_KINDS = ("bash", "mcp", "other")
_PRIORITIES = ("high", "medium", "low")


def report(warehouse: Warehouse, store: Store, names: Sequence[str] = ()) -> str:
    """The page for the theories, sweeps and files in `names`; by default for all."""
    subjects = _chosen(warehouse.rows(script("subjects")), names)
    for subject in subjects:
        subject["attempts"] = warehouse.rows(script("attempt_list"), {"which": subject["subject"]})
        if subject["kind"] == "sweep":
            subject |= _sweep(warehouse, subject["subject"])
        elif subject["kind"] == "theory":
            subject |= _theory(warehouse, subject["subject"])
    ids = [attempt["attempt_id"] for subject in subjects for attempt in subject["attempts"]]
    budget = min(_TRANSCRIPTS // max(len(ids), 1), _ONE_TRANSCRIPT)
    dossiers = for_each(lambda each: abridge(read_dossier(store, each), budget), ids)
    return page(
        "report.html",
        with_charts=bool(subjects),
        subjects=subjects,
        dossiers=dict(zip(ids, dossiers, strict=True)),
        made_at=now(),
    )


def _chosen(subjects: list[Row], names: Sequence[str]) -> list[Row]:
    for name in names:
        if not any(name in (each["name"], each["subject"]) for each in subjects):
            known = ", ".join(sorted({each["name"] for each in subjects})) or "none yet"
            raise WarehouseError(f"No theory or sweep is named {name!r}. The store has: {known}.")
    return [each for each in subjects if not names or {each["name"], each["subject"]} & {*names}]


def _sweep(warehouse: Warehouse, subject: str) -> dict[str, Any]:
    views = {view: warehouse.view(view, subject) for view in _SWEEP_VIEWS}
    provers = [row["prover"] for row in views["leaderboard"]]
    for rows in views.values():
        rows.sort(key=lambda row: provers.index(row["prover"]))
    counted = sorted(warehouse.view("sweep_attempts", subject), key=lambda row: row["trial"])
    trials: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in counted:
        trials[row["problem"], row["prover"]].append(row)
    matrix: defaultdict[str, dict[str, Row]] = defaultdict(dict)
    for cell in warehouse.view("problem_matrix", subject):
        problem, prover = cell["problem"], cell["prover"]
        matrix[problem][prover] = cell | {"attempts": trials[problem, prover]}

    def least(column: str, unit: int = 1) -> dict[str, list[float]]:
        prices: defaultdict[str, list[float]] = defaultdict(list)
        for (_, prover), rows in trials.items():
            if paid := [row[column] for row in rows if row["solved"] and row[column] is not None]:
                prices[prover].append(min(paid) / unit)
        return prices

    def solvers(problem: str) -> int:
        return sum(cell["solved"] for cell in matrix[problem].values())

    slowest = max((row["seconds"] or 0 for row in counted if row["solved"]), default=0)
    time, unit = ("minutes", 60) if slowest > 300 else ("seconds", 1)
    return views | {
        "provers": provers,
        "matrix": {name: matrix[name] for name in sorted(matrix, key=solvers, reverse=True)},
        "counted": {row["attempt_id"] for row in counted},
        "used_tools": any(
            row[f"{kind}_per_problem"] for row in views["tool_usage"] for kind in _TOOL_KINDS
        ),
        "unpriced": sum(row["solved"] and row["cost_usd"] is None for row in counted),
        "by_cost": any(row["solved"] and row["cost_usd"] for row in counted)
        and charts.solves_against("dollars for an attempt", provers, least("cost_usd")),
        "by_time": charts.solves_against(f"{time} for an attempt", provers, least("seconds", unit)),
    }


def _theory(warehouse: Warehouse, subject: str) -> dict[str, Any]:
    theorems = sorted(warehouse.view("theorems", subject), key=lambda row: row["position"])
    problems = sorted(
        warehouse.view("problems", subject),
        key=lambda row: (_PRIORITIES.index(row["priority"]), row["name"]),
    )
    nodes = [
        charts.Vertex(
            row["name"],
            row["statement"],
            "main theorem" if row["is_main"] else "lemma",
            row["uses"],
            anchor(subject, row["name"]),
        )
        for row in theorems
    ]
    return {
        "theorems": theorems,
        "names": {row["name"] for row in theorems},
        "problems": problems,
        "graph": charts.graph(nodes) if nodes else None,
        "growth": charts.growth(warehouse.view("theory_growth", subject)) if nodes else None,
    }
