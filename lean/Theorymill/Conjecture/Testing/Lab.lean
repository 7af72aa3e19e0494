import Theorymill.Conjecture.Testing.Matrices

/-! Evaluates terms in a theory's worlds. Values are numbered, so that each call is computed once and a
row of values for some premises is a few look-ups. -/

open Lean Theorymill.Eval

namespace Theorymill.Conjecture

/-- Values by their numbers: 0 is no value, 1 is false and 2 is true. -/
structure Row where
  world : Nat
  values : Array Nat
  deriving Inhabited, BEq, Hashable

structure Lab where
  signature : Signature
  worlds : Array World
  /-- For each symbol, whether a rule of it has a premise that must be guessed, as in transitivity. -/
  endless : Array Bool
  /-- For a relation whose search does not end: a predicate that it implies, and whether the converse
  seems to hold too. -/
  standIns : IO.Ref (Array (Option (Nat × Bool)))
  /-- For each symbol, how many of its calls have run out of fuel. -/
  exhausted : IO.Ref (Array Nat)
  machines : Array (IO.Ref Machine)
  values : IO.Ref (Array Value)
  numbers : IO.Ref (Std.HashMap Value Nat)
  calls : IO.Ref (Std.HashMap Nat Nat)
  /-- Ways to complete a row so that an atom holds. -/
  solutions : IO.Ref (Std.HashMap Nat (Array (Array Nat)))
  samples : IO.Ref (Std.HashMap Nat (Array Nat × Bool))
  seed : IO.Ref UInt64
  /-- The heartbeat after which nothing passes a test. -/
  closing : IO.Ref Nat

abbrev LabM := ReaderT Lab IO

def Lab.new (signature : Signature) (worlds : Array World) : IO Lab := return {
  signature, worlds, machines := ← worlds.mapM fun _ => IO.mkRef {}
  endless := (Array.range signature.symbols.size).map fun head => signature.rules.any fun rule =>
    rule.conclusion.head == head && rule.premises.any fun it => it.head == head && !it.variables.all rule.conclusion.has
  standIns := ← IO.mkRef (signature.symbols.map fun _ => none)
  exhausted := ← IO.mkRef (signature.symbols.map fun _ => 0)
  values := ← IO.mkRef #[.erased, .ofBool false, .ofBool true]
  numbers := ← IO.mkRef (.ofList [(.ofBool false, 1), (.ofBool true, 2)])
  calls := ← IO.mkRef {}, solutions := ← IO.mkRef {}, samples := ← IO.mkRef {}, seed := ← IO.mkRef 7
  closing := ← IO.mkRef (2 ^ 62) }

@[inline] def signature : LabM Signature := return (← read).signature

def isClosing : LabM Bool := return (← IO.getNumHeartbeats) > (← (← read).closing.get)

@[inline] def roll (action : RandomM α) : LabM α := do (← read).seed.modifyGet action.run

@[inline] def cached (table : IO.Ref (Std.HashMap Nat α)) (key : UInt64) (compute : LabM α) : LabM α := do
  let key := (key >>> 2).toNat
  if let some found := (← table.get)[key]? then return found
  let found ← compute
  table.modify (·.insert key found)
  return found

@[inline] def mixed (seed : UInt64) (numbers : Array Nat) : UInt64 :=
  numbers.foldl (fun seed it => mixHash seed (it.toUInt64 * 0x9e3779b97f4a7c15)) seed

def number (value : Value) : LabM Nat := do
  let lab ← read
  if let some found := (← lab.numbers.get)[value]? then return found
  let found ← lab.values.modifyGet fun all => (all.size, all.push value)
  lab.numbers.modify (·.insert value found)
  return found

def isTiny (size : Nat) (value : Value) : Bool := value matches .table .. || value.size ≤ size

/-- Whether a true claim should be found so in this row: its derivation cannot be long. -/
def isEasy (row : Row) (claim : Term) : LabM Bool := do
  let values ← (← read).values.get
  return claim.size ≤ 6 + claim.variables.size && claim.variables.all (isTiny 3 values[row.values.getD · 0]!)

