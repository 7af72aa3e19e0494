  classical
  let chain (a : α) : Prop :=
    ∀ s : α → Prop, (∀ x, (¬ ∃ b, g b = x) → s x) → (∀ x, s x → s (g (f x))) → s a
  have start : ∀ a, (¬ ∃ b, g b = a) → chain a := fun a ha _ first _ => first a ha
  have next : ∀ a, chain a → chain (g (f a)) := fun a ha s first step => step a (ha s first step)
  have back : ∀ b, chain (g b) → ∃ a, chain a ∧ f a = b := by
    intro b hb
    refine (hb (fun x => chain x ∧ ∀ b, g b = x → ∃ a, chain a ∧ f a = b) ?_ ?_).2 b rfl
    · exact fun x hx => ⟨start x hx, fun b h => absurd ⟨b, h⟩ hx⟩
    · exact fun x hx => ⟨next x hx.1, fun b h => ⟨x, hx.1, (hg _ _ h).symm⟩⟩
  have pick : ∀ a, ∃ b, (chain a ∧ f a = b) ∨ (¬ chain a ∧ g b = a) := by
    intro a
    by_cases ha : chain a
    · exact ⟨f a, .inl ⟨ha, rfl⟩⟩
    · obtain ⟨b, hb⟩ := Classical.not_not.mp (mt (start a) ha)
      exact ⟨b, .inr ⟨ha, hb⟩⟩
  obtain ⟨h, spec⟩ := Classical.axiomOfChoice pick
  clear_value chain
  unfold Injective at *
  refine ⟨h, fun a b same => ?_, fun b => ?_⟩
  · have := spec a
    have := spec b
    have := next a
    have := next b
    grind
  · by_cases hb : chain (g b)
    · obtain ⟨a, ha, image⟩ := back b hb
      exact ⟨a, by have := spec a; grind⟩
    · exact ⟨g b, hg _ _ (by have := spec (g b); grind)⟩
