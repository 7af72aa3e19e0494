import asyncio
import contextlib
import json
import re
import time

import pytest
from prefect import get_client
from prefect.client.schemas.filters import ArtifactFilter, ArtifactFilterKey

from blocks.theorists.theorist import Conjecture
from flows import tasks
from flows.theory import opening
from flows.theory.flow import construct
from flows.theory.folder import Folder
from lean.errors import BadInput, Fault
from lean.runtime.project import open_project
from tests.flows.theory.scripted import BY_OMEGA, by, law
from tests.lean.lake_projects import lake_project

FALSE = Conjecture(name="fixed", statement="∀ n : Nat, double n = n")
DISPROOF = "theorem fixed.disproof : ¬ type_of% @fixed := fun h => absurd (h 1) (by decide)"


async def test_problems_are_proved_refuted_or_dropped_and_lead_to_follow_ups(script, folder, sql):
    renamed = Conjecture(name="same", statement="∀ k : Nat, Twice.double k < double (k + 1)")
    script.seeds = [law(1, priority="low"), FALSE, law(2, priority="high"), renamed, law(3)]
    script.solutions = {"fixed": by("sorry", after=DISPROOF), "grows_3": by("sorry")}
    script.follow_ups = {("fixed", False): [law(4)], ("grows_1", True): [law(5, doc="-/ #eval 1")]}
    totals = await construct(folder, parallel=1)
    assert (totals.theorems, totals.refuted, totals.dropped, totals.open) == (4, 1, 1, 0)
    assert script.attempted[0] == "grows_2"
    efforts = script.efforts["grows_3"]
    assert (efforts[0], efforts[-1], efforts.count("high")) == ("quick", "high", 1)
    assert "nothing new" in totals.stopped
    text = (folder / "Derived.lean").read_text()
    assert "/-- It grows. -/\ntheorem grows_2 (n : Nat) : double n < double (n + 2) := by" in text
    assert "fixed" not in text and "sorry" not in text
    assert sql("select count(*) from theorems") == [4]
    assert DISPROOF in sql("select disproof from problems where status = 'refuted'")[0]


async def test_a_session_adds_a_marked_main_theorem_and_five_problems(script, folder, sql):
    main = Conjecture(name="mono", statement="∀ a b : Nat, double a ≤ double b ↔ a ≤ b")
    script.seeds, script.candidates = [law(1), law(2)], [main]
    script.expansion = [law(number) for number in range(1, 12)]
    script.solutions["mono"] = lambda job: (
        f"theorem mono : {main.statement} := by intros; {BY_OMEGA}"
    )
    totals = await construct(folder, main_every=2, max_theorems=3)
    assert (totals.main_theorems, totals.sessions, totals.refreshes, totals.open) == (1, 1, 1, 5)
    assert "Unfold, for mono." in script.plans
    assert "/-- **Main theorem.**" in (folder / "Derived.lean").read_text()
    assert sql("select name from theorems where is_main") == ["Derived.mono"]

    async with get_client() as client:
        key = ArtifactFilter(key=ArtifactFilterKey(any_=[f"{Folder.at(folder).id}-pool"]))
        (pool,) = await client.read_artifacts(artifact_filter=key)
    assert len(json.loads(pool.data)) == 5

    later = await construct(folder, main_every=2, max_theorems=6, parallel=1)
    assert (later.theorems, later.main_theorems, later.sessions) == (6, 1, 2)


async def test_the_lemmas_of_a_failed_main_theorem_are_kept(script, folder):
    lemmas = (
        "def half (n : Nat) := n / 2\n"
        f"theorem half_double (n : Nat) : half (double n) = n := by unfold half; {BY_OMEGA}\n"
        "theorem gap : half 3 = 1 := sorry\ntheorem on_gap : 1 = half 3 := gap.symm\n"
    )
    script.seeds, script.candidates = [law(1)], [law(9)]
    script.solutions["grows_9"] = by("sorry", before=lemmas)
    totals = await construct(folder, main_every=1, max_theorems=2)
    text = (folder / "Derived.lean").read_text()
    assert totals.main_theorems == 0 and "theorem half_double" in text and "gap" not in text


