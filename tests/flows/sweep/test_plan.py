"""Sweep files, and which work is new."""

import secrets
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blocks.provers.claude import ClaudeProver
from flows.sweep.config import Limits, stamped
from flows.sweep.dispatch.work_order import PackedProver
from flows.sweep.plan import Standing, is_due, load
from lean.errors import BadInput
from tests.flows.sweep.suites import HONEST, IDLE, command, easy_suite, sweep_file, theorem, write
from warehouse.store.keys import checked

PROVER = '[provers.p]\nkind = "claude"\n'


@pytest.fixture
def keys(tmp_path, project):
    easy_suite(tmp_path, 2)

    def of(provers, **settings):
        sweep = load(sweep_file(tmp_path, provers, **settings))
        return {cell.key for cell in sweep.cells(replace(project, root=sweep.suite))}

    return of


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"trails = 2\n{PROVER}", "unknown key 'trails'.*trials"),
        (f"trials = 0\n{PROVER}", "trials: .*1"),
        (f"trials = true\n{PROVER}", "trials: .*integer"),
        (f'timeout = "soon"\n{PROVER}', "timeout: 'soon' is not a positive duration"),
        (f"max_cost = -1\n{PROVER}", "max_cost"),
        (f"max_cost = nan\n{PROVER}", "max_cost"),
        (f'id = "../x"\n{PROVER}', "id: "),
        (f'problems = ["p9"]\n{PROVER}', "No problem matches 'p9'"),
        (f"{PROVER}{PROVER}", "not valid TOML.*line 4"),
        ("", "names no prover"),
        ("[provers.p]\n", r"\[provers.p\] needs a `kind`"),
        ('[provers.p]\nkind = "oracle"', "no prover 'oracle'.*symbolic"),
        (f"{PROVER}modle = 'x'", r"\[provers.p\]: unknown key 'modle'.*model"),
        (f"{PROVER}max_cost = 1", "'max_cost' is a key of the sweep. Move it"),
        (f"{PROVER}prompts = 'nowhere'", "not a folder"),
        ('[provers.p]\nkind = "command"', "'command' is missing"),
    ],
)
def test_a_bad_sweep_file_is_refused_in_one_line(tmp_path, text, cause):
    write(easy_suite(tmp_path, 1), {"s.toml": f'suite = "problems"\n{text}'})
    with pytest.raises(BadInput, match=cause) as refusal:
        load(tmp_path / "s.toml")
    assert "\n" not in str(refusal.value)


def test_the_defaults_are_four_hours_and_a_cap_if_anything_is_paid(tmp_path):
    write(easy_suite(tmp_path, 1), {"s.toml": f'\ufeffsuite = "problems"\r\n{PROVER}'})
    paid = load(tmp_path / "s.toml")
    assert (paid.file.timeout, paid.cap(), paid.cap(0)) == (4 * 3600, 10, 0)
    assert load(sweep_file(tmp_path, {"a": command(IDLE)})).cap() is None


def test_a_new_prover_trial_problem_or_cap_keeps_the_old_work(tmp_path, keys):
    before = keys({"a": {"kind": "claude"}})
    write(tmp_path, {"problems/new.lean": theorem(9)})
    spelled_out = {"kind": "claude", "effort": "high"}
    after = keys({"b": command(IDLE), "a": spelled_out}, trials=2, max_cost=99, timeout="5h")
    assert before < after and len(after) == 3 * 2 * 2


def test_a_changed_statement_or_imported_definition_is_new_work(tmp_path, keys):
    provers = {"a": command(IDLE)}
    write(
        tmp_path / "problems", {"p0.lean": "import Defs\n" + theorem(0), "Defs.lean": "def a := 1"}
    )
    first = keys(provers)
    write(tmp_path / "problems", {"Defs.lean": "def a := 2"})
    second = keys(provers)
    write(tmp_path / "problems", {"p1.lean": theorem(5)})
    assert (len(first & second), len(first & keys(provers))) == (1, 0)


