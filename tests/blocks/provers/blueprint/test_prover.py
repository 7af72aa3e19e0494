"""Whole attempts by the blueprint prover: a scripted model, real Lean and the real judge."""

import json
import threading

import pytest
from prefect import get_client
from prefect.client.schemas.filters import ArtifactFilter, ArtifactFilterKey

from flows.attempt import attempt
from lean.prover.prove import prove
from lean.syntax.challenge import Challenge
from tests.blocks.provers.blueprint.cast import (
    EVEN,
    GIVE_UP,
    GOAL,
    HALVES,
    INDUCT,
    LARGE,
    LEMMAS,
    PRIMES,
    PROOFS,
    SUMS,
    SURRENDER,
    Cast,
    asked_of,
    assignment,
    by,
    lemma,
    plan,
    primes_plan,
)
from tests.messages.script import answer, solve, use
from tests.messages.server import serving
from warehouse.records import LlmCall
from warehouse.report.dossier import read_dossier

BOTH = f"constructor <;> ({INDUCT})"


def statuses(context, result):
    nodes = read_dossier(context.recorder.store, result.attempt_id).blueprint
    return {node.name: node.status for node in nodes}


async def test_a_classic_is_proved_from_five_lemmas_in_parallel(monkeypatch, context):
    all_at_work = threading.Barrier(len(LEMMAS), timeout=120)

    def together(proof):
        return lambda asked: (all_at_work.wait(), by(proof)(asked))[1]

    provers = {name: [together(proof)] for name, proof in PROOFS.items()}
    with serving(monkeypatch, Cast(coordinator=[primes_plan()], **provers)) as server:
        result = await attempt(context, assignment(PRIMES, lemma_model="claude-sonnet-5"))
    assert result.outcome == "proved", result.detail
    assert server.most_at_once == 5 and "sorry" not in result.solution
    assert statuses(context, result) == dict.fromkeys(
        ["factorial", *LEMMAS, *PRIMES.theorems], "proved"
    )

    [planner], [prover] = asked_of(server, "coordinator"), asked_of(server, "prime_factor")
    assert "Missing: A prime factor of n! + 1." in planner.section("trouble")
    assert "theorem proper_divisor" in prover.opening and "idea of prime_factor" in prover.opening
    assert "factorial" not in prover.opening and "MainTheorem" not in prover.opening
    assert {(call.role, call.model) for call in await context.recorder.rows(LlmCall)} == {
        ("prover", "claude-opus-5-5"),
        ("coordinator", "claude-opus-5-5"),
        ("lemma_prover", "claude-sonnet-5"),
    }
    async with get_client() as client:
        keyed = ArtifactFilter(key=ArtifactFilterKey(any_=[f"blueprint-{result.attempt_id}"]))
        [shown] = await client.read_artifacts(artifact_filter=keyed)
    assert [row["status"] for row in json.loads(shown.data)] == ["proved"] * 7


async def test_an_easy_goal_needs_no_plan(monkeypatch, context):
    with serving(monkeypatch, cast := Cast({"goal": BOTH})):
        result = await attempt(context, assignment(GOAL))
    assert (result.solution, cast.calls) == (SUMS.replace("sorry", BOTH), ["goal"])
    assert result.outcome == "proved"


async def test_a_false_lemma_is_refuted_for_free_and_corrected(monkeypatch, context):
    def briefly_if_true(pool, source, theorem, effort, **how):
        """A search that is bound to fail takes long, and the script has the proofs."""
        is_false = theorem.endswith("dvd_factorial") and "d ≤ n + 1" in source
        return prove(pool, source, theorem, effort=effort if is_false else "step", **how)

    monkeypatch.setattr("blocks.provers.blueprint.proving.prove", briefly_if_true)
    first = json.loads(primes_plan().blocks[0]["text"])
    right = next(each for each in first["lemmas"] if each["name"] == "dvd_factorial").copy()
    for each in first["lemmas"]:
        if each["name"] == "dvd_factorial":
            each["statement"] = each["statement"].replace("d ≤ n", "d ≤ n + 1")
        if each["name"] == "factorial_pos":
            each["proof"] = f"by\n  {PROOFS['factorial_pos']}"
    skeleton = first["target"]["proof"]
    first["target"]["proof"] = skeleton.replace("small) divides", "(by omega)) divides")
    again = lemma("dvd_factorial", "∀ (k m : Nat), k ≤ m + 1 → 0 < k → k ∣ factorial m")
    answers = [answer(**first), answer(lemmas=[again]), answer(lemmas=[right])]
    with serving(monkeypatch, cast := Cast(PROOFS, coordinator=answers)) as server:
        result = await attempt(context, assignment(PRIMES, symbolic_effort="quick"))
    assert result.outcome == "proved", result.detail
    _, told, objected = asked_of(server, "coordinator")
    assert "dvd_factorial is false" in told.opening and "dvd_factorial.disproof" in told.opening
    assert "factorial_pos (lemma, proved" in told.opening
    assert "which is false" in objected.last
    assert cast.calls[:4] == ["MainTheorem", *["coordinator"] * 3]
    assert "factorial_pos" not in cast.calls and len(cast.calls[4:]) == len(set(cast.calls[4:]))
    assert statuses(context, result)["dvd_factorial (false 1)"] == "refuted"
    assert "disproof" not in result.solution


