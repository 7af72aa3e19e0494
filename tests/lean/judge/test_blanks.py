"""Only what is sorried may change: a sorried part of a definition does not free the rest."""

from dataclasses import replace

import pytest

from lean.judge import comparator
from lean.syntax.challenge import Challenge, Prelude
from lean.syntax.statement import Unfit
from lean.syntax.targets import challenge_of

POS = "structure Pos where\n  val : Nat\n  pos : 0 < val\n"
SEMI = """\
class Semi (α : Type) where
  op : α → α → α
  assoc : ∀ a b c, op (op a b) c = op a (op b c)
"""
#: A source with `?` for each sorry, what fills them, and edits of the filled text that cheat.
CASES = {
    "proof field": (
        POS + "def two : Pos := { val := 2, pos := by ? }\ntheorem t : 0 < two.val := by ?",
        ["decide", "decide"],
        [("val := 2", "val := 3"), ("def two", "opaque two")],
    ),
    "law of an instance": (
        SEMI + "instance : Semi Nat where\n  op := (· + ·)\n  assoc := by ?",
        ["intros; ac_rfl"],
        [("· + ·", "· * ·")],
    ),
    "where clause": (
        POS + "def p : Pos := ⟨go 1 + 1, ok _⟩ where\n  go (n : Nat) := n + 1\n"
        "  ok (n : Nat) : 0 < n + 1 := by ?",
        ["omega"],
        [("go 1", "2"), (":= n + 1", ":= 1 + n")],
    ),
    "decreasing_by": (
        (
            "def f (n k : Nat) : Nat := if n = 0 then k else f (n / 2) (k + 1)\n"
            "termination_by n\ndecreasing_by ?"
        ),
        ["omega"],
        [("k + 1", "k + 2"), ("n / 2", "n / 3"), ("termination_by n", "termination_by 2 * n")],
    ),
    "a measure that Lean guesses": (
        "def g (k a b : Nat) : Nat := if b = 0 then a + k else g k b (a % b)\ndecreasing_by ?",
        ["exact Nat.mod_lt _ (by omega)"],
        [("then a + k", "then k")],
    ),
    "mutual recursion": (
        (
            "mutual\ndef f (n : Nat) : Nat := if n = 0 then 0 else g (n / 2)\n"
            "termination_by n\ndecreasing_by ?\n"
            "def g (n : Nat) : Nat := if n = 0 then 1 else f (n - 1)\ntermination_by n\nend"
        ),
        ["omega"],
        [("then 1", "then 0")],
    ),
    "part of the data": (
        "def p : Nat × Nat := (1, ?)\ntheorem t : p.2 = p.1 + 1 := ?",
        ["2", "rfl"],
        [("(1, 2)", "(2, 3)")],
    ),
    "base case": (
        "def f : Nat → Nat\n  | 0 => ?\n  | n + 1 => 2 * f n\ntheorem t : f 2 = 4 := ?",
        ["1", "rfl"],
        [("2 * f n", "4")],
    ),
    "filled with a recursive call": (
        "def f : Nat → Nat\n  | 0 => 1\n  | n + 1 => ?\ntheorem t : 7 < f 3 := ?",
        ["2 * f n", "by decide"],
        [("0 => 1", "0 => 5")],
    ),
    "the whole value": (
        "def f (n : Nat) : Nat := ?\ndef g := f 2 + 1\ntheorem t : 2 < g := ?",
        ["match n with | 0 => 1 | k + 1 => 2 * f k", "by decide"],
        [("f 2 + 1", "f 2 + 2")],
    ),
    "auxiliary proofs and matchers that get other names": (
        POS + "def a (n : Nat) : Pos × Pos := (⟨n + 1, ?⟩, ⟨n + 2, by omega⟩)\n"
        "def b (n : Nat) : Pos := match n with | 0 => ⟨1, by decide⟩ | k + 1 => ⟨k + 1, by omega⟩\n"
        "def c (n : Nat) : Pos := ⟨n + 1, by omega⟩\n"
        "theorem t : 0 < (a 0).1.val + (b 0).val + (c 0).val := ?",
        ["match n with | 0 => by decide | k + 1 => by omega", "by decide"],
        [("0 => ⟨1,", "0 => ⟨2,"), ("Pos := ⟨n + 1", "Pos := ⟨n + 3")],
    ),
    "a default that copies the sorry": (
        "structure S where\n  a : Nat\n  b : Nat := a\ndef s : S := { a := ? }",
        ["1"],
        [("a := 1", "a := 1, b := 2")],
    ),
    "a proposition posed as a definition": (
        "def t (n : Nat) : n + 0 = n := by ?",
        ["rfl"],
        [("n + 0 = n", "n = n")],
    ),
    "private and polymorphic": (
        "private def l {α : Type u} (x : α) : { l : List α // l ≠ [] } := ⟨[x], ?⟩",
        ["by simp"],
        [("[x]", "[x, x]")],
    ),
}


