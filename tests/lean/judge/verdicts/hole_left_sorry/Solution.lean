def answer : Nat := sorry

theorem main : 1 < 2 := by decide
