namespace EckmannHilton

/-- Two unital operations that satisfy the interchange law are equal and commutative. -/
theorem MainTheorem {M : Type} (f g : M → M → M) (e u : M)
    (f_left : ∀ a, f e a = a) (f_right : ∀ a, f a e = a)
    (g_left : ∀ a, g u a = a) (g_right : ∀ a, g a u = a)
    (interchange : ∀ a b c d, f (g a b) (g c d) = g (f a c) (f b d)) :
    ∀ a b, f a b = g a b ∧ f a b = f b a := by
  sorry

end EckmannHilton
