namespace InfiniteRamsey

/-- A set of numbers is infinite when it has members beyond every bound. -/
def Infinite (s : Nat → Prop) : Prop := ∀ n, ∃ m, n < m ∧ s m

/-- However the pairs of numbers are given two colours, some infinite set has one colour only. -/
theorem MainTheorem (colour : Nat → Nat → Bool) :
    ∃ s c, Infinite s ∧ ∀ a b, s a → s b → a < b → colour a b = c := by
  sorry

end InfiniteRamsey
