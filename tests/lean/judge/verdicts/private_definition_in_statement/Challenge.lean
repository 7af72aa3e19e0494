private def three : Nat := 3

theorem main : three = 3 := sorry
