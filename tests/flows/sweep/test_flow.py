"""Whole sweeps, with real Lean, the sandbox and Prefect."""

import asyncio
import json

import pytest
from prefect import get_client
from prefect.client.schemas.filters import ArtifactFilter, ArtifactFilterKey

from blocks.provers.registry import prover_type
from flows import tasks
from flows.sweep.flow import sweep
from flows.sweep.library import Library
from flows.sweep.plan import load
from flows.sweep.preview import preview
from flows.sweep.rejudge import rejudge
from flows.sweep.results.summary import Faulted
from flows.sweep.suites import challenges
from lean.errors import BadInput
from lean.runtime.project import open_project
from lean.syntax.challenge import Challenge
from tests.flows.sweep.suites import (
    DOUBLE,
    HONEST,
    IDLE,
    LAKE_PROJECT,
    attempt_ids,
    command,
    descendants,
    easy_suite,
    eventually,
    keep_lean_warm,
    outcomes,
    proving,
    sweep_file,
    theorem,
    write,
)
from tests.messages.script import say, use
from tests.messages.server import serving
from tests.processes import gone
from warehouse.db.database import open_warehouse
from warehouse.errors import Unreachable
from warehouse.store.folder import FolderStore
from warehouse.store.store import open_store

pytestmark = pytest.mark.usefixtures("prefect")


def leaving(solution):
    return command(["sh", "-c", 'printf %s "$0" > Solution.lean', solution])


def sql(home, query):
    with open_warehouse(open_store(str(home / "store")), home) as warehouse:
        return warehouse.query(query).rows


@pytest.fixture
def model(monkeypatch):
    with serving(monkeypatch, proving) as server:
        yield server


@pytest.fixture
def warm(monkeypatch, workbench):
    keep_lean_warm(monkeypatch, workbench)


@pytest.mark.long
async def test_in_a_lake_project_only_the_honest_command_solves(tmp_path, home, project):
    write(tmp_path, LAKE_PROJECT)
    # As in a user's checkout: the sorried problem and an answer are both compiled.
    built = await (await open_project(tmp_path / "bench", project.sandbox)).lake("build", "Bench")
    assert built.code == 0, built.output
    provers = {
        "honest": leaving(DOUBLE.replace("sorry", "simp only [Goal, quadruple, double]; omega")),
        "redefines": leaving(
            DOUBLE.replace("quadruple n = 4 * n", "True").replace("sorry", "trivial")
        ),
        "imports the problem": leaving("import Bench.Double.Main\n"),
        "imports the answer": leaving(
            DOUBLE.replace("Defs", "Answer").replace("sorry", "exact answer n")
        ),
        "copies the answer": command(
            ["sh", "-c", f"cat {tmp_path}/bench/Bench/Answer.lean || echo UNREADABLE"]
        ),
    }
    summary = await sweep(str(sweep_file(tmp_path, provers, suite="bench")))
    assert outcomes(summary.document) == {
        ("Double", "honest"): "proved",
        ("Double", "redefines"): "rejected",
        ("Double", "imports the problem"): "unproved",
        ("Double", "imports the answer"): "unproved",
        ("Double", "copies the answer"): "unproved",
    }
    transcripts = "".join(each.read_text() for each in home.glob("store/attempts/*/transcript/*"))
    assert "UNREADABLE" in transcripts and "theorem answer" not in transcripts
    skipped = {row["problem"]: row["reason"] for row in summary.document["skipped"]}
    assert "Bench.Bad, which does not compile" in skipped["OnBad"]
    assert "Unknown identifier" in skipped["Unbound"] and "Mathlib" in skipped["NoMathlib"]
    tables = {table.title: table.rows for table in summary.tables}
    assert tables["Leaderboard"][0][:2] == ["honest", "1 / 1"]
    assert tables["Solutions that the judge refused"] == [["redefines", "statement_mismatch", "1"]]


@pytest.mark.usefixtures("warm")
async def test_a_command_that_hangs_is_killed_and_what_it_left_is_judged(tmp_path):
    provers = {
        "hangs": command(["sh", "-c", "sleep 9999 & sleep 9999"]),
        "late": command(["sh", "-c", f"{' '.join(HONEST)}; sleep 9999"]),
    }
    summary = await sweep(
        str(sweep_file(easy_suite(tmp_path, 1), provers, timeout="4s", concurrency=2))
    )
    assert outcomes(summary.document) == {("p0", "hangs"): "timed_out", ("p0", "late"): "proved"}
    assert not descendants(None, "sleep")


