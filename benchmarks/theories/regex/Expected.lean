import Theory

open Regex

namespace Expected

theorem none_empty : ∀ (w : List Nat), ¬ Matches .none w := by sorry

theorem alt_iff : ∀ (r s : Re) (w : List Nat), Matches (.alt r s) w ↔ Matches r w ∨ Matches s w := by sorry

theorem star_one : ∀ (r : Re) (w : List Nat), Matches r w → Matches (.star r) w := by sorry

theorem star_append : ∀ (r : Re) (u v : List Nat), Matches (.star r) u → Matches (.star r) v → Matches (.star r) (u ++ v) := by sorry

theorem nullable_iff : ∀ (r : Re), nullable r = true ↔ Matches r [] := by sorry

/-- Main. -/
theorem deriv_iff : ∀ (c : Nat) (r : Re) (w : List Nat), Matches (deriv c r) w ↔ Matches r (c :: w) := by sorry

/-- Main. -/
theorem accepts_iff : ∀ (r : Re) (w : List Nat), accepts r w = true ↔ Matches r w := by sorry

theorem rev_rev : ∀ (r : Re), rev (rev r) = r := by sorry

theorem nullable_rev : ∀ (r : Re), nullable (rev r) = nullable r := by sorry

theorem matches_rev : ∀ (r : Re) (w : List Nat), Matches r w → Matches (rev r) w.reverse := by sorry

end Expected
