structure Lean.Position

theorem main (p q : Lean.Position) : p = q := rfl
