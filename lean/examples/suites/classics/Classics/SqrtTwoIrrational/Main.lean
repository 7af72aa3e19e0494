namespace SqrtTwoIrrational

/-- No fraction has the square 2. -/
theorem MainTheorem (p q : Nat) (positive : 0 < q) : p * p ≠ 2 * (q * q) := by
  sorry

end SqrtTwoIrrational
