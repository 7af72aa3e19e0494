namespace CantorTheorem

/-- No function from a type to its subsets is surjective. -/
theorem MainTheorem {α : Type} (f : α → α → Prop) : ¬ ∀ s : α → Prop, ∃ a, f a = s := by
  sorry

end CantorTheorem
