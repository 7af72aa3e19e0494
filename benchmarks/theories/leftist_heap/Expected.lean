import Theory

open LeftistHeap

namespace Expected

theorem length_elems : ∀ (h : Heap), (elems h).length = size h := by sorry

theorem size_merge : ∀ (a b : Heap), size (merge a b) = size a + size b := by sorry

theorem mem_merge : ∀ (a b : Heap) (x : Nat), x ∈ elems (merge a b) ↔ x ∈ elems a ∨ x ∈ elems b := by sorry

theorem push_perm : ∀ (x : Nat) (h : Heap), (elems (push x h)).Perm (x :: elems h) := by sorry

/-- Main. -/
theorem ordered_merge : ∀ (a b : Heap), Ordered a → Ordered b → Ordered (merge a b) := by sorry

theorem leftist_merge : ∀ (a b : Heap), Leftist a → Leftist b → Leftist (merge a b) := by sorry

theorem ordered_push : ∀ (x : Nat) (h : Heap), Ordered h → Ordered (push x h) := by sorry

theorem ordered_deleteMin : ∀ (h : Heap), Ordered h → Ordered (deleteMin h) := by sorry

theorem findMin_least : ∀ (h : Heap) (x y : Nat), Ordered h → findMin h = some x → y ∈ elems h → x ≤ y := by sorry

/-- Main. -/
theorem rank_logarithmic : ∀ (h : Heap), Leftist h → 2 ^ rank h ≤ size h + 1 := by sorry

end Expected
