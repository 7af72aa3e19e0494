"""The prover on calculi, semantics and dependent types, each with nothing but its definitions."""

import re
from pathlib import Path

import pytest

from benchmarks.proving import statements
from lean.prover.prove import prove
from lean.syntax.challenge import Challenge

THEORIES = Path(__file__).parents[3] / "lean/examples/theories"

LAWS = {
    "induction on a derivation, and inversion": ("arith_lang", "preservation"),
    "witnesses among disjunctions": ("arith_lang", "progress"),
    "an index that is no variable": ("lambek", "under_inversion"),
    "contexts up to associativity": ("lambek", "identity"),
    "a Hilbert calculus": ("hilbert", "ex_falso"),
    "dependent types": ("category", "iso_of_mono_splitEpi"),
    "well-founded induction": ("rewriting", "normal_form_exists"),
    "forward steps": ("rewriting", "normal_form_unique"),
    "forwards through transitivity": ("provability", "ref_top_goedelian"),
    "a generalization": ("sorting", "sorted_sort"),
    "an explored equation": ("stack_compiler", "compile_correct"),
    "lists on both sides": ("sequent", "weakening"),
    "an induction within a case": ("hoare", "valid_loop"),
    "a call under a quantifier": ("modal", "soundness"),
    "a relation as a witness": ("simulation", "similar_refl"),
    "the type in the middle": ("subtyping", "algo_trans"),
}
OTHERS = """
structure Preorder' (α : Type) where
  le : α → α → Prop
  trans : ∀ {a b c}, le a b → le b c → le a c
inductive Rose | node (label : Nat) (children : List Rose)
mutual
def Rose.size : Rose → Nat | .node _ rs => Rose.sizes rs + 1
def Rose.sizes : List Rose → Nat | [] => 0 | r :: rs => r.size + Rose.sizes rs
end
mutual
def Rose.bump : Rose → Rose | .node n rs => .node (n + 1) (Rose.bumps rs)
def Rose.bumps : List Rose → List Rose | [] => [] | r :: rs => r.bump :: Rose.bumps rs
end
inductive Vec : Nat → Type | nil : Vec 0 | cons {n} : Nat → Vec n → Vec (n + 1)
def Vec.items {n} : Vec n → List Nat | .nil => [] | .cons a v => a :: v.items
def half : Nat → Nat | n + 2 => half n + 1 | _ => 0
"""
TRUE = {
    "mutual induction": "(r : Rose) : r.bump.size = r.size",
    "an indexed family": "{n} (v : Vec n) : v.items.length = n",
    "functional induction": "(n : Nat) : half n ≤ n",
    "a diagonal": "{α} (f : α → α → Bool) (g : Bool → Bool) : (∀ s, ∃ a, f a = s) → ∃ b, g b = b",
    "the laws of a record": "{α} (P : Preorder' α) (a b c : α) : P.le a b → P.le b c → P.le a c",
}
FALSE = {
    "subject expansion": "(t u : Term) (T : Ty) : t ⟶ u → u ∷ T → t ∷ T",
    "every term steps": "(t : Term) (T : Ty) : t ∷ T → ∃ u, t ⟶ u",
    "an indexed family": "{n} (v : Vec n) : v.items.reverse = v.items",
}


async def checked_proof(pool, source, name, **options):
    found = await prove(pool, source, name, **options)
    check = await pool.check(found.source)
    assert (found.kind, check.clean, check.messages) == ("proof", True, ()), found.text
    return found.text


@pytest.mark.parametrize("kind", LAWS)
async def test_a_known_law_gets_a_proof_without_warnings_or_idle_names(workbench, kind):
    theory, law = LAWS[kind]
    name = f"Expected.{law}"
    text = await checked_proof(workbench.pool, dict(statements(theory))[name], name)
    assert not re.search(r"rename_i|✝", text)


@pytest.mark.parametrize("kind", TRUE)
async def test_other_kinds_of_proof(workbench, kind):
    await checked_proof(workbench.pool, f"{OTHERS}theorem law {TRUE[kind]} := sorry\n", "law")


async def test_a_quick_try_finds_a_deep_derivation_among_many_theorems(workbench):
    source = dict(statements("hilbert"))["Expected.deduction"]
    crowd = "".join(
        f"theorem padded{n} {{Γ A}} (B) (h : Γ ⊢ A) : Γ ⊢ {'B ➝ ' * n}A :=\n"
        f"  {'Deriv.mp (Deriv.K _ _) <| ' * n}h\n"
        for n in range(1, 13)
    )
    source = source.replace("theorem deduction", f"{crowd}theorem deduction")
    await checked_proof(workbench.pool, source, "Expected.deduction", effort="quick")


async def test_a_hypothesis_about_two_relations_is_tested_without_a_fault(workbench):
    claim = "{α : Type} (r s) (a b : α) : (∀ x y, r x y → s x y) → Conv r a b → Conv s a b"
    theory = (THEORIES / "rewriting/Theory.lean").read_text(encoding="utf-8")
    source = f"{theory}open Rewriting\ntheorem law {claim} := sorry\n"
    await checked_proof(workbench.pool, source, "law", effort="quick")


async def test_an_induction_that_uses_no_hypothesis_is_written_as_cases(workbench):
    source = f"{OTHERS}theorem law (l : List Rose) : Rose.bumps l = [] → l = [] := sorry\n"
    text = await checked_proof(workbench.pool, source, "law")
    assert "cases l" in text and "induction" not in text


@pytest.mark.parametrize("kind", FALSE)
async def test_a_generated_derivation_becomes_a_disproof_that_the_judge_accepts(workbench, kind):
    theory = (THEORIES / "arith_lang/Theory.lean").read_text(encoding="utf-8")
    source = f"{theory}{OTHERS}open Arith\ntheorem law {FALSE[kind]} := sorry\n"
    found = await prove(workbench.pool, source, "law")
    verdict = await workbench.judge.rule(Challenge(source, ("law",)), found.source, disproof=True)
    assert (verdict.accepted, verdict.claim) == (True, "disproof"), found.source


async def test_a_counterexample_among_deep_derivations_is_made_small_enough_to_prove(workbench):
    source = dict(statements("regex"))["Expected.rev_rev"].rpartition("theorem rev_rev")[0]
    source += "theorem law (r u w) : Matches r (u ++ w) → Matches r.star u := sorry\n"
    found = await prove(workbench.pool, source, "Expected.law", effort="quick")
    assert found.kind == "disproof" and found.text.count("Re.char") < 8, found.text


async def test_a_predicate_under_a_quantifier_is_unfolded(workbench):
    source = dict(statements("mereology"))["Expected.atom_overlap"]
    found = await prove(workbench.pool, source, "Expected.atom_overlap", effort="quick")
    assert found.kind == "proof"


async def test_no_lemma_is_guessed_about_what_lean_generates(workbench, monkeypatch):
    monkeypatch.setattr("lean.prover.search._HEARTBEATS", (0, 16_000))
    source = """\
inductive T | a | b | c | d (t : T)
def peel : T → T | .d t => peel t | t => t
inductive Leaf : T → Prop | a : Leaf .a | b : Leaf .b
theorem law (t : T) : Leaf (peel t) := sorry
"""
    notes = []
    await prove(workbench.pool, source, "law", refute=False, say=notes.append)
    assert any(it.startswith("Lemma leaf_spec") for it in notes)
    assert not any("ctorIdx" in it for it in notes)
