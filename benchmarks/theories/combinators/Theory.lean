/-! Combinatory logic: reduction, parallel reduction and simple types. -/

namespace Combinators

inductive Term where
  | S | K
  | app (f a : Term)

scoped infixl:70 " ⬝ " => Term.app

inductive Red : Term → Term → Prop where
  | K {x y} : Red (.K ⬝ x ⬝ y) x
  | S {x y z} : Red (.S ⬝ x ⬝ y ⬝ z) (x ⬝ z ⬝ (y ⬝ z))
  | left {f g a} : Red f g → Red (f ⬝ a) (g ⬝ a)
  | right {f a b} : Red a b → Red (f ⬝ a) (f ⬝ b)

inductive Reds : Term → Term → Prop where
  | refl {t} : Reds t t
  | tail {s t u} : Reds s t → Red t u → Reds s u

inductive Par : Term → Term → Prop where
  | refl {t} : Par t t
  | K {x y} : Par (.K ⬝ x ⬝ y) x
  | S {x y z} : Par (.S ⬝ x ⬝ y ⬝ z) (x ⬝ z ⬝ (y ⬝ z))
  | app {f g a b} : Par f g → Par a b → Par (f ⬝ a) (g ⬝ b)

def I : Term := .S ⬝ .K ⬝ .K

def Normal (t : Term) : Prop := ∀ u, ¬ Red t u

inductive Ty where
  | base
  | arrow (A B : Ty)

scoped infixr:60 " ⇒ " => Ty.arrow

inductive Typed : Term → Ty → Prop where
  | K {A B} : Typed .K (A ⇒ B ⇒ A)
  | S {A B C} : Typed .S ((A ⇒ B ⇒ C) ⇒ (A ⇒ B) ⇒ A ⇒ C)
  | app {f a A B} : Typed f (A ⇒ B) → Typed a A → Typed (f ⬝ a) B

end Combinators
