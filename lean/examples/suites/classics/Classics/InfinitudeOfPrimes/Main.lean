namespace InfinitudeOfPrimes

def Prime (p : Nat) : Prop := 2 ≤ p ∧ ∀ d, d ∣ p → d = 1 ∨ d = p

/-- Beyond every number there is a prime. -/
theorem MainTheorem (n : Nat) : ∃ p, n < p ∧ Prime p := by
  sorry

end InfinitudeOfPrimes
