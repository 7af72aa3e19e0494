"""The symbolic prover on whole files, with the judge's word on what it leaves."""

import time

from blocks.provers.prover import Job
from blocks.provers.symbolic import SymbolicProver
from lean.syntax.targets import challenge_of

SEVERAL = """\
namespace Outer
section
variable {α : Type} (f : α → α)

/-- Its `:= sorry` is only words. -/
theorem first (h : ∀ x, f (f x) = x) (a b : α) (same : f a = f b) : a = b := sorry

end

private theorem second : ∀ n : Nat, n < n + 2
  | 0 => by decide
  | _ + 1 => sorry
end Outer

open Outer in
theorem Other.third (l : List Nat) : l.reverse.length = l.length := by sorry -- the end
"""


async def worked(workbench, trace, folder, source, **guidance):
    challenge = await challenge_of(workbench.pool, source)
    job = Job(challenge, folder, workbench, trace, time.monotonic() + 600, "memory", **guidance)
    job.solution.write_text(source, encoding="utf-8")
    await SymbolicProver(effort="normal").work(job)
    solution = job.solution.read_text(encoding="utf-8")
    return solution, await workbench.judge.rule(challenge, solution, disproof=True)


async def test_only_the_proofs_of_a_file_change(workbench, trace, tmp_path):
    solution, verdict = await worked(workbench, trace, tmp_path, SEVERAL)
    assert (verdict.accepted, verdict.claim) == (True, "proof"), solution
    assert solution.startswith(SEVERAL[: SEVERAL.index("sorry\n")])
    assert solution.endswith(" -- the end\n")
    said = "\n".join(entry.text for entry in await trace.recorder.transcript(trace.id))
    assert "Other.third: proof" in said


async def test_a_false_theorem_in_a_namespace_is_refuted(workbench, trace, tmp_path):
    source = "namespace A\ntheorem B.wrong (l : List Nat) : l.reverse = l := by\n  sorry\nend A\n"
    solution, verdict = await worked(workbench, trace, tmp_path, source)
    assert (verdict.accepted, verdict.claim) == (True, "disproof"), solution


async def test_a_library_lemma_that_the_plan_names_is_used(workbench, trace, tmp_path):
    source = "theorem t (a b : Nat) : a.gcd b ∣ a.lcm b := sorry\n"
    plan = "Use Nat.dvd_trans, `Nat.gcd_dvd_left` and Nat.dvd_lcm_left, e.g. no_such_lemma too."
    solution, verdict = await worked(workbench, trace, tmp_path, source, plan=plan)
    assert verdict.accepted
    assert "Nat.gcd_dvd_left" in solution


async def test_a_lemma_that_the_plan_shuns_is_a_last_resort(workbench, trace, tmp_path):
    source = (
        "theorem old (f : Nat → Nat) (h : ∀ x, f x = x) (a) : f (f a) = a := by rw [h, h]\n"
        "theorem new (f : Nat → Nat) (h : ∀ x, f x = x) (a) : f (f a) = a := sorry\n"
        "axiom p : Prop\naxiom only_way : p\ntheorem other : p := sorry\n"
    )
    avoid = ("old", "only_way")
    solution, verdict = await worked(workbench, trace, tmp_path, source, avoid=avoid)
    assert verdict.accepted
    assert (solution.count("old"), solution.count("only_way")) == (1, 2)
