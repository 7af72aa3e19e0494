"""A definition's life: proposed, in the file with its first theorem, or gone."""

from blocks.theorists.theorist import Conjecture
from flows.theory.flow import construct
from tests.flows.theory.scripted import TRIPLED, by

HALF = "/-- Rounded down. -/\ndef half (n : Nat) : Nat := n / 2"
BY_HALF = by("simp only [half, double] <;> omega")


def about(name, statement, definitions=""):
    return Conjecture(name=name, statement=statement, definitions=definitions)


async def test_a_definition_enters_with_its_first_theorem_and_one_without_any_does_not(
    script, folder
):
    wrong, right = (f"def third (n : Nat) : Nat := n / {by}" for by in (4, 3))
    thirds = about("third_three", "third 3 = 1", wrong)
    script.seeds = [
        about("half_lt", "∀ n, half n < n", HALF),
        about("half_double", "∀ n, half (double n) = n"),
        about("hard", "∀ n, quarter n ≤ n", "def quarter (n : Nat) := half (half n)"),
        thirds,
    ]
    disproof = "theorem third_three.disproof : ¬ type_of% @third_three := by decide"

    def third(job):
        is_right = right in job.challenge.prelude.source
        return (by("decide") if is_right else by("sorry", after=disproof))(job)

    script.solutions = dict.fromkeys(["half_lt", "hard"], by("sorry"))
    script.solutions |= {"half_double": BY_HALF, "third_three": third}
    script.follow_ups = {("third_three", False): [about("third_three", "third 3 = 1", right)]}
    totals = await construct(folder, parallel=1)
    assert (totals.theorems, totals.refuted, totals.dropped) == (2, 1, 2)
    text = (folder / "Derived.lean").read_text()
    assert text.count(HALF) == 1 and text.index(HALF) < text.index("theorem half_double")
    assert right in text and wrong not in text and "quarter" not in text


async def test_a_problem_follows_the_users_edit_of_its_definition(script, folder):
    script.seeds = [about("half_le", "∀ n, half n ≤ n", HALF), about("half_two", "half 2 = 1")]
    script.solutions = dict.fromkeys(["half_le", "half_two"], by("simp only [half] <;> omega"))
    await construct(folder, max_theorems=1, parallel=1)
    derived = folder / "Derived.lean"
    derived.write_text(derived.read_text().replace("n / 2", "2 * n / 4"))
    assert (await construct(folder)).theorems == 2 and derived.read_text().count("def half") == 1


async def test_definitions_are_judged_again_when_the_theory_changes(script, folder, sql):
    script.seeds = [
        about("half_double", "∀ n, half (double n) = n", HALF),
        about("big_two", "Big 2", "def Big (n : Nat) : Prop := double n = 4"),
        about("quad_le", "∀ n, n ≤ quad n", "def quad (n : Nat) := double (double n)"),
        about("huge", "¬ Huge 0", "def Huge (n : Nat) : Prop := 9 < double n"),
        about("half_le", "∀ n, half n ≤ n"),
    ]
    script.solutions = {"half_double": BY_HALF, "big_two": by("rfl")}
    await construct(folder, max_theorems=2, parallel=1)
    (folder / "Theory.lean").write_text(TRIPLED)
    assert (await construct(folder, max_theorems=0)).theorems == 0
    assert "def " not in (folder / "Derived.lean").read_text()
    assert sql("select name from problems where status = 'dropped'") == ["huge"]

    script.seeds, script.solutions = (
        [],
        {"half_le": BY_HALF, "quad_le": by("simp [quad, double]; omega")},
    )
    assert (await construct(folder, max_theorems=2, parallel=1)).theorems == 2
    text = (folder / "Derived.lean").read_text()
    assert HALF in text and "quad_le" in text and "def quad" not in text
