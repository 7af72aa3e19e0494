import Theory

namespace Expected

theorem zero_add : ∀ {R : Type} [MyRing R] (a : R), 0 + a = a := by sorry

theorem add_left_cancel : ∀ {R : Type} [MyRing R] (a b c : R), a + b = a + c → b = c := by sorry

theorem neg_neg : ∀ {R : Type} [MyRing R] (a : R), - -a = a := by sorry

theorem neg_zero : ∀ {R : Type} [MyRing R], -(0 : R) = 0 := by sorry

theorem neg_add : ∀ {R : Type} [MyRing R] (a b : R), -(a + b) = -a + -b := by sorry

theorem neg_unique : ∀ {R : Type} [MyRing R] (a b : R), a + b = 0 → b = -a := by sorry

theorem mul_zero : ∀ {R : Type} [MyRing R] (a : R), a * 0 = 0 := by sorry

theorem zero_mul : ∀ {R : Type} [MyRing R] (a : R), 0 * a = 0 := by sorry

theorem neg_mul : ∀ {R : Type} [MyRing R] (a b : R), -a * b = -(a * b) := by sorry

theorem mul_neg : ∀ {R : Type} [MyRing R] (a b : R), a * -b = -(a * b) := by sorry

theorem neg_mul_neg : ∀ {R : Type} [MyRing R] (a b : R), -a * -b = a * b := by sorry

theorem neg_one_mul : ∀ {R : Type} [MyRing R] (a : R), -1 * a = -a := by sorry

theorem trivial_of_zero_eq_one : ∀ {R : Type} [MyRing R] (a : R), (0 : R) = 1 → a = 0 := by sorry

theorem comm_of_boolean : ∀ {R : Type} [MyRing R] (a b : R), (∀ x : R, x * x = x) → a * b = b * a := by sorry

end Expected
