import Theory

open BinaryArith

namespace Expected

theorem value_inc : ∀ (xs : Bits), value (inc xs) = value xs + 1 := by sorry

theorem value_encode : ∀ (n : Nat), value (encode n) = n := by sorry

theorem value_lt : ∀ (xs : Bits), value xs < 2 ^ xs.length := by sorry

/-- Main. -/
theorem value_add : ∀ (xs ys : Bits), value (add xs ys) = value xs + value ys := by sorry

/-- Main. -/
theorem value_mul : ∀ (xs ys : Bits), value (mul xs ys) = value xs * value ys := by sorry

theorem add_comm : ∀ (xs ys : Bits), add xs ys = add ys xs := by sorry

theorem canonical_inc : ∀ (xs : Bits), Canonical xs → Canonical (inc xs) := by sorry

theorem canonical_encode : ∀ (n : Nat), Canonical (encode n) := by sorry

theorem canonical_unique : ∀ (xs ys : Bits), Canonical xs → Canonical ys → value xs = value ys → xs = ys := by sorry

theorem encode_value : ∀ (xs : Bits), Canonical xs → encode (value xs) = xs := by sorry

end Expected