/-- What code reads: the parameters, then these values. -/
def envOf (world : Nat) (numbers : Array Nat) : LabM (Array Value) := do
  let values ← (← read).values.get
  return numbers.foldl (·.push values[·]!) (← read).worlds[world]!.parameters

private def inWorld (world fuel : Nat) (action : RunM α) : LabM (Option α) := do
  let lab ← read
  let some machine := lab.machines[world]? | return none
  let program := lab.worlds[world]!.program
  machine.modify ({ · with fuel := if program.isFinite then 20 * fuel else fuel })
  return (← (action (program, machine)).toBaseIO).toOption

/-- A term as code in which the solver sees constructors. -/
partial def codeOf (lab : Lab) (slot : Nat → Code) : Term → Code
  | .var index => slot index
  | term =>
    let (parts, count) := (term.arguments.map (codeOf lab slot), lab.signature.parameters.size)
    match term.head with
    | 0 => .equal parts[0]! parts[1]!
    | 1 => .not parts[0]!
    | 2 => .all parts.toList
    | 3 => .any parts
    | _ =>
      let function := lab.signature[term].code
      let given := (Array.range count).map .slot ++ parts
      let flat : Code → Option Code | .slot i => given[i]? | .value v => some (.value v) | _ => none
      Option.getD (dflt := .call function given) <| match lab.worlds[0]!.program.functions[function]!.body with
        | .con index fields => .con index <$> fields.mapM flat
        | .primitive kind arguments => .primitive kind <$> arguments.mapM flat
        | _ => none

