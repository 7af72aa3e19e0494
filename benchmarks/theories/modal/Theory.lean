/-! The modal logic K, its Kripke semantics, and the frame conditions of the usual axioms. -/

namespace Modal

inductive Formula where
  | atom (n : Nat)
  | bot
  | imp (A B : Formula)
  | box (A : Formula)
  deriving DecidableEq, Repr

scoped notation "⊥" => Formula.bot
scoped infixr:60 " ➝ " => Formula.imp
scoped prefix:75 "□" => Formula.box

def neg (A : Formula) : Formula := A ➝ ⊥

scoped prefix:75 "∼" => neg

/-- Possibility, the dual of necessity. -/
def dia (A : Formula) : Formula := ∼□∼A

scoped prefix:75 "◇" => dia

/-- The theorems of K: classical logic, distribution and necessitation. -/
inductive Provable : Formula → Prop where
  | K (A B) : Provable (A ➝ B ➝ A)
  | S (A B C) : Provable ((A ➝ B ➝ C) ➝ (A ➝ B) ➝ A ➝ C)
  | dne (A) : Provable (∼∼A ➝ A)
  | distr (A B) : Provable (□(A ➝ B) ➝ □A ➝ □B)
  | mp {A B} : Provable (A ➝ B) → Provable A → Provable B
  | nec {A} : Provable A → Provable (□A)

scoped prefix:45 "⊢ " => Provable

variable {W : Type}

/-- Truth at a world, given the accessibility relation `R` and the valuation `V`. -/
def Forces (R : W → W → Prop) (V : Nat → W → Prop) (w : W) : Formula → Prop
  | .atom n => V n w
  | ⊥ => False
  | A ➝ B => Forces R V w A → Forces R V w B
  | □A => ∀ v, R w v → Forces R V v A

/-- True at every world of the frame, under every valuation. -/
def Valid (R : W → W → Prop) (A : Formula) : Prop := ∀ V w, Forces R V w A

scoped infix:45 " ⊨ " => Valid

def Reflexive (R : W → W → Prop) : Prop := ∀ w, R w w

def Symmetric (R : W → W → Prop) : Prop := ∀ u v, R u v → R v u

def Transitive (R : W → W → Prop) : Prop := ∀ u v w, R u v → R v w → R u w

end Modal
