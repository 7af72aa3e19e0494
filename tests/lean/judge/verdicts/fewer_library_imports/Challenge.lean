import Lean.Data.Position

theorem main : 1 < 2 := sorry
