/-! A small imperative language, with a big-step and a small-step semantics. -/

namespace Imp

abbrev State := Nat → Nat

def update (σ : State) (x v : Nat) : State := fun y => if y = x then v else σ y

inductive Exp where
  | num (n : Nat) | var (x : Nat) | plus (a b : Exp) | minus (a b : Exp)

def value (σ : State) : Exp → Nat
  | .num n => n
  | .var x => σ x
  | .plus a b => value σ a + value σ b
  | .minus a b => value σ a - value σ b

inductive Com where
  | skip
  | assign (x : Nat) (e : Exp)
  | seq (c d : Com)
  | branch (e : Exp) (c d : Com)
  | loop (e : Exp) (c : Com)

scoped infixr:65 " ;; " => Com.seq

inductive Big : Com → State → State → Prop where
  | skip {σ} : Big .skip σ σ
  | assign {x e σ} : Big (.assign x e) σ (update σ x (value σ e))
  | seq {c d σ τ υ} : Big c σ τ → Big d τ υ → Big (c ;; d) σ υ
  | yes {e c d σ τ} : value σ e ≠ 0 → Big c σ τ → Big (.branch e c d) σ τ
  | no {e c d σ τ} : value σ e = 0 → Big d σ τ → Big (.branch e c d) σ τ
  | again {e c σ τ υ} : value σ e ≠ 0 → Big c σ τ → Big (.loop e c) τ υ → Big (.loop e c) σ υ
  | done {e c σ} : value σ e = 0 → Big (.loop e c) σ σ

inductive Small : Com → State → Com → State → Prop where
  | assign {x e σ} : Small (.assign x e) σ .skip (update σ x (value σ e))
  | skip {c σ} : Small (.skip ;; c) σ c σ
  | seq {c c' d σ τ} : Small c σ c' τ → Small (c ;; d) σ (c' ;; d) τ
  | yes {e c d σ} : value σ e ≠ 0 → Small (.branch e c d) σ c σ
  | no {e c d σ} : value σ e = 0 → Small (.branch e c d) σ d σ
  | loop {e c σ} : Small (.loop e c) σ (.branch e (c ;; .loop e c) .skip) σ

inductive Smalls : Com → State → Com → State → Prop where
  | refl {c σ} : Smalls c σ c σ
  | head {c d e σ τ υ} : Small c σ d τ → Smalls d τ e υ → Smalls c σ e υ

/-- The two commands relate the same states. -/
def Equiv (c d : Com) : Prop := ∀ σ τ, Big c σ τ ↔ Big d σ τ

end Imp
