/-! Median algebras: betweenness, convex sets and gates. -/

namespace MedianAlgebras

/-- A symmetric ternary majority operation, associative around a fixed middle argument. -/
class MedianAlgebra (α : Type) where
  med : α → α → α → α
  majority : ∀ a b, med a a b = a
  swap : ∀ a b c, med a b c = med b a c
  rotate : ∀ a b c, med a b c = med b c a
  assoc : ∀ a b c w, med (med a w b) w c = med a w (med b w c)

export MedianAlgebra (med)

variable {α : Type} [MedianAlgebra α]

/-- The point `x` lies between `a` and `b`. -/
def Between (a x b : α) : Prop := med a x b = x

/-- A convex set contains every point between two of its points. -/
def Convex (C : α → Prop) : Prop := ∀ a x b, C a → C b → Between a x b → C x

def Interval (a b : α) : α → Prop := fun x => Between a x b

/-- Two sets have a point in common. -/
def Meets (C D : α → Prop) : Prop := ∃ x, C x ∧ D x

/-- The point `g` of `C` lies between `x` and every point of `C`. -/
def Gate (C : α → Prop) (x g : α) : Prop := C g ∧ ∀ c, C c → Between x g c

def Gated (C : α → Prop) : Prop := ∀ x, ∃ g, Gate C x g

end MedianAlgebras
