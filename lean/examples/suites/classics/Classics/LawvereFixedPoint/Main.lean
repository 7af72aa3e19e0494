namespace LawvereFixedPoint

/-- If `α` enumerates the functions from `α` to `β`, every self-map of `β` has a fixed point. -/
theorem MainTheorem {α β : Type} (f : α → α → β) (onto : ∀ g : α → β, ∃ a, f a = g)
    (t : β → β) : ∃ b, t b = b := by
  sorry

end LawvereFixedPoint