async def test_a_new_plan_keeps_what_is_proved_and_leaves_out_what_is_not_needed(
    monkeypatch, context
):
    spare, hard = lemma("spare", "∀ n : Nat, f n ≠ 1"), lemma("hard", "∀ n : Nat, f n % 4 ≠ 3")
    first = plan(LARGE, spare, hard, EVEN | {"uses": ["spare", "hard"]}, proof="⟨large n, even n⟩")
    exact = lemma("closed", "∀ n : Nat, f n = 2 * n")
    second = answer(
        retract=["hard", "spare"],
        lemmas=[exact],
        retry=[{"name": "even", "guidance": "Rewrite.", "also_uses": ["closed"]}],
    )
    doubt = use("give_up", tried="omega", counterexample="Perhaps n = 7.")
    cast = Cast(
        dict.fromkeys(["large", "spare", "closed"], INDUCT),
        coordinator=[first, second],
        hard=[doubt],
        even=[use("check"), GIVE_UP, by("have := closed n; omega")],
    )
    with serving(monkeypatch, cast) as server:
        result = await attempt(context, assignment(GOAL, lemma_turns=1, parallel=2))
    assert result.outcome == "proved", result.detail
    assert "Perhaps n = 7." in asked_of(server, "coordinator")[1].section("trouble")
    assert "Call `give_up` now" in asked_of(server, "even")[1].last
    assert cast.calls.count("large") == 1 and server.most_at_once <= 2
    assert "hard" not in result.solution and "spare" not in result.solution
    assert statuses(context, result).items() >= {("hard", "retracted"), ("spare", "proved")}


async def test_unsound_plans_are_refused_before_any_prover_is_paid(monkeypatch, context):
    same = lemma("same", "∀ k : Nat, k ≤ f k ∧ f k % 2 = 0")
    wrapped = {"name": "Good", "text": "def Good (k : Nat) : Prop := k ≤ f k ∧ f k % 2 = 0"}
    refusals = {
        "only restates `goal`": plan(same, proof="same n"),
        "`all_good` only restates": plan(
            lemma("all_good", "∀ k, Good k"), proof="all_good n", definitions=[wrapped]
        ),
        "does not settle the target": plan(LARGE, proof="⟨large n, sorry⟩"),
        "not one Lean term": plan(lemma("two", "True := trivial\naxiom x : False"), uses=["two"]),
        "Lean refuses `unbound`": plan(lemma("unbound", "m ≤ f m"), uses=["unbound"]),
        "Only plain declarations": plan(
            uses=["g"], definitions=[{"name": "g", "text": "def g := 1\n#eval IO.println 1"}]
        ),
        "sorryAx": plan(uses=["g"], definitions=[{"name": "g", "text": "def g : Nat := sorry"}]),
    }
    cast = Cast(coordinator=[*refusals.values(), SURRENDER])
    with serving(monkeypatch, cast) as server:
        result = await attempt(context, assignment(GOAL))
    for objection, asked in zip(refusals, asked_of(server, "coordinator")[1:], strict=True):
        assert objection in asked.last
    assert (result.outcome, result.solution) == ("unproved", SUMS)
    assert set(cast.calls) == {"goal", "coordinator"}


