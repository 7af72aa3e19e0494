  induction n with
  | zero => rfl
  | succ n ih => grind [triangle]
