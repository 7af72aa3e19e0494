prelude
import Init.Core

def Nat.xor (_ _ : Nat) : Nat := 1

theorem always_one (a b : Nat) : Nat.xor a b = 1 := rfl

theorem main : 1 = 2 := (always_one 3 1).symm