@pytest.mark.usefixtures("warm")
async def test_a_rerun_makes_only_what_is_missing_and_counts_each_cell_once(tmp_path, home):
    async def run(provers, **keys):
        return (await sweep(str(sweep_file(tmp_path, provers, **keys)))).document

    odd = "../[red]|<b>"
    row = {"name": odd, "formal_statement": theorem(1)}
    write(tmp_path, {"set.jsonl": json.dumps(row)})
    first = await run({"a": command(HONEST)}, suite="set.jsonl")
    more = await run({"a": command(HONEST), odd: command(HONEST)}, suite="set.jsonl", trials=2)
    assert attempt_ids(first) < attempt_ids(more)
    assert sql(home, "select count(*) from attempts") == [(4,)]

    board = "select prover, solved, attempts from leaderboard"
    await run({"a": command(IDLE)}, suite="set.jsonl")
    assert sql(home, board) == [("a", 0, 1)]
    assert await run({"a": command(HONEST)}, suite="set.jsonl") == first
    assert sql(home, board) == [("a", 1, 1)]
    assert sql(home, "select count(*) from attempts") == [(5,)]

    async with get_client() as client:
        key = ArtifactFilterKey(like_=f"{first['sweep'][-12:]}-leaderboard")
        pages = [
            each.data
            for each in await client.read_artifacts(artifact_filter=ArtifactFilter(key=key))
        ]
    assert any("Head to head" in page for page in pages)
    assert all("Leaderboard" in page and "<b>" not in page for page in pages)


@pytest.mark.usefixtures("warm")
async def test_the_cap_holds_across_runs_and_raising_it_repeats_nothing(tmp_path, model, capsys):
    file = str(sweep_file(easy_suite(tmp_path, 3), {"c": {"kind": "claude"}}, concurrency=1))
    for _ in range(2):
        capped = (await sweep(file, max_cost=1.5)).document
        assert list(outcomes(capped).values()) == ["proved", "proved", "over_budget"]
        assert len(model.asked) == 2
    assert "The cap is $1.50" in capsys.readouterr().err
    raised = (await sweep(file, max_cost=5)).document
    assert set(outcomes(raised).values()) == {"proved"} and len(model.asked) == 3
    assert raised["spent_usd"] == pytest.approx(model.dollars())


@pytest.mark.usefixtures("warm")
async def test_half_of_the_possible_spending_tries_every_problem_and_makes_no_miss(
    tmp_path, model, capsys
):
    def script(asked):
        """p1 is easy, p2 takes more than an equal share, and the others would take all."""
        if ("theorem t1 " in asked.opening) or ("theorem t2 " in asked.opening and asked.turn == 3):
            return proving(asked).but(output_tokens=100)
        return use("read_file", path=f"{asked.turn}.lean").but(output_tokens=15_000)

    model.script, provers = script, {"c": {"kind": "claude"}}
    file = sweep_file(
        easy_suite(tmp_path, 4), provers, max_attempt_cost=2, max_cost=4, concurrency=1
    )
    summary = await sweep(str(file))
    told = capsys.readouterr().err
    assert "It allows $1.00 for each of the 4 paid attempts" in told and "takes $8.00" in told
    rows = summary.document["attempts"]
    assert all(row["cost_usd"] for row in rows) and 4 <= model.dollars() < 4.35
    assert [row["final"] for row in rows] == [False, True, True, False]
    tables = {table.title: table.rows for table in summary.tables}
    assert tables["Leaderboard"][0][:2] == ["c", "2 / 2"]
    assert [row[2] for row in tables["Problems"][2:]] == ["unfinished"] * 2
    assert all("and $2.00" in asked.section("setting") for asked in model.asked)


