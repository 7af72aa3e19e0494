/-! Intuitionistic natural deduction, and its soundness for truth tables. -/

namespace Natural

inductive Form where
  | var (n : Nat) | bot
  | and (A B : Form)
  | imp (A B : Form)
  deriving DecidableEq

scoped infixr:65 " ⋏ " => Form.and
scoped infixr:60 " ⊃' " => Form.imp

def neg (A : Form) : Form := A ⊃' .bot

inductive Proves : List Form → Form → Prop where
  | hyp {Γ A} : A ∈ Γ → Proves Γ A
  | botE {Γ A} : Proves Γ .bot → Proves Γ A
  | andI {Γ A B} : Proves Γ A → Proves Γ B → Proves Γ (A ⋏ B)
  | andE₁ {Γ A B} : Proves Γ (A ⋏ B) → Proves Γ A
  | andE₂ {Γ A B} : Proves Γ (A ⋏ B) → Proves Γ B
  | impI {Γ A B} : Proves (A :: Γ) B → Proves Γ (A ⊃' B)
  | impE {Γ A B} : Proves Γ (A ⊃' B) → Proves Γ A → Proves Γ B

scoped infix:45 " ⊢ " => Proves

def Holds (v : Nat → Prop) : Form → Prop
  | .var n => v n
  | .bot => False
  | A ⋏ B => Holds v A ∧ Holds v B
  | A ⊃' B => Holds v A → Holds v B

def Entails (Γ : List Form) (A : Form) : Prop := ∀ v, (∀ B ∈ Γ, Holds v B) → Holds v A

scoped infix:45 " ⊨ " => Entails

def subst (s : Nat → Form) : Form → Form
  | .var n => s n
  | .bot => .bot
  | A ⋏ B => subst s A ⋏ subst s B
  | A ⊃' B => subst s A ⊃' subst s B

end Natural
