import Theory

open Heyting

namespace Expected

theorem modus_ponens : ∀ {H : Type} [Lattice H] [Implication H] (x y : H), x ⊓ (x ⇨ y) ≤ y := by sorry

theorem imp_eq_top : ∀ {H : Type} [Lattice H] [Implication H] (x y : H), x ⇨ y = ⊤ ↔ x ≤ y := by sorry

theorem currying : ∀ {H : Type} [Lattice H] [Implication H] (x y z : H), x ⊓ y ⇨ z = x ⇨ y ⇨ z := by sorry

/-- Main. -/
theorem distributivity : ∀ {H : Type} [Lattice H] [Implication H] (x y z : H), x ⊓ (y ⊔ z) = x ⊓ y ⊔ x ⊓ z := by sorry

theorem neg_antitone : ∀ {H : Type} [Lattice H] [Implication H] (x y : H), x ≤ y → ∼y ≤ ∼x := by sorry

theorem le_double_neg : ∀ {H : Type} [Lattice H] [Implication H] (x : H), x ≤ ∼∼x := by sorry

theorem triple_neg : ∀ {H : Type} [Lattice H] [Implication H] (x : H), ∼∼∼x = ∼x := by sorry

theorem de_morgan : ∀ {H : Type} [Lattice H] [Implication H] (x y : H), ∼(x ⊔ y) = ∼x ⊓ ∼y := by sorry

theorem regular_of_complemented : ∀ {H : Type} [Lattice H] [Implication H] (x : H), Complemented x → Regular x := by sorry

/-- Main. -/
theorem double_neg_inf : ∀ {H : Type} [Lattice H] [Implication H] (x y : H), ∼∼(x ⊓ y) = ∼∼x ⊓ ∼∼y := by sorry

end Expected
