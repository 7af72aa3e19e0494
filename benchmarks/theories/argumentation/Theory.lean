/-! Abstract argumentation frameworks, after Dung.
The elements are arguments, and `att a b` says that `a` attacks `b`. -/

namespace Argumentation

universe u

variable {α : Type u} (att : α → α → Prop)

/-- Whatever the position `S` accepts, `T` accepts too. -/
def Included (S T : α → Prop) : Prop := ∀ a, S a → T a

scoped infix:50 " ⊑ " => Included

/-- The position `S` with the argument `a` accepted as well. -/
def Adjoin (S : α → Prop) (a : α) : α → Prop := fun x => S x ∨ x = a

/-- Some argument of `S` attacks `a`. -/
def Defeats (S : α → Prop) (a : α) : Prop := ∃ b, S b ∧ att b a

/-- `S` answers every attack on `a`. -/
def Defends (S : α → Prop) (a : α) : Prop := ∀ b, att b a → Defeats att S b

def ConflictFree (S : α → Prop) : Prop := ∀ a b, S a → S b → ¬ att a b

/-- A coherent position that defends each of its arguments. -/
def Admissible (S : α → Prop) : Prop := ConflictFree att S ∧ ∀ a, S a → Defends att S a

/-- An admissible position that accepts all it defends. -/
def Complete (S : α → Prop) : Prop := Admissible att S ∧ ∀ a, Defends att S a → S a

/-- A maximal admissible position. -/
def Preferred (S : α → Prop) : Prop := Admissible att S ∧ ∀ T, Admissible att T → S ⊑ T → T ⊑ S

/-- A coherent position that defeats all it does not accept. -/
def Stable (S : α → Prop) : Prop := ConflictFree att S ∧ ∀ a, ¬ S a → Defeats att S a

/-- The sceptic's position: the least one that accepts all it defends. -/
def Grounded (a : α) : Prop := ∀ S : α → Prop, (∀ b, Defends att S b → S b) → S a

end Argumentation
