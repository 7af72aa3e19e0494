"""A scripted Claude, through the real SDK, develops a concept in the Lambek calculus."""

import asyncio
import shutil
from pathlib import Path

import pytest

from flows.theory.flow import construct
from flows.theory.steps import proving
from prompts.loader import load
from tests.messages.script import answer, say, solve, use
from tests.messages.server import serving

THEORY = Path(__file__).parents[3] / "benchmarks/theories/lambek/Theory.lean"
PAPER = "# Counting\n\nA sequent is balanced if every atom has the same count on both sides.\n"
BALANCED = """\
/-- Each atom counts the same on both sides. -/
def Balanced (Γ : List Tp) (A : Tp) : Prop := ∀ p, totalCount p Γ = count p A"""
SEEDS = [
    {
        "name": "balanced_self",
        "statement": "∀ A, Balanced [A] A",
        "definitions": BALANCED,
        "source": "paper.md, § Counting",
    },
    {"name": "balanced_over", "statement": "∀ Γ A B, Balanced Γ A → Balanced (B ⧸ A :: Γ) B"},
]
MAIN = {
    "name": "long_sentences",
    "statement": '∀ n : Nat, ∃ Γ, n < Γ.length ∧ Balanced Γ (.atom "s") ∧ Γ ⇒ .atom "s"',
}
HELPER = """\
theorem apply_over {Γ A p} (d : Γ ⇒ A) : (.atom p ⧸ A :: Γ) ⇒ .atom p := by
  simpa using Derives.overL (Δ := []) (Θ := []) d .ax
"""
PROOFS = {
    "balanced_self": "simp [Balanced, totalCount]",
    "balanced_over": "grind [Balanced, totalCount, count]",
    "long_sentences": """induction n with
  | zero => exact ⟨[.atom "s"], by simp, balanced_self _, .ax⟩
  | succ n ih =>
    obtain ⟨Γ, long, b, d⟩ := ih
    exact ⟨_, by simpa using long, balanced_over _ _ _ b, apply_over d⟩""",
}
ROLES = ["seeder", "main_theorem_suggester", "main_theorem_planner", "post_theorem_expander"]


def role_of(asked):
    return next((it for it in ROLES if asked.opening.startswith(load(f"{it}.md"))), asked.shape)


def model(asked, killed):
    match role_of(asked):
        case "seeder":
            is_first = "Balanced" not in asked.opening
            return answer(conjectures=SEEDS if is_first else [])
        case "main_theorem_suggester":
            assert BALANCED in asked.section("definitions")
            return answer(conjecture=MAIN)
        case "main_theorem_planner":
            return answer(plan="Put one more modifier in front.")
        case "post_theorem_expander" | "Proposals":
            return answer(conjectures=[])
        case "Ratings":
            return answer(ratings=[])
        case "Revision":
            section = {"title": "Balance", "introduction": "Counts.", "theorems": [MAIN["name"]]}
            return answer(sections=[section])
    challenge = asked.section("challenge")
    name = next(it for it in PROOFS if f"theorem {it}" in challenge)
    if name != MAIN["name"]:
        return solve(challenge.replace("sorry", PROOFS[name]))
    if asked.turn == 0:
        return use("write_file", text=HELPER + challenge)
    return solve(HELPER + challenge.replace("sorry", PROOFS[name])) if killed else HANG


HANG = say("Now the induction.").but(fault="hang")


@pytest.mark.long
async def test_a_concept_is_defined_used_in_a_session_and_outlasts_a_kill(
    flow_cli, prefect, tmp_path, sql, monkeypatch
):
    shutil.copy(THEORY, tmp_path)
    (tmp_path / "materials").mkdir()
    (tmp_path / "materials/paper.md").write_text(PAPER)
    (tmp_path / "materials/scan.pdf").write_text("not a PDF")
    derived, killed = tmp_path / "Derived.lean", []
    options = "--theorist claude --prover claude --main-every 2 --max-theorems 3 --parallel 1"
    with serving(monkeypatch, lambda asked: model(asked, killed)) as server:
        flow_cli.env |= server.env
        with flow_cli.fork("construct", tmp_path, *options.split()) as run:
            while run.poll() is None and not server.hanging.is_set():
                await asyncio.sleep(0.05)
            run.kill()
            told = run.stderr.read()
        assert server.hanging.is_set(), told
        killed.append(len(server.asked))
        assert BALANCED in derived.read_text() and MAIN["name"] not in derived.read_text()
        monkeypatch.setattr(proving, "HEAD_START", 0)
        totals = await construct(tmp_path, "claude", ["claude"], main_every=2, max_theorems=3)

    assert (totals.theorems, totals.main_theorems, totals.sessions) == (4, 1, 1)
    before, after = server.asked[: killed[0]], server.asked[killed[0] :]
    assert "same count on both sides" in before[0].section("literature")
    assert told.count("materials/scan.pdf") == 1
    # The prover goes on in its conversation, and nothing that was answered is asked again.
    assert after[0].turn == 1 and not {*map(role_of, after)} & {*ROLES[:3]}
    text = derived.read_text()
    assert text.count(BALANCED) == 1 and text.index("## Balance") < text.index(BALANCED)
    assert "(From paper.md, § Counting.)" in text
    assert "Derived.Balanced" in sql("select uses from theorems where is_main")[0]

    (tmp_path / "Theory.lean").write_text(THEORY.read_text().replace("totalCount", "sumCount"))
    assert (await construct(tmp_path, max_theorems=0)).theorems == 0
    assert BALANCED in (tmp_path / "Fallen.txt").read_text()
    assert "Balanced" not in derived.read_text()
