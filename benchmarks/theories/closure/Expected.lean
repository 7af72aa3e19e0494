import Theory

open Closures

namespace Expected

theorem cl_mono : ∀ {α : Type} [Order α] [Closure α] (a b : α), a ≤ b → cl a ≤ cl b := by sorry

theorem cl_idem : ∀ {α : Type} [Order α] [Closure α] (a : α), cl (cl a) = cl a := by sorry

theorem closed_cl : ∀ {α : Type} [Order α] [Closure α] (a : α), Closed (cl a) := by sorry

/-- Main. -/
theorem cl_le_iff : ∀ {α : Type} [Order α] [Closure α] (a b : α), Closed b → (cl a ≤ b ↔ a ≤ b) := by sorry

theorem meet_unique : ∀ {α : Type} [Order α] (a b m n : α), IsMeet a b m → IsMeet a b n → m = n := by sorry

theorem top_unique : ∀ {α : Type} [Order α] (s t : α), IsTop s → IsTop t → s = t := by sorry

theorem closed_top : ∀ {α : Type} [Order α] [Closure α] (t : α), IsTop t → Closed t := by sorry

/-- Main. -/
theorem closed_meet : ∀ {α : Type} [Order α] [Closure α] (a b m : α), Closed a → Closed b → IsMeet a b m → Closed m := by sorry

theorem dense_mono : ∀ {α : Type} [Order α] [Closure α] (a b : α), Dense a → a ≤ b → Dense b := by sorry

theorem top_of_dense_closed : ∀ {α : Type} [Order α] [Closure α] (a : α), Dense a → Closed a → IsTop a := by sorry

end Expected
