namespace PigeonholePrinciple

/-- If `n + 1` pigeons sit in `n` holes, two share a hole. -/
theorem MainTheorem (n : Nat) (hole : Nat → Nat) (fits : ∀ i, i ≤ n → hole i < n) :
    ∃ i j, i < j ∧ j ≤ n ∧ hole i = hole j := by
  sorry

end PigeonholePrinciple
