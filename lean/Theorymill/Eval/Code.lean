import Lean

/-! The language in which terms and propositions are run, for testing. Nothing here is trusted:
a test only steers a search. -/

open Lean

namespace Theorymill.Eval

inductive Value where
  | nat (n : Nat)
  | str (text : String)
  /-- A constructor by its position. Truth values, of `Bool` and `Prop` alike, are 0 and 1. -/
  | con (index : Nat) (fields : Array Value)
  /-- A compiled function with its first arguments. -/
  | closure (function : Nat) (given : Array Value)
  /-- A function that has `results` at `keys`, and the last of them everywhere else. -/
  | table (keys results : Array Value)
  /-- A type or a proof. -/
  | erased
  /-- An unknown of the solver. -/
  | unknown (number : Nat)
  deriving Inhabited, BEq, Hashable

def Value.ofBool (holds : Bool) : Value := if holds then .con 1 #[] else .con 0 #[]

def Value.isTrue (value : Value) : Bool := value matches .con 1 _

partial def Value.size : Value → Nat
  | .nat n => n + 1
  | .con _ parts | .table _ parts => parts.foldl (· + ·.size) 1
  | _ => 1

inductive Primitive where
  | add | sub | mul | div | mod | pow | gcd | le | append | length
  deriving Inhabited, BEq

/-- Variables are numbered from the outside in. -/
inductive Code where
  | slot (index : Nat)
  | value (value : Value)
  | con (index : Nat) (fields : Array Code)
  | field (index : Nat) (of : Code)
  | primitive (kind : Primitive) (arguments : Array Code)
  | call (function : Nat) (arguments : Array Code)
  | closure (function : Nat) (given : Array Code)
  | apply (function : Code) (arguments : Array Code)
  /-- For each constructor: how many fields it binds, and what follows. -/
  | cases (major : Code) (branches : Array (Nat × Code))
  | equal (left right : Code)
  | not (claim : Code)
  | all (claims : List Code)
  | any (claims : Array Code)
  | some (shape : Nat) (claim : Code)
  /-- A function as a table, so that it can be compared. The last key stands for all others. -/
  | tabulate (keys : Array Value) (function : Code)
  /-- What cannot be run, such as an axiom. -/
  | stuck
  deriving Inhabited

/-- The variables below `bound` that the code reads. -/
partial def Code.slots (bound : Nat) (found : Array Nat) : Code → Array Nat
  | .slot index => if index < bound && !found.contains index then found.push index else found
  | .con _ parts | .primitive _ parts | .call _ parts | .closure _ parts | .any parts =>
    parts.foldl (slots bound) found
  | .apply head parts => parts.foldl (slots bound) (slots bound found head)
  | .cases major branches => branches.foldl (slots bound · ·.2) (slots bound found major)
  | .equal left right => slots bound (slots bound found left) right
  | .field _ inner | .not inner | .some _ inner | .tabulate _ inner => slots bound found inner
  | .all parts => parts.foldl (slots bound) found
  | .value _ | .stuck => found

partial def Code.negated : Code → Code
  | .not claim => claim
  | .all claims => .any (claims.map negated).toArray
  | .any claims => .all (claims.map negated).toList
  | claim => .not claim

structure Function where
  arity : Nat
  body : Code := .stuck
  /-- An inductive relation or family. Its body has one alternative for each rule. -/
  isInductive := false
  /-- Whether it gives a proposition, which the solver may then enter. -/
  isClaim := false
  /-- The lists of which its rules only ask what is in them. As sets, they let a search end. -/
  sets : Array Nat := #[]
  /-- Whether it is `List.Mem`, which is too common to be left to its rules. -/
  isMember := false
  /-- Whether its results are kept. Well-founded recursion often meets the same call many times. -/
  isTabled := false
  /-- Answers in place of rules with which a search would not end. -/
  oracle : Option (Array Value → Bool) := none
  deriving Inhabited

structure Constructor where
  name : Name
  /-- The shape of each field, and whether it leads back to the type. -/
  fields : Array (Nat × Bool)
  deriving Inhabited

/-- How the values of a type are made. -/
inductive Shape where
  | nat
  /-- Values with their Lean text, and whether the type has no others. -/
  | literals (values : Array (Value × String)) (complete : Bool)
  | data (constructors : Array Constructor)
  | function (domain range : Nat)
  /-- None can be made, or only by the rules of a family. -/
  | opaque
  deriving Inhabited

def Shape.isFunction (shape : Shape) : Bool := shape matches .function ..

structure Program where
  functions : Array Function := #[]
  shapes : Array Shape := #[]
  /-- Some small values of each shape, and whether those are all. -/
  samples : Array (Array Value × Bool) := #[]
  /-- A constant, applied to the types and instances at which it was compiled. -/
  compiled : Std.HashMap Expr Nat := {}
  shaped : Std.HashMap Expr Nat := {}
  /-- It runs in a finite model: quantifiers are loops, and the truth of a call is remembered. -/
  isFinite := false
  deriving Inhabited

end Theorymill.Eval
