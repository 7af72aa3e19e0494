  have gauss : ∀ n, 2 * sum (fun k => k) n = n * (n + 1) := by
    intro n
    induction n <;> grind [sum]
  induction n with
  | zero => rfl
  | succ n ih =>
    have := gauss n
    simp only [sum, ih]
    grind
