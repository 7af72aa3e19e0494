/-! Sets as predicates, with everything defined and nothing assumed. -/

namespace Naive

def Set (α : Type) := α → Prop

variable {α : Type}

def empty : Set α := fun _ => False
def compl (s : Set α) : Set α := fun x => ¬ s x

instance : Union (Set α) := ⟨fun s t x => s x ∨ t x⟩
instance : Inter (Set α) := ⟨fun s t x => s x ∧ t x⟩
instance : HasSubset (Set α) := ⟨fun s t => ∀ x, s x → t x⟩

theorem ext {s t : Set α} (h : ∀ x, s x ↔ t x) : s = t := funext fun x => propext (h x)

end Naive
