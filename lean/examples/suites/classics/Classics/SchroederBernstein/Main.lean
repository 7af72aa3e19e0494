namespace SchroederBernstein

def Injective {α β : Type} (f : α → β) : Prop := ∀ a b, f a = f b → a = b

/-- If each of two types injects into the other, there is a bijection between them. -/
theorem MainTheorem {α β : Type} (f : α → β) (g : β → α) (hf : Injective f) (hg : Injective g) :
    ∃ h : α → β, Injective h ∧ ∀ b, ∃ a, h a = b := by
  sorry

end SchroederBernstein
