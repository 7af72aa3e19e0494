import Lean.Data.Position

theorem main : Nonempty Lean.Position := sorry
