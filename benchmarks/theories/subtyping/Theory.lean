/-! Structural subtyping: the declarative rules, the algorithmic rules, and a model in sets. -/

namespace Subtyping

inductive Ty where
  | top | bot
  | base (n : Nat)
  | prod (A B : Ty)
  | arrow (A B : Ty)
  deriving DecidableEq, Repr

scoped infixr:65 " ⊗ " => Ty.prod
scoped infixr:60 " ⇒ " => Ty.arrow

/-- Declarative subtyping. -/
inductive Subty : Ty → Ty → Prop where
  | refl (A) : Subty A A
  | trans {A B C} : Subty A B → Subty B C → Subty A C
  | top (A) : Subty A .top
  | bot (A) : Subty .bot A
  | prod {A B C D} : Subty A C → Subty B D → Subty (A ⊗ B) (C ⊗ D)
  | arrow {A B C D} : Subty C A → Subty B D → Subty (A ⇒ B) (C ⇒ D)

scoped infix:50 " <: " => Subty

/-- Algorithmic subtyping: syntax-directed, with no rule of transitivity. -/
inductive Alg : Ty → Ty → Prop where
  | top (A) : Alg A .top
  | bot (A) : Alg .bot A
  | base (n) : Alg (.base n) (.base n)
  | prod {A B C D} : Alg A C → Alg B D → Alg (A ⊗ B) (C ⊗ D)
  | arrow {A B C D} : Alg C A → Alg B D → Alg (A ⇒ B) (C ⇒ D)

scoped infix:50 " ≼ " => Alg

/-- Untyped values with application and projections, and a meaning for the base types. -/
structure Model where
  Val : Type
  app : Val → Val → Val
  fst : Val → Val
  snd : Val → Val
  base : Nat → Val → Prop

/-- The set of values that a type denotes. -/
def Denote (M : Model) : Ty → M.Val → Prop
  | .top, _ => True
  | .bot, _ => False
  | .base n, v => M.base n v
  | A ⊗ B, v => Denote M A (M.fst v) ∧ Denote M B (M.snd v)
  | A ⇒ B, v => ∀ x, Denote M A x → Denote M B (M.app v x)

end Subtyping
