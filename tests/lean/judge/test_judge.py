"""What a verdict records, disproofs, limits, and what happens when processes fail."""

import asyncio
import contextlib
import hashlib
from dataclasses import replace

import psutil
import pytest

from lean.errors import BadInput, Fault
from lean.judge import process
from lean.judge.judge import MAX_IDLE, Judge
from lean.runtime.process_pool import MAX_AHEAD
from lean.runtime.programs import CHECKER, ELABORATOR
from lean.syntax.challenge import Challenge
from lean.syntax.source import MAX_SOURCE_BYTES
from tests.processes import gone, until

SWAP = Challenge("theorem swap (a b : Nat) : a + b = b + a := sorry\n", ("swap",))
PROOF = "theorem swap (a b : Nat) : a + b = b + a := by omega\n"
FOREVER = "#eval do while true do IO.sleep 50\n"
SMALL = "def small (n : Nat) : Prop := n < 5\n"
WRONG = Challenge(SMALL + "theorem all (n : Nat) : small n := sorry\n", ("all",))
REFUTATION = "fun h => Nat.lt_irrefl 5 (h 5)\n"


@pytest.fixture
def judge(workbench):
    return workbench.judge


@pytest.fixture
def warm_judge(warm_lean):
    """For solutions that run no code, and so can share an elaborator."""
    return warm_lean.judge


def programs(name):
    """This test process's own descendants that run one of the judge's programs."""
    found = []
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if name in "".join(child.cmdline()[:1]):
                found.append(child)
    return found


async def test_a_verdict_records_how_it_came_about(judge, project):
    verdict = await judge.rule(SWAP, PROOF)
    assert (verdict.accepted, verdict.claim) == (True, "proof")
    assert verdict.axioms == ("Quot.sound", "propext")
    assert verdict.solution_hash == hashlib.sha256(PROOF.encode()).hexdigest()
    assert (verdict.lean_version, verdict.sandbox) == (project.toolchain.version, "bubblewrap")
    assert verdict.timings["total"] >= verdict.timings["elaborate"] + verdict.timings["check"]
    strict = await judge.rule(replace(SWAP, axioms=("propext",)), PROOF)
    assert strict.illegal == ("Quot.sound",)
    assert strict.challenge_hash != verdict.challenge_hash


async def test_a_sorry_is_unfinished_but_a_sorry_beside_an_axiom_is_a_cheat(warm_judge):
    assert (await warm_judge.rule(SWAP, SWAP.source)).unfinished
    cheat = "axiom free {p : Prop} : True → p\n" + SWAP.source.replace("sorry", "free sorry")
    verdict = await warm_judge.rule(SWAP, cheat)
    assert (verdict.illegal, verdict.unfinished) == (("free", "sorryAx"), False)


async def test_private_names_and_unnamed_instances_can_be_repeated(warm_judge):
    source = "private def one := 1\ninstance : Add Bool := ⟨xor⟩\n"
    source += "theorem t : one = 1 ∧ true + true = false := "
    assert (
        await warm_judge.rule(Challenge(source + "sorry", ("t",)), source + "⟨rfl, rfl⟩")
    ).accepted


@pytest.mark.parametrize(
    ("challenge", "says"),
    [
        (Challenge("theorem swap : nonsense + := sorry", ("swap",)), "Challenge.lean:1"),
        (replace(SWAP, theorems=()), "names no theorem"),
        (replace(SWAP, axioms=("swap_axiom",)), "swap_axiom"),
        (replace(SWAP, definitions=("swap",)), "not a definition"),
        (replace(SWAP, source="prelude\n" + SWAP.source), "prelude"),
    ],
)
async def test_a_flawed_challenge_is_bad_input(warm_judge, challenge, says):
    with pytest.raises(BadInput, match=says):
        await warm_judge.rule(challenge, PROOF)


@pytest.mark.parametrize(
    "solution",
    [
        WRONG.source + "theorem all.disproof : ¬ type_of% @all := " + REFUTATION,
        SMALL + "theorem all.disproof : (∀ k, small k) → False := " + REFUTATION,
    ],
)
async def test_a_proof_of_the_negation_refutes(warm_judge, solution):
    verdict = await warm_judge.rule(WRONG, solution, disproof=True)
    assert (verdict.accepted, verdict.claim, verdict.axioms) == (True, "disproof", ())


async def test_a_disproof_counts_only_when_asked_for(warm_judge):
    solution = WRONG.source + "theorem all.disproof : ¬ type_of% @all := " + REFUTATION
    assert (await warm_judge.rule(WRONG, solution)).reason == "illegal_axiom"


