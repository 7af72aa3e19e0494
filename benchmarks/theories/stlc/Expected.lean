import Theory

open Stlc

namespace Expected

theorem value_normal : ∀ (v t : Tm), Value v → ¬ v ⟶ t := by sorry

theorem determinism : ∀ (t u v : Tm), t ⟶ u → t ⟶ v → u = v := by sorry

theorem type_unique : ∀ (Γ : List Ty) (t : Tm) (A B : Ty), Typed Γ t A → Typed Γ t B → A = B := by sorry

theorem subst_shift : ∀ (k : Nat) (s t : Tm), subst k s (shift k t) = t := by sorry

theorem canonical_unit : ∀ (Γ : List Ty) (v : Tm), Typed Γ v .unit → Value v → v = .star := by sorry

theorem weakening_right : ∀ (Γ Δ : List Ty) (t : Tm) (A : Ty), Typed Γ t A → Typed (Γ ++ Δ) t A := by sorry

theorem weakening : ∀ (Γ : List Ty) (t : Tm) (A B : Ty), Typed Γ t A → Typed (B :: Γ) (shift 0 t) A := by sorry

theorem substitution : ∀ (Γ : List Ty) (s t : Tm) (A B : Ty), Typed (A :: Γ) t B → Typed Γ s A → Typed Γ (subst 0 s t) B := by sorry

/-- Main. -/
theorem progress : ∀ (t : Tm) (A : Ty), Typed [] t A → Value t ∨ ∃ u, t ⟶ u := by sorry

/-- Main. -/
theorem preservation : ∀ (Γ : List Ty) (t u : Tm) (A : Ty), Typed Γ t A → t ⟶ u → Typed Γ u A := by sorry

end Expected
