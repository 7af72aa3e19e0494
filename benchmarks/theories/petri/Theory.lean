/-! Petri nets with weighted arcs: the token game, place invariants, siphons and traps. -/

namespace Petri

/-- The number of tokens on each of `n` places. -/
abbrev Marking (n : Nat) := Fin n → Nat

/-- Each transition consumes the tokens `pre` and produces the tokens `post`. -/
structure Net (n : Nat) (T : Type) where
  pre : T → Marking n
  post : T → Marking n

variable {n : Nat} {T : Type}

def plus (m k : Marking n) : Marking n := fun p => m p + k p

def Covered (m k : Marking n) : Prop := ∀ p, m p ≤ k p

scoped infixl:65 " ⊞ " => plus
scoped infix:50 " ⊑ " => Covered

def Enabled (N : Net n T) (m : Marking n) (t : T) : Prop := N.pre t ⊑ m

def fire (N : Net n T) (m : Marking n) (t : T) : Marking n :=
  fun p => m p - N.pre t p + N.post t p

/-- A firing sequence leads from one marking to another. -/
inductive Run (N : Net n T) : Marking n → List T → Marking n → Prop where
  | nil {m} : Run N m [] m
  | cons {m t ts m'} : Enabled N m t → Run N (fire N m t) ts m' → Run N m (t :: ts) m'

def Reachable (N : Net n T) (m m' : Marking n) : Prop := ∃ ts, Run N m ts m'

def Bounded (N : Net n T) (m : Marking n) : Prop := ∃ b, ∀ m', Reachable N m m' → ∀ p, m' p ≤ b

/-- The net change that a sequence of transitions makes to a place. -/
def effect (N : Net n T) : List T → Fin n → Int
  | [], _ => 0
  | t :: ts, p => (N.post t p : Int) - N.pre t p + effect N ts p

/-- The two transitions share no input place. -/
def Independent (N : Net n T) (t u : T) : Prop := ∀ p, N.pre t p = 0 ∨ N.pre u p = 0

def weight (w : Fin n → Nat) (m : Marking n) : Nat :=
  ((List.finRange n).map fun p => w p * m p).sum

/-- A weighting of the places under which every transition produces as much as it consumes. -/
def Invariant (N : Net n T) (w : Fin n → Nat) : Prop :=
  ∀ t, weight w (N.pre t) = weight w (N.post t)

def Marked (S : List (Fin n)) (m : Marking n) : Prop := ∃ p ∈ S, 0 < m p

def Siphon (N : Net n T) (S : List (Fin n)) : Prop := ∀ t, Marked S (N.post t) → Marked S (N.pre t)

def Trap (N : Net n T) (S : List (Fin n)) : Prop := ∀ t, Marked S (N.pre t) → Marked S (N.post t)

end Petri
