theorem other : 2 < 1 := by decide

theorem main : 1 < 2 := by decide