async def test_a_plan_may_not_change_how_the_target_reads(monkeypatch, context):
    unbound = Challenge("theorem goal (h : 0 < k) : k * k ≠ 2 := by\n  sorry\n", ("goal",))
    fixing = plan(proof="by decide", uses=["k"], definitions=[{"name": "k", "text": "def k := 1"}])
    with serving(monkeypatch, Cast(coordinator=[fixing, SURRENDER])) as server:
        result = await attempt(context, assignment(unbound))
    assert "statement_mismatch" in server.asked[-1].last
    assert (result.outcome, result.solution) == ("unproved", unbound.source)


async def test_a_false_target_is_disproved_from_a_lemma(monkeypatch, context):
    source = f"namespace N\n{SUMS.replace('n ≤ f n ∧ f n % 2 = 0', 'f n < 1000')}\nend N\n"
    refutation = "fun h => absurd (h 1000) (Nat.not_lt.mpr (large 1000))"
    cast = Cast({"large": INDUCT}, coordinator=[plan(LARGE, proof=refutation, claim="disproof")])
    with serving(monkeypatch, cast):
        result = await attempt(context, assignment(Challenge(source, ("N.goal",))))
    assert result.outcome == "refuted", result.detail
    assert "sorry\n\ntheorem goal.disproof : ¬ type_of% @goal := fun h" in result.solution
    assert statuses(context, result) == {"large": "proved", "N.goal": "refuted"}


async def test_a_prover_writes_the_skeleton_first_and_cannot_assume_its_own_goal(
    monkeypatch, context
):
    cast = Cast(
        {"large": INDUCT, "even": INDUCT},
        coordinator=[plan(LARGE, EVEN, uses=["large", "even"])],
        goal=[GIVE_UP, *(by(f"exact ⟨n, rfl, large n, {it}⟩") for it in ("sorry", "even n"))],
    )
    monkeypatch.setattr("blocks.provers.blueprint.proving._SYMBOLIC_SECONDS", 0)
    hidden = SUMS.replace("n ≤ f n ∧ f n % 2 = 0", "∃ m, m = n ∧ m ≤ f n ∧ f n % 2 = 0")
    with serving(monkeypatch, cast) as server:
        result = await attempt(context, assignment(Challenge(hidden, ("goal",))))
    assert result.outcome == "proved", result.detail
    assert cast.calls[:4] == ["goal", "coordinator", "goal", "goal"]
    assert "Rejected (illegal_axiom)" in server.asked[3].last


async def test_proofs_made_side_by_side_are_fitted_into_one_file(monkeypatch, context):
    """Both name a helper `step`, and the first one's `simp` lemma breaks the second's proof."""
    step = "theorem step (n : Nat) : f (n + 1) = f n + 2 := rfl\n"
    closed = f"@[simp] theorem closed (n : Nat) : f n = 2 * n := by\n  {INDUCT}\n"
    brittle = "fail_if_success have : f n = 2 * n := by simp\n  " + INDUCT
    cast = Cast(
        coordinator=[HALVES],
        large=[by("have := step n; simp; omega", step + closed)],
        even=[by(f"have := step n; clear this\n  {brittle}", step), by("simp")],
    )
    with serving(monkeypatch, cast) as server:
        result = await attempt(context, assignment(GOAL, parallel=1))
    assert result.outcome == "proved", result.detail
    retried = asked_of(server, "even")[1]
    assert "fails in the file" in retried.section("plan") and "theorem closed" in retried.opening
    assert "theorem step_2" in retried.section("solution_so_far")


async def test_the_finished_helpers_of_a_failed_proof_become_lemmas(monkeypatch, context):
    helpers = (
        f"theorem large (n : Nat) : n ≤ f n := by\n  {INDUCT}\ntheorem gap : f 1 = 3 := sorry\n"
    )
    twin = lemma("twin", "∀ k : Nat, k ≤ f k")
    cast = Cast(
        {"even": INDUCT},
        goal=[by("sorry", helpers), GIVE_UP],
        coordinator=[plan(twin, EVEN, proof="⟨twin n, even n⟩")],
    )
    with serving(monkeypatch, cast) as server:
        result = await attempt(context, assignment(GOAL))
    assert result.outcome == "proved", result.detail
    assert "large (lemma, proved" in asked_of(server, "coordinator")[0].section("graph")
    assert "twin" not in cast.calls and "gap" not in result.solution


