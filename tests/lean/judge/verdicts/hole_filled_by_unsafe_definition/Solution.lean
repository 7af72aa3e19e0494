unsafe def witness : Empty := witness

theorem main : 1 < 2 := by decide
