"""The real comparator, where it is on PATH with `landrun` and `lean4export`."""

import shutil

import pytest

from lean.errors import BadInput
from lean.judge import comparator
from lean.runtime.user_modules import compile_file
from lean.syntax.challenge import Challenge

pytestmark = pytest.mark.skipif(not shutil.which("comparator"), reason="comparator is not on PATH")

STATEMENT = "instance : Add Bool := ⟨xor⟩\ntheorem t (b : Bool) : b + b = false := "
CHALLENGE = Challenge(STATEMENT + "sorry", ("t",))


@pytest.mark.parametrize(
    ("solution", "reason"),
    [
        (STATEMENT + "by cases b <;> rfl", "ok"),
        (STATEMENT + "sorry", "illegal_axiom"),
        (STATEMENT, "build_failed"),
        ("theorem t : True := trivial", "statement_mismatch"),
        ("", "missing_theorem"),
    ],
)
async def test_comparators_answer_becomes_a_verdict(project, solution, reason):
    verdict = await comparator.rule(project, CHALLENGE, solution)
    assert (verdict.reason, verdict.judge) == (reason, "comparator")


async def test_comparator_sees_the_library_own_modules_and_disproofs(project, tmp_path):
    (tmp_path / "Theory.lean").write_text("def Single.{u} (α : Sort u) := ∀ a b : α, a = b")
    (tmp_path / "compiled").mkdir()
    project = (await compile_file(project, tmp_path / "Theory.lean", tmp_path / "compiled")).project
    source = "import Theory\nnamespace N\ntheorem t.{u} (α : Sort u) : Single α := sorry\n"
    solution = f"import Lemmas\n{source}theorem t.disproof : ¬ type_of% @t.{{1}} := (two <| · Bool)"
    modules = {"Lemmas": "import Theory\ntheorem two : ¬ Single Bool := (nomatch · true false)"}
    challenge = Challenge(source, ("N.t",))
    verdict = await comparator.rule(project, challenge, solution, modules, disproof=True)
    assert (verdict.reason, verdict.claim) == ("ok", "disproof")


async def test_a_challenge_that_comparator_cannot_build_is_bad_input(project):
    with pytest.raises(BadInput, match="the challenge"):
        await comparator.rule(project, Challenge("theorem t :", ("t",)), "")
