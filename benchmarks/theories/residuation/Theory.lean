/-! Heyting algebras: bounded lattices in which the meet has a residual. -/

namespace Heyting

universe u

/-- A partial order with binary meets and joins, a greatest element and a least. -/
class Lattice (H : Type u) extends LE H where
  inf : H → H → H
  sup : H → H → H
  top : H
  bot : H
  le_refl : ∀ x : H, x ≤ x
  le_trans : ∀ {x y z : H}, x ≤ y → y ≤ z → x ≤ z
  le_antisymm : ∀ {x y : H}, x ≤ y → y ≤ x → x = y
  le_inf_iff : ∀ {x y z : H}, x ≤ inf y z ↔ x ≤ y ∧ x ≤ z
  sup_le_iff : ∀ {x y z : H}, sup x y ≤ z ↔ x ≤ z ∧ y ≤ z
  le_top : ∀ x : H, x ≤ top
  bot_le : ∀ x : H, bot ≤ x

scoped infixl:69 " ⊓ " => Lattice.inf
scoped infixl:68 " ⊔ " => Lattice.sup
scoped notation "⊤" => Lattice.top
scoped notation "⊥" => Lattice.bot

/-- Implication, the right adjoint of the meet. -/
class Implication (H : Type u) [Lattice H] where
  imp : H → H → H
  residuation : ∀ {x y z : H}, x ⊓ y ≤ z ↔ x ≤ imp y z

scoped infixr:60 " ⇨ " => Implication.imp

variable {H : Type u} [Lattice H] [Implication H]

/-- The pseudocomplement. -/
def neg (x : H) : H := x ⇨ ⊥

scoped prefix:max "∼" => neg

/-- A regular element is its own double negation. -/
def Regular (x : H) : Prop := ∼∼x = x

/-- The excluded middle holds of `x`. -/
def Complemented (x : H) : Prop := x ⊔ ∼x = ⊤

end Heyting
