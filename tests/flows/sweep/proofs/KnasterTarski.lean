  let s := fun a => L.le (f a) a
  have below : L.le (f (L.inf s)) (L.inf s) :=
    L.le_inf _ _ fun a ha => L.trans _ _ _ (monotone _ _ (L.inf_le s a ha)) ha
  refine ⟨L.inf s, L.antisymm _ _ below (L.inf_le s _ (monotone _ _ below)), fun q hq => ?_⟩
  exact L.inf_le s q (by simp only [s, hq, L.refl])
