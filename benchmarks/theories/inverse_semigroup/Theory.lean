/-! Inverse semigroups, the algebra of partial symmetries, with their natural partial order. -/

namespace InvSemigroup

universe u

/-- A regular semigroup with a chosen inverse, in which the idempotents commute. -/
class InverseSemigroup (S : Type u) extends Mul S where
  inv : S → S
  mul_assoc : ∀ a b c : S, a * b * c = a * (b * c)
  mul_inv_mul : ∀ a : S, a * inv a * a = a
  inv_mul_inv : ∀ a : S, inv a * a * inv a = inv a
  idem_comm : ∀ {e f : S}, e * e = e → f * f = f → e * f = f * e

scoped postfix:max "†" => InverseSemigroup.inv

variable {S : Type u} [InverseSemigroup S]

def Idempotent (e : S) : Prop := e * e = e

/-- `b` is an inverse of `a` in the sense of von Neumann. -/
def Inverse (a b : S) : Prop := a * b * a = a ∧ b * a * b = b

/-- The natural order: `a` is a restriction of `b`. -/
def Below (a b : S) : Prop := ∃ e, Idempotent e ∧ a = e * b

scoped infix:50 " ≼ " => Below

/-- The least group congruence: the two have a common restriction. -/
def Congruent (a b : S) : Prop := ∃ c, c ≼ a ∧ c ≼ b

scoped infix:50 " ∼ " => Congruent

end InvSemigroup
