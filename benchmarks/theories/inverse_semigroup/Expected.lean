import Theory

open InvSemigroup

namespace Expected

theorem idempotent_mul_inv : ∀ {S : Type} [InverseSemigroup S] (a : S), Idempotent (a * a†) := by sorry

theorem idempotent_mul : ∀ {S : Type} [InverseSemigroup S] (e f : S), Idempotent e → Idempotent f → Idempotent (e * f) := by sorry

/-- Main. -/
theorem inverse_unique : ∀ {S : Type} [InverseSemigroup S] (a b c : S), Inverse a b → Inverse a c → b = c := by sorry

theorem inv_inv : ∀ {S : Type} [InverseSemigroup S] (a : S), (a†)† = a := by sorry

theorem inv_of_idempotent : ∀ {S : Type} [InverseSemigroup S] (e : S), Idempotent e → e† = e := by sorry

theorem inv_mul : ∀ {S : Type} [InverseSemigroup S] (a b : S), (a * b)† = b† * a† := by sorry

theorem below_trans : ∀ {S : Type} [InverseSemigroup S] (a b c : S), a ≼ b → b ≼ c → a ≼ c := by sorry

/-- Main. -/
theorem below_antisymm : ∀ {S : Type} [InverseSemigroup S] (a b : S), a ≼ b → b ≼ a → a = b := by sorry

theorem idempotent_of_below : ∀ {S : Type} [InverseSemigroup S] (a e : S), Idempotent e → a ≼ e → Idempotent a := by sorry

theorem congruent_trans : ∀ {S : Type} [InverseSemigroup S] (a b c : S), a ∼ b → b ∼ c → a ∼ c := by sorry

end Expected
