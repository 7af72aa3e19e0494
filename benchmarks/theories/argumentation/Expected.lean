import Theory

open Argumentation

namespace Expected

theorem defends_mono : ∀ {α : Type} (att : α → α → Prop) (S T : α → Prop) (a : α), S ⊑ T → Defends att S a → Defends att T a := by sorry

theorem defends_conflictFree : ∀ {α : Type} (att : α → α → Prop) (S : α → Prop), ConflictFree att S → ConflictFree att (Defends att S) := by sorry

theorem admissible_of_stable : ∀ {α : Type} (att : α → α → Prop) (S : α → Prop), Stable att S → Admissible att S := by sorry

theorem stable_iff : ∀ {α : Type} (att : α → α → Prop) (S : α → Prop), Stable att S ↔ ∀ a, (S a ↔ ¬ Defeats att S a) := by sorry

/-- Main. -/
theorem fundamental_lemma : ∀ {α : Type} (att : α → α → Prop) (S : α → Prop) (a : α), Admissible att S → Defends att S a → Admissible att (Adjoin S a) := by sorry

theorem preferred_of_stable : ∀ {α : Type} (att : α → α → Prop) (S : α → Prop), Stable att S → Preferred att S := by sorry

theorem complete_of_preferred : ∀ {α : Type} (att : α → α → Prop) (S : α → Prop), Preferred att S → Complete att S := by sorry

theorem grounded_included_complete : ∀ {α : Type} (att : α → α → Prop) (S : α → Prop), Complete att S → Grounded att ⊑ S := by sorry

theorem grounded_complete : ∀ {α : Type} (att : α → α → Prop), Complete att (Grounded att) := by sorry

/-- Main. -/
theorem grounded_stable_of_wellFounded : ∀ {α : Type} (att : α → α → Prop), WellFounded att → Stable att (Grounded att) := by sorry

end Expected
