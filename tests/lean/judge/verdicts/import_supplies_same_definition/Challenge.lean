structure Lean.Position where
  line : Nat
  column : Nat

theorem main : Nonempty Lean.Position := sorry
