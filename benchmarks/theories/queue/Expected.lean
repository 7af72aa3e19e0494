import Theory

open Queues

namespace Expected

theorem toList_check : ∀ (q : Queue), toList (check q) = toList q := by sorry

theorem invariant_check : ∀ (q : Queue), Invariant (check q) := by sorry

theorem length_toList : ∀ (q : Queue), (toList q).length = size q := by sorry

theorem toList_enqueue : ∀ (x : Nat) (q : Queue), toList (enqueue x q) = toList q ++ [x] := by sorry

theorem size_enqueue : ∀ (x : Nat) (q : Queue), size (enqueue x q) = size q + 1 := by sorry

theorem peek_correct : ∀ (q : Queue), Invariant q → peek q = (toList q).head? := by sorry

/-- Main. -/
theorem toList_dequeue : ∀ (q : Queue), Invariant q → toList (dequeue q) = (toList q).tail := by sorry

theorem toList_enqueueAll : ∀ (xs : List Nat) (q : Queue), toList (enqueueAll xs q) = toList q ++ xs := by sorry

theorem drain_eq_take : ∀ (n : Nat) (q : Queue), Invariant q → drain n q = (toList q).take n := by sorry

/-- Main. -/
theorem first_in_first_out : ∀ (xs : List Nat), drain xs.length (enqueueAll xs empty) = xs := by sorry

end Expected
