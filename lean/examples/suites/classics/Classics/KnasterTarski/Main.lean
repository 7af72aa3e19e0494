namespace KnasterTarski

/-- A partial order in which every subset has a greatest lower bound. -/
structure CompleteLattice (α : Type) where
  le : α → α → Prop
  refl : ∀ a, le a a
  trans : ∀ a b c, le a b → le b c → le a c
  antisymm : ∀ a b, le a b → le b a → a = b
  inf : (α → Prop) → α
  inf_le : ∀ s a, s a → le (inf s) a
  le_inf : ∀ s b, (∀ a, s a → le b a) → le b (inf s)

/-- A monotone self-map of a complete lattice has a least fixed point. -/
theorem MainTheorem {α : Type} (L : CompleteLattice α) (f : α → α)
    (monotone : ∀ a b, L.le a b → L.le (f a) (f b)) :
    ∃ p, f p = p ∧ ∀ q, f q = q → L.le p q := by
  sorry

end KnasterTarski
