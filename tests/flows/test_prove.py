"""`theorymill prove`, with a scripted Claude."""

import asyncio
import contextlib
import json

import pytest
import typer

from flows.cli.commands.prove import command
from flows.prove import prove
from lean.errors import BadInput
from tests.messages.script import say, solve, use
from tests.messages.server import MessagesServer, serving
from tests.warehouse.samples import ask
from warehouse.store.store import open_store

SOURCE = "import Defs\n\ntheorem twice_eq (n : Nat) : twice n = 2 * n := by\n  sorry\n"
PLAIN = "theorem swap (a b : Nat) : a + b = b + a := by\n  sorry\n"
PLAIN_PROOF = PLAIN.replace("sorry", "omega")
FINISHED = use("edit_file", old="sorry", new="omega") + use("judge")


@pytest.fixture
def file(tmp_path):
    (tmp_path / "Defs.lean").write_text("def twice (n : Nat) := n + n\n")
    (tmp_path / "My Problem.lean").write_text(SOURCE)
    return tmp_path / "My Problem.lean"


@pytest.fixture
def plain(monkeypatch, prefect, workbench, tmp_path):
    """A file without imports, which the session's warm Lean can serve."""
    monkeypatch.setattr("flows.prove.open_workbench", lambda *_: contextlib.nullcontext(workbench))
    (tmp_path / "Plain.lean").write_text(PLAIN)
    return tmp_path / "Plain.lean"


@pytest.fixture
async def run_command(monkeypatch):
    """The command, with its flow on this process's loop."""
    loop = asyncio.get_running_loop()

    def launch(flow, _check):
        return asyncio.run_coroutine_threadsafe(flow(), loop).result()

    monkeypatch.setattr("flows.cli.commands.prove.launch", launch)
    return lambda file, **options: asyncio.to_thread(command, [file], **options)


async def test_a_killed_proof_goes_on_where_it_was_and_the_warehouse_has_its_cost(
    monkeypatch, flow_cli, run_command, plain, home, capsys
):
    file, out = plain.rename(plain.with_name("My Problem.lean")), plain.with_name("Out.lean")
    started = use("edit_file", old="sorry", new="skip; sorry")
    with serving(monkeypatch, [started, say("Now").but(fault="hang"), FINISHED]) as server:
        flow_cli.env |= server.env
        with flow_cli.fork("prove", file, "--prover", "claude", "-o", out, "--json") as process:
            assert await asyncio.to_thread(server.hanging.wait, 300)
            process.kill()
        # No process can record the call in which it is killed.
        del server.served[1]
        with pytest.raises(typer.Exit) as ended:
            await run_command(file, prover="claude", output=out, as_json=True)
    said = capsys.readouterr()
    result = json.loads(said.out)
    assert (result["problem"], result["outcome"], result["trial"]) == ("My Problem", "proved", 1)
    assert ended.value.exit_code == 0 and "Going on with swap. The cap is $10.00" in said.err
    assert (out.read_text(), file.read_text()) == (PLAIN.replace("sorry", "skip; omega"), PLAIN)
    assert result["cost_usd"] == pytest.approx(server.dollars())
    sums = ", ".join(f"sum({name}) as {name}" for name in [*server.totals, "cost_usd"])
    [row] = ask(open_store(str(home / "store")), home, f"select {sums} from llm_calls")
    assert tuple(row) == (*server.totals.values(), pytest.approx(server.dollars()))


async def test_the_cap_holds_across_runs_and_a_proof_is_paid_for_once(monkeypatch, plain):
    with serving(monkeypatch, [use("check").but(output_tokens=50_000), FINISHED]) as server:
        for cap, outcome, calls in [
            (0.5, "over_budget", 1),
            (0.9, "over_budget", 1),
            (2, "proved", 2),
            (2, "proved", 2),
        ]:
            trial, result = await prove(str(plain), "claude", max_cost=cap)
            assert (trial, result.outcome, len(server.asked)) == (1, outcome, calls)


