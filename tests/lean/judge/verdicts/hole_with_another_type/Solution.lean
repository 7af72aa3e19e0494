def answer : Int := 3

theorem main : 1 < 2 := by decide
