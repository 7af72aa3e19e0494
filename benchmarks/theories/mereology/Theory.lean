/-! Parts and wholes: ground, extensional and general extensional mereology. -/

namespace Mereology

/-- Ground mereology: parthood is a partial order. -/
class Ground (α : Type) where
  Part : α → α → Prop
  refl : ∀ x, Part x x
  trans : ∀ x y z, Part x y → Part y z → Part x z
  antisymm : ∀ x y, Part x y → Part y x → x = y

scoped infix:50 " ≼ " => Ground.Part

variable {α : Type} [Ground α]

def ProperPart (x y : α) : Prop := x ≼ y ∧ x ≠ y

scoped infix:50 " ≺ " => ProperPart

def Overlap (x y : α) : Prop := ∃ z, z ≼ x ∧ z ≼ y

scoped infix:50 " ○ " => Overlap

def Disjoint (x y : α) : Prop := ¬ x ○ y

def Atom (x : α) : Prop := ∀ y, ¬ y ≺ x

/-- A fusion overlaps exactly the things that overlap something satisfying `φ`. -/
def Fusion (φ : α → Prop) (z : α) : Prop := ∀ y, y ○ z ↔ ∃ x, φ x ∧ y ○ x

def Product (x y z : α) : Prop := ∀ w, w ≼ z ↔ w ≼ x ∧ w ≼ y

def Complement (x z : α) : Prop := ∀ w, w ≼ z ↔ Disjoint w x

/-- Extensional mereology adds strong supplementation. -/
class Extensional (α : Type) extends Ground α where
  supplement : ∀ x y : α, ¬ y ≼ x → ∃ z, z ≼ y ∧ Disjoint z x

/-- General extensional mereology adds unrestricted fusion. -/
class General (α : Type) extends Extensional α where
  fuse : ∀ φ : α → Prop, (∃ x, φ x) → ∃ z, Fusion φ z

end Mereology
