module

public def secret : Nat := 7

public theorem secret_pos : 0 < secret := by decide
