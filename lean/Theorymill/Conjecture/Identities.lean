import Theorymill.Conjecture.Grammar

/-! Laws without premises: what a composition of functions equals or is bounded by, and which atoms
always hold. -/

namespace Theorymill.Conjecture

private def distinct (clauses : Array Clause) : Array Clause :=
  (clauses.foldl (init := (#[], ({} : Std.HashSet Clause))) fun (kept, seen) it =>
    if seen.contains it then (kept, seen) else (kept.push it, seen.insert it)).1

/-- With up to two pairs of variables made one. -/
private def withMerges (patterns : Array Clause) : Array Clause :=
  let once := distinct (patterns.flatMap (·.merges))
  distinct (patterns ++ once ++ (once.filter (·.types.size ≤ 4)).flatMap (·.merges))

/-- Whether no definition and no known equation simplifies a part of it. -/
def isNormal (term : Term) : MineM Bool := do
  let (grammar, known) := (← grammar, ← known)
  let signature := grammar.signature
  -- A last case that catches all others has no equation for each constructor.
  let isCase (it : Term) := signature.isOwn it && it.arguments.zipIdx.any fun (part, index) =>
    signature.isConstructor part && signature[part].level > 0
      && signature.symbols.countP (fun other => other.kind == .constructor && other.result == signature[part].result) > 2
      && signature.cases.any fun other => other.conclusion.head == it.head && !other.conclusion.arguments[index]!.isVar
  return !term.any fun it => signature.unfolds it || isCase it || grammar.contracts known it

private def sortedByType (clause : Clause) : Clause :=
  if clause.types.any (!·.arguments.isEmpty) then clause
  else clause.reorder ((Array.range clause.types.size).insertionSort (clause.types[·]!.head < clause.types[·]!.head))

/-- Keeps the simplest of `equals` as the right side for `subject`, unless that is no news. It
says whether it has kept one, or gives `none` if none holds. -/
private def equate (subject : Clause) (rows : Array Row) (equals : Array Term) : MineM (Option Bool) := do
  let (grammar, left) := (← grammar, subject.conclusion)
  let signature := grammar.signature
  -- A definition says what its own right side is.
  if subject.premises.isEmpty && signature.isOwn left && !left.arguments.all (·.isVar) && ((← known).rewritten left).any signature.unfolds then return some false
  let heads (term : Term) := (term.subterms.map (·.head)).qsort (· < ·)
  let own (term : Term) := (term.subterms.filter signature.isOwn).map (·.head)
  -- What follows from an equation between the arguments says nothing about the function.
  let rec inner (fuel : Nat) (a b : Term) : Term := match fuel, (a.arguments.zip b.arguments).filter fun (x, y) => x != y with
    | fuel + 1, #[(x, y)] => if a.head == b.head && !x.isVar then inner fuel x y else .eq a b
    | _, _ => .eq a b
  let ranked := equals.filterMap fun it =>
    let isPadded := it.head == left.head && it.size > left.size && ((heads left).all (heads it).contains || it.any signature.unfolds)
    if isPadded || it.any (· == left) || left.arguments.all (·.isVar) && it.any (·.head == left.head) && it.size > left.size
      || signature.level it > signature.level left then none else
    let isSimpler := (own left).size ≤ 2 && (own it).size < (own left).size + (it.head != left.head).toNat && (own it).all (own left).contains
      && !(own left).all (own it).contains
    some (it, (if isSimpler then 500 * min 1 (own it).size else 1000 * signature.level it) + 10 * grammar.length #[it] + 15 * (it.any signature.unfolds).toNat
      + 60 * (heads it == heads left && left.any fun part => !part.isVar
        && (signature[part].level == 0 || signature[part].result != signature[left].result)).toNat
      + (it.variables != left.variables.filter it.has).toNat)
  for (right, _) in (ranked.insertionSort (·.2 < ·.2)).take 16 do
    let law := { subject with conclusion := .eq left right }
    let known ← known
    if right.any (grammar.contracts known) then continue
    if ← pure !subject.premises.isEmpty <&&> holds { law with premises := #[] } then continue
    if inner 4 left right != law.conclusion then
      if ← holdsIn subject.types rows (inner 4 left right) then return some true
    if known.yields law 1 then
      if heads right == heads left then continue else return some false
    if ← holds law then reap law; return some true
  return none

/-- Keeps the tightest bounds on a number, from above and from below. -/
private def bound (subject : Clause) (rows : Array Row) (others : Array Entry) : MineM Unit := do
  let (grammar, term) := (← grammar, subject.conclusion)
  let signature := grammar.signature
  let some le := signature.named? ``LE.le signature[term].result | return
  let others ← others.filterM fun it => pure (signature.level it.term ≤ signature.level term
    && (signature[it.term].function.int? != some 0) && !it.term.any (· == term)
    && !it.term.any fun part => signature.isConstructor part) <&&> isNormal it.term
  for above in [true, false] do
    let mut best := none
    for other in others do
      let claim := Term.app le (if above then #[term, other.term] else #[other.term, term])
      unless ← holdsIn subject.types rows claim do continue
      let met := (← rows.filterM fun row => return (← eval subject.types row (.eq term other.term)) == 2).size
      let merit := met + 40 - 2 * grammar.length #[other.term]
      if met > 0 && met < rows.size && best.all (·.1 < merit) then
        if ← holds { subject with conclusion := claim } then best := some (merit, claim)
    if let some (_, conclusion) := best then
      unless (← known).covers { subject with conclusion } do reap { subject with conclusion }

/-- Compares subjects that have the same variables with all small terms over those. -/
private def compare (subjects : Array Clause) (deepest : Nat) : MineM (Array (Clause × Array Term × Array Row × Layers)) := do
  let (grammar, known, types) := (← grammar, ← known, subjects[0]!.types)
  let rows ← rowsFor subjects[0]! 48
  -- Large values tell most terms apart at once.
  let values ← (← readThe Lab).values.get
  let rows := rows.insertionSort fun a b =>
    let size (row : Row) := row.values.foldl (· + min 6 values[·]!.size) 0
    size a > size b
  let some first := rows[0]? | return #[]
  let mut byValue : Std.HashMap (Term × Nat) (Array Nat) := {}
  for (subject, index) in subjects.zipIdx do
    let key := (grammar.signature.typeOf types subject.conclusion, ← eval types first subject.conclusion)
    byValue := byValue.insert key ((byValue.getD key #[]).push index)
  let equals ← IO.mkRef (subjects.map fun _ => #[])
  let limit := (← IO.getNumHeartbeats) + 3000000
  let visit (entry : Entry) : LabM Bool := do
    for index in byValue.getD (entry.type, ← eval types first entry.term) #[] do
      if (← equals.get)[index]!.size < 60 then
        if ← holdsIn types rows (.eq subjects[index]!.conclusion entry.term) then
          equals.modify (·.modify index (·.push entry.term))
    return (← IO.getNumHeartbeats) < limit
  let layers ← grammar.layers types 2 fun it => !grammar.contracts known it
    && (!grammar.signature.unfolds it || grammar.signature.isOwn it && it.arguments.all (·.arguments.all (·.isVar)))
  for layer in layers do for entries in layer do for entry in entries do discard (visit entry)
  let inner := layers.map (·.map (·.filter (!grammar.signature.unfolds ·.term)))
  let sorts := subjects.map (grammar.signature[·.conclusion].result.head)
  for level in [2:deepest] do
    for builder in grammar.builders.reverse do
      if sorts.contains grammar.signature[builder.conclusion].result.head then
        discard <| grammar.fillings inner builder level everyVariable fun it =>
          if grammar.signature.unfolds it.term then pure true else visit it
  return (subjects.zip (← equals.get)).map fun (subject, equals) => (subject, equals, rows, layers)

/-- It gives the subjects for which it has found no new equation. -/
private def settle (subjects : Array Clause) (withBounds : Bool) : MineM (Array Clause) := do
  let grammar ← grammar
  let signature := grammar.signature
  let subjects ← (subjects.filter fun it => it.types.size ≤ 5 + it.types.countP (!·.arguments.isEmpty)
    && signature.level it.conclusion > 0).filterM (isNormal ·.conclusion)
  let groups := ((subjects.map sortedByType).groupByKey fun it => (it.types, it.premises)).toArray.qsort fun a b =>
    a.1.1.size < b.1.1.size || a.1.1.size == b.1.1.size && hash a.1 < hash b.1
  let mut (compared, left) := (#[], #[])
  for (_, group) in groups do
    unless ← isLate do compared := compared ++ (← compare group (if group[0]!.premises.isEmpty then 3 else 2))
  let order (it : Clause) := 8 * grammar.length #[it.conclusion] + 7 - it.types.size
  for (subject, equals, rows, layers) in (compared.map fun it => (order it.1, it)).qsort (·.1 < ·.1) |>.map (·.2) do
    let term := subject.conclusion
    unless ← isNormal term do continue
    -- Under a premise, only what takes a function away is worth an equation.
    let equals := if subject.premises.isEmpty then equals else
      equals.filter fun it => signature.level it < signature.level term || it.size < term.size
    let outcome ← equate subject rows equals
    unless outcome == some true do left := left.push subject
    if (outcome.isNone || outcome == some false && !term.arguments.all (·.isVar)) && withBounds && signature.isNumber signature[term].result
        && !term.any (fun it => !it.isVar && (it.arguments.isEmpty || signature.isConstructor it))
        && (grammar.loose subject #[term]).size == subject.types.size then
      bound subject rows (layers.flatMap (·[signature[term].result.head]!))
  return left

/-- `subject` under each invariant of a variable, and with two keys that differ. -/
private def conditioned (grammar : Grammar) (subject : Clause) : Array Clause := Id.run do
  let (signature, term) := (grammar.signature, subject.conclusion)
  let calls := term.subterms.filter (!·.isVar)
  unless calls.all (fun it => signature.isOwn it || signature[it].name == `apply)
    && (grammar.loose subject #[term]).size == subject.types.size do return #[]
  let mut premises := #[]
  for (type, index) in subject.types.zipIdx do
    for it in grammar.predicates do
      if it.types == #[type] && signature.isOwn it.conclusion then premises := premises.push (.app it.conclusion.head #[.var index])
    let sort := signature.sorts[type.head]!.function
    if calls.size == 2 && (sort.isFVar || [``Nat, ``String].any (sort.isConstOf ·) || sort.isConst && signature.symbols.all (·.result != type))
        && term.arguments.contains (.var index) then
      for other in calls[0]!.variables do
        if subject.types[other]! == type then premises := premises.push (.not (.eq (.var index) (.var other)))
  return premises.map ({ subject with premises := #[·] })

/-- Equations and bounds for compositions of two functions, also under a premise, then of three. -/
def equations : MineM Unit := do
  let grammar ← grammar
  let signature := grammar.signature
  let roots := grammar.builders.filter fun it => it.conclusion.arguments.all (·.isVar) && !signature.isDescriptive it.conclusion &&
    (signature.isOwn it.conclusion || signature[it.conclusion].name == `apply
      || it.types.size == 1 && !signature.isConstructor it.conclusion)
  let deeper (patterns builders : Array Clause) :=
    distinct (patterns.flatMap (grammar.refinements · builders)) |>.filter (!·.conclusion.any signature.unfolds)
  let isUseful (it : Clause) := signature[it.conclusion].function.int?.isNone || grammar.counts
  let pairs := deeper roots (grammar.builders.filter (fun it => !signature.isListing it.conclusion || it.conclusion.arguments.all (·.isVar)) ++ grammar.constants.filter isUseful)
  let left ← settle (withMerges (roots ++ pairs)) true
  discard <| settle (left.flatMap (conditioned grammar)) false
  let pairs ← pairs.filterM (isNormal ·.conclusion)
  let inner := grammar.builders.filter (signature.isOwn ·.conclusion)
  let isChain (it : Clause) :=
    let calls := it.conclusion.subterms.filter (!·.isVar)
    calls.all signature.isOwn && (calls.map (·.head)).toList.eraseDups.length == calls.size
      && calls.all (·.arguments.countP (!·.isVar) ≤ 1)
  let triples := (deeper pairs inner).filter fun it => it.types.size ≤ 5 && isChain it
  discard <| settle (distinct (triples ++ triples.flatMap (·.merges)) |>.filter (·.types.size ≤ 4)) false

private def consider (law : Clause) : MineM Unit := do
  for _ in [0:2] do
    let blank : Row := ⟨← roll (Eval.below (← readThe Lab).worlds.size), law.types.map fun _ => 0⟩
    if (← eval law.types (← draw law.types blank (Array.range law.types.size)) law.conclusion) == 1 then return
  if (← known).covers law then return
  if ← holds law then reap law

private partial def height : Eval.Value → Nat
  | .con _ parts => parts.foldl (max · <| height ·) 0 + 1
  | _ => 0

/-- Distinct values of a type with as little structure as may be: atoms, if it has them. -/
private def atomsOf (type : Term) : LabM (Array Nat) := do
  let numbers := (← samples #[] ⟨0, #[]⟩ type).1.toList.eraseDups.toArray
  let values ← (← read).values.get
  let rank (number : Nat) := 2 * height values[number]! + (values[number]! matches .con _ #[]).toNat
  return (numbers.insertionSort (rank · < rank ·)).take 4

/-- Each way to pair off the variables, with at most `spare` left alone. -/
private partial def pairings (types : Array Term) (spare : Nat) : List Nat → Array (List (Nat × Nat))
  | [] => #[[]]
  | first :: rest =>
    (if spare > 0 then pairings types (spare - 1) rest else #[]) ++ rest.toArray.flatMap fun second =>
      if types[first]! != types[second]! then #[]
      else (pairings types spare (rest.erase second)).map ((second, first) :: ·)

/-- Atoms that always hold. -/
def facts : MineM Unit := do
  let grammar ← grammar
  let signature := grammar.signature
  let mut patterns := grammar.predicates.filter fun it => signature.isOwn it.conclusion && !signature.isGraph it.conclusion
    || [``Membership.mem, ``List.Perm].contains signature[it.conclusion].name
  for level in [0:4] do
    if ← isLate then break
    for law in withMerges patterns do
      if ← isLate then break
      if signature.level law.conclusion > 0 then consider law
    if level < 3 then
      let known ← known
      let open_ := (patterns.filter (!known.covers ·)).take 600
      let builders := if level < 2 then grammar.builders else grammar.builders.filter (signature.isOwn ·.conclusion)
      patterns ← (distinct (open_.flatMap (grammar.refinements · (builders ++ grammar.constants)))).filterM fun it =>
        pure (it.types.size ≤ 6 && it.conclusion.subterms.countP (fun part => signature.isConstructor part && signature[part].level > 0) ≤ 2
          && (!it.conclusion.any signature.isLeaf || it.conclusion.arguments.size > 1 && !it.types.isEmpty)) <&&> isNormal it.conclusion

/-- What the rules of a calculus derive about constructors alone, with each variable used twice. -/
def derivable : MineM Unit := do
  let grammar ← grammar
  let signature := grammar.signature
  let mut starts := #[]
  for predicate in grammar.predicates do
    let root := predicate.conclusion
    unless signature[root].kind == .inductive && signature.isOwn root do continue
    let builders := grammar.builders.filter fun it => signature[it.conclusion].level > 0
      && signature[it.conclusion].result == predicate.types.back?.getD .prop
      && signature.isConstructor it.conclusion && it.types.all (· == signature[it.conclusion].result)
    let mut patterns := #[predicate]
    -- A context is also written out, unless what holds in the empty one holds in all.
    let list := predicate.types.getD 0 .prop
    if let (some nil, some cons) := (signature.named? ``List.nil list, signature.named? ``List.cons list) then
      unless signature.rules.any fun it => it.conclusion.head == root.head && it.premises.isEmpty && it.conclusion.arguments[0]!.isVar
          || it.premises.any (signature[·].name == ``Membership.mem) do
        let item := signature.symbols[cons]!.arguments[0]!
        patterns := #[1, 2].filterMap fun count => signature.refine predicate 0 {
          types := .replicate count item
          conclusion := (List.range count).foldr (fun i rest => .app cons #[.var i, rest]) (.app nil #[]) }
    let isCalculus := predicate.types.size == 1 || predicate.types.size == 2 && (signature.named? ``List.cons list).any
      (signature.symbols[·]!.arguments[0]! == predicate.types[1]!)
    if isCalculus && predicate.types.all (·.arguments.isEmpty) && builders.any (·.types.size == 2)
        && signature.rules.any fun it => it.conclusion.head == root.head && it.premises.any (·.head == root.head) then starts := starts.push (patterns, builders)
  let atoms ← (Array.range signature.sorts.size).mapM fun sort =>
    if signature.sorts[sort]!.indices.isEmpty && !starts.isEmpty then (atomsOf (.app sort #[]) : LabM _) else pure #[]
  for _ in [0:6] do
    if ← isLate then break
    starts := starts.map fun (patterns, builders) =>
      (distinct (patterns.flatMap (grammar.refinements · builders)) |>.filter (·.types.size ≤ 6 + (if builders.size < 3 then 1 else 0)), builders)
    for (patterns, builders) in starts do
      for pattern in patterns do
        let formulas := (List.range pattern.types.size).filter fun index => builders.any (·.types.contains pattern.types[index]!)
        for pairs in pairings pattern.types (if formulas.length ≤ 3 then 1 else 0) formulas do
          if ← isLate then return
          let law := (pattern.map (·.map fun index => .var ((pairs.lookup index).getD index))).renumbered
          let generic := law.types.mapIdx fun index type => atoms[type.head]!.getD ((law.types.take index).count type) 0
          if (← eval law.types ⟨0, generic⟩ law.conclusion) == 2 && !(← known).yields law 2 then consider law

end Theorymill.Conjecture
