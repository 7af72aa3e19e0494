namespace GaussSum

/-- The sum `1 + 2 + ⋯ + n`. -/
def triangle : Nat → Nat
  | 0 => 0
  | n + 1 => triangle n + (n + 1)

/-- The sum of the first `n` positive numbers is `n (n + 1) / 2`. -/
theorem MainTheorem (n : Nat) : 2 * triangle n = n * (n + 1) := by
  sorry

end GaussSum
