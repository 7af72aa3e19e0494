import Theory

open EquationalLogic

namespace Expected

theorem subst_subst : ∀ (σ τ : Nat → Term) (t : Term), subst σ (subst τ t) = subst (fun x => subst σ (τ x)) t := by sorry

theorem eval_subst : ∀ (A : Algebra) (ρ : Nat → A.Carrier) (σ : Nat → Term) (t : Term), eval A ρ (subst σ t) = eval A (fun x => eval A ρ (σ x)) t := by sorry

theorem derives_of_mem : ∀ (E : List Equation) (e : Equation), e ∈ E → E ⊢ e := by sorry

theorem weakening : ∀ (E F : List Equation) (e : Equation), E ⊆ F → E ⊢ e → F ⊢ e := by sorry

theorem derives_subst : ∀ (E : List Equation) (σ : Nat → Term) (s t : Term), E ⊢ s ≐ t → E ⊢ subst σ s ≐ subst σ t := by sorry

theorem cut : ∀ (E : List Equation) (a e : Equation), E ⊢ a → a :: E ⊢ e → E ⊢ e := by sorry

theorem derives_nil : ∀ (s t : Term), [] ⊢ s ≐ t ↔ s = t := by sorry

theorem satisfies_product : ∀ (A B : Algebra) (e : Equation), Satisfies (product A B) e ↔ Satisfies A e ∧ Satisfies B e := by sorry

/-- Main. -/
theorem soundness : ∀ (E : List Equation) (e : Equation), E ⊢ e → E ⊨ e := by sorry

/-- Main. -/
theorem completeness : ∀ (E : List Equation) (e : Equation), E ⊨ e → E ⊢ e := by sorry

end Expected
