import Lean.Data.Position

theorem main : Nonempty Lean.Position := ⟨⟨0, 0⟩⟩
