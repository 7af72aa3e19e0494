/-! Basic modal logic: Kripke semantics, frame conditions, bisimulation and the system K. -/

namespace Modal

inductive Formula where
  | atom (n : Nat)
  | bot
  | imp (A B : Formula)
  | box (A : Formula)
  deriving DecidableEq, Repr

scoped infixr:60 " ➝ " => Formula.imp
scoped prefix:75 "□" => Formula.box

def neg (A : Formula) : Formula := A ➝ .bot
scoped prefix:75 "∼" => neg

def dia (A : Formula) : Formula := ∼□∼A
scoped prefix:75 "◇" => dia

structure Frame where
  World : Type
  rel : World → World → Prop

/-- Truth at a world, under the valuation `V`. -/
def Sat (F : Frame) (V : Nat → F.World → Prop) (w : F.World) : Formula → Prop
  | .atom n => V n w
  | .bot => False
  | A ➝ B => Sat F V w A → Sat F V w B
  | □A => ∀ v, F.rel w v → Sat F V v A

/-- True at every world of the frame, under every valuation. -/
def Valid (F : Frame) (A : Formula) : Prop := ∀ V w, Sat F V w A

scoped infix:45 " ⊨ " => Valid

def Reflexive (F : Frame) : Prop := ∀ w, F.rel w w
def Symmetric (F : Frame) : Prop := ∀ w v, F.rel w v → F.rel v w
def Transitive (F : Frame) : Prop := ∀ w v u, F.rel w v → F.rel v u → F.rel w u
def Euclidean (F : Frame) : Prop := ∀ w v u, F.rel w v → F.rel w u → F.rel v u

/-- Related worlds agree on atoms and match each other's steps. -/
structure Bisimulation (F G : Frame) (V : Nat → F.World → Prop) (U : Nat → G.World → Prop)
    (Z : F.World → G.World → Prop) : Prop where
  atoms : ∀ w x n, Z w x → (V n w ↔ U n x)
  forth : ∀ w x v, Z w x → F.rel w v → ∃ y, G.rel x y ∧ Z v y
  back : ∀ w x y, Z w x → G.rel x y → ∃ v, F.rel w v ∧ Z v y

/-- The least normal modal logic, K. -/
inductive Provable : Formula → Prop where
  | weaken (A B) : Provable (A ➝ B ➝ A)
  | share (A B C) : Provable ((A ➝ B ➝ C) ➝ (A ➝ B) ➝ A ➝ C)
  | dne (A) : Provable (∼∼A ➝ A)
  | K (A B) : Provable (□(A ➝ B) ➝ □A ➝ □B)
  | mp {A B} : Provable (A ➝ B) → Provable A → Provable B
  | nec {A} : Provable A → Provable (□A)

end Modal
