import Theorymill.Conjecture.Testing.Lab

/-! Draws values, and finds those with which an atom holds: by luck, by a search from the
conclusion, and by applying rules forwards. -/

open Lean Theorymill.Eval

namespace Theorymill.Conjecture

def Row.set (row : Row) (places numbers : Array Nat) : Row :=
  { row with values := (places.zip numbers).foldl (fun all it => all.set! it.1 it.2) row.values }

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

/-- In a random order, those `facts` of its relation that agree with `atom` where it has values. -/
private def fitting (types : Array Term) (row : Row) (atom : Term) (facts : Array (Array Nat)) :
    LabM (Array (Array Nat)) := do
  let fixed ← atom.arguments.mapM (eval types row)
  roll (shuffled (facts.filter fun fact => (fixed.zip fact).all fun (a, b) => a == 0 || a == b))

/-- Values for `wanted` with which `atom` is the `fact`. -/
private def matched (types : Array Term) (row : Row) (atom : Term) (wanted fact : Array Nat) :
    LabM (Array (Array Nat)) := do
  let lab ← read
  let values := (← envOf row.world fact).extract lab.signature.parameters.size
  let same (slot : Nat → Code) := Code.all <| (atom.arguments.zip values).toList.map
    fun (part, value) => .equal (codeOf lab slot part) (.value value)
  return (← solved types row same wanted (some 1)).getD #[]

