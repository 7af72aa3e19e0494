import Theorymill.Eval.Samples

/-! What a run carries along: its fuel, what it knows of atoms, and the solver's unknowns. -/

open Lean

namespace Theorymill.Eval

/-- What is known of an atom without unknowns, within one question. -/
inductive Status where
  | holds | assumedFalse

structure Machine where
  fuel : Nat := 0
  seed : UInt64 := 0
  /-- Some values of an infinite type stood in for all. -/
  sampled := false
  /-- A derivation was abandoned for its depth. -/
  cut := false
  /-- An atom was met while it was being solved. -/
  circular := false
  atoms : Std.HashMap (Nat × Array Value) Status := {}
  /-- The calls that have been answered, and in a finite model the atoms that are being solved. -/
  answered : Std.HashMap (Nat × Array Value) Value := {}
  active : List (Nat × Array Value) := []
  /-- While a model is sought, its tables hold unknowns. These are their values so far. -/
  cells : Array (Option Value) := #[]
  /-- The first cell that was read and had no value. -/
  blocked : Option Nat := none

/-- It throws where there is no answer: the code is stuck, or the fuel is used up. -/
abbrev RunM := ReaderT (Program × IO.Ref Machine) (EIO Unit)

namespace RunM

@[inline] def program : RunM Program := return (← read).1
@[inline] def machine : RunM Machine := do (← read).2.get
@[inline] def update (change : Machine → Machine) : RunM Unit := do (← read).2.modify change

@[inline] def spend : RunM Unit := do
  if ← (← read).2.modifyGet fun it => (it.fuel == 0, { it with fuel := it.fuel - 1 }) then throw ()

def draw (action : RandomM α) : RunM α := do
  (← read).2.modifyGet fun it => let (found, seed) := action.run it.seed; (found, { it with seed })

/-- `none` if `action` has no answer within so much of the fuel. -/
def limited (fuel : Nat) (action : RunM α) : RunM (Option α) := do
  let spare ← (← read).2.modifyGet fun it => (it.fuel - fuel, { it with fuel := min it.fuel fuel })
  let found ← tryCatch (some <$> action) fun _ => pure none
  update fun it => { it with fuel := it.fuel + spare }
  return found

end RunM

/-- What waits for unknowns to be known. -/
inductive Delayed where
  | result (code : Code) (env : Array Value) (result : Value)
  | append (left right whole : Value)
  | plus (left : Value) (right : Nat) (whole : Value)
  deriving Inhabited

structure Store where
  /-- Each unknown's shape, and its value if it has one. -/
  unknowns : Array (Nat × Option Value) := #[]
  delayed : List Delayed := []
  deriving Inhabited

namespace Store

def fresh (store : Store) (shape : Nat) : Value × Store :=
  (.unknown store.unknowns.size, { store with unknowns := store.unknowns.push (shape, none) })

/-- A slot that some code does not read may hold an unknown of an outer search. -/
partial def walk (store : Store) : Value → Value
  | value@(.unknown number) => (store.unknowns[number]?.bind (·.2)).elim value store.walk
  | value => value

partial def resolve (store : Store) (value : Value) : Value :=
  match store.walk value with
  | .con index fields => .con index (fields.map store.resolve)
  | value => value

partial def open? (store : Store) (wanted : Nat → Bool) (value : Value) : Option Nat :=
  match store.walk value with
  | .unknown number => if wanted number then some number else none
  | .con _ fields => fields.findSome? (store.open? wanted)
  | _ => none

def isGround (store : Store) (value : Value) : Bool := (store.open? (fun _ => true) value).isNone

def set (store : Store) (number : Nat) (value : Value) : Store :=
  { store with unknowns := store.unknowns.modify number (·.1, value) }

partial def unify (store : Store) (left right : Value) : Option Store :=
  match store.walk left, store.walk right with
  | .unknown a, .unknown b =>
    -- Shape 0 makes no values, so the other one stays.
    if a == b then store
    else if store.unknowns[a]!.1 == 0 then store.set a (.unknown b) else store.set b (.unknown a)
  | .unknown a, value | value, .unknown a =>
    if (store.open? (· == a) value).isSome then none else store.set a value
  | .con i xs, .con j ys =>
    if i == j then (xs.zip ys).foldlM (fun store (x, y) => store.unify x y) store else none
  | a, b => if a == b then store else none

/-- The elements of a list whose length is known. -/
partial def spine? (store : Store) (list : Value) : Option (List Value) :=
  match store.walk list with
  | .con 1 #[head, tail] => (head :: ·) <$> store.spine? tail
  | .con .. => some []
  | _ => none

end Store

def onto (items : List Value) (tail : Value := .con 0 #[]) : Value :=
  items.foldr (.con 1 #[·, ·]) tail

def asSet (list : Value) : Value :=
  (Store.spine? {} list).elim list fun items => onto (items.eraseDups.mergeSort (hash · ≤ hash ·))

def Delayed.inputs : Delayed → Array Value
  | .result code env _ => (code.slots env.size #[]).map (env[·]!)
  | .append left right _ => #[left, right]
  | .plus left _ _ => #[left]

end Theorymill.Eval
