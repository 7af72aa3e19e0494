namespace DrinkerParadox

/-- In any pub with a customer, there is someone such that if they drink, everyone drinks. -/
theorem MainTheorem {Pub : Type} [Nonempty Pub] (drinks : Pub → Prop) :
    ∃ x, drinks x → ∀ y, drinks y := by
  sorry

end DrinkerParadox
