import Theory

open Combinators

namespace Expected

theorem reds_trans : ∀ (s t u : Term), Reds s t → Reds t u → Reds s u := by sorry

theorem reds_left : ∀ (f g a : Term), Reds f g → Reds (f ⬝ a) (g ⬝ a) := by sorry

theorem reds_app : ∀ (f g a b : Term), Reds f g → Reds a b → Reds (f ⬝ a) (g ⬝ b) := by sorry

theorem identity : ∀ (t : Term), Reds (I ⬝ t) t := by sorry

theorem par_of_red : ∀ (s t : Term), Red s t → Par s t := by sorry

theorem reds_of_par : ∀ (s t : Term), Par s t → Reds s t := by sorry

theorem normal_reds : ∀ (s t : Term), Normal s → Reds s t → s = t := by sorry

/-- Main. -/
theorem diamond : ∀ (s t u : Term), Par s t → Par s u → ∃ v, Par t v ∧ Par u v := by sorry

theorem typed_identity : ∀ (A : Ty), Typed I (A ⇒ A) := by sorry

/-- Main. -/
theorem subject_reduction : ∀ (s t : Term) (A : Ty), Typed s A → Red s t → Typed t A := by sorry

end Expected
