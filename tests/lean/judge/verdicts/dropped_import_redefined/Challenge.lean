import Lean.Data.Position

theorem main (p q : Lean.Position) : p = q := sorry
