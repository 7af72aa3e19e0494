theorem exists_large : ∃ n : Nat, 5 < n := sorry

noncomputable def large : Nat := exists_large.choose

theorem main : 5 < large := sorry
