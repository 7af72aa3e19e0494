theorem main : 1 < 2 := sorry
