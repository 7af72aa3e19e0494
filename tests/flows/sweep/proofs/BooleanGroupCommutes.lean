  intro a b
  have cancel : ∀ x y, mul x (mul x y) = y := fun x y => by rw [← assoc, square, one_mul]
  have h := cancel (mul a b) (mul b a)
  rw [assoc a b (mul b a), cancel, square, mul_one] at h
  exact h
