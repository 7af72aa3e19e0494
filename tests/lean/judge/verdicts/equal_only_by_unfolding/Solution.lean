theorem main : 1 < 2 := by decide
