/-! Sums with exceptions: a small-step semantics, an evaluator and a check for uncaught throws. -/

namespace Exceptions

inductive Term where
  | num (n : Nat)
  | raise
  | add (a b : Term)
  | handle (body handler : Term)
  deriving DecidableEq, Repr

/-- One step of evaluation, from left to right. -/
inductive Step : Term → Term → Prop where
  | addNum {m n} : Step (.add (.num m) (.num n)) (.num (m + n))
  | addLeft {a a' b} : Step a a' → Step (.add a b) (.add a' b)
  | addRight {m b b'} : Step b b' → Step (.add (.num m) b) (.add (.num m) b')
  | raiseLeft {b} : Step (.add .raise b) .raise
  | raiseRight {m} : Step (.add (.num m) .raise) .raise
  | handleNum {n h} : Step (.handle (.num n) h) (.num n)
  | handleRaise {h} : Step (.handle .raise h) h
  | handle {a a' h} : Step a a' → Step (.handle a h) (.handle a' h)

scoped infix:50 " ⟶ " => Step

inductive Steps : Term → Term → Prop where
  | refl {t} : Steps t t
  | head {t u v} : t ⟶ u → Steps u v → Steps t v

scoped infix:50 " ⟶* " => Steps

/-- Evaluation ends in a number or in an uncaught exception. -/
def Final (t : Term) : Prop := t = .raise ∨ ∃ n, t = .num n

/-- The evaluator. The result is `none` if an exception escapes. -/
def eval : Term → Option Nat
  | .num n => some n
  | .raise => none
  | .add a b =>
    match eval a, eval b with
    | some m, some n => some (m + n)
    | _, _ => none
  | .handle a h =>
    match eval a with
    | some n => some n
    | none => eval h

def size : Term → Nat
  | .num _ | .raise => 1
  | .add a b | .handle a b => size a + size b + 1

/-- The static judgement that no exception escapes. -/
inductive Safe : Term → Prop where
  | num {n} : Safe (.num n)
  | add {a b} : Safe a → Safe b → Safe (.add a b)
  | body {a h} : Safe a → Safe (.handle a h)
  | handler {a h} : Safe h → Safe (.handle a h)

end Exceptions