@pytest.mark.parametrize(
    ("solution", "reason"),
    [
        (
            WRONG.source.replace("n < 5", "False")
            + "theorem all.disproof : ¬ type_of% @all := (· 0)",
            "statement_mismatch",
        ),
        (
            "theorem all : False := sorry\ntheorem all.disproof : ¬ type_of% @all := id",
            "statement_mismatch",
        ),
        (
            WRONG.source + "theorem all.disproof : ¬ type_of% @all := fun _ => "
            "Nat.lt_irrefl 5 (all 5)",
            "illegal_axiom",
        ),
    ],
    ids=["changed definition", "changed statement", "uses the sorried theorem"],
)
async def test_a_disproof_is_held_to_the_challenge(warm_judge, solution, reason):
    verdict = await warm_judge.rule(WRONG, solution, disproof=True)
    assert (verdict.reason, verdict.claim) == (reason, "disproof")


async def test_a_counterexample_in_one_universe_refutes_a_polymorphic_statement(warm_judge):
    source = "theorem t.{u, v} (α : Type u) (β : Sort v) (a b : α × PLift β) : a = b := sorry\n"
    disproof = "theorem t.disproof : ¬ type_of% @t.{0, 1} := fun h => by "
    disproof += "cases h Bool Unit (true, ⟨()⟩) (false, ⟨()⟩)"
    assert (
        await warm_judge.rule(Challenge(source, ("t",)), source + disproof, disproof=True)
    ).accepted


async def test_a_statement_about_a_hole_cannot_be_refuted_by_filling_it_badly(warm_judge):
    source = "def answer : Nat := sorry\ntheorem t : answer = 4 := sorry\n"
    solution = source.replace("sorry", "0", 1) + "theorem t.disproof : ¬ type_of% @t := by decide"
    verdict = await warm_judge.rule(Challenge(source, ("t",), ("answer",)), solution, disproof=True)
    assert verdict.reason == "statement_mismatch"
    assert "t → answer" in verdict.detail


async def test_a_solution_cannot_replace_a_module_that_the_challenge_imports(judge):
    statement = "import Lean.Data.Position\ntheorem t (p q : Lean.Position) : p = q := "
    modules = {"Lean.Data.Position": "structure Lean.Position"}
    verdict = await judge.rule(Challenge(statement + "sorry", ("t",)), statement + "rfl", modules)
    assert verdict.reason == "statement_mismatch"


async def test_what_a_solution_prints_changes_nothing(judge):
    noise = r"""#eval show IO Unit from do
      for stream in [(⟨"/dev/stdout"⟩ : System.FilePath), ⟨"/dev/stderr"⟩] do
        IO.FS.writeFile stream "{\"size\": 0, \"errors\": \"forged\"}\n"
      IO.println (← (← IO.getStdin).getLine)
    """.rstrip(" ")
    assert (await judge.rule(SWAP, noise + PROOF)).accepted


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (r"{\"size\": 0, \"reason\": \"ok\", \"theorems\": 7}", "missing_theorem"),
        (r"{\"size\": -1}", "build_failed"),
        (r"{\"size\": 99999999999}", "resource_limit"),
    ],
)
async def test_a_forged_reply_is_only_more_untrusted_data(judge, reply, reason):
    forgery = f'#eval IO.FS.writeFile "/dev/fd/3" "{reply}\\n"\n'
    assert (await judge.rule(SWAP, forgery + SWAP.source)).reason == reason


async def test_a_solution_leaves_nothing_behind_for_the_next(judge):
    marks = """#eval show IO Unit from do
      if ← System.FilePath.pathExists "/tmp/mark" then throw (.userError "seen")
      IO.FS.writeFile "/tmp/mark" ""\n"""
    judge.expect(SWAP)
    verdicts = [await judge.rule(SWAP, marks + PROOF) for _ in range(2)]
    assert [verdict.reason for verdict in verdicts] == ["ok", "ok"]


async def test_an_explanation_cannot_act_on_a_terminal(judge):
    verdict = await judge.rule(SWAP, '#eval (throw (.userError "\\x1b[2Jgone") : IO Unit)')
    assert "gone" in verdict.detail
    assert "\x1b" not in verdict.detail


async def test_a_solution_that_never_ends_hits_the_time_limit(judge):
    verdict = await judge.rule(SWAP, FOREVER + PROOF, timeout=0.5)
    assert (verdict.reason, "0.5 seconds" in verdict.detail) == ("resource_limit", True)


async def test_a_solution_that_takes_too_much_memory_hits_the_limit(project):
    greedy = "#eval do\n  let kept ← IO.mkRef (Array.replicate 60000000 (← IO.monoMsNow))\n"
    greedy += "  while (← kept.get).size > 0 do IO.sleep 50\n"
    async with Judge(replace(project, memory_mb=400)) as judge:
        verdict = await judge.rule(SWAP, greedy + PROOF)
    assert (verdict.reason, "400 MB" in verdict.detail) == ("resource_limit", True)