async def test_a_kept_proof_does_not_outlive_the_definitions_that_made_it_true(
    monkeypatch, prefect, file
):
    with serving(monkeypatch, [solve(SOURCE.replace("sorry", "unfold twice; omega"))]):
        assert (await prove(str(file), "claude"))[1].outcome == "proved"
        file.with_name("Defs.lean").write_text("def twice (n : Nat) := n\n")
        trial, result = await prove(str(file), "claude", max_cost=0)
    assert (trial, result.outcome) == (2, "over_budget")


async def test_after_a_finished_failure_it_tries_anew(monkeypatch, plain):
    with serving(monkeypatch, lambda _: use("give_up", tried="nothing")) as server:
        assert (await prove(str(plain), "claude"))[1].outcome == "unproved"
        server.script = [solve(PLAIN_PROOF)]
        trial, result = await prove(str(plain), "claude")
    assert (trial, result.outcome, server.asked[-1].turn) == (2, "proved", 0)


async def test_with_more_time_it_goes_on_with_what_was_paid_for(monkeypatch, plain):
    with serving(monkeypatch, lambda _: say("Now").but(fault="hang")) as server:
        _, first = await prove(str(plain), "claude", max_time="1s")
        server.script = lambda _: solve(PLAIN_PROOF)
        trial, second = await prove(str(plain), "claude", max_time="1h")
    assert (first.outcome, trial, second.outcome) == ("timed_out", 1, "proved")
    assert second.attempt_id == first.attempt_id


async def test_a_file_with_nothing_to_prove_costs_nothing(monkeypatch, plain):
    plain.write_text(PLAIN_PROOF)
    with (
        serving(monkeypatch),
        pytest.raises(BadInput, match="no named theorem or definition with a `sorry`"),
    ):
        await prove(str(plain), "claude")


async def test_an_edit_made_during_the_run_is_not_overwritten(
    monkeypatch, run_command, plain, capsys
):
    def script(_):
        plain.write_text("-- mine\n" + PLAIN)
        return solve(PLAIN_PROOF)

    with serving(monkeypatch, script), pytest.raises(BadInput, match="changed meanwhile"):
        await run_command(plain, prover="claude", output=plain)
    assert capsys.readouterr().out == PLAIN_PROOF
    assert plain.read_text().startswith("-- mine")


async def test_a_file_keeps_its_line_ends_and_a_sorry_that_is_left_is_named(
    run_command, plain, capsys
):
    before = "\ufeff--\r\n--\ntheorem t : 1 = 1 := by\r\n  sorry\r\nexample : 2 = 2 := sorry\r\n"
    plain.write_bytes(before.encode())
    with pytest.raises(typer.Exit):
        await run_command(plain, output=plain)
    first, _, last = before.partition("  sorry")
    after = plain.read_bytes().decode()
    assert after.startswith(first.removesuffix(" by\r\n")) and after.endswith(last)
    assert after.count("\n") == after.count("\r\n") + 1 and after.count("sorry") == 1
    assert f"is left, on line {after.count(chr(10))}." in capsys.readouterr().err


async def test_by_default_the_symbolic_prover_works_and_a_disproof_is_a_negative_answer(
    run_command, plain, capsys
):
    plain.write_text("theorem small (n : Nat) : n < 3 := sorry\n")
    with pytest.raises(typer.Exit) as ended:
        await run_command(plain)
    said = capsys.readouterr()
    assert ended.value.exit_code == 1
    assert "theorem small.disproof" in said.out and "refuted" in said.err


async def test_a_wrong_key_stops_the_command_with_one_line(flow_cli, file):
    with MessagesServer() as server:
        flow_cli.env |= server.env | {"ANTHROPIC_API_KEY": "sk-wrong"}
        done = await flow_cli("prove", file, "--prover", "claude", expect=2)
    [line] = done.stderr.splitlines()
    assert "ANTHROPIC_API_KEY" in line and "sk-wrong" not in line


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--max-time", "soon"], "not a positive duration"),
        (["-o", "absent/Out.lean"], "cannot be written"),
        (["--prompts", "absent"], "not a folder"),
    ],
)
async def test_bad_options_are_refused(cli, file, options, cause):
    assert cause in (await cli("prove", file, *options, cwd=file.parent, expect=2)).stderr
