/-! Birkhoff's equational logic for one constant and one binary operation, with its models. -/

namespace EquationalLogic

inductive Term where
  | var (x : Nat)
  | unit
  | op (s t : Term)
  deriving DecidableEq, Repr

def subst (σ : Nat → Term) : Term → Term
  | .var x => σ x
  | .unit => .unit
  | .op s t => .op (subst σ s) (subst σ t)

structure Equation where
  lhs : Term
  rhs : Term
  deriving DecidableEq, Repr

scoped infix:55 " ≐ " => Equation.mk

/-- Derivability from a list of axioms, whose instances may be used freely. -/
inductive Derives (E : List Equation) : Equation → Prop where
  | ax {s t} (σ : Nat → Term) : (s ≐ t) ∈ E → Derives E (subst σ s ≐ subst σ t)
  | refl {t} : Derives E (t ≐ t)
  | symm {s t} : Derives E (s ≐ t) → Derives E (t ≐ s)
  | trans {s t u} : Derives E (s ≐ t) → Derives E (t ≐ u) → Derives E (s ≐ u)
  | congr {s s' t t'} : Derives E (s ≐ s') → Derives E (t ≐ t') → Derives E (.op s t ≐ .op s' t')

scoped infix:50 " ⊢ " => Derives

structure Algebra where
  Carrier : Type
  unit : Carrier
  op : Carrier → Carrier → Carrier

def eval (A : Algebra) (ρ : Nat → A.Carrier) : Term → A.Carrier
  | .var x => ρ x
  | .unit => A.unit
  | .op s t => A.op (eval A ρ s) (eval A ρ t)

def Satisfies (A : Algebra) (e : Equation) : Prop := ∀ ρ, eval A ρ e.lhs = eval A ρ e.rhs

/-- Every model of the axioms satisfies the equation. -/
def Entails (E : List Equation) (e : Equation) : Prop :=
  ∀ A, (∀ a ∈ E, Satisfies A a) → Satisfies A e

scoped infix:50 " ⊨ " => Entails

/-- The direct product, with componentwise operations. -/
def product (A B : Algebra) : Algebra where
  Carrier := A.Carrier × B.Carrier
  unit := (A.unit, B.unit)
  op p q := (A.op p.1 q.1, B.op p.2 q.2)

end EquationalLogic