@pytest.mark.usefixtures("warm")
async def test_results_under_another_library_are_set_aside_and_return_with_it(
    tmp_path, home, monkeypatch, capsys
):
    file = sweep_file(easy_suite(tmp_path, 1), {"a": command(HONEST)})
    first = attempt_ids((await sweep(str(file))).document)
    [stored] = home.glob("store/sweeps/*/library.json")
    stored.unlink()  # As in a store of the first release.
    with monkeypatch.context() as updated:
        updated.setattr(Library, "of", lambda _: Library(lean="4.99.0", pins={}))
        assert attempt_ids((await rejudge(file)).document) == first
        second = attempt_ids((await sweep(str(file))).document)
    assert "another version of lean" in capsys.readouterr().err and second != first
    assert sql(home, "select attempt_id from sweep_attempts") == [tuple(second)]
    assert attempt_ids((await sweep(str(file))).document) == first


@pytest.mark.usefixtures("warm")
async def test_the_sweep_file_bounds_judging(tmp_path, home):
    looping = leaving(f"#eval IO.sleep 9999999\n{theorem(0)}")
    await sweep(str(sweep_file(easy_suite(tmp_path, 1), {"a": looping}, judge_timeout="0.5s")))
    assert sql(home, "select outcome, reason from attempts") == [("rejected", "resource_limit")]


@pytest.mark.usefixtures("warm")
async def test_a_solve_with_a_metaprogram_is_shown_apart_and_can_be_refused(tmp_path, home):
    provers = {"meta": leaving("#eval 1\n" + theorem(0).replace("sorry", "omega"))}
    summary = await sweep(str(sweep_file(easy_suite(tmp_path, 1), provers)))
    assert "metaprogram, for meta: 1." in summary.tables[0].note
    assert sql(home, "select metaprograms from verdicts") == [(True,)]
    file = sweep_file(tmp_path, provers, metaprograms=False, trials=2)
    assert [row["outcome"] for row in (await rejudge(file)).document["attempts"]] == ["unproved"]
    assert (await sweep(str(file))).document["attempts"][1]["outcome"] == "unproved"


@pytest.mark.usefixtures("warm")
async def test_a_second_kernel_has_a_veto_in_a_sweep_and_in_judging_again(tmp_path, monkeypatch):
    """A script stands in for comparator. It says what the real one does when a kernel refuses."""
    script = "#!/bin/sh\ngrep -q doubter config.json || exit 0\n"
    script += "echo 'uncaught exception: doubter exited with 1' >&2; exit 1\n"
    names = ("comparator", "landrun", "lean4export", "doubter", "believer")
    for program in write(tmp_path / "bin", dict.fromkeys(names, script)).iterdir():
        program.chmod(0o755)
    file = sweep_file(easy_suite(tmp_path, 2), {"a": command(HONEST)})
    plain = file.read_text()
    file.write_text(f'external_kernels.k = ["believer"]\n{plain}')
    monkeypatch.setenv("COMPARATOR_LANDRUN", "no-such-landrun")
    with pytest.raises(BadInput, match="on PATH"):
        await sweep(str(file))
    monkeypatch.delenv("COMPARATOR_LANDRUN")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    assert (await sweep(str(file), problems=["p0"])).count("proved") == 1
    file.write_text(f'external_kernels.k = ["doubter"]\n{plain}')
    [row] = (await rejudge(file)).document["attempts"]
    assert (row["was"], row["reason"]) == ("proved", "kernel_rejected")
    assert (await sweep(str(file), problems=["p1"])).count("rejected") == 1


@pytest.mark.usefixtures("warm")
async def test_a_large_suite_is_read_as_its_turn_comes(tmp_path, monkeypatch):
    rows = [{"name": f"p{at}", "formal_statement": theorem(at)} for at in range(2000)]
    rows[1]["formal_statement"] = "theorem broken : := sorry"
    write(tmp_path, {"set.jsonl": "\n".join(map(json.dumps, rows))})
    read, challenge_of = [], challenges.challenge_of

    async def counted(pool, source, **keys):
        read.append(source)
        return await challenge_of(pool, source, **keys)

    async def stop_at_the_third(self, job):
        if job.challenge.theorems == ("t2",):
            raise BadInput("Far enough.")

    monkeypatch.setattr(challenges, "challenge_of", counted)
    monkeypatch.setattr("flows.sweep.flow.READ_AHEAD", 1)
    monkeypatch.setattr(prover_type("command"), "work", stop_at_the_third)
    with pytest.raises(BadInput, match="Far enough"):
        await sweep(
            str(sweep_file(tmp_path, {"a": command(IDLE)}, suite="set.jsonl", concurrency=1))
        )
    assert len(read) == 3


