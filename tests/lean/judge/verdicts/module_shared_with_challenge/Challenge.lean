module

public import Defs

public theorem main : 0 < secret := sorry
