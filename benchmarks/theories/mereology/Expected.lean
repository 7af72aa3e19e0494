import Theory

open Mereology

namespace Expected

theorem properPart_trans : ∀ (α : Type) [Ground α] (x y z : α), x ≺ y → y ≺ z → x ≺ z := by sorry

theorem overlap_mono : ∀ (α : Type) [Ground α] (x y z : α), x ≼ y → z ○ x → z ○ y := by sorry

theorem atom_overlap : ∀ (α : Type) [Ground α] (x y : α), Atom x → (x ○ y ↔ x ≼ y) := by sorry

theorem weak_supplementation : ∀ (α : Type) [Extensional α] (x y : α), x ≺ y → ∃ z, z ≺ y ∧ Disjoint z x := by sorry

theorem part_iff_overlap : ∀ (α : Type) [Extensional α] (x y : α), x ≼ y ↔ ∀ z, z ○ x → z ○ y := by sorry

/-- Main. -/
theorem extensionality : ∀ (α : Type) [Extensional α] (x y : α), ¬ Atom x → (∀ z, z ≺ x ↔ z ≺ y) → x = y := by sorry

theorem fusion_unique : ∀ (α : Type) [Extensional α] (φ : α → Prop) (x y : α), Fusion φ x → Fusion φ y → x = y := by sorry

/-- Main. -/
theorem fusion_least_upper_bound : ∀ (α : Type) [Extensional α] (φ : α → Prop) (z u : α), Fusion φ z → (z ≼ u ↔ ∀ x, φ x → x ≼ u) := by sorry

theorem product_exists : ∀ (α : Type) [General α] (x y : α), x ○ y → ∃ z, Product x y z := by sorry

theorem complement_exists : ∀ (α : Type) [General α] (x y : α), ¬ y ≼ x → ∃ z, Complement x z := by sorry

end Expected
