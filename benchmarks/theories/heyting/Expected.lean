import Theory

open Logic

namespace Expected

theorem inf_le_left : ∀ {H : Type} [Brouwerian H] (a b : H), a ⊓ b ≤ a := by sorry

theorem inf_le_right : ∀ {H : Type} [Brouwerian H] (a b : H), a ⊓ b ≤ b := by sorry

theorem inf_comm : ∀ {H : Type} [Brouwerian H] (a b : H), a ⊓ b = b ⊓ a := by sorry

theorem inf_assoc : ∀ {H : Type} [Brouwerian H] (a b c : H), a ⊓ b ⊓ c = a ⊓ (b ⊓ c) := by sorry

theorem inf_top : ∀ {H : Type} [Brouwerian H] (a : H), a ⊓ ⊤ = a := by sorry

theorem le_iff_inf : ∀ {H : Type} [Brouwerian H] (a b : H), a ≤ b ↔ a ⊓ b = a := by sorry

theorem modus_ponens : ∀ {H : Type} [Brouwerian H] (a b : H), (a ⇨ b) ⊓ a ≤ b := by sorry

theorem imp_self : ∀ {H : Type} [Brouwerian H] (a : H), a ⇨ a = ⊤ := by sorry

theorem top_imp : ∀ {H : Type} [Brouwerian H] (a : H), ⊤ ⇨ a = a := by sorry

theorem le_imp : ∀ {H : Type} [Brouwerian H] (a b : H), b ≤ a ⇨ b := by sorry

theorem imp_eq_top : ∀ {H : Type} [Brouwerian H] (a b : H), a ⇨ b = ⊤ ↔ a ≤ b := by sorry

theorem curry : ∀ {H : Type} [Brouwerian H] (a b c : H), a ⊓ b ⇨ c = a ⇨ b ⇨ c := by sorry

theorem imp_inf : ∀ {H : Type} [Brouwerian H] (a b c : H), a ⇨ b ⊓ c = (a ⇨ b) ⊓ (a ⇨ c) := by sorry

theorem imp_mono : ∀ {H : Type} [Brouwerian H] (a b c : H), a ≤ b → c ⇨ a ≤ c ⇨ b := by sorry

theorem imp_anti : ∀ {H : Type} [Brouwerian H] (a b c : H), a ≤ b → b ⇨ c ≤ a ⇨ c := by sorry

end Expected
