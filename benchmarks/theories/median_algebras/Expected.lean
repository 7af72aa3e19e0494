import Theory

open MedianAlgebras

namespace Expected

theorem between_symm : ∀ {α : Type} [MedianAlgebra α] (a x b : α), Between a x b → Between b x a := by sorry

theorem between_antisymm : ∀ {α : Type} [MedianAlgebra α] (a x y : α), Between a x y → Between a y x → x = y := by sorry

theorem between_trans : ∀ {α : Type} [MedianAlgebra α] (a x y z : α), Between a x y → Between a y z → Between a x z := by sorry

/-- Main. -/
theorem median_unique : ∀ {α : Type} [MedianAlgebra α] (a b c x : α), Between a x b ∧ Between b x c ∧ Between a x c ↔ x = med a b c := by sorry

theorem med_distrib : ∀ {α : Type} [MedianAlgebra α] (a b c d e : α), med (med a b c) d e = med a (med b d e) (med c d e) := by sorry

theorem interval_convex : ∀ {α : Type} [MedianAlgebra α] (a b : α), Convex (Interval a b) := by sorry

theorem gate_unique : ∀ {α : Type} [MedianAlgebra α] (C : α → Prop) (x g h : α), Gate C x g → Gate C x h → g = h := by sorry

theorem gate_interval : ∀ {α : Type} [MedianAlgebra α] (a b x : α), Gate (Interval a b) x (med a x b) := by sorry

theorem gated_convex : ∀ {α : Type} [MedianAlgebra α] (C : α → Prop), Gated C → Convex C := by sorry

/-- Main. -/
theorem helly : ∀ {α : Type} [MedianAlgebra α] (C D E : α → Prop), Convex C → Convex D → Convex E → Meets C D → Meets D E → Meets C E → ∃ x, C x ∧ D x ∧ E x := by sorry

end Expected
