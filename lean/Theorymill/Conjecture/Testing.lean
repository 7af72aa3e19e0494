import Theorymill.Conjecture.Matrices

/-! Tests clauses on examples. Values are numbered, so that each call is computed once and a row of
values for some premises is a few look-ups. -/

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
  values := ← IO.mkRef #[.erased, .ofBool false, .ofBool true]
  numbers := ← IO.mkRef (.ofList [(.ofBool false, 1), (.ofBool true, 2)])
  calls := ← IO.mkRef {}, solutions := ← IO.mkRef {}, samples := ← IO.mkRef {}, seed := ← IO.mkRef 7
  closing := ← IO.mkRef (2 ^ 62) }

@[inline] def signature : LabM Signature := return (← read).signature

def isClosing : LabM Bool := return (← IO.getNumHeartbeats) > (← (← read).closing.get)

@[inline] def roll (action : RandomM α) : LabM α := do (← read).seed.modifyGet action.run

@[inline] private def cached (table : IO.Ref (Std.HashMap Nat α)) (key : UInt64) (compute : LabM α) : LabM α := do
  let key := (key >>> 2).toNat
  if let some found := (← table.get)[key]? then return found
  let found ← compute
  table.modify (·.insert key found)
  return found

@[inline] private def mixed (seed : UInt64) (numbers : Array Nat) : UInt64 :=
  numbers.foldl (fun seed it => mixHash seed (it.toUInt64 * 0x9e3779b97f4a7c15)) seed

private def number (value : Value) : LabM Nat := do
  let lab ← read
  if let some found := (← lab.numbers.get)[value]? then return found
  let found ← lab.values.modifyGet fun all => (all.size, all.push value)
  lab.numbers.modify (·.insert value found)
  return found

private def isTiny (size : Nat) (value : Value) : Bool := value matches .table .. || value.size ≤ size

/-- Whether a true claim should be found so in this row: its derivation cannot be long. -/
private def isEasy (row : Row) (claim : Term) : LabM Bool := do
  let values ← (← read).values.get
  return claim.size ≤ 6 + claim.variables.size && claim.variables.all (isTiny 3 values[row.values.getD · 0]!)

/-- What code reads: the parameters, then these values. -/
private def envOf (world : Nat) (numbers : Array Nat) : LabM (Array Value) := do
  let values ← (← read).values.get
  return numbers.foldl (·.push values[·]!) (← read).worlds[world]!.parameters

private def inWorld (world fuel : Nat) (action : RunM α) : LabM (Option α) := do
  let lab ← read
  let some machine := lab.machines[world]? | return none
  let program := lab.worlds[world]!.program
  machine.modify ({ · with fuel := if program.isFinite then 20 * fuel else fuel })
  return (← (action (program, machine)).toBaseIO).toOption

/-- A term as code in which the solver sees constructors. -/
private partial def codeOf (lab : Lab) (slot : Nat → Code) : Term → Code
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
private def solved (types : Array Term) (row : Row) (claim : (Nat → Code) → Code) (wanted : Array Nat)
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
      (← inWorld row.world fuel (enter 0 lab.signature.symbols[head]!.code env)).elim (pure 0) number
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

/-- A part of `value`, or `value` rearranged or inside something else. Laws with several values of one
type are often refuted only by values that resemble each other. -/
private def related (program : Program) (shape : Nat) (value : Value) : RandomM Value := do
  if let (.function _ range, .table keys results) := (program.shapes[shape]!, value) then
    let some result ← (random program range 1).run | return value
    return .table keys (results.setIfInBounds (← below 3) result)
  let (.data constructors, .con index parts) := (program.shapes[shape]!, value) | return value
  let inner (index : Nat) := (constructors[index]!.fields.zipIdx.filter (·.1.1 == shape)).map (·.2)
  match ← below 4, ← pick (inner index), ← (random program shape 1).run with
  | 0, some place, _ => return parts[place]!
  | 1, some place, _ =>
    let .con other more := parts[place]! | return value
    return if other != index then value else .con index (more.set! place (.con index (parts.set! place more[place]!)))
  | 2, _, some (.con outer more) => return (← pick (inner outer)).elim value (.con outer <| more.set! · value)
  | _, _, _ => return value

