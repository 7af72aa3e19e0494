import Theory

open LeftistHeaps

namespace Expected

theorem size_merge : ∀ (a b : Heap), size (merge a b) = size a + size b := by sorry

theorem keys_merge : ∀ (a b : Heap), (keys (merge a b)).Perm (keys a ++ keys b) := by sorry

/-- Main. -/
theorem ordered_merge : ∀ (a b : Heap), Ordered a → Ordered b → Ordered (merge a b) := by sorry

theorem leftist_merge : ∀ (a b : Heap), Leftist a → Leftist b → Leftist (merge a b) := by sorry

theorem keys_push : ∀ (x : Nat) (h : Heap), (keys (push x h)).Perm (x :: keys h) := by sorry

theorem leftist_push : ∀ (x : Nat) (h : Heap), Leftist h → Leftist (push x h) := by sorry

theorem findMin_le : ∀ (h : Heap) (x y : Nat), Ordered h → findMin h = some x → y ∈ keys h → x ≤ y := by sorry

theorem keys_deleteMin : ∀ (h : Heap) (x : Nat), findMin h = some x → (keys h).Perm (x :: keys (deleteMin h)) := by sorry

theorem ordered_deleteMin : ∀ (h : Heap), Ordered h → Ordered (deleteMin h) := by sorry

/-- Main. -/
theorem rank_logarithmic : ∀ (h : Heap), Leftist h → 2 ^ rank h ≤ size h + 1 := by sorry

end Expected
