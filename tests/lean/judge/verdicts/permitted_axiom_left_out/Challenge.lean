axiom granted : 1 = 1

theorem main : 1 < 2 := sorry
