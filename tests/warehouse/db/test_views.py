import math

import pytest

from tests.warehouse.samples import ask, attempt, call, minute, record, run, theorem, tool, verdict
from warehouse.db.database import open_warehouse
from warehouse.store.store import open_store


@pytest.fixture(scope="module")
async def warehouse(tmp_path_factory):
    """Several sweeps in one store, each named for what it shows."""
    home = tmp_path_factory.mktemp("views")
    store = open_store(str(home / "store"))
    sweeps = {
        "plain": [
            attempt("P", "ann", "proved", 2, seconds=10),
            attempt("Q", "ann", "proved", 4, seconds=30, proof_lines=20),
            attempt("R", "ann", "timed_out", 10),
            attempt("P", "bob", "proved", 1, seconds=20),
            attempt("Q", "bob", "rejected", 1),
            attempt("R", "bob", "refuted", 1),
            *[tool("P-ann-1", "bash") for _ in range(6)],
            *[tool("Q-ann-1", "mcp") for _ in range(3)],
            verdict("Q-bob-1", "illegal_axiom", ("cheat", "sorryAx")),
            verdict("Q-bob-1", "illegal_axiom", ("cheat",)),
            verdict("P-bob-1", "statement_mismatch"),
            verdict("P-bob-1", "ok"),
            verdict("R-ann-1", "illegal_axiom", ("sorryAx",)),
            verdict("R-ann-1", "build_failed"),
        ],
        "faults": [
            attempt("A", "cat", "proved", 1),
            attempt("B", "cat", "error", 2),
            attempt("C", "cat", None, None),
            call(4, "C-cat-1"),
            attempt("D", "cat", "over_budget", 8, final=False),
        ],
        "unknown": [
            attempt("A", "dan", "proved", 1),
            attempt("B", "dan", "proved", None),
            attempt("A", "eve", "proved", 1),
            attempt("B", "eve", "proved", 3),
            attempt("C", "eve", "timed_out", 2, cost_complete=False),
            attempt("A", "fay", "proved", None),
        ],
        "again": [
            attempt("A", "gil", "proved", 1, attempt_id="old", at=minute(9)),
            attempt(
                "A", "gil", "unproved", 2, attempt_id="new", started_at=minute(1), at=minute(2)
            ),
        ],
        "trials": [
            *[attempt("A", "hal", "unproved" if n > 2 else "proved", trial=n) for n in range(1, 6)],
            *[attempt("B", "hal", "unproved" if n > 1 else "error", trial=n) for n in range(1, 6)],
        ],
    }
    for name, records in sweeps.items():
        await record(store, run(name=name), *records, subject=name)
    await record(store, run(name="plain"), subject="plain")
    edited = [attempt("A", "ida", "proved", 1), attempt("B", "ida", "proved", 2)]
    for number, gone in enumerate(["A-ida-1", "B-ida-1"]):
        rerun = run(started_at=minute(number), config={"superseded": [gone]})
        await record(store, rerun, *edited, subject="edited")
    await record(store, run("construct"), attempt("T", "ann", "proved"), subject="theory")
    with open_warehouse(store, home) as opened:
        yield opened


def select(warehouse, view, subject, columns):
    return [tuple(row[name] for name in columns.split()) for row in warehouse.view(view, subject)]


def test_the_leaderboard_averages_over_solves_and_totals_failures_too(warehouse):
    columns = "prover solved problems refuted avg_cost_usd avg_seconds avg_proof_lines"
    assert select(warehouse, "leaderboard", "plain", f"{columns} total_cost_usd") == [
        ("ann", 2, 3, 0, 3, 20, 15, 16),
        ("bob", 1, 3, 1, 1, 20, 10, 3),
    ]


def test_attempts_of_a_construction_are_in_no_sweep_view(warehouse):
    assert len(warehouse.view("attempts", "theory")) == 1
    assert warehouse.view("leaderboard", "theory") == []


def test_faults_kills_and_the_sweeps_cap_are_no_misses_but_their_spend_counts(warehouse):
    columns = "solved problems faults unfinished total_cost_usd"
    assert select(warehouse, "leaderboard", "faults", columns) == [(1, 1, 1, 2, 15)]
    assert select(warehouse, "pass_at_k", "faults", "problems pass_at_k") == [(1, 1)]


def test_an_unknown_cost_makes_sums_and_averages_null(warehouse):
    columns = "prover avg_cost_usd total_cost_usd known_cost_usd"
    assert select(warehouse, "leaderboard", "unknown", columns) == [
        ("eve", 2, None, 6),
        ("dan", None, None, 1),
        ("fay", None, None, None),
    ]
    pairs = select(warehouse, "head_to_head", "unknown", "prover rival avg_cost_usd cheaper")
    assert ("dan", "eve", None, None) in pairs


def test_the_attempt_that_started_last_counts_and_both_were_paid_for(warehouse):
    assert select(warehouse, "leaderboard", "again", "solved attempts total_cost_usd") == [
        (0, 1, 3)
    ]


def test_what_the_latest_run_supersedes_counts_only_as_spend(warehouse):
    assert select(warehouse, "problem_matrix", "edited", "problem") == [("A",)]
    assert select(warehouse, "leaderboard", "edited", "solved total_cost_usd") == [(1, 3)]


def test_the_matrix_shows_the_best_outcome_of_the_trials(warehouse):
    assert select(warehouse, "problem_matrix", "trials", "problem outcome solves trials") == [
        ("A", "proved", 2, 5),
        ("B", "unproved", 0, 4),
    ]


def test_head_to_head_compares_shared_solves_only(warehouse):
    columns = "prover rival shared avg_cost_usd rival_avg_cost_usd faster cheaper"
    assert select(warehouse, "head_to_head", "plain", columns) == [
        ("ann", "bob", 1, 2, 1, 1, 0),
        ("bob", "ann", 1, 1, 2, 0, 1),
    ]


def test_tool_usage_counts_attempts_without_calls_as_zero(warehouse):
    assert select(warehouse, "tool_usage", "plain", "prover bash_per_problem mcp_per_problem") == [
        ("ann", 2, 1),
        ("bob", 0, 0),
    ]


def test_pass_at_k_is_the_unbiased_estimate_with_a_wilson_interval(warehouse):
    rows = warehouse.view("pass_at_k", "trials")
    assert [row["problems"] for row in rows] == [2, 2, 2, 2, 1]
    for row in rows:
        chance = 1 - math.comb(3, row["k"]) / math.comb(5, row["k"])
        assert row["pass_at_k"] == pytest.approx(chance / row["problems"])
    assert (rows[3]["low"], rows[3]["high"]) == pytest.approx((0.0945, 0.9055), abs=1e-4)


def test_cheats_are_counted_in_any_round_and_unfinished_proofs_are_none(warehouse):
    assert select(warehouse, "rejected_cheats", "plain", "prover kind attempts verdicts") == [
        ("bob", "illegal_axiom", 1, 2),
        ("bob", "statement_mismatch", 1, 1),
    ]


def test_solves_rise_with_the_budget(warehouse):
    assert select(warehouse, "solves_by_cost", "plain", "prover budget_usd solved") == [
        ("ann", 2, 1),
        ("ann", 4, 2),
        ("bob", 1, 1),
    ]


async def test_two_theories_of_one_name_grow_apart(folder, home):
    await record(folder, theorem("a", 1), theorem("b", 3, is_main=True), subject="one")
    await record(folder, theorem("a", 2), subject="two")
    assert ask(folder, home, "select subject, theorems, main_theorems from theory_growth") == [
        ("one", 1, 0),
        ("one", 2, 1),
        ("two", 1, 0),
    ]