/-- `row` with random values for `wanted`. A type may have none. -/
def draw (types : Array Term) (row : Row) (wanted : Array Nat) (small := false) : LabM Row := do
  if wanted.isEmpty then return row
  -- Special cases meet only among the very smallest values.
  let isLeast := (← roll (below 4)) == 0
  wanted.foldlM (init := row) fun row index => do
    let (lab, type) := (← read, types[index]!)
    let (values, complete) ← samples types row type
    let most := #[6, 20, 60, 400][← roll (below 4)]!
    let most := if isLeast then 4 else if small then min most 10 else most
    let mut chosen := values.getD (← roll (below (if complete then values.size else min most values.size))) 0
    if let (false, .shape shape, 0) := (complete, lab.signature.sorts[type.head]!.domain, ← roll (below 3)) then
      if let some like ← roll (pick ((row.values.zip types).filter fun it => it.1 != 0 && it.2 == type)) then
        chosen ← number (← roll (related lab.worlds[row.world]!.program shape (← lab.values.get)[like.1]!))
    return { row with values := row.values.set! index chosen }

/-- What examples may have in common: a value, the size of a term, or two values that are the same.
Each comes with the part of all examples that may have it, lest the trivial ones crowd out the others. -/
private def traitsOf (types : Array Term) (numbers : Array Nat) : LabM (Array ((Nat × Nat × Nat) × Nat)) := do
  let lab ← read
  let values ← lab.values.get
  return numbers.zipIdx.flatMap fun (number, index) =>
    let isTerm := lab.worlds.size == 1 && match lab.signature.sorts[types[index]!.head]!.domain with
      | .shape shape => lab.worlds[0]!.program.shapes[shape]! matches .data _ && !lab.worlds[0]!.program.samples[shape]!.2
      | _ => false
    let twins := (Array.range index).filter fun other => numbers[other]! == number && types[other]! == types[index]!
    #[if isTerm && values[number]!.size < 7 then ((1, index, values[number]!.size), 4) else ((0, index, number), 2)]
      ++ if lab.worlds.size == 1 then twins.map fun other => ((2, index, other), 3) else #[]

/-- Values for `wanted` with which `atom` holds, the small ones first. -/
private partial def solutions (types : Array Term) (row : Row) (atom : Term) (form : UInt64) (all wanted : Array Nat) :
    LabM (Array (Array Nat)) := do
  let lab ← read
  if let some (other, true) := (← lab.standIns.get).getD atom.head none then
    if lab.signature[atom].arguments.any lab.signature.isFunction then
      return ← solutions types row (.app other atom.arguments) (mixHash form 1) all wanted
  cached lab.solutions (mixed (mixHash form (hash row.world)) (all.map (row.values[·]!))) do
    let chosen (row : Row) := wanted.map (row.values[·]!)
    if let some rows ← everyRow types row wanted.toList then
      return (← rows.filterM fun it => return (← eval types it atom) == 2).map chosen
    let isFree := wanted.size == all.size
    let tries := if !isFree then 6 else if lab.worlds.size > 1 then 16 else 2400
    let hasRules := if atom matches .not _ then false else if atom.isEq then atom.arguments.any (·.isVar)
      else lab.signature[atom].function.getLambdaBody.getAppArgs.back? != some (toExpr true)
    let isRuled := lab.signature[atom].kind == .inductive && !lab.signature[atom].implied.contains true
    let isGeneral := isFree && atom.arguments == all.map .var
    let mut found := #[]
    let mut undecided := 0
    if hasRules && !isFree then
      let answer ← solved types row (codeOf lab · atom) wanted none 4
      if isRuled && answer.any (·.isEmpty) then return #[]
      found := answer.getD #[]
    -- Derivations are dear, so those of the bare relation are matched against the atom.
    if isRuled && !isGeneral && (isFree || found.isEmpty) then
      let bare := lab.signature.pattern atom.head
      let places := Array.range bare.types.size
      let pool ← solutions bare.types ⟨row.world, places.map fun _ => 0⟩ bare.conclusion
        (hash (bare.conclusion, bare.types.map (·.head))) places places
      let fixed ← atom.arguments.mapM (eval types row)
      let fitting := pool.filter fun fact => (fixed.zip fact).all fun (a, b) => a == 0 || a == b
      for fact in (← roll (shuffled fitting)).take (if isFree then 200 else 4) do
        let values := (← envOf row.world fact).extract lab.signature.parameters.size
        let same (slot : Nat → Code) := Code.all ((atom.arguments.zip values).toList.map fun (part, value) =>
          .equal (codeOf lab slot part) (.value value))
        found := found ++ (← solved types row same wanted (some 1)).getD #[]
    let limit := (← IO.getNumHeartbeats) + if isGeneral && lab.worlds.size == 1 then 2500000 else if isFree then 300000 else 10000
    let mut seen : Std.HashSet (Array Nat) := .ofArray found
    let mut counts : Std.HashMap (Nat × Nat × Nat) Nat := {}
    for round in [0:tries] do
      if found.size ≥ 200 || (← IO.getNumHeartbeats) > limit then break
      let mut trial ← draw types row wanted
      -- What is seldom true is more often true near where it was.
      if let (some near, true) := (← roll (pick found), isFree && round % 3 == 2 && types.all (·.arguments.isEmpty)) then
        trial := { row with values := (wanted.zip near).foldl (fun all it => all.set! it.1 it.2) row.values }
        trial ← draw types trial (← roll (pick wanted)).toArray
      let isTested := undecided < 4 + round / 5 && (lab.signature[atom].kind != .inductive || round % 3 > 0)
      let truth ← if isTested then eval types trial atom else pure 1
      undecided := undecided + (truth == 0).toNat
      let mut more := if truth == 2 then #[chosen trial] else #[]
      if truth != 2 && hasRules && round % 3 == 0 && (isFree || found.isEmpty) then
        let size := if isFree then round / 3 % 3 + min 2 (round / 45) else 2
        more := (← solved types row (codeOf lab · atom) wanted size).getD #[]
      for values in more do
        let traits ← traitsOf (wanted.map (types[·]!)) values
        if seen.contains values || isFree && traits.any fun (it, part) => counts.getD it 0 > 12 + found.size / part then continue
        (found, seen) := (found.push values, seen.insert values)
        counts := traits.foldl (fun counts (it, _) => counts.insert it (counts.getD it 0 + 1)) counts
    let values ← lab.values.get
    return ((found.map fun it => (it.foldl (· + values[·]!.size) 0, it)).qsort (·.1 < ·.1)).map (·.2)