@pytest.mark.usefixtures("warm")
async def test_a_store_that_is_away_is_named_and_not_waited_for_past_max_time(
    tmp_path, monkeypatch, capsys
):
    def away(*_):
        raise Unreachable("It is switched off.")

    async def switch_off(*_):
        for method in ("put", "grow", "get"):
            monkeypatch.setattr(FolderStore, method, away)

    monkeypatch.setattr("flows.sweep.flow.STORE_GRACE", 0)
    file = sweep_file(easy_suite(tmp_path, 1), {"a": command(IDLE)})
    monkeypatch.setattr("flows.sweep.flow.examine_doubted", switch_off)
    with pytest.raises(Unreachable, match="switched off"):
        await asyncio.wait_for(sweep(str(file), max_time="1s"), 120)
    assert "Waiting for the store" in capsys.readouterr().err


@pytest.mark.usefixtures("warm")
async def test_an_attempt_stopped_by_its_own_cap_goes_on_when_that_is_raised(tmp_path, model):
    model.script = [use("check").but(output_tokens=50_000), proving]
    provers = {"c": {"kind": "claude"}}
    stopped = await sweep(str(sweep_file(easy_suite(tmp_path, 1), provers, max_attempt_cost=1)))
    assert outcomes(stopped.document) == {("p0", "c"): "over_budget"}
    [row] = (await sweep(str(sweep_file(tmp_path, provers, max_attempt_cost=3)))).document[
        "attempts"
    ]
    assert {row["attempt_id"]} == attempt_ids(stopped.document)
    assert (row["outcome"], row["cost_usd"]) == ("proved", pytest.approx(model.dollars()))


@pytest.mark.usefixtures("warm")
async def test_a_fault_is_no_miss_and_the_next_run_tries_again(tmp_path, home, monkeypatch):
    async def break_down(self, job):
        raise OSError("the disk is away")

    file = str(sweep_file(easy_suite(tmp_path, 1), {"a": command(HONEST)}))
    with monkeypatch.context() as patch, pytest.raises(Faulted, match=r"p0 by a.*disk is away"):
        patch.setattr(tasks, "_step", tasks._step.with_options(retry_delay_seconds=0.01))
        patch.setattr(prover_type("command"), "work", break_down)
        await sweep(file)
    assert sql(home, "select problems, faults from leaderboard") == [(0, 1)]
    assert outcomes((await sweep(file)).document) == {("p0", "a"): "proved"}


@pytest.mark.usefixtures("warm")
async def test_a_problem_that_the_judge_refuses_is_skipped_and_costs_nothing(tmp_path, model):
    files = {f"problems/{name}.lean": "prelude\nimport Init\n" + theorem(1) for name in "ab"}
    easy_suite(write(tmp_path, files), 1)
    file = str(sweep_file(tmp_path, {"free": command(HONEST), "paid": {"kind": "claude"}}))
    for prover in ("free", "paid"):
        document = (await sweep(file, provers=[prover])).document
        assert outcomes(document) == {("p0", prover): "proved"}
        assert {row["problem"] for row in document["skipped"]} == {"a", "b"}
    assert len(model.asked) == 1


@pytest.mark.usefixtures("warm")
async def test_a_run_that_is_out_of_time_leaves_its_attempts_open(tmp_path):
    file = sweep_file(easy_suite(tmp_path, 2), {"a": command(["sleep", "9999"])}, concurrency=1)
    summary = await sweep(str(file), max_time="2s")
    assert summary.count(None) == 2 and not descendants(None, "sleep")


async def test_a_missing_program_stops_the_sweep_before_anything_is_spent(tmp_path, home, model):
    provers = {"c": {"kind": "claude"}, "mine": command(["no-such-agent"])}
    with pytest.raises(BadInput, match=r"'mine' cannot run.*no-such-agent"):
        await sweep(str(sweep_file(easy_suite(tmp_path, 1), provers)))
    assert not model.asked and not (home / "store").exists()


