import Theory

open Counting

namespace Expected

theorem plus_comm : ∀ (a b : Num), plus a b = plus b a := by sorry

theorem monus_self : ∀ (a : Num), monus a a = .z := by sorry

theorem plus_monus : ∀ (a b : Num), monus (plus a b) b = a := by sorry

theorem monus_monus : ∀ (a b c : Num), monus (monus a b) c = monus a (plus b c) := by sorry

theorem larger_comm : ∀ (a b : Num), larger a b = larger b a := by sorry

theorem larger_assoc : ∀ (a b c : Num), larger (larger a b) c = larger a (larger b c) := by sorry

theorem larger_self : ∀ (a : Num), larger a a = a := by sorry

theorem plus_larger : ∀ (a b c : Num), plus a (larger b c) = larger (plus a b) (plus a c) := by sorry

theorem atMost_refl : ∀ (a : Num), atMost a a = true := by sorry

theorem atMost_trans : ∀ (a b c : Num), atMost a b = true → atMost b c = true → atMost a c = true := by sorry

theorem atMost_antisymm : ∀ (a b : Num), atMost a b = true → atMost b a = true → a = b := by sorry

theorem atMost_plus : ∀ (a b : Num), atMost a (plus a b) = true := by sorry

theorem monus_eq_zero : ∀ (a b : Num), monus a b = .z ↔ atMost a b = true := by sorry

end Expected
