def witness : Empty := sorry

theorem main : 1 < 2 := sorry