/-- Some values that the solver finds for the variables `wanted`, at random if it has a `size`. -/
def solved (types : Array Term) (row : Row) (claim : (Nat → Code) → Code) (wanted : Array Nat)
    (size : Option Nat) (most := 1) : LabM (Option (Array (Array Nat))) := do
  let lab ← read
  let mut (env, store) := (← envOf row.world row.values, ({} : Store))
  let count := lab.signature.parameters.size
  for index in wanted do
    let shape := if let .shape shape := lab.signature.sorts[types[index]!.head]!.domain then shape else 0
    let (unknown, more) := store.fresh shape
    (env, store) := (env.set! (count + index) unknown, more)
  let (unknowns, found) := (wanted.map (env[count + ·]!), ← IO.mkRef #[])
  let keep (store : Store) : RunM Bool := do
    let values := unknowns.map store.resolve
    found.modifyGet fun all => let all := if all.contains values then all else all.push values; (all.size ≥ most, all)
  let search (mode : Mode) := solve mode env (claim (.slot <| count + ·)) store (settle mode · keep unknowns)
  let ended ← inWorld row.world 200 (size.elim (Eval.decide 0 search) fun size => search { depth := size + 1, size })
  if ended.isNone && (← found.get).isEmpty then return none
  some <$> (← found.get).mapM (·.mapM number)

mutual

partial def eval (types : Array Term) (row : Row) (term : Term) : LabM Nat := do
  if let .var index := term then return row.values[index]!
  let (head, arguments) := (term.head, term.arguments)
  let lab ← read
  if head ≥ Term.connectives then
    let numbers ← arguments.mapM (eval types row)
    if numbers.contains 0 then return 0
    if let some (other, isSame) := (← lab.standIns.get)[head]! then
      let truth ← eval types row (.app other arguments)
      if truth == 1 || truth == 2 && isSame then return truth
    return ← cached lab.calls (mixed (mixHash (hash head) (hash row.world)) numbers) do
      let env ← envOf row.world numbers
      let fuel := if lab.endless[head]! then (if env.all (isTiny 5) then 500 else 160) else if lab.signature[term].kind == .inductive then 700 else 3000
      -- In a finite model most searches end. One that does not must not starve the others.
      let fuel := if lab.worlds.size > 1 && (← lab.exhausted.get)[head]! > 2 then 25 else fuel
      let value ← inWorld row.world fuel (enter 0 lab.signature.symbols[head]!.code env)
      if let (none, some machine) := (value, lab.machines[row.world]?) then
        if (← machine.get).fuel == 0 then lab.exhausted.modify (·.modify head (· + 1))
      value.elim (pure 0) number
  if head == 5 then return 1
  if head == 6 then return ← witnessed types row term
  let first ← eval types row arguments[0]!
  if head == 1 then return if first == 0 then 0 else 3 - first
  if head == 2 && first == 1 || head == 3 && first == 2 then return first
  let second ← eval types row arguments[1]!
  if head == 2 && second == 1 || head == 3 && second == 2 then return second
  return if first == 0 || second == 0 then 0 else if head == 2 || head == 3 then first
    else if first == second then 2 else 1

partial def witnessed (types : Array Term) (row : Row) (term : Term) : LabM Nat := do
  let rec opened (bound : Array Nat) : Term → Array Nat × Term
    | .ex (.var index) body => opened (bound.push index) body
    | body => (bound, body)
  let (bound, body) := opened #[] term
  let row := { row with values := row.values ++ Array.replicate (types.size - row.values.size) 0 }
  let row := { row with values := bound.foldl (·.set! · 0) row.values }
  let lab ← read
  cached lab.calls (mixed (mixHash (hash term) (hash row.world)) (term.variables.map (row.values[·]!))) do
    if let some rows ← everyRow types row bound.toList then
      let found ← rows.mapM (eval types · body)
      return if found.contains 2 then 2 else if found.contains 0 then 0 else 1
    return (← solved types row (codeOf lab · body) bound none).elim 0 fun it => if it.isEmpty then 1 else 2

/-- Some values of a type, the small ones first, and whether those are all. -/
partial def samples (types : Array Term) (row : Row) (type : Term) : LabM (Array Nat × Bool) := do
  let lab ← read
  let indices ← type.arguments.mapM (eval types row)
  if indices.contains 0 then return (#[], false)
  let program := lab.worlds[row.world]!.program
  let domain := lab.signature.sorts[type.head]!.domain
  let place := if domain matches .shape _ then lab.worlds[row.world]!.sizes else hash row.world
  cached lab.samples (mixed (mixHash (hash type.head) place) indices) do
    match domain with
    | .sized size =>
      let some (.nat n) ← inWorld row.world 100 (run 0 (← envOf row.world indices) size) | return (#[], false)
      return (← (Array.range n).mapM (number <| element ·), true)
    | .ruled member =>
      let (unknown, store) := ({} : Store).fresh 0
      let (env, found) := ((← envOf row.world indices).push unknown, ← IO.mkRef #[])
      for round in [0:40] do
        let mode : Mode := { depth := 1 + round / 10, size := some 2 }
        let keep (store : Store) : RunM Bool := do found.modify (·.push (store.resolve unknown)); return true
        discard <| inWorld row.world 300 (solve mode env member store (settle mode · keep #[unknown]))
      return (← (← found.get).mapM number, false)
    | .shape shape =>
      let (values, complete) := program.samples[shape]!
      if complete then return (← values.mapM number, true)
      if program.shapes[shape]! matches .nat then return (← #[0, 1, 2, 0, 1, 2, 3, 3, 4, 5, 6].mapM (number <| .nat ·), false)
      let mut found := #[]
      for round in [0:400] do
        if let some value ← roll (random program shape (min 4 ((round + 60) / 80))).run then
          let it ← number value
          unless found.contains it do found := found.push it
      return (found, false)

/-- All ways to give values to `wanted`, if they are few. -/
partial def everyRow (types : Array Term) (row : Row) (wanted : List Nat) : LabM (Option (Array Row)) := do
  let mut rows := #[row]
  for index in wanted do
    let mut next := #[]
    for row in rows do
      let (values, true) ← samples types row types[index]! | return none
      next := values.foldl (·.push { row with values := row.values.set! index · }) next
    if next.size > 600 then return none
    rows := next
  return some rows

end

end Theorymill.Conjecture
