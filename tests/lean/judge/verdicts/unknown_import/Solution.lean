import Nowhere.Special

theorem main : 1 < 2 := by decide
