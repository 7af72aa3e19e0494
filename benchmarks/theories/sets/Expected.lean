import Theory

open Naive

namespace Expected

theorem union_comm : ∀ {α : Type} (s t : Set α), s ∪ t = t ∪ s := by sorry

theorem inter_assoc : ∀ {α : Type} (s t r : Set α), s ∩ t ∩ r = s ∩ (t ∩ r) := by sorry

theorem union_empty : ∀ {α : Type} (s : Set α), s ∪ empty = s := by sorry

theorem inter_union : ∀ {α : Type} (s t r : Set α), s ∩ (t ∪ r) = (s ∩ t) ∪ (s ∩ r) := by sorry

theorem compl_compl : ∀ {α : Type} (s : Set α), compl (compl s) = s := by sorry

theorem compl_union : ∀ {α : Type} (s t : Set α), compl (s ∪ t) = compl s ∩ compl t := by sorry

theorem inter_compl : ∀ {α : Type} (s : Set α), s ∩ compl s = empty := by sorry

theorem subset_trans : ∀ {α : Type} (s t r : Set α), s ⊆ t → t ⊆ r → s ⊆ r := by sorry

theorem subset_antisymm : ∀ {α : Type} (s t : Set α), s ⊆ t → t ⊆ s → s = t := by sorry

theorem subset_union : ∀ {α : Type} (s t : Set α), s ⊆ s ∪ t := by sorry

theorem subset_iff_inter : ∀ {α : Type} (s t : Set α), s ⊆ t ↔ s ∩ t = s := by sorry

theorem compl_anti : ∀ {α : Type} (s t : Set α), s ⊆ t → compl t ⊆ compl s := by sorry

end Expected