/-- One try at a row in which the premises hold. `lead` is the premise that is met first. -/
private def rowFor (clause : Clause) (atoms : Array (Term × Array Nat × UInt64)) (world lead : Nat)
    (small : Bool) : LabM (Option Row) := do
  let mut row : Row := { world, values := clause.types.map fun _ => 0 }
  let mut left := atoms
  let mut next := lead % left.size
  for _ in clause.premises do
    let (atom, all, form) := left[next]!
    let wanted := all.filter (row.values[·]! == 0)
    if wanted.isEmpty then
      if (← eval clause.types row atom) != 2 then return none
    else
      let options ← solutions clause.types row atom form all wanted
      -- The smallest examples are the likeliest exceptions.
      let most := #[5, 16, 1000, 1000][← roll (below 4)]!
      let most := if (← read).worlds.size > 1 then options.size else if small then min most 40 else most
      let some values := options[← roll (below (min most options.size))]? | return none
      row := { row with values := (wanted.zip values).foldl (fun all it => all.set! it.1 it.2) row.values }
    left := left.eraseIdxIfInBounds next
    let known (it : Term × Array Nat × UInt64) := 1 + 8 * it.2.1.countP (row.values[·]! != 0) / max it.2.1.size 1
    next := (left.zipIdx.foldl (fun best it => if known it.1 > best.1 then (known it.1, it.2) else best) (0, 0)).2
  draw clause.types row ((Array.range clause.types.size).filter (row.values[·]! == 0)) small

/-- The heartbeats after which a test makes do with the examples that it has seen. A short law gets
more: there are few, and a false one would hide much. -/
private def patience (clause : Clause) : Nat :=
  if clause.types.isEmpty then 25000000 else
  match clause.parts.foldl (fun sum it => sum + it.subterms.countP fun part => part.head ≥ Term.connectives) 0 with
  | 0 | 1 => 2000000
  | 2 => 500000
  | _ => 300000

/-- Visits up to `count` distinct rows for the premises, until `visit` gives false. -/
@[specialize] def eachRow (clause : Clause) (count : Nat) (visit : Row → LabM Bool) : LabM Nat := do
  let worlds := (← read).worlds.size
  let atoms := clause.premises.map fun atom =>
    let all := clause.reached #[] atom
    (atom, all, hash (atom.map (.var <| all.idxOf ·), all.map (clause.types[·]!.head)))
  let mut (seen, limit) := (({} : Std.HashSet Row), (← IO.getNumHeartbeats) + patience clause)
  let count := if worlds > 1 && count > 100 then 4 * count else count
  -- Without axioms the worlds are alike, and only a claim about a whole world needs them all.
  let worlds := if clause.types.isEmpty || (← read).signature.symbols.any (fun it => it.kind == .given && it.level > 1)
    then worlds else min worlds 200
  let mut small := false
  for round in [0:if clause.types.isEmpty then worlds else 60 + 2 * count + min worlds 200] do
    if ← isClosing then break
    let before ← IO.getNumHeartbeats
    let row? ← rowFor clause atoms (round % worlds) (← roll (below 60)) small
    -- The examples of an atom are made once for all tests.
    let cost := (← IO.getNumHeartbeats) - before
    if cost > 100000 then limit := limit + cost
    if before > limit && (seen.size ≥ 10 || round > 60) then
      -- Where tests are dear, many small examples tell more than a few large ones.
      if small || worlds > 1 then break
      (small, limit) := (true, before + patience clause)
    let some row := row? | continue
    if seen.contains row then continue
    seen := seen.insert row
    if !(← visit row) || seen.size ≥ count then break
  return seen.size

