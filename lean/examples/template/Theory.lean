/-! Replace this with your own theory: classes or structures with laws, inductive types with
definitions, or `axiom` commands. It may import Mathlib and other modules of your project. -/

universe u

/-- A semigroup in which every element is idempotent. -/
class Band (B : Type u) extends Mul B where
  mul_assoc : ∀ a b c : B, a * b * c = a * (b * c)
  mul_self : ∀ a : B, a * a = a
