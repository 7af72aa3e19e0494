/-! Armstrong's calculus of functional dependencies, and its meaning in database tables. -/

namespace Armstrong

/-- A set of attributes, each named by a number. -/
abbrev Attrs := List Nat

/-- `X ↝ Y` says that the attributes `X` determine the attributes `Y`. -/
structure Dep where
  lhs : Attrs
  rhs : Attrs
  deriving DecidableEq, Repr

scoped infix:60 " ↝ " => Dep.mk

/-- Derivability from the dependencies `F`: reflexivity, augmentation and transitivity. -/
inductive Deriv (F : List Dep) : Dep → Prop where
  | hyp {d} : d ∈ F → Deriv F d
  | refl {X Y} : Y ⊆ X → Deriv F (X ↝ Y)
  | aug {X Y} (Z) : Deriv F (X ↝ Y) → Deriv F (X ++ Z ↝ Y ++ Z)
  | trans {X Y Z} : Deriv F (X ↝ Y) → Deriv F (Y ↝ Z) → Deriv F (X ↝ Z)

scoped infix:45 " ⊢ " => Deriv

/-- A row gives each attribute a value. -/
abbrev Row := Nat → Nat

def Agree (X : Attrs) (r s : Row) : Prop := ∀ a, a ∈ X → r a = s a

/-- Rows of the table that agree on the left side agree on the right side. -/
def Holds (T : List Row) (d : Dep) : Prop :=
  ∀ r s, r ∈ T → s ∈ T → Agree d.lhs r s → Agree d.rhs r s

/-- Every table that obeys `F` obeys `d`. -/
def Entails (F : List Dep) (d : Dep) : Prop := ∀ T, (∀ e, e ∈ F → Holds T e) → Holds T d

scoped infix:45 " ⊨ " => Entails

end Armstrong
