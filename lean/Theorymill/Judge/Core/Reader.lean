import Lean

/-! Reads declarations from bytes that nobody vouches for.

The data is a sequence of records: a tag, then fields. A number takes four bytes, lowest first.
A name, level or term is the index of an earlier record of its sort, so there are no cycles.
Free variables, metavariables and unsafe or partial definitions cannot be written at all. -/

open Lean

namespace Theorymill.Judge.Reader

def maxDepth := 50000

inductive Refusal where
  | malformed (why : String)
  | tooDeep

structure State where
  position : Nat := 0
  /-- The depth of the deepest part of the record that is being read. -/
  depth : Nat := 0
  names : Array (Name × Nat) := #[(.anonymous, 0)]
  levels : Array (Level × Nat) := #[(.zero, 0)]
  terms : Array (Expr × Nat) := #[]
  declarations : Array Declaration := #[]

abbrev ReadM := ReaderT ByteArray (EStateM Refusal State)

/-- Move past `count` bytes, and give the position of the first. -/
def advance (count : Nat) : ReadM Nat := do
  let start := (← get).position
  if start + count > (← read).size then throw (.malformed "it ends inside a record")
  modify ({ · with position := start + count })
  return start

def number : ReadM Nat := do
  let (data, start) := (← read, ← advance 4)
  let byte (offset : Nat) := (data.get! (start + offset)).toNat
  return byte 0 + 256 * (byte 1 + 256 * (byte 2 + 256 * byte 3))

/-- A count or an index. The kernel keeps these in a few bits. -/
def small : ReadM Nat := do
  let value ← number
  if value > maxDepth then throw .tooDeep
  return value

def text : ReadM String := do
  let size ← number
  let start ← advance size
  let some text := String.fromUTF8? ((← read).extract start (start + size))
    | throw (.malformed "a string is not UTF-8")
  return text

def natural : ReadM Nat := do
  let some value := (← text).toNat? | throw (.malformed "a numeral is not decimal")
  return value

def list (item : ReadM α) : ReadM (List α) := do (List.range (← small)).mapM fun _ => item

@[inline] def earlier (table : State → Array (α × Nat)) : ReadM α := do
  let index ← number
  let some (value, depth) := (table (← get))[index]?
    | throw (.malformed "a record refers to one that does not come before it")
  if depth ≥ maxDepth then throw .tooDeep
  modify fun state => { state with depth := max state.depth depth }
  return value

def name := earlier (·.names)
def level := earlier (·.levels)
def term := earlier (·.terms)

def closed : ReadM Expr := do
  let value ← term
  if value.hasLooseBVars then throw (.malformed "a variable is not bound")
  return value

def brackets : ReadM BinderInfo := do
  return [.implicit, .strictImplicit, .instImplicit].getD (← number) .default

def hints : ReadM ReducibilityHints := do
  return match ← number with
    | 0 => .opaque | 1 => .abbrev | height + 2 => .regular height.toUInt32

def signature : ReadM ConstantVal := return ⟨← name, ← list name, ← closed⟩

def inductiveTypes : ReadM (List InductiveType) := do
  let types ← list do return ⟨← name, ← closed, ← list do return ⟨← name, ← closed⟩⟩
  if types.isEmpty then throw (.malformed "an inductive declaration has no type")
  return types

def addName (value : Name) : ReadM Unit :=
  modify fun s => { s with names := s.names.push (value, s.depth + 1), depth := 0 }
def addLevel (value : Level) : ReadM Unit :=
  modify fun s => { s with levels := s.levels.push (value, s.depth + 1), depth := 0 }
def addTerm (value : Expr) : ReadM Unit :=
  modify fun s => { s with terms := s.terms.push (value, s.depth + 1), depth := 0 }
def declare (value : Declaration) : ReadM Unit :=
  modify fun s => { s with declarations := s.declarations.push value, depth := 0 }

def record : Char → ReadM Unit
  | '.' => do addName (.str (← name) (← text))
  | '#' => do addName (.num (← name) (← natural))
  | '+' => do addLevel (.succ (← level))
  | 'm' => do addLevel (.max (← level) (← level))
  | 'i' => do addLevel (.imax (← level) (← level))
  | 'u' => do addLevel (.param (← name))
  | 'v' => do addTerm (.bvar (← small))
  | 's' => do addTerm (.sort (← level))
  | 'c' => do addTerm (.const (← name) (← list level))
  | 'a' => do addTerm (.app (← term) (← term))
  | 'f' => do addTerm (.lam (← name) (← term) (← term) (← brackets))
  | 'p' => do addTerm (.forallE (← name) (← term) (← term) (← brackets))
  | 'l' => do addTerm (.letE (← name) (← term) (← term) (← term) false)
  | 'n' => do addTerm (.lit (.natVal (← natural)))
  | 't' => do addTerm (.lit (.strVal (← text)))
  | 'j' => do addTerm (.proj (← name) (← small) (← term))
  | 'A' => do declare (.axiomDecl ⟨← signature, (← number) != 0⟩)
  | 'T' => do declare (.thmDecl ⟨← signature, ← closed, ← list name⟩)
  | 'D' => do declare (.defnDecl ⟨← signature, ← closed, ← hints, .safe, ← list name⟩)
  | 'O' => do declare (.opaqueDecl ⟨← signature, ← closed, false, ← list name⟩)
  | 'I' => do declare (.inductDecl (← list name) (← small) (← inductiveTypes) false)
  | _ => throw (.malformed "a record has an unknown tag")

def declarations (data : ByteArray) : Except Refusal (Array Declaration) :=
  let records : ReadM Unit := do
    while (← get).position < data.size do record (Char.ofNat (data.get! (← advance 1)).toNat)
  match records data {} with
  | .ok _ state => .ok state.declarations
  | .error refusal _ => .error refusal

end Theorymill.Judge.Reader
