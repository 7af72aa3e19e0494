namespace BezoutIdentity

/-- The greatest common divisor is an integer combination of its arguments. -/
theorem MainTheorem (a b : Nat) : ∃ x y : Int, (Nat.gcd a b : Int) = a * x + b * y := by
  sorry

end BezoutIdentity