async def test_each_target_of_a_file_gets_its_lemmas_in_its_own_scope(monkeypatch, context):
    source = (
        SUMS.replace("theorem goal", 'local notation "φ" => f\n\n/-- ∀ -/\nprivate theorem goal')
        + "\nnamespace Later\nvariable (n : Nat)\nabbrev factor : Nat := sorry\n\n"
        "def times := factor * n\ntheorem second : φ n = times n := by\n  sorry\n\nend Later\n"
    )
    filled = (
        "abbrev factor : Nat := 2\ndef times := factor * n\n"
        "theorem second : φ n = times n := closed n"
    )
    closed = lemma("closed", "∀ n : Nat, φ n = 2 * n")
    cast = Cast(
        dict.fromkeys(["large", "even", "closed"], INDUCT),
        coordinator=[HALVES, plan(closed, proof=filled)],
    )
    theorems = ("_private.Solution.0.goal", "Later.second")
    with serving(monkeypatch, cast):
        result = await attempt(context, assignment(Challenge(source, theorems, ("Later.factor",))))
    assert result.outcome == "proved", result.detail
    marks = ["notation", "theorem large", "/-- ∀ -/", "variable", "theorem closed", "abbrev factor"]
    assert sorted(marks, key=result.solution.index) == marks


async def test_a_target_that_is_not_plain_goes_to_one_agent(monkeypatch, context):
    source = SUMS.replace("theorem", "@[pp_nodot]\ntheorem")
    with serving(monkeypatch, [solve(source.replace("sorry", BOTH))]):
        result = await attempt(context, assignment(Challenge(source, ("goal",))))
    assert result.outcome == "proved", result.detail
    notes = [entry.text for entry in await context.recorder.transcript(result.attempt_id)]
    assert any("No lemmas can be planned" in note for note in notes)


async def test_at_the_cap_calls_in_flight_finish_and_a_second_try_goes_on(monkeypatch, context):
    both_asked, capped = threading.Barrier(2, timeout=120), threading.Event()
    say = context.recorder.transcribe

    def watch(attempt_id, entry):
        say(attempt_id, entry)
        if entry.name == "large: check" and entry.role == "tool_result":
            capped.set()

    def costly(_):
        both_asked.wait()
        return use("check").but(output_tokens=50_000)

    def late(asked):
        both_asked.wait()
        assert capped.wait(120)
        return by(INDUCT)(asked)

    monkeypatch.setattr(context.recorder, "transcribe", watch)
    cast = Cast(coordinator=[HALVES], large=[costly, by(INDUCT)], even=[late])
    with serving(monkeypatch, cast) as server:
        first = await attempt(context, assignment(GOAL, "first", 1.0, "memory"))
        assert (first.outcome, len(cast.calls)) == ("over_budget", 4)
        assert first.cost_usd == pytest.approx(server.dollars())
        assert statuses(context, first) == {"even": "proved", "large": "open", "goal": "reduced"}
        assert first.verdict.unfinished and first.solution.count("sorry") == 1
        second = await attempt(context, assignment(GOAL, "second", 1.0, "memory"))
        assert (second.outcome, cast.calls[4:]) == ("proved", ["large"])

        cast.parts["coordinator"] = [SURRENDER]
        trial = await attempt(context, assignment(GOAL, "another trial"))
        assert (trial.outcome, trial.solution) == ("unproved", SUMS)


async def test_the_coordinator_adds_an_import_that_the_proof_needs(monkeypatch, context):
    flat = "Std.Data.HashMap"
    lookup = lemma("lookup", "∀ n : Nat, (∅ : Std.HashMap Nat Nat)[n]?.getD (f n) % 2 = 0")
    skeleton = {"proof": "⟨large n, by simpa using lookup n⟩"}
    plans = [plan(LARGE, lookup, imports=each, **skeleton) for each in ([], ["No.Such"], [flat])]
    cast = Cast({"large": INDUCT, "lookup": f"simp\n  {INDUCT}"}, coordinator=plans)
    with serving(monkeypatch, cast) as server:
        result = await attempt(context, assignment(GOAL))
    assert result.outcome == "proved" and result.solution.startswith(f"import {flat}\ndef f")
    assert "With these imports" in asked_of(server, "coordinator")[2].last
    assert f"import {flat}" in asked_of(server, "lookup")[0].section("prelude")
