import Theory

open Galois

namespace Expected

theorem le_upper_lower : ∀ {P Q : Type} [LE P] [LE Q] [Std.IsPartialOrder P] [Std.IsPartialOrder Q] [Galois P Q] (p : P), p ≤ upper (lower p : Q) := by sorry

theorem lower_upper_le : ∀ {P Q : Type} [LE P] [LE Q] [Std.IsPartialOrder P] [Std.IsPartialOrder Q] [Galois P Q] (q : Q), lower (upper q : P) ≤ q := by sorry

theorem lower_mono : ∀ {P Q : Type} [LE P] [LE Q] [Std.IsPartialOrder P] [Std.IsPartialOrder Q] [Galois P Q] (p r : P), p ≤ r → (lower p : Q) ≤ lower r := by sorry

theorem upper_mono : ∀ {P Q : Type} [LE P] [LE Q] [Std.IsPartialOrder P] [Std.IsPartialOrder Q] [Galois P Q] (q r : Q), q ≤ r → (upper q : P) ≤ upper r := by sorry

theorem lower_upper_lower : ∀ {P Q : Type} [LE P] [LE Q] [Std.IsPartialOrder P] [Std.IsPartialOrder Q] [Galois P Q] (p : P), lower (upper (lower p : Q) : P) = (lower p : Q) := by sorry

theorem upper_lower_upper : ∀ {P Q : Type} [LE P] [LE Q] [Std.IsPartialOrder P] [Std.IsPartialOrder Q] [Galois P Q] (q : Q), upper (lower (upper q : P) : Q) = (upper q : P) := by sorry

theorem le_closure : ∀ {P Q : Type} [LE P] [LE Q] [Std.IsPartialOrder P] [Std.IsPartialOrder Q] [Galois P Q] (p : P), p ≤ closure Q p := by sorry

theorem closure_mono : ∀ {P Q : Type} [LE P] [LE Q] [Std.IsPartialOrder P] [Std.IsPartialOrder Q] [Galois P Q] (p r : P), p ≤ r → closure Q p ≤ closure Q r := by sorry

theorem closure_idem : ∀ {P Q : Type} [LE P] [LE Q] [Std.IsPartialOrder P] [Std.IsPartialOrder Q] [Galois P Q] (p : P), closure Q (closure Q p) = closure Q p := by sorry

theorem closure_le_iff : ∀ {P Q : Type} [LE P] [LE Q] [Std.IsPartialOrder P] [Std.IsPartialOrder Q] [Galois P Q] (p r : P), closure Q p ≤ closure Q r ↔ p ≤ closure Q r := by sorry

end Expected
