import Theory

namespace Expected

theorem mirror_mirror : ∀ {α : Type} (t : BinTree α), t.mirror.mirror = t := by sorry

theorem mirror_injective : ∀ {α : Type} (s t : BinTree α), s.mirror = t.mirror → s = t := by sorry

theorem size_mirror : ∀ {α : Type} (t : BinTree α), t.mirror.size = t.size := by sorry

theorem height_mirror : ∀ {α : Type} (t : BinTree α), t.mirror.height = t.height := by sorry

theorem leaves_eq : ∀ {α : Type} (t : BinTree α), t.leaves = t.size + 1 := by sorry

theorem height_le_size : ∀ {α : Type} (t : BinTree α), t.height ≤ t.size := by sorry

theorem length_inorder : ∀ {α : Type} (t : BinTree α), t.inorder.length = t.size := by sorry

theorem inorder_mirror : ∀ {α : Type} (t : BinTree α), t.mirror.inorder = t.inorder.reverse := by sorry

theorem size_eq_zero : ∀ {α : Type} (t : BinTree α), t.size = 0 ↔ t = .leaf := by sorry

theorem size_map : ∀ {α : Type} (f : α → α) (t : BinTree α), (t.map f).size = t.size := by sorry

theorem map_mirror : ∀ {α : Type} (f : α → α) (t : BinTree α), t.mirror.map f = (t.map f).mirror := by sorry

theorem inorder_map : ∀ {α : Type} (f : α → α) (t : BinTree α), (t.map f).inorder = t.inorder.map f := by sorry

end Expected