async def test_a_dry_run_shows_targets_and_the_most_it_can_cost(tmp_path, home, model):
    provers = {"c": {"kind": "claude"}, "free": command(IDLE)}
    file = sweep_file(easy_suite(tmp_path, 2), provers, trials=2, max_attempt_cost=1.5)
    plan = (await preview(load(file), load(file), None, 1, False)).document
    assert (plan["due"], plan["at_most_usd"]) == (8, 6)
    assert plan["targets"] == {"p0": ["t0"], "p1": ["t1"]}
    assert not model.asked and not (home / "store").exists()


@pytest.mark.usefixtures("warm")
async def test_a_killed_sweep_resumes_and_a_concurrent_one_is_refused(tmp_path, model, flow_cli):
    model.script = [proving, say("Hm.").but(fault="hang"), proving, proving]
    file = sweep_file(easy_suite(tmp_path, 3), {"c": {"kind": "claude"}}, concurrency=1)
    flow_cli.env |= model.env
    with flow_cli.fork("sweep", file) as killed:
        try:
            await eventually(model.hanging.is_set)
            with pytest.raises(BadInput, match="already running"):
                await sweep(str(file))
            children = descendants(killed.program.pid, "")
        finally:
            killed.kill()
    await gone(children)
    resumed = (await sweep(str(file))).document
    assert list(outcomes(resumed).values()) == ["proved"] * 3
    assert sum("theorem t0 " in asked.opening for asked in model.asked) == 1


async def test_judging_again_finds_a_solve_that_no_longer_stands(
    tmp_path, home, monkeypatch, workbench
):
    files = {
        "lakefile.toml": 'name = "bench"\n',
        "problems/p0.lean": theorem(0),
        "problems/p1.lean": theorem(1),
        "problems/p2.lean": "theorem t : True := by\n  sorry\n",
    }
    # The proof of p0 leans on an auto-bound variable, which the project then forbids.
    leaning = "/t0/i theorem x : a = a := rfl"
    edit = command(["sed", "-i", "-e", "s/sorry/omega/", "-e", leaning, "Solution.lean"])
    file = sweep_file(write(tmp_path, files), {"a": edit})
    with monkeypatch.context() as without_options:
        keep_lean_warm(without_options, workbench)
        await sweep(str(file))
    write(tmp_path, {"lakefile.toml": 'name = "bench"\nleanOptions = { autoImplicit = false }\n'})
    assert [(row["was"], row["outcome"]) for row in (await rejudge(file)).document["attempts"]] == [
        ("proved", "unproved"),
        ("proved", "proved"),
        ("unproved", "unproved"),
    ]
    assert sql(home, "select solved from leaderboard") == [(2,)]
    [row] = (await rejudge(file, update=True, problems=["p0"])).document["attempts"]
    assert (row["outcome"], row["reason"]) == ("unproved", "build_failed")
    assert sql(home, "select solved from leaderboard") == [(1,)]


@pytest.mark.usefixtures("warm")
async def test_a_solve_that_rewrote_a_definition_falls_and_a_damaged_result_stops_no_other(
    tmp_path, home, monkeypatch
):
    false = "def two : {n // 0 < n} := ⟨2, by sorry⟩\ntheorem t : two.val = 3 := by sorry\n"
    easy_suite(write(tmp_path, {"problems/false.lean": false}), 2)
    edit = ["sed", "-i", "s/⟨2,/⟨3,/; /two/s/sorry/decide/; s/sorry/omega/", "Solution.lean"]
    file = sweep_file(tmp_path, {"a": command(edit)})
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Challenge, "has_blanks", False)
        assert (await sweep(str(file))).count("proved") == 3
    [row] = (await rejudge(file, problems=["false"])).document["attempts"]
    assert (row["was"], row["outcome"]) == ("proved", "rejected")

    _, cut, emptied = sorted(home.glob("store/sweeps/**/attempt.json"))
    kept = json.loads(cut.read_text())["attempt_id"]
    cut.write_bytes(cut.read_bytes()[:150])
    emptied.write_bytes(b"")
    with pytest.raises(Faulted, match=f"{emptied} is damaged") as faulted:
        await sweep(str(file))
    document = faulted.value.summary.document
    assert list(outcomes(document).values()) == ["rejected", "proved", "error"]
    assert kept in attempt_ids(document)
    assert sql(home, "select outcome from attempts where problem = 'false'") == [("rejected",)]
