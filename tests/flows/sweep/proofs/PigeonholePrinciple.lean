  induction n generalizing hole with
  | zero => exact absurd (fits 0 (by omega)) (by omega)
  | succ n ih =>
    by_cases shared : ∃ i, i ≤ n ∧ hole i = hole (n + 1)
    · obtain ⟨i, hi, same⟩ := shared
      exact ⟨i, n + 1, by omega, by omega, same⟩
    · have apart : ∀ i, i ≤ n → hole i ≠ hole (n + 1) := fun i hi h => shared ⟨i, hi, h⟩
      have last := fits (n + 1) (by omega)
      obtain ⟨i, j, less, hj, same⟩ :=
        ih (fun i => if hole i < hole (n + 1) then hole i else hole i - 1) fun i hi => by
          have := apart i hi
          have := fits i (by omega)
          split <;> omega
      have := apart i (by omega)
      have := apart j hj
      exact ⟨i, j, less, by omega, by split at same <;> split at same <;> omega⟩