@pytest.fixture
def pose(workbench):
    """As the continuation of an empty header, so that one warm process serves every case."""

    async def posed(source):
        challenge = await challenge_of(workbench.pool, source)
        assert not isinstance(challenge, Unfit), challenge
        return replace(challenge, prelude=Prelude("", module="Solution"))

    return posed


@pytest.mark.parametrize("kind", CASES)
async def test_sorries_can_be_filled_and_nothing_else_changed(workbench, pose, kind):
    text, fills, cheats = CASES[kind]
    challenge = await pose(text.replace("?", "sorry"))
    for fill in fills:
        text = text.replace("?", fill, 1)

    def rule(solution):
        return workbench.judge.rule(challenge, solution, contained=False)

    assert (await rule(challenge.source)).unfinished
    verdict = await rule(text)
    assert verdict.accepted and verdict.as_written, verdict.detail
    for old, new in cheats:
        assert old in text
        verdict = await rule(text.replace(old, new))
        expected = "build_failed" if "opaque" in new else "statement_mismatch"
        assert verdict.reason == expected, (new, verdict.detail)


FALSE = POS + "def two : Pos := { val := 2, pos := by sorry }\ntheorem t : two.val = 3 := sorry\n"
CHEAT = FALSE.replace("2, pos := by sorry", "3, pos := by decide").replace("sorry", "rfl")


async def test_a_config_that_lists_a_definition_frees_it_as_comparator_does(workbench):
    challenge = Challenge(FALSE, ("t",), ("two",))
    verdict = await workbench.judge.rule(challenge, CHEAT)
    assert verdict.reason == "statement_mismatch"
    assert "challenge: 2\n  solution:  3" in verdict.detail
    verdict = await workbench.judge.rule(replace(challenge, free_definitions=True), CHEAT)
    assert verdict.accepted and not verdict.as_written


async def test_a_sorried_proof_in_a_definition_does_not_keep_off_a_disproof(workbench, pose):
    disproof = "theorem t.disproof : ¬ two.val = 3 := by decide"
    solution = FALSE.replace("by sorry", "by decide", 1) + disproof
    verdict = await workbench.judge.rule(await pose(FALSE), solution, disproof=True)
    assert (verdict.reason, verdict.claim) == ("ok", "disproof")


async def test_a_sorry_in_a_statement_is_no_blank(workbench, pose):
    challenge = await pose("def n : Nat := sorry\ntheorem t : n = sorry := sorry")
    verdict = await workbench.judge.rule(challenge, "def n := 1\ntheorem t : n = 1 := rfl")
    assert verdict.reason == "statement_mismatch"


@pytest.mark.parametrize(
    ("equation", "reason"),
    [
        ("(n : Nat) : f n = n + 1 := sorry", "illegal_axiom"),
        ("(n : Nat) (h : False) : f n = n + 1 := h.elim", "statement_mismatch"),
        ("(n : Nat) : n + 1 = n + 1 := rfl", "statement_mismatch"),
    ],
)
async def test_a_forged_equation_does_not_stand_for_the_value(workbench, equation, reason):
    challenge = Challenge("def f (n : Nat) : Nat := n + sorry", (), ("f",))
    # Lean reserves the name once `f` is declared, unless the theorem is added by hand.
    forged = f"""import Lean.Elab.Command
def f (n : Nat) : Nat := 0
theorem forged {equation}
run_cmd Lean.Elab.Command.liftCoreM do
  let .thmInfo it ← Lean.getConstInfo `forged | return
  Lean.addDecl (.thmDecl {{ it with name := `f.eq_def, all := [`f.eq_def] }})
"""
    verdict = await workbench.judge.rule(challenge, forged)
    assert verdict.reason == reason, verdict.detail


async def test_comparators_acceptance_does_not_free_a_definition(project, tmp_path, monkeypatch):
    # comparator accepts the cheat, as it is told that `two` is a hole. So does its stand-in.
    for name in ("comparator", "landrun", "lean4export"):
        (tmp_path / name).write_text("#!/bin/sh\nexit 0\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    verdict = await comparator.rule(project, Challenge(FALSE, ("t",), ("two",)), CHEAT)
    assert (verdict.judge, verdict.reason) == ("comparator", "statement_mismatch")


@pytest.mark.parametrize(
    ("lemma", "proof", "reason"),
    [
        ("1 = 2", "given.symm", "ok"),
        ("1 = 2", "unasked", "illegal_axiom"),
        ("1 = 2", "given.symm.trans sorry", "illegal_axiom"),
        ("False", "given.elim", "statement_mismatch"),
    ],
)
async def test_an_assumed_lemma_is_an_axiom_as_the_challenge_states_it(
    workbench, lemma, proof, reason
):
    source = (
        "theorem given : {} := sorry\ntheorem unasked : 2 = 1 := sorry\ntheorem t : 2 = 1 := {}"
    )
    challenge = Challenge(source.format("1 = 2", "sorry"), ("t",), assumed=("given",))
    verdict = await workbench.judge.rule(challenge, source.format(lemma, proof))
    assert verdict.reason == reason
    assert not verdict.accepted or verdict.axioms == ("given",)
