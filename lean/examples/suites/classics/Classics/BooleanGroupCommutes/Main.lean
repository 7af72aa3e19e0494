namespace BooleanGroupCommutes

/-- A monoid in which every element is its own inverse is commutative. -/
theorem MainTheorem {G : Type} (mul : G → G → G) (e : G)
    (assoc : ∀ a b c, mul (mul a b) c = mul a (mul b c))
    (one_mul : ∀ a, mul e a = a) (mul_one : ∀ a, mul a e = a)
    (square : ∀ a, mul a a = e) : ∀ a b, mul a b = mul b a := by
  sorry

end BooleanGroupCommutes
