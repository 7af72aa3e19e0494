theorem other : 2 < 1 := by decide