def rowsFor (clause : Clause) (count : Nat) : LabM (Array Row) := do
  let rows ← IO.mkRef #[]
  discard <| eachRow clause count fun row => do rows.modify (·.push row); return true
  rows.get

def thorough := 240

/-- On how many examples a claim may have no value. A search for a witness that does not end mostly
means that there is none. -/
private def tolerance (claim : Term) (passed : Nat) : Nat :=
  if claim.any (· matches .ex ..) then (passed + 8) / 12 else 1 + passed / 3

/-- Whether `claim` is true in the rows, but for a few in which it has no value. -/
def holdsIn (types : Array Term) (rows : Array Row) (claim : Term) : LabM Bool := do
  let mut (passed, undecided) := (0, 0)
  let lenient := types.any (!·.arguments.isEmpty)
  let limit := (← IO.getNumHeartbeats) + patience { types := if claim.variables.isEmpty then #[] else types, conclusion := claim }
  for row in rows do
    if ← isClosing then return false
    if passed ≥ 24 && (← IO.getNumHeartbeats) > limit then break
    match ← eval types row claim with
    | 1 => return false
    | 2 => passed := passed + 1
    | _ =>
      undecided := undecided + 1
      if !lenient && (undecided > tolerance claim passed || (← isEasy row claim)) then return false
  return passed > 0

/-- Whether the clause passes a thorough test. One that denies its premises must have no example. -/
def holds (clause : Clause) : LabM Bool :=
  (clause.halves.allM · <&&> notM isClosing) fun clause => do
    let isDenial := (clause.conclusion matches .not _) || clause.conclusion == .absurd
    if isDenial then return (← eachRow clause.positive thorough fun _ => pure false) == 0
    let tally ← IO.mkRef (0, 0, false)
    let lenient := clause.types.any (!·.arguments.isEmpty)
    discard <| eachRow clause thorough fun row => do
      let truth ← eval clause.types row clause.conclusion
      let isMissed ← pure (truth == 0) <&&> isEasy row clause.conclusion
      tally.modifyGet fun (passed, undecided, _) =>
        let fails := truth == 1 || !lenient && (isMissed || undecided > tolerance clause.conclusion passed)
        (!fails, passed + (truth == 2).toNat, undecided + (truth == 0).toNat, fails)
    let (passed, _, fails) ← tally.get
    return !fails && passed > 0

/-- Finds what can answer for each relation whose search often does not end, as the semantics does for
a calculus, or an algorithm for declarative rules. -/
def findStandIns : LabM Unit := do
  let lab ← read
  let symbols := lab.signature.symbols.zipIdx.filter fun (it, _) => it.level > 0 && it.result == .prop
  let truths (head : Nat) (premises : Array Term) : LabM (Array Nat) := do
    let pattern := lab.signature.pattern head
    (← rowsFor { pattern with premises } 24).mapM (eval pattern.types · pattern.conclusion)
  for (symbol, head) in symbols do
    let others := symbols.filter fun (it, other) => other != head && it.arguments == symbol.arguments && !lab.endless[other]!
    -- Rules about functions fit only the very functions that they name, so few derivations are found.
    let isHigher := symbol.arguments.any fun it => lab.signature.isFunction it
      && match lab.signature.sorts[it.head]!.domain with
        | .shape shape => if let .function domain _ := lab.worlds[0]!.program.shapes[shape]!
          then lab.worlds[0]!.program.shapes[domain]!.isFunction else false
        | _ => false
    if symbol.kind != .inductive || others.isEmpty || !isHigher && (← truths head #[]).count 0 < 3 then continue
    for (_, other) in others do
      let (own, wider) := (lab.signature.pattern head, lab.signature.pattern other)
      unless (← truths other #[]).count 1 > 2 && (← holds { wider with premises := #[own.conclusion] }) do continue
      let found ← truths head #[wider.conclusion]
      let isSame := isHigher || !found.contains 1 && 3 * found.count 2 > found.size
      lab.standIns.modify (·.set! head (some (other, isSame)))
      lab.solutions.set {}
      if isSame then break

end Theorymill.Conjecture
