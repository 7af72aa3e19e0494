/-! The simply typed lambda calculus, with de Bruijn indices and call by value. -/

namespace Stlc

inductive Ty where
  | unit
  | arrow (A B : Ty)
  deriving DecidableEq

scoped infixr:60 " ⇒ " => Ty.arrow

inductive Tm where
  | var (i : Nat)
  | star
  | lam (A : Ty) (body : Tm)
  | app (f a : Tm)
  deriving DecidableEq

/-- Raise the variables from `k` on. -/
def shift (k : Nat) : Tm → Tm
  | .var i => if i < k then .var i else .var (i + 1)
  | .star => .star
  | .lam A b => .lam A (shift (k + 1) b)
  | .app f a => .app (shift k f) (shift k a)

/-- Put `s` for the variable `k`, and lower those above it. -/
def subst (k : Nat) (s : Tm) : Tm → Tm
  | .var i => if i < k then .var i else if i = k then s else .var (i - 1)
  | .star => .star
  | .lam A b => .lam A (subst (k + 1) (shift 0 s) b)
  | .app f a => .app (subst k s f) (subst k s a)

inductive Value : Tm → Prop where
  | star : Value .star
  | lam {A b} : Value (.lam A b)

inductive Step : Tm → Tm → Prop where
  | beta {A b v} : Value v → Step (.app (.lam A b) v) (subst 0 v b)
  | left {f f' a} : Step f f' → Step (.app f a) (.app f' a)
  | right {v a a'} : Value v → Step a a' → Step (.app v a) (.app v a')

scoped infix:50 " ⟶ " => Step

inductive Typed : List Ty → Tm → Ty → Prop where
  | var {Γ i A} : Γ[i]? = some A → Typed Γ (.var i) A
  | star {Γ} : Typed Γ .star .unit
  | lam {Γ A B b} : Typed (A :: Γ) b B → Typed Γ (.lam A b) (A ⇒ B)
  | app {Γ A B f a} : Typed Γ f (A ⇒ B) → Typed Γ a A → Typed Γ (.app f a) B

end Stlc
