import Theory

open Huntington

namespace Expected

theorem join_idem : ∀ (a : B), a ⊔ a = a := by sorry

theorem meet_idem : ∀ (a : B), a ⊓ a = a := by sorry

theorem join_top : ∀ (a : B), a ⊔ top = top := by sorry

theorem meet_bot : ∀ (a : B), a ⊓ bot = bot := by sorry

theorem join_absorb : ∀ (a b : B), a ⊔ a ⊓ b = a := by sorry

theorem meet_absorb : ∀ (a b : B), a ⊓ (a ⊔ b) = a := by sorry

theorem compl_compl : ∀ (a : B), aᶜᶜ = a := by sorry

theorem compl_unique : ∀ (a b : B), a ⊔ b = top → a ⊓ b = bot → b = aᶜ := by sorry

theorem compl_injective : ∀ (a b : B), aᶜ = bᶜ → a = b := by sorry

theorem join_assoc : ∀ (a b c : B), a ⊔ b ⊔ c = a ⊔ (b ⊔ c) := by sorry

theorem meet_assoc : ∀ (a b c : B), a ⊓ b ⊓ c = a ⊓ (b ⊓ c) := by sorry

theorem compl_join : ∀ (a b : B), (a ⊔ b)ᶜ = aᶜ ⊓ bᶜ := by sorry

theorem compl_meet : ∀ (a b : B), (a ⊓ b)ᶜ = aᶜ ⊔ bᶜ := by sorry

theorem meet_eq_iff : ∀ (a b : B), a ⊓ b = a ↔ a ⊔ b = b := by sorry

end Expected
