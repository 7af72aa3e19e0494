/-! Subtyping for functions and pairs, in a declarative and an algorithmic presentation. -/

namespace Subtyping

inductive Ty where
  | top | bot
  | base (n : Nat)
  | arrow (S T : Ty)
  | prod (S T : Ty)
  deriving DecidableEq, Repr

scoped notation "⊤" => Ty.top
scoped notation "⊥" => Ty.bot
scoped infixr:60 " ⇒ " => Ty.arrow
scoped infixr:70 " ⊗ " => Ty.prod

/-- Declarative subtyping. Functions are contravariant in their argument. -/
inductive Subty : Ty → Ty → Prop where
  | refl (T) : Subty T T
  | trans {S T U} : Subty S T → Subty T U → Subty S U
  | top (T) : Subty T ⊤
  | bot (T) : Subty ⊥ T
  | arrow {S S' T T'} : Subty S' S → Subty T T' → Subty (S ⇒ T) (S' ⇒ T')
  | prod {S S' T T'} : Subty S S' → Subty T T' → Subty (S ⊗ T) (S' ⊗ T')

scoped infix:50 " <: " => Subty

/-- Algorithmic subtyping: there is no transitivity, and reflexivity is for base types only. -/
inductive Algo : Ty → Ty → Prop where
  | base (n) : Algo (.base n) (.base n)
  | top (T) : Algo T ⊤
  | bot (T) : Algo ⊥ T
  | arrow {S S' T T'} : Algo S' S → Algo T T' → Algo (S ⇒ T) (S' ⇒ T')
  | prod {S S' T T'} : Algo S S' → Algo T T' → Algo (S ⊗ T) (S' ⊗ T')

scoped infix:50 " ≼ " => Algo

/-- Exchange the greatest type and the least throughout. -/
def dual : Ty → Ty
  | ⊤ => ⊥
  | ⊥ => ⊤
  | .base n => .base n
  | S ⇒ T => dual S ⇒ dual T
  | S ⊗ T => dual S ⊗ dual T

end Subtyping
