import Theory

open Hoare

namespace Expected

theorem strengthen_pre : ∀ (P P' Q : Assertion) (c : Com), P' ⊑ P → Triple P c Q → Triple P' c Q := by sorry

theorem valid_seq : ∀ (P Q R : Assertion) (c d : Com), Valid P c Q → Valid Q d R → Valid P (c ;; d) R := by sorry

theorem loop_exit : ∀ (b : State → Bool) (c : Com) (s t : State), Exec (Com.loop b c) s t → b t = false := by sorry

theorem valid_loop : ∀ (P : Assertion) (b : State → Bool) (c : Com), Valid (fun s => P s ∧ b s = true) c P → Valid P (Com.loop b c) (fun s => P s ∧ b s = false) := by sorry

theorem valid_iff_wp : ∀ (P Q : Assertion) (c : Com), Valid P c Q ↔ P ⊑ wp c Q := by sorry

theorem wp_mono : ∀ (P Q : Assertion) (c : Com), P ⊑ Q → wp c P ⊑ wp c Q := by sorry

theorem wp_seq : ∀ (Q : Assertion) (c d : Com) (s : State), wp (c ;; d) Q s ↔ wp c (wp d Q) s := by sorry

/-- Main. -/
theorem soundness : ∀ (P Q : Assertion) (c : Com), Triple P c Q → Valid P c Q := by sorry

theorem triple_wp : ∀ (Q : Assertion) (c : Com), Triple (wp c Q) c Q := by sorry

/-- Main. -/
theorem completeness : ∀ (P Q : Assertion) (c : Com), Valid P c Q → Triple P c Q := by sorry

end Expected