/-- One try at applying `rule` to `facts` of the relation that it concludes. -/
private def applied (rule : Clause) (facts : Array (Array Nat)) : LabM (Option (Array Nat)) := do
  let lab ← read
  let mut row : Row := ⟨0, rule.types.map fun _ => 0⟩
  let (own, others) := rule.premises.partition (·.head == rule.conclusion.head)
  for premise in (← roll (shuffled own)) ++ others do
    let wanted := (rule.reached #[] premise).filter (row.values[·]! == 0)
    let mut options := #[]
    if own.contains premise then
      for fact in (← fitting rule.types row premise facts).take 8 do
        if options.isEmpty then options ← matched rule.types row premise wanted fact
    if options.isEmpty then
      options := (← solved rule.types row (codeOf lab · premise) wanted (some 2)).getD #[]
    let some values := options[0]? | return none
    row := row.set wanted values
  let rest := (Array.range rule.types.size).filter (row.values[·]! == 0)
  let fact ← rule.conclusion.arguments.mapM (eval rule.types (← draw rule.types row rest true))
  return if fact.contains 0 then none else fact

/-- More facts of the relation `head`, by its rules from these. A search from the conclusion seldom
finds a derivation in which every part matters, so some argument takes few values: the word that
matches, the type, the result. Each new fact has a rare value there. -/
private def enriched (head : Nat) (facts : Array (Array Nat)) : LabM (Array (Array Nat)) := do
  let lab ← read
  let rules := lab.signature.rules.filter fun it => it.conclusion.head == head
    && it.premises.any (·.head == head) && lab.signature.given.contains it
  let variety (place : Nat) := (Std.HashSet.ofArray (facts.map (·[place]!))).size
  let places := (Array.range (facts.getD 0 #[]).size).insertionSort (variety · < variety ·)
  let some poorest := places[0]? | return facts
  let mut (all, parents) := (facts, facts)
  let limit := (← IO.getNumHeartbeats) + 1200000
  for _ in [0:1500] do
    if all.size ≥ facts.size + 80 || (← IO.getNumHeartbeats) > limit then break
    let some rule ← roll (pick rules) | break
    let some fact ← applied rule parents | continue
    let values ← lab.values.get
    if fact.all (fun it => isTiny 12 values[it]!) && !all.contains fact
        && all.countP (·[poorest]! == fact[poorest]!) < 4 then
      (all, parents) := (all.push fact, parents ++ .replicate 3 fact)
  return all

/-- Values for `wanted` with which `atom` holds, the small ones first. -/
partial def solutions (types : Array Term) (row : Row) (atom : Term) (form : UInt64) (all wanted : Array Nat) :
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
    -- No solver runs a function backwards. So its arguments are drawn first, and the rest is sought.
    let calls := atom.arguments.flatMap (·.subterms) |>.filter fun it =>
      lab.signature.isOwn it && !lab.signature.isConstructor it
    let (inputs, outputs) := wanted.partition fun it => calls.any (·.has it)
    let isStaged := isFree && hasRules && lab.worlds.size == 1 && !inputs.isEmpty && !outputs.isEmpty
    let mut found := #[]
    let mut undecided := 0
    if hasRules && !isFree then
      let answer ← solved types row (codeOf lab · atom) wanted none 4
      if isRuled && answer.any (·.isEmpty) then return #[]
      found := answer.getD #[]
    -- Derivations are dear, so those of the bare relation are matched against the atom.
    let bare := lab.signature.pattern atom.head
    let mut pool := #[]
    if isRuled && !isGeneral && (isFree || found.isEmpty) then
      let places := Array.range bare.types.size
      pool ← solutions bare.types ⟨row.world, places.map fun _ => 0⟩ bare.conclusion
        (hash (bare.conclusion, bare.types.map (·.head))) places places
      let most := if isStaged then 24 else if isFree then 280 else 4
      for fact in (← fitting types row atom pool).take most do
        found := found ++ (← matched types row atom wanted fact)
    let limit := (← IO.getNumHeartbeats) + if isGeneral && lab.worlds.size == 1 then 2500000 else if isStaged then 600000 else if isFree then 300000 else 10000
    let mut seen : Std.HashSet (Array Nat) := .ofArray found
    let mut counts : Std.HashMap (Nat × Nat × Nat) Nat := {}
    for round in [0:tries] do
      if found.size ≥ 200 || (← IO.getNumHeartbeats) > limit then break
      let mut trial ← draw types row wanted
      -- What is seldom true is more often true near where it was.
      if let (some near, true) := (← roll (pick found), isFree && round % 3 == 2 && types.all (·.arguments.isEmpty)) then
        trial := row.set wanted near
        trial ← draw types trial (← roll (pick wanted)).toArray
      let isTested := undecided < 4 + round / 5 && (lab.signature[atom].kind != .inductive || round % 3 > 0)
      let truth ← if isTested then eval types trial atom else pure 1
      undecided := undecided + (truth == 0).toNat
      let mut more := if truth == 2 then #[chosen trial] else #[]
      if truth != 2 && hasRules && round % 3 == 0 && (isFree || found.isEmpty) then
        let size := if isFree then round / 3 % 3 + min 2 (round / 45) else 2
        more := (← solved types row (codeOf lab · atom) wanted size).getD #[]
      if isStaged && round % 3 == 1 then
        let mut start ← draw types row inputs
        -- A call is often in the relation if its argument is.
        if let (some fact, some input) := (← roll (pick pool), ← roll (pick inputs)) then
          if let some like ← roll (pick ((fact.zip bare.types).filter (·.2 == types[input]!))) then
            start := start.set #[input] #[like.1]
        more := more ++ (← solutions types start atom form all outputs).map fun it =>
          chosen (start.set outputs it)
      for values in more do
        let traits ← traitsOf (wanted.map (types[·]!)) values
        if seen.contains values || isFree && traits.any fun (it, part) => counts.getD it 0 > 12 + found.size / part then continue
        (found, seen) := (found.push values, seen.insert values)
        counts := traits.foldl (fun counts (it, _) => counts.insert it (counts.getD it 0 + 1)) counts
    if isRuled && isGeneral && lab.worlds.size == 1 && !bare.types.any lab.signature.isFunction then
      found ← enriched atom.head found
    let values ← lab.values.get
    return ((found.map fun it => (it.foldl (· + values[·]!.size) 0, it)).qsort (·.1 < ·.1)).map (·.2)

end Theorymill.Conjecture