def test_a_changed_command_prompt_or_default_model_is_new_work(tmp_path, keys, monkeypatch):
    assert not keys({"a": command(IDLE)}) & keys({"a": command(HONEST)})
    provers = {"a": {"kind": "claude", "prompts": "prompts"}}
    write(tmp_path, {"prompts/prover.md": "One."})
    first = keys(provers)
    write(tmp_path, {"prompts/prover.md": "Two."})
    second = keys(provers)
    monkeypatch.setenv("THEORYMILL_MODEL", "claude-sonnet-5")
    assert len(first | second | keys(provers)) == 6


def test_equal_files_in_two_folders_are_two_sweeps_unless_they_share_an_id(tmp_path):
    def ids(**keys):
        folders = (easy_suite(tmp_path / each / "same", 1) for each in "ab")
        return {load(sweep_file(each, {"a": command(IDLE)}, **keys)).id for each in folders}

    assert (len(ids()), ids(id="mine")) == (2, {"mine"})


@given(st.text(), st.text())
def test_any_name_makes_one_safe_part_of_a_key(name, other):
    part = checked(stamped(name))
    assert part.isascii() and len(part) < 64 and not set(part) & set("/.")
    assert (part.lower() == stamped(other).lower()) == (name == other)


@pytest.mark.parametrize(
    ("outcome", "limits", "due"),
    [
        ("proved", {"timeout": 99, "max_rounds": 9}, False),
        ("timed_out", {"timeout": 10}, False),
        ("timed_out", {"timeout": 20}, True),
        ("over_budget", {"max_attempt_cost": 1}, False),
        ("over_budget", {"max_attempt_cost": 2}, True),
        ("unproved", {"max_rounds": 2}, False),
        ("unproved", {"max_rounds": 3}, True),
        ("rejected", {}, False),
    ],
)
def test_an_attempt_goes_on_only_if_the_limit_that_ended_it_is_raised(outcome, limits, due):
    standing = Standing("id", outcome, True, rounds=2, seconds=10.5, cost_usd=1.2, detail="")
    assert is_due(standing, Limits(**limits), learns=True) is due


def test_a_script_beside_the_sweep_file_is_found_and_travels_to_a_worker(tmp_path):
    write(easy_suite(tmp_path, 1), {"agent.sh": "echo hello", "Solution.lean": ""})
    argv = ["sh", "agent.sh", "--also=./agent.sh", "Solution.lean", "x" * 5000]
    [here] = load(sweep_file(tmp_path, {"a": command(argv)})).contestants
    script = str(tmp_path / "agent.sh")
    assert here.prover.command == ["sh", script, f"--also={script}", *argv[3:]]
    there = PackedProver.of(here).unpack(tmp_path / "worker").prover.command
    assert (tmp_path / "worker" / there[1]).read_text() == "echo hello"
    assert there[1].startswith(str(tmp_path / "worker")) and there[3:] == argv[3:]


async def test_a_saved_block_gives_the_keys_that_the_table_leaves_out(tmp_path, prefect, keys):
    name = f"saved-{secrets.token_hex(4)}"
    await ClaudeProver(model="claude-sonnet-5", effort="low").save(name)
    written = {"kind": "claude", "effort": "high"}
    assert keys({"a": written | {"block": name}}) == keys(
        {"a": written | {"model": "claude-sonnet-5"}}
    )
    with pytest.raises(BadInput, match="block is saved as 'other'"):
        keys({"a": written | {"block": "other"}})


def test_a_key_in_the_file_is_neither_recorded_nor_sent(tmp_path):
    text = f'suite = "problems"\n{PROVER}claude = {{ api_key = "dummy-key-123" }}'
    [entered] = load(write(easy_suite(tmp_path, 1), {"s.toml": text}) / "s.toml").contestants
    assert "dummy-key-123" not in str(entered.resolved) + PackedProver.of(entered).model_dump_json()
