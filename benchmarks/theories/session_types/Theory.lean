/-! Binary session types: duality, typed processes and synchronous communication. -/

namespace SessionTypes

inductive Session where
  | close
  | send (next : Session)
  | recv (next : Session)
  | select (left right : Session)
  | offer (left right : Session)
  deriving DecidableEq, Repr

/-- The protocol as seen from the other end of the channel. -/
def dual : Session → Session
  | .close => .close
  | .send S => .recv (dual S)
  | .recv S => .send (dual S)
  | .select S T => .offer (dual S) (dual T)
  | .offer S T => .select (dual S) (dual T)

inductive Proc where
  | stop
  | output (n : Nat) (next : Proc)
  | input (next : Nat → Proc)
  | inl (next : Proc)
  | inr (next : Proc)
  | branch (left right : Proc)

inductive Typed : Proc → Session → Prop where
  | stop : Typed .stop .close
  | output {n P S} : Typed P S → Typed (.output n P) (.send S)
  | input {k S} : (∀ n, Typed (k n) S) → Typed (.input k) (.recv S)
  | inl {P S T} : Typed P S → Typed (.inl P) (.select S T)
  | inr {P S T} : Typed P T → Typed (.inr P) (.select S T)
  | branch {P Q S T} : Typed P S → Typed Q T → Typed (.branch P Q) (.offer S T)

scoped infix:50 " ∷ " => Typed

/-- Two processes, one at each end of a channel. -/
structure Config where
  client : Proc
  server : Proc

scoped infix:60 " ∥ " => Config.mk

inductive Step : Config → Config → Prop where
  | comm {n P k} : Step (.output n P ∥ .input k) (P ∥ k n)
  | left {P Q R} : Step (.inl P ∥ .branch Q R) (P ∥ Q)
  | right {P Q R} : Step (.inr P ∥ .branch Q R) (P ∥ R)
  | swap {P Q P' Q'} : Step (P ∥ Q) (P' ∥ Q') → Step (Q ∥ P) (Q' ∥ P')

scoped infix:50 " ⟶ " => Step

inductive Steps : Config → Config → Prop where
  | refl {c} : Steps c c
  | head {c d e} : c ⟶ d → Steps d e → Steps c e

scoped infix:50 " ⟶* " => Steps

/-- The two ends follow dual protocols. -/
def WellTyped (c : Config) : Prop := ∃ S, c.client ∷ S ∧ c.server ∷ dual S

def Finished (c : Config) : Prop := c = .stop ∥ .stop

def Deadlocked (c : Config) : Prop := ¬ Finished c ∧ ∀ d, ¬ c ⟶ d

end SessionTypes
