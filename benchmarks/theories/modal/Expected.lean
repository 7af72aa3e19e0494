import Theory

open Modal

namespace Expected

theorem imp_self : ∀ (A : Formula), ⊢ A ➝ A := by sorry

theorem box_mono : ∀ (A B : Formula), ⊢ A ➝ B → ⊢ □A ➝ □B := by sorry

theorem forces_dia : ∀ {W : Type} (R : W → W → Prop) (V : Nat → W → Prop) (w : W) (A : Formula), Forces R V w (◇A) ↔ ∃ v, R w v ∧ Forces R V v A := by sorry

theorem valid_box : ∀ {W : Type} (R : W → W → Prop) (A : Formula), R ⊨ A → R ⊨ □A := by sorry

theorem valid_T : ∀ {W : Type} (R : W → W → Prop) (A : Formula), Reflexive R → R ⊨ □A ➝ A := by sorry

theorem valid_B : ∀ {W : Type} (R : W → W → Prop) (A : Formula), Symmetric R → R ⊨ A ➝ □◇A := by sorry

theorem reflexive_of_T : ∀ {W : Type} (R : W → W → Prop), (∀ A, R ⊨ □A ➝ A) → Reflexive R := by sorry

/-- Main. -/
theorem transitive_iff_four : ∀ {W : Type} (R : W → W → Prop), Transitive R ↔ ∀ A, R ⊨ □A ➝ □□A := by sorry

/-- Main. -/
theorem soundness : ∀ {W : Type} (R : W → W → Prop) (A : Formula), ⊢ A → R ⊨ A := by sorry

theorem consistency : ¬ ⊢ ⊥ := by sorry

end Expected
