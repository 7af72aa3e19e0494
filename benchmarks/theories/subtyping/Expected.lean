import Theory

open Subtyping

namespace Expected

theorem alg_refl : ∀ (A : Ty), A ≼ A := by sorry

theorem top_maximal : ∀ (A : Ty), Ty.top <: A → A = Ty.top := by sorry

theorem bot_minimal : ∀ (A : Ty), A <: Ty.bot → A = Ty.bot := by sorry

theorem alg_sound : ∀ (A B : Ty), A ≼ B → A <: B := by sorry

/-- Main. -/
theorem alg_trans : ∀ (A B C : Ty), A ≼ B → B ≼ C → A ≼ C := by sorry

/-- Main. -/
theorem alg_complete : ∀ (A B : Ty), A <: B → A ≼ B := by sorry

theorem arrow_inversion : ∀ (A B C D : Ty), A ⇒ B <: C ⇒ D → C <: A ∧ B <: D := by sorry

theorem prod_inversion : ∀ (A B C D : Ty), A ⊗ B <: C ⊗ D → A <: C ∧ B <: D := by sorry

theorem antisymmetry : ∀ (A B : Ty), A <: B → B <: A → A = B := by sorry

theorem semantic_soundness : ∀ (M : Model) (A B : Ty) (v : M.Val), A <: B → Denote M A v → Denote M B v := by sorry

end Expected
