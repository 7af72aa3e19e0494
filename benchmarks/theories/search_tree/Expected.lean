import Theory

open Search

namespace Expected

theorem find_add : ∀ (x : Nat) (t : Tree), find x (add x t) = true := by sorry

theorem has_add : ∀ (x y : Nat) (t : Tree), Has y (add x t) ↔ y = x ∨ Has y t := by sorry

theorem add_add : ∀ (x : Nat) (t : Tree), add x (add x t) = add x t := by sorry

/-- Main. -/
theorem ordered_add : ∀ (x : Nat) (t : Tree), Ordered t → Ordered (add x t) := by sorry

theorem has_of_find : ∀ (x : Nat) (t : Tree), find x t = true → Has x t := by sorry

/-- Main. -/
theorem find_iff : ∀ (x : Nat) (t : Tree), Ordered t → (find x t = true ↔ Has x t) := by sorry

theorem mem_keys : ∀ (x : Nat) (t : Tree), x ∈ keys t ↔ Has x t := by sorry

theorem length_keys : ∀ (t : Tree), (keys t).length = size t := by sorry

theorem size_add : ∀ (x : Nat) (t : Tree), size (add x t) ≤ size t + 1 := by sorry

theorem ordered_build : ∀ (xs : List Nat), Ordered (build xs) := by sorry

end Expected
