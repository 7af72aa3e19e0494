theorem main : 2 > 1 := sorry
