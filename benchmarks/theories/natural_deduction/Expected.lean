import Theory

open Natural

namespace Expected

theorem imp_self : ∀ (Γ : List Form) (A : Form), Γ ⊢ A ⊃' A := by sorry

theorem weakening : ∀ (Γ Δ : List Form) (A : Form), Γ ⊆ Δ → Γ ⊢ A → Δ ⊢ A := by sorry

theorem imp_inversion : ∀ (Γ : List Form) (A B : Form), Γ ⊢ A ⊃' B → A :: Γ ⊢ B := by sorry

/-- Main. -/
theorem cut : ∀ (Γ : List Form) (A B : Form), Γ ⊢ A → A :: Γ ⊢ B → Γ ⊢ B := by sorry

theorem and_comm : ∀ (Γ : List Form) (A B : Form), Γ ⊢ A ⋏ B → Γ ⊢ B ⋏ A := by sorry

theorem syllogism : ∀ (Γ : List Form) (A B C : Form), Γ ⊢ A ⊃' B → Γ ⊢ B ⊃' C → Γ ⊢ A ⊃' C := by sorry

theorem double_neg_intro : ∀ (Γ : List Form) (A : Form), Γ ⊢ A → Γ ⊢ neg (neg A) := by sorry

theorem substitution : ∀ (s : Nat → Form) (Γ : List Form) (A : Form), Γ ⊢ A → Γ.map (subst s) ⊢ subst s A := by sorry

/-- Main. -/
theorem soundness : ∀ (Γ : List Form) (A : Form), Γ ⊢ A → Γ ⊨ A := by sorry

theorem consistency : ¬ [] ⊢ Form.bot := by sorry

end Expected
