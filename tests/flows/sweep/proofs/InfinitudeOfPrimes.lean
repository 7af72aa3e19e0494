  have factor : ∀ m, 2 ≤ m → ∃ p, Prime p ∧ p ∣ m := by
    intro m
    induction m using Nat.strongRecOn with
    | _ m ih =>
      intro two
      by_cases prime : ∀ d, d ∣ m → d = 1 ∨ d = m
      · exact ⟨m, ⟨two, prime⟩, Nat.dvd_refl m⟩
      · obtain ⟨d, hd⟩ := Classical.not_forall.mp prime
        obtain ⟨divides, proper⟩ := Classical.not_imp.mp hd
        have := Nat.le_of_dvd (by omega) divides
        have := Nat.pos_of_dvd_of_pos divides (by omega)
        obtain ⟨p, hp, hpd⟩ := ih d (by omega) (by omega)
        exact ⟨p, hp, Nat.dvd_trans hpd divides⟩
  have multiple : ∃ m, 0 < m ∧ ∀ d, 0 < d → d ≤ n → d ∣ m := by
    induction n with
    | zero => exact ⟨1, by omega, by omega⟩
    | succ n ih =>
      obtain ⟨m, positive, all⟩ := ih
      refine ⟨m * (n + 1), Nat.mul_pos positive (by omega), fun d hd small => ?_⟩
      by_cases last : d = n + 1
      · exact last ▸ Nat.dvd_mul_left _ _
      · exact Nat.dvd_trans (all d hd (by omega)) (Nat.dvd_mul_right _ _)
  obtain ⟨m, positive, all⟩ := multiple
  obtain ⟨p, hp, divides⟩ := factor (m + 1) (by omega)
  refine ⟨p, Nat.lt_of_not_le fun small => ?_, hp⟩
  have := hp.1
  have := Nat.le_of_dvd Nat.one_pos ((Nat.dvd_add_right (all p (by omega) small)).mp divides)
  omega
