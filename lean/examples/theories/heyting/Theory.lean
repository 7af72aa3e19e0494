/-! The logic of "and" and "implies": a partial order with a top, meets and implication. -/

namespace Logic

class Brouwerian (H : Type) extends LE H where
  top : H
  inf : H → H → H
  imp : H → H → H
  le_refl : ∀ a : H, a ≤ a
  le_trans : ∀ {a b c : H}, a ≤ b → b ≤ c → a ≤ c
  le_antisymm : ∀ {a b : H}, a ≤ b → b ≤ a → a = b
  le_top : ∀ a : H, a ≤ top
  le_inf_iff : ∀ {a b c : H}, a ≤ inf b c ↔ a ≤ b ∧ a ≤ c
  le_imp_iff : ∀ {a b c : H}, a ≤ imp b c ↔ inf a b ≤ c

scoped notation "⊤" => Brouwerian.top
scoped infixl:69 " ⊓ " => Brouwerian.inf
scoped infixr:60 " ⇨ " => Brouwerian.imp

end Logic
