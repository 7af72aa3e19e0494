/-! Hoare logic for partial correctness, over while programs with semantic assertions. -/

namespace Hoare

abbrev State := Nat → Nat

abbrev Assertion := State → Prop

def update (s : State) (x v : Nat) : State := fun y => if y = x then v else s y

inductive Com where
  | skip
  | assign (x : Nat) (e : State → Nat)
  | seq (c d : Com)
  | cond (b : State → Bool) (c d : Com)
  | loop (b : State → Bool) (c : Com)

scoped infixr:60 " ;; " => Com.seq

/-- The command, started in the first state, ends in the second. -/
inductive Exec : Com → State → State → Prop where
  | skip {s} : Exec .skip s s
  | assign {x e s} : Exec (.assign x e) s (update s x (e s))
  | seq {c d s t u} : Exec c s t → Exec d t u → Exec (c ;; d) s u
  | condTrue {b c d s t} : b s = true → Exec c s t → Exec (.cond b c d) s t
  | condFalse {b c d s t} : b s = false → Exec d s t → Exec (.cond b c d) s t
  | loopTrue {b c s t u} : b s = true → Exec c s t → Exec (.loop b c) t u → Exec (.loop b c) s u
  | loopFalse {b c s} : b s = false → Exec (.loop b c) s s

def Entails (P Q : Assertion) : Prop := ∀ s, P s → Q s

scoped infix:50 " ⊑ " => Entails

/-- If `c` starts in `P` and ends, it ends in `Q`. -/
def Valid (P : Assertion) (c : Com) (Q : Assertion) : Prop := ∀ s t, P s → Exec c s t → Q t

/-- The weakest liberal precondition. -/
def wp (c : Com) (Q : Assertion) : Assertion := fun s => ∀ t, Exec c s t → Q t

/-- Hoare's rules. -/
inductive Triple : Assertion → Com → Assertion → Prop where
  | skip {P} : Triple P .skip P
  | assign {Q : Assertion} {x e} : Triple (fun s => Q (update s x (e s))) (.assign x e) Q
  | seq {P Q R c d} : Triple P c Q → Triple Q d R → Triple P (c ;; d) R
  | cond {P Q : Assertion} {b c d} : Triple (fun s => P s ∧ b s = true) c Q →
      Triple (fun s => P s ∧ b s = false) d Q → Triple P (.cond b c d) Q
  | loop {P : Assertion} {b c} : Triple (fun s => P s ∧ b s = true) c P →
      Triple P (.loop b c) (fun s => P s ∧ b s = false)
  | conseq {P P' Q Q' c} : P' ⊑ P → Triple P c Q → Q ⊑ Q' → Triple P' c Q'

end Hoare
