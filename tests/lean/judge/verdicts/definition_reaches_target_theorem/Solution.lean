theorem exists_large : ∃ n : Nat, 5 < n := ⟨6, by decide⟩

noncomputable def large : Nat := exists_large.choose

theorem main : 5 < large := exists_large.choose_spec