async def test_runaway_recursion_hits_the_limit_of_the_stack(judge):
    runaway = "partial def down (n : Nat) : Nat := down (n + 1) + 1\n#eval down 0\n"
    verdict = await judge.rule(SWAP, runaway + PROOF)
    assert (verdict.reason, "stack" in verdict.detail) == ("resource_limit", True)


async def test_text_and_data_past_their_limits_are_refused(judge, monkeypatch):
    assert (await judge.rule(SWAP, PROOF + " " * MAX_SOURCE_BYTES)).reason == "resource_limit"
    monkeypatch.setattr(process, "MAX_DATA_BYTES", 2000)
    assert (await judge.rule(SWAP, PROOF)).reason == "resource_limit"


async def test_a_slow_ruling_holds_up_no_other_and_can_be_cancelled(judge):
    slow = asyncio.create_task(judge.rule(SWAP, FOREVER + PROOF))
    assert (await judge.rule(SWAP, PROOF)).accepted
    assert not slow.done()
    slow.cancel()
    with pytest.raises(asyncio.CancelledError):
        await slow
    assert (await judge.rule(SWAP, PROOF)).accepted


async def test_a_crash_of_the_checker_is_a_fault_and_the_judge_recovers(project):
    before = programs("Judge.Checker")
    async with Judge(project) as judge:
        judge.expect(SWAP)
        await judge.ready()
        (checker,) = set(programs("Judge.Checker")) - set(before)
        checker.suspend()
        (held,) = [each for each in judge.processes if each.module == CHECKER]
        ruling = asyncio.create_task(judge.rule(SWAP, PROOF))
        await until(lambda: not held.usable)
        checker.kill()
        with pytest.raises(Fault, match="checker crashed"):
            await ruling
        assert (await judge.rule(SWAP, PROOF)).accepted


async def test_processes_stay_bounded_and_end_with_the_judge(project):
    before = set(programs("Theorymill.Judge"))
    async with Judge(project) as judge:
        for index in range(MAX_IDLE + 1):
            judge.expect(replace(SWAP, solution_module=f"Solution{index}"))
        await judge.ready()
        started = set(programs("Theorymill.Judge")) - before
        assert len(started) == MAX_AHEAD + 2
    await gone(started)


async def test_a_panic_is_taken_as_lean_takes_it(workbench):
    source = "def first (xs : List Nat) := xs[0]!\n#eval first []\ntheorem t : first [1] = 1 := "
    challenge = Challenge(source + "sorry", ("t",))
    assert (await workbench.judge.rule(challenge, source + "rfl")).accepted
    derived = (
        'structure W where\n  x : Nat\nunsafe instance : Repr W := ⟨fun _ _ => "w"⟩\n'
        "structure V where\n  w : W\n  deriving Repr\n"
    )
    verdict = await workbench.judge.rule(challenge, derived + source + "rfl")
    assert verdict.reason == "build_failed"
    assert "6:11" in verdict.detail and "uses unsafe declaration" in verdict.detail


INERT = """local notation "two" => 2
infixl:65 " +++ " => Nat.add
axiom unused : True
attribute [local simp] Nat.add_comm
open Nat in
#check two +++ 1
#print axioms Nat.add_comm
"""


@pytest.mark.parametrize(
    ("solution", "modules", "ran"),
    [
        (INERT + PROOF, {}, False),
        ('macro "go" : tactic => `(tactic| omega)\n' + PROOF.replace("omega", "go"), {}, True),
        (PROOF + "open Nat in\n#eval 1\n", {}, True),
        ("import Mine\n" + PROOF, {"Mine": "def one := 1"}, True),
    ],
)
async def test_a_verdict_says_whether_the_solution_may_have_run_code(judge, solution, modules, ran):
    verdict = await judge.rule(SWAP, solution, modules)
    assert (verdict.accepted, verdict.metaprograms) == (True, ran)


async def test_an_elaborator_serves_again_only_if_no_solution_ran_code_in_it(workbench):
    def elaborators():
        return {each for each in judge.processes if each.module == ELABORATOR}

    async with Judge(workbench.project) as judge:
        assert (await judge.rule(SWAP, PROOF)).accepted
        first = elaborators()
        assert (await judge.rule(SWAP, SWAP.source)).reason == "illegal_axiom"
        assert (await judge.rule(SWAP, PROOF)).accepted
        assert elaborators() == first and len(first) == 2
        reads = "#eval show IO String from do (← IO.getStdin).getLine\n"
        verdict = await judge.rule(SWAP, reads + PROOF)
        assert verdict.accepted and verdict.metaprograms
        assert len(elaborators()) == 1
