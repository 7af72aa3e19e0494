import Theory

open Levenshtein

namespace Expected

theorem dist_eq_zero : ∀ (α : Type) [DecidableEq α] (xs ys : List α), dist xs ys = 0 ↔ xs = ys := by sorry

theorem dist_comm : ∀ (α : Type) [DecidableEq α] (xs ys : List α), dist xs ys = dist ys xs := by sorry

theorem common_prefix : ∀ (α : Type) [DecidableEq α] (ws xs ys : List α), dist (ws ++ xs) (ws ++ ys) = dist xs ys := by sorry

theorem length_le_dist : ∀ (α : Type) [DecidableEq α] (xs ys : List α), xs.length ≤ ys.length + dist xs ys := by sorry

theorem dist_le_max : ∀ (α : Type) [DecidableEq α] (xs ys : List α), dist xs ys ≤ max xs.length ys.length := by sorry

theorem dist_le_hamming : ∀ (α : Type) [DecidableEq α] (xs ys : List α), xs.length = ys.length → dist xs ys ≤ hamming xs ys := by sorry

theorem aligned_dist : ∀ (α : Type) [DecidableEq α] (xs ys : List α), Aligned (dist xs ys) xs ys := by sorry

theorem script_of_aligned : ∀ (α : Type) [DecidableEq α] (n : Nat) (xs ys : List α), Aligned n xs ys → Script n xs ys := by sorry

/-- Main. -/
theorem optimality : ∀ (α : Type) [DecidableEq α] (n : Nat) (xs ys : List α), Script n xs ys → dist xs ys ≤ n := by sorry

/-- Main. -/
theorem triangle_inequality : ∀ (α : Type) [DecidableEq α] (xs ys zs : List α), dist xs zs ≤ dist xs ys + dist ys zs := by sorry

end Expected
