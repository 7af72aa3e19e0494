/-! Propositional resolution on clause sets, with the simplification step of Davis and Putnam. -/

namespace Resolution

inductive Literal where
  | pos (x : Nat)
  | neg (x : Nat)
  deriving DecidableEq, Repr

def compl : Literal → Literal
  | .pos x => .neg x
  | .neg x => .pos x

/-- A disjunction of literals. -/
abbrev Clause := List Literal

/-- A conjunction of clauses. -/
abbrev Formula := List Clause

def value (v : Nat → Bool) : Literal → Bool
  | .pos x => v x
  | .neg x => !v x

def Satisfies (v : Nat → Bool) (C : Clause) : Prop := ∃ l ∈ C, value v l = true

def Models (v : Nat → Bool) (F : Formula) : Prop := ∀ C ∈ F, Satisfies v C

def Satisfiable (F : Formula) : Prop := ∃ v, Models v F

def Entails (F : Formula) (C : Clause) : Prop := ∀ v, Models v F → Satisfies v C

scoped infix:45 " ⊨ " => Entails

def Tautology (C : Clause) : Prop := ∃ l ∈ C, compl l ∈ C

def remove (l : Literal) (C : Clause) : Clause := C.filter (· ≠ l)

def resolvent (l : Literal) (C D : Clause) : Clause := remove l C ++ remove (compl l) D

inductive Derives (F : Formula) : Clause → Prop where
  | input {C} : C ∈ F → Derives F C
  | resolve {l C D} : Derives F C → Derives F D → l ∈ C → compl l ∈ D → Derives F (resolvent l C D)

scoped infix:45 " ⊢ " => Derives

/-- What remains of a formula once the literal is made true. -/
def assign (l : Literal) (F : Formula) : Formula := (F.filter (l ∉ ·)).map (remove (compl l))

/-- The complement of the literal occurs nowhere. -/
def PureIn (l : Literal) (F : Formula) : Prop := ∀ C ∈ F, compl l ∉ C

end Resolution
