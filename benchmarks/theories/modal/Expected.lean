import Theory

open Modal

namespace Expected

theorem sat_dia : ∀ (F : Frame) (V : Nat → F.World → Prop) (w : F.World) (A : Formula), Sat F V w (◇A) ↔ ∃ v, F.rel w v ∧ Sat F V v A := by sorry

theorem valid_K : ∀ (F : Frame) (A B : Formula), F ⊨ □(A ➝ B) ➝ □A ➝ □B := by sorry

theorem valid_necessitation : ∀ (F : Frame) (A : Formula), F ⊨ A → F ⊨ □A := by sorry

theorem box_mono : ∀ (A B : Formula), Provable (A ➝ B) → Provable (□A ➝ □B) := by sorry

theorem valid_B : ∀ (F : Frame) (A : Formula), Symmetric F → F ⊨ A ➝ □◇A := by sorry

theorem valid_five : ∀ (F : Frame) (A : Formula), Euclidean F → F ⊨ ◇A ➝ □◇A := by sorry

theorem correspondence_T : ∀ (F : Frame), Reflexive F ↔ ∀ A, F ⊨ □A ➝ A := by sorry

theorem correspondence_four : ∀ (F : Frame), Transitive F ↔ ∀ A, F ⊨ □A ➝ □□A := by sorry

/-- Main. -/
theorem soundness : ∀ (F : Frame) (A : Formula), Provable A → F ⊨ A := by sorry

/-- Main. -/
theorem bisimulation_invariance : ∀ (F G : Frame) (V : Nat → F.World → Prop) (U : Nat → G.World → Prop) (Z : F.World → G.World → Prop) (w : F.World) (x : G.World) (A : Formula), Bisimulation F G V U Z → Z w x → (Sat F V w A ↔ Sat G U x A) := by sorry

end Expected
