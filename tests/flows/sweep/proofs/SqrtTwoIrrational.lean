  induction q using Nat.strongRecOn generalizing p with
  | _ q ih =>
    intro h
    have even : ∀ a b : Nat, a * a = 2 * b → ∃ c, a = 2 * c := by
      intro a b hab
      have := Nat.mul_mod a a 2
      rcases Nat.mod_two_eq_zero_or_one a with r | r
      · exact ⟨a / 2, by omega⟩
      · rw [r] at this
        omega
    obtain ⟨a, rfl⟩ := even p _ h
    obtain ⟨b, rfl⟩ := even q (a * a) (by grind)
    exact ih b (by omega) a (by omega) (by grind)
