import Theory

open SessionTypes

namespace Expected

theorem dual_dual : ∀ (S : Session), dual (dual S) = S := by sorry

theorem session_inhabited : ∀ (S : Session), ∃ P, P ∷ S := by sorry

theorem wellTyped_swap : ∀ (P Q : Proc), WellTyped (P ∥ Q) → WellTyped (Q ∥ P) := by sorry

theorem finished_normal : ∀ (c d : Config), Finished c → ¬ c ⟶ d := by sorry

theorem determinism : ∀ (c d e : Config), c ⟶ d → c ⟶ e → d = e := by sorry

/-- Main. -/
theorem subject_reduction : ∀ (c d : Config), WellTyped c → c ⟶ d → WellTyped d := by sorry

theorem subject_reduction_steps : ∀ (c d : Config), WellTyped c → c ⟶* d → WellTyped d := by sorry

theorem progress : ∀ (c : Config), WellTyped c → Finished c ∨ ∃ d, c ⟶ d := by sorry

/-- Main. -/
theorem deadlock_freedom : ∀ (c d : Config), WellTyped c → c ⟶* d → ¬ Deadlocked d := by sorry

theorem termination : ∀ (c : Config), WellTyped c → ∃ d, c ⟶* d ∧ Finished d := by sorry

end Expected