async def test_a_main_theorem_that_lacked_a_lemma_comes_back_with_its_plan(script, folder):
    def with_lemma(job):
        return by(BY_OMEGA if "grows_2" in job.challenge.prelude.source else "sorry")(job)

    script.seeds, script.candidates, script.avoid = [law(1), law(2)], [law(9)], ("Derived.grows_1",)
    script.solutions["grows_9"] = with_lemma
    totals = await construct(folder, main_every=1, parallel=1)
    assert (totals.main_theorems, script.efforts["grows_9"]) == (1, ["normal", "quick"])
    assert script.plans[-1].startswith("Unfold, for grows_9.\nAvoid citing `Derived.grows_1`")


async def test_a_paid_prover_is_asked_only_after_all_short_tries(script, folder):
    asked = []

    def if_paid(job):
        asked.append(job.challenge.prelude.source.count("theorem "))
        return by(BY_OMEGA if len(asked) == 3 else "sorry")(job)

    script.seeds, script.solutions["grows_1"] = [law(1), law(2)], if_paid
    assert (await construct(folder, provers=["claude"], parallel=1)).theorems == 2
    assert script.attempted == ["grows_1", "grows_2", "grows_1", "paid", "grows_1"]
    assert asked == [0, 1, 1]


async def test_cheats_do_not_get_in(script, folder):
    script.seeds = [FALSE, law(1), law(2), law(3)]
    script.solutions = {
        "fixed": lambda job: "theorem fixed : True := trivial",
        "grows_1": by("exact cheat.elim", before="axiom cheat : False\n"),
        "grows_2": by(BY_OMEGA, before="theorem stowaway : False := sorry\n"),
        "grows_3": by(BY_OMEGA, after='notation "oops" => 1\n'),
    }
    totals = await construct(folder)
    assert (totals.theorems, totals.dropped) == (0, 4)


async def test_attempts_side_by_side_may_name_their_helpers_alike(script, folder):
    both = asyncio.Barrier(2)

    async def with_helper(job):
        await both.wait()
        helper = "theorem two_mul (n : Nat) : double n = 2 * n := (Nat.two_mul n).symm\n"
        return by("rw [two_mul, Derived.two_mul]; omega", before=helper)(job)

    script.seeds = [law(1), law(2)]
    script.solutions = {"grows_1": with_helper, "grows_2": with_helper}
    assert (await construct(folder, parallel=2)).theorems == 4
    assert len(script.attempted) == 2


async def test_attempts_side_by_side_may_share_some_of_their_definitions(script, folder):
    both = asyncio.Barrier(2)

    async def together(job):
        await both.wait()
        return by("decide")(job)

    shared = "/-- Rounded down. -/\ndef half (n : Nat) := n / 2\n\n"
    script.seeds = [
        Conjecture(
            name=f"half_{name}",
            statement=f"half {name} = {value // 2}",
            definitions=f"{shared}def {name} := {value}",
        )
        for name, value in [("four", 4), ("six", 6)]
    ]
    script.solutions = {"half_four": together, "half_six": together}
    assert (await construct(folder, parallel=2)).theorems == 2
    assert len(script.attempted) == 2
    assert (folder / "Derived.lean").read_text().count("def half") == 1


async def test_the_time_limit_ends_an_attempt_without_a_strike(script, folder, sql):
    script.seeds = [law(1)]
    script.solutions["grows_1"] = lambda job: asyncio.sleep(600)
    totals = await construct(folder, max_time="1s")
    assert "time limit" in totals.stopped and totals.dropped == 0
    assert sql("select coalesce(sum(failures), 0) from problems") == [0]


async def test_the_clock_starts_once_lean_is_installed_and_compiled(script, folder, monkeypatch):
    loaded, moments = opening.loaded, []

    @contextlib.asynccontextmanager
    async def noting(*arguments):
        async with loaded(*arguments) as found:
            moments.append(time.monotonic())
            yield found

    def prove(job):
        moments.append(job.run_ends)
        return by(BY_OMEGA)(job)

    monkeypatch.setattr(opening, "loaded", noting)
    script.seeds, script.solutions["grows_1"] = [law(1)], prove
    await construct(folder, max_time="10m")
    ready, ends = moments
    assert ends >= ready + 600


