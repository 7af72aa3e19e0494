import Solution.Lemmas

theorem main : 1 < 2 := by decide
