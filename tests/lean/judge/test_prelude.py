"""Judging fragments of a growing file, and the whole of it."""

import pytest

from lean.errors import BadInput
from lean.judge.verdict import Declared
from lean.syntax.challenge import Challenge, Prelude

ROOT = Prelude("set_option autoImplicit false\nnamespace Derived\n")
PRELUDE = ROOT.then("def twice (n : Nat) := n + n\n").then(
    "/-- Known. -/\ntheorem twice_eq (n : Nat) : twice n = n + n := rfl\n"
)
GOAL = "theorem grows (n : Nat) : n ≤ twice n := "
GROWS = Challenge(GOAL + "sorry\n", ("Derived.grows",), prelude=PRELUDE)
PROOF = GOAL + "by rw [twice_eq]; omega\n"


@pytest.fixture
def judge(workbench):
    return workbench.judge


async def test_a_fragment_reports_what_it_declares_in_order(judge):
    helper = "def down : Nat → Nat\n  | 0 => twice 0\n  | n + 1 => down n\n"
    verdict = await judge.rule(GROWS, PROOF + helper)
    assert verdict.accepted
    grows, down = verdict.declared
    assert (grows.name, grows.is_theorem) == ("Derived.grows", True)
    assert (down.name, down.is_theorem) == ("Derived.down", False)
    assert "Derived.twice_eq" in grows.uses
    assert "Derived.twice" in down.uses


async def test_rulings_do_not_see_each_other_until_the_prelude_grows(judge):
    assert (await judge.rule(GROWS, PROOF)).accepted
    again = "theorem again : 1 ≤ twice 1 := "
    for prelude, reason in [(PRELUDE, "build_failed"), (PRELUDE.then(PROOF), "ok")]:
        challenge = Challenge(again + "sorry", ("Derived.again",), prelude=prelude)
        assert (await judge.rule(challenge, again + "grows 1")).reason == reason


@pytest.mark.parametrize(
    ("extra", "reason", "says"),
    [
        ("theorem aside : False := sorry", "illegal_axiom", "Derived.aside → sorryAx"),
        ("#eval 1", "build_failed", "plain declarations"),
        ("open Nat", "build_failed", "may not outlast"),
        ("axiom aside : False", "build_failed", "axiom"),
    ],
)
async def test_all_of_a_fragment_is_judged(judge, extra, reason, says):
    verdict = await judge.rule(GROWS, PROOF + extra)
    assert (verdict.reason, says in verdict.detail, verdict.declared) == (reason, True, ())


async def test_a_fragment_may_hold_only_definitions(judge):
    verdict = await judge.rule(Challenge("", (), prelude=PRELUDE), "def same (n : Nat) := n")
    assert verdict.declared == (Declared("Derived.same", False, ("Nat",)),)


async def test_only_the_refuted_theorem_may_stay_sorried(judge):
    source = "theorem fixed (n : Nat) : twice n = n := sorry\n"
    challenge = Challenge(source, ("Derived.fixed",), prelude=PRELUDE)
    solution = source + "theorem fixed.disproof : ¬ type_of% @fixed := fun h => nomatch h 1\n"
    verdict = await judge.rule(challenge, solution, disproof=True)
    assert (verdict.accepted, verdict.claim) == (True, "disproof")
    assert [each.name for each in verdict.declared] == ["Derived.fixed.disproof"]
    smuggled = solution + "theorem aside : twice 1 = 1 := fixed 1"
    assert (await judge.rule(challenge, smuggled, disproof=True)).reason == "illegal_axiom"


async def test_a_sorry_in_the_prelude_taints_what_uses_it(judge):
    prelude = PRELUDE.then("theorem assumed (n : Nat) : n ≤ twice n := sorry\n")
    challenge = Challenge(GROWS.source, GROWS.theorems, prelude=prelude)
    assert (await judge.rule(challenge, GOAL + "assumed n")).reason == "illegal_axiom"


@pytest.mark.parametrize("part", ["theorem broken : 1 = 2 := rfl\n", "#eval 1\n"])
async def test_a_part_that_does_not_check_is_bad_input(judge, part):
    with pytest.raises(BadInput, match="This part of Derived does not check"):
        await judge.rule(Challenge("", (), prelude=PRELUDE.then(part)), "")
    assert (await judge.rule(GROWS, PROOF)).accepted


async def test_a_ruling_does_not_go_over_the_prelude_again(judge):
    def requests():
        return sum(process.requests for process in judge.processes)

    prelude, costs = PRELUDE, []
    for index in range(30):
        statement = f"theorem step{index} : twice {index} = {2 * index} := "
        before = requests()
        challenge = Challenge(statement + "sorry", (f"Derived.step{index}",), prelude=prelude)
        assert (await judge.rule(challenge, statement + "rfl")).accepted
        costs.append(requests() - before)
        prelude = prelude.then(statement + "rfl\n")
    assert costs[-1] == costs[5]


async def test_a_whole_file_is_screened_and_judged_in_full(judge):
    file = PRELUDE.source + PROOF + "end Derived\n"
    verdict = await judge.rule(Challenge("", ()), file, whole=True)
    names = ["Derived.twice", "Derived.twice_eq", "Derived.grows"]
    assert [each.name for each in verdict.declared] == names
    for extra, reason in [("def later : Nat := sorry", "illegal_axiom"), ("#exit", "build_failed")]:
        assert (await judge.rule(Challenge("", ()), file + extra, whole=True)).reason == reason
