import Theory

open Resolution

namespace Expected

theorem value_compl : ∀ (v : Nat → Bool) (l : Literal), value v (compl l) = !value v l := by sorry

theorem resolution_lemma : ∀ (v : Nat → Bool) (l : Literal) (C D : Clause), Satisfies v C → Satisfies v D → Satisfies v (resolvent l C D) := by sorry

theorem derives_mono : ∀ (F G : Formula) (C : Clause), F ⊆ G → F ⊢ C → G ⊢ C := by sorry

/-- Main. -/
theorem soundness : ∀ (F : Formula) (C : Clause), F ⊢ C → F ⊨ C := by sorry

theorem splitting : ∀ (F : Formula) (l : Literal), Satisfiable F ↔ Satisfiable (assign l F) ∨ Satisfiable (assign (compl l) F) := by sorry

theorem unit_rule : ∀ (F : Formula) (l : Literal), [l] ∈ F → (Satisfiable (assign l F) ↔ Satisfiable F) := by sorry

theorem pure_literal_rule : ∀ (F : Formula) (l : Literal), PureIn l F → (Satisfiable (assign l F) ↔ Satisfiable F) := by sorry

theorem lifting : ∀ (F : Formula) (l : Literal) (C : Clause), assign l F ⊢ C → ∃ D, F ⊢ D ∧ D ⊆ compl l :: C := by sorry

/-- Main. -/
theorem refutation_completeness : ∀ (F : Formula), ¬ Satisfiable F → F ⊢ [] := by sorry

theorem subsumption_theorem : ∀ (F : Formula) (C : Clause), F ⊨ C → ¬ Tautology C → ∃ D, F ⊢ D ∧ D ⊆ C := by sorry

end Expected
