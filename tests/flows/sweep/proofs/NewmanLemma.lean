  have append : ∀ {a b c}, Steps r a b → Steps r b c → Steps r a c := by
    intro a b c first second
    induction first with
    | refl => exact second
    | head step _ ih => exact .head step (ih second)
  intro a
  induction a using terminates.induction with
  | _ a ih =>
    intro b c toB toC
    cases toB with
    | refl => exact ⟨c, toC, .refl c⟩
    | head left restB =>
      cases toC with
      | refl => exact ⟨b, .refl b, .head left restB⟩
      | head right restC =>
        obtain ⟨d, leftD, rightD⟩ := locally _ _ _ left right
        obtain ⟨e, bE, dE⟩ := ih _ left _ _ restB leftD
        obtain ⟨f, eF, cF⟩ := ih _ right _ _ (append rightD dE) restC
        exact ⟨f, append bE eF, cF⟩
