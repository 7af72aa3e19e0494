  induction a, b using Nat.gcd.induction with
  | H0 b => exact ⟨0, 1, by simp⟩
  | H1 a b _ ih =>
    obtain ⟨x, y, h⟩ := ih
    refine ⟨y - (b / a : Nat) * x, x, ?_⟩
    have division : ((b % a : Nat) : Int) + a * (b / a : Nat) = b := by
      exact_mod_cast Nat.mod_add_div b a
    rw [Nat.gcd_rec, h]
    generalize b % a = r at division
    generalize b / a = k at division
    grind
