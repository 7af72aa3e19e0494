import Theory

open Subtyping

namespace Expected

theorem algo_refl : ∀ (T : Ty), T ≼ T := by sorry

/-- Main. -/
theorem algo_trans : ∀ (S T U : Ty), S ≼ T → T ≼ U → S ≼ U := by sorry

theorem algo_sound : ∀ (S T : Ty), S ≼ T → S <: T := by sorry

/-- Main. -/
theorem algo_complete : ∀ (S T : Ty), S <: T → S ≼ T := by sorry

theorem top_maximal : ∀ (T : Ty), ⊤ <: T → T = ⊤ := by sorry

theorem arrow_inversion : ∀ (S S' T T' : Ty), S ⇒ T <: S' ⇒ T' → S' <: S ∧ T <: T' := by sorry

theorem below_prod : ∀ (S T U : Ty), U <: S ⊗ T → U = ⊥ ∨ ∃ S' T', U = S' ⊗ T' ∧ S' <: S ∧ T' <: T := by sorry

theorem antisymmetry : ∀ (S T : Ty), S <: T → T <: S → S = T := by sorry

theorem dual_dual : ∀ (T : Ty), dual (dual T) = T := by sorry

theorem dual_antitone : ∀ (S T : Ty), S <: T → dual T <: dual S := by sorry

end Expected