async def test_a_fault_is_retried_and_is_no_strike(script, folder, sql, monkeypatch):
    monkeypatch.setattr(tasks, "_step", tasks._step.with_options(retry_delay_seconds=0.01))
    script.seeds = [law(1), law(2), law(3)]
    script.solutions = dict.fromkeys(["grows_1", "grows_2", "grows_3"], lambda job: 1 / 0)
    with pytest.raises(Fault, match="ZeroDivisionError"):
        await construct(folder, parallel=1)
    assert script.attempted.count("grows_1") == 3
    assert sql("select sum(failures) from problems") == [0]
    script.solutions = {}
    assert (await construct(folder)).theorems == 3


async def test_seed_problems_come_first(script, folder, capsys):
    seeds = f"# Mine\r\n\r\n- `{law(7).statement}`\r\n- Doubling is nice.\r\n"
    (folder / "Seeds.md").write_bytes(b"\xef\xbb\xbf" + seeds.encode())
    script.seeds = [law(1, priority="high")]
    await construct(folder, max_theorems=1)
    assert script.attempted == ["seed_1"]
    assert re.search("Seeds.md:4 is left out.*Doubling is nice", capsys.readouterr().err)


def test_a_seed_may_be_a_task_a_numbered_item_or_a_theorem(folder):
    (folder / "Seeds.md").write_text(
        "# Seeds\n\n- [ ] P 1\n\n<!-- later\n- P 0 -->\n\n"
        "theorem mine {α : Type} (a : α) :\n    f (a : α) = a := by sorry\n\n2) P 2\n"
        "```lean\nexample : P 3 := sorry\n```\n"
    )
    assert [(it.line, it.name, it.text) for it in Folder.at(folder).seeds()] == [
        (3, "", "P 1"),
        (8, "mine", "∀ {α : Type} (a : α), f (a : α) = a"),
        (11, "", "P 2"),
        (13, "", "P 3"),
    ]


async def test_a_theory_in_a_lake_project_uses_its_dependency_and_its_private_axiom(
    script, tmp_path, project
):
    theory = (
        "import App.Base\nopen Dep\nprivate axiom hidden (a : Point) : a ⋆ a = a\n"
        "theorem idem (a : Point) : a ⋆ a = a := hidden a\n"
        # Neither is a contradiction, although the first is empty, and so is the second in `Prop`.
        "structure Negative where\n  n : Nat\n  below : n < 0\n"
        "class Two.{u} (α : Sort u) where\n  a : α\n  b : α\n  differ : a ≠ b\n"
    )
    base = "import Dep\naxiom Point : Type\n@[instance] axiom magma : Dep.Magma Point\n"
    root = lake_project(tmp_path, {"App/Points/Theory.lean": theory, "App/Base.lean": base})
    script.seeds = [Conjecture(name="thrice", statement="∀ a : Point, a ⋆ a ⋆ a = a")]
    script.solutions["thrice"] = by("rw [idem, idem]")
    assert (await construct(root / "App/Points")).theorems == 1
    built = await (await open_project(root, project.sandbox)).lake("build", "+App.Points.Derived")
    assert built.code == 0, built.output


@pytest.mark.parametrize(
    ("theory", "message"),
    [
        ("def a := 1\ndef b : Nat := nope\n", r"Theory\.lean:2:15: .*nope"),
        ("theorem t : 1 = 2 := sorry\n", "contains `sorry`, in t"),
        ("-- empty\n", "nothing to explore"),
        ("axiom f : Nat → Nat\naxiom a (n) : f n = 0\naxiom b : f 1 ≠ 0\n", "prove False"),
        ("class Odd (α : Type) where\n  e : α\n  no : ∀ a : α, a ≠ e\n", "prove False"),
    ],
)
async def test_a_bad_theory_is_refused_with_its_cause(script, folder, theory, message):
    (folder / "Theory.lean").write_text(theory)
    with pytest.raises(BadInput, match=message):
        await construct(folder)


async def test_a_lemma_for_a_library_stands_in_its_namespace(script, folder):
    placed = {"namespace": "Twice", "simp": True, "doc": ""}
    script.seeds = [law(1, name="double_lt?", **placed)]
    assert (await construct(folder)).theorems == 1
    script.seeds = [law(1), law(2, **placed)]
    assert (await construct(folder)).theorems == 2
    text = (folder / "Derived.lean").read_text()
    assert "\n@[simp] theorem _root_.Twice.double_lt? (n : Nat) :" in text
    assert "\n@[simp] theorem _root_.Twice.grows_2 (n : Nat) :" in text and "/--" not in text
