import Theory

open Exceptions

namespace Expected

theorem final_normal : ∀ (t t' : Term), Final t → ¬ t ⟶ t' := by sorry

theorem determinism : ∀ (t u v : Term), t ⟶ u → t ⟶ v → u = v := by sorry

theorem progress : ∀ (t : Term), Final t ∨ ∃ t', t ⟶ t' := by sorry

theorem size_step : ∀ (t t' : Term), t ⟶ t' → size t' < size t := by sorry

theorem eval_step : ∀ (t t' : Term), t ⟶ t' → eval t = eval t' := by sorry

theorem steps_handle : ∀ (a a' h : Term), a ⟶* a' → Term.handle a h ⟶* Term.handle a' h := by sorry

/-- Main. -/
theorem adequacy : ∀ (t : Term) (n : Nat), t ⟶* Term.num n ↔ eval t = some n := by sorry

theorem preservation : ∀ (t t' : Term), Safe t → t ⟶ t' → Safe t' := by sorry

theorem eval_of_safe : ∀ (t : Term), Safe t → ∃ n, eval t = some n := by sorry

/-- Main. -/
theorem exception_safety : ∀ (t : Term), Safe t → ¬ t ⟶* Term.raise := by sorry

end Expected
