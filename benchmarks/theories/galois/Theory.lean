/-! A Galois connection between two partial orders, on the order classes of Lean's library. -/

class Galois (P Q : Type) [LE P] [LE Q] [Std.IsPartialOrder P] [Std.IsPartialOrder Q] where
  lower : P → Q
  upper : Q → P
  adjoint : ∀ (p : P) (q : Q), lower p ≤ q ↔ p ≤ upper q

namespace Galois

variable {P : Type} (Q : Type) [LE P] [LE Q] [Std.IsPartialOrder P] [Std.IsPartialOrder Q]
  [Galois P Q]

/-- There and back again. -/
def closure (p : P) : P := upper (lower p : Q)

end Galois
