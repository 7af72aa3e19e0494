import Theorymill.Conjecture.Identities

/-! Laws with premises. Sets of premises grow atom by atom, the lightest first. Each is given
examples, on which every small conclusion is tried. -/

namespace Theorymill.Conjecture

private def bitsOf (indices : Array Nat) : Nat := indices.foldl (· ||| 1 <<< ·) 0

private partial def bitCount (bits : Nat) : Nat := if bits == 0 then 0 else bits % 2 + bitCount (bits / 2)

private def asPremise (pattern : Clause) : Clause := { types := pattern.types, premises := #[pattern.conclusion] }

/-- Whether its arguments are variables or constants. -/
private def isPlain (atom : Term) : Bool := atom.arguments.all (·.arguments.isEmpty)

/-- Whether one premise assumes what the other concludes, as in cut and substitution. -/
private def isCut (signature : Signature) (clause : Clause) : Bool :=
  let feeds (lemma user : Term) := lemma.head == user.head && lemma.arguments.all (·.isVar) && lemma.arguments.size > 1
    && signature.isListing user.arguments[0]! && user.arguments[0]!.any (· == lemma.arguments.back!)
    && (lemma.arguments.extract 1).all fun it => !user.arguments.contains it
  clause.premises.size == 2 && (feeds clause.premises[0]! clause.premises[1]! || feeds clause.premises[1]! clause.premises[0]!)

/-- The atoms that may be premises: of variables alone, and with one argument of some form. -/
private def patterns : MineM (Array Clause × Array Clause) := do
  let grammar ← grammar
  let signature := grammar.signature
  let isWanted (atom : Term) := signature.isOwn atom || signature[atom].name == ``HasSubset.Subset
    || signature[atom].name == ``Membership.mem || signature[atom].name == ``LE.le && grammar.counts
    || signature.isOrder atom && grammar.compares
  let general := grammar.predicates.filter (isWanted ·.conclusion)
  let constants := grammar.constants.filter fun it => signature.isConstructor it.conclusion
  -- A constant makes sense as an empty context, as a type, or as a final program.
  let isOrder (head : Nat) := signature.rules.any fun it => it.conclusion.head == head && Grammar.isTransitivity it
  let isApt (it : Clause) := let parts := it.conclusion.arguments; parts.zipIdx.all fun (part, index) =>
    part.isVar || isOrder it.conclusion.head && parts.any (·.isVar) || signature[it.conclusion].kind == .inductive && (signature[part].level == 0 || parts.size > 3 && index > 1
      || index + 1 == parts.size && signature[part].result != signature[it.conclusion].arguments[0]!)
  let fixed := (general.flatMap (grammar.refinements · constants)).filter isApt
  let mut formed := fixed ++ (fixed.flatMap (grammar.refinements · constants)).filter isApt
    ++ (general.filter (!signature.isGraph ·.conclusion)).flatMap (grammar.refinements · grammar.builders)
  formed := formed.filter fun it => signature.isOwn it.conclusion
    || signature[it.conclusion].name == ``Membership.mem && it.conclusion.arguments[1]!.isVar && signature.level it.conclusion > 0
  -- What a rule says outright about a constructor is no premise for a law.
  formed := formed.filter fun it => signature[it.conclusion].kind != .inductive || !signature.isOwn it.conclusion
    || isPlain it.conclusion || !it.conclusion.arguments.any (fun part => signature.isConstructor part && signature[part].level > 0)
    || (Known.inverted signature (asPremise it) 0).size > 1
  -- A measure is below a bound, or an index is below a measure.
  formed := formed ++ (grammar.predicates.filter (signature.isOrder ·.conclusion)).flatMap fun order =>
    let index := if signature[order.conclusion].name == ``LE.le then 0 else 1
    (grammar.builders.filter fun it => grammar.compares && it.conclusion.arguments.all (·.isVar)
      && (signature.isOwn it.conclusion || index == 1 && signature[it.conclusion].name == `apply)
      && signature[it.conclusion].result == order.types[0]!).filterMap (signature.refine order index)
  for function in grammar.builders do
    let term := function.conclusion
    unless signature.isOwn term && term.arguments.all (·.isVar) do continue
    for index in [0:function.types.size] do
      if function.isIndex index || signature.isFunction function.types[index]! then continue
      let other := term.replace (.var index) (.var function.types.size)
      if signature.isNumber signature[term].result || signature.isFunction signature[term].result then continue
      formed := formed.push { types := function.types.push function.types[index]!, conclusion := .eq term other }
    for constant in grammar.constants do
      if signature[constant.conclusion].result == signature[term].result && signature[constant.conclusion].function.int? != some 1 then
        formed := formed.push { function with conclusion := .eq term constant.conclusion }
  return (general, ← formed.toList.eraseDups.toArray.filterM (isNormal ·.conclusion))

/-- Each way to add `pattern` to the premises, with its variables new or distinct old ones. -/
private def joined (clause pattern : Clause) : Array Clause :=
  let start : Array (Array Term × Array Term) := #[(clause.types, #[])]
  let ways := pattern.types.foldl (init := start) fun ways type => ways.flatMap fun (types, chosen) =>
    let type := type.map (chosen[·]!)
    let old := (Array.range clause.types.size).filter fun index => types[index]! == type && !chosen.contains (.var index)
    (old.map fun index => (types, chosen.push (.var index))).push (types.push type, chosen.push (.var types.size))
  ways.filterMap fun (types, chosen) =>
    let atom := pattern.conclusion.map (chosen[·]!)
    -- Arrows that only share both ends are alike in finite models for the wrong reason.
    let shared := atom.variables.filter (· < clause.types.size)
    if clause.premises.contains atom || shared.size > 1 && shared.all { clause with types }.isIndex then none else some { types, premises := clause.premises.push atom }

/-- The premises together with their copies in which `index` is another variable. They lead to
uniqueness. -/
private def doubled (clause : Clause) (index : Nat) : Clause :=
  let copies := (clause.premises.filter (·.has index)).map (·.replace (.var index) (.var clause.types.size))
  { types := clause.types.push clause.types[index]!, premises := clause.premises ++ copies }

/-- Premises, and how many builders the conclusions have that are tried next. -/
private structure Job where
  clause : Clause
  level : Nat := 0
  /-- With the variables that only the conclusion has. -/
  types : Array Term := #[]
  rows : Array Row := #[]

private def withExtras (grammar : Grammar) (clause : Clause) : Array Term := Id.run do
  let signature := grammar.signature
  let own := signature.symbols.filter fun it => it.level > 0 && it.explored
  let wanted := (own.flatMap (·.arguments)).toList.eraseDups
  let plain := (wanted.filter (·.arguments.isEmpty)).toArray
  if clause.premises.size > 2 || clause.premises.isEmpty then return clause.types
  let mut types := clause.types ++ plain
  if clause.premises.size == 1 && (plain.size ≤ 2 || clause.types.isEmpty) then
    types := types ++ plain.filter fun it => clause.types.isEmpty || own.any fun symbol => symbol.arguments.count it > 2
  if clause.premises.size > 1 then return types
  -- An arrow to or from a new object.
  for head in (wanted.filter (·.arguments.size == 2)).map (·.head) |>.eraseDups do
    let indices := signature.sorts[head]!.indices
    for old in [0:clause.types.size] do
      if let (true, some new) := (indices.all (· == types[old]!), plain.idxOf? types[old]!) then
        let (old, new) := (Term.var old, Term.var (clause.types.size + new))
        types := types ++ #[.app head #[old, new], .app head #[new, old]]
  return types

private def equalities (signature : Signature) : Array Clause :=
  (signature.sorts.zipIdx.extract 1).map fun (sort, head) =>
    let count := sort.indices.size
    let type := Term.app head ((Array.range count).map .var)
    { types := sort.indices ++ #[type, type], conclusion := .eq (.var count) (.var (count + 1)) }

/-- Claims that something exists, over the first `count` variables. Each comes with all its types. -/
private def existentials (job : Job) (count : Nat) : MineM (Array (Array Term × Array Term)) := do
  let grammar ← grammar
  let signature := grammar.signature
  let size := job.types.size
  let predicates := grammar.predicates.filter fun it => signature.isOwn it.conclusion && !signature[it.conclusion].implied.contains true
  let outputs := predicates.filterMap fun it =>
    if it.types.size < 2 then none else some (it.types.extract (it.types.size - if it.types.size > 3 then 2 else 1))
  outputs.toList.eraseDups.toArray.mapM fun bound => do
    let types := job.types ++ bound
    let news := bitsOf ((Array.range bound.size).map (size + ·))
    let layers ← grammar.layers types 0 fun _ => true
    let found ← IO.mkRef #[]
    for predicate in predicates do
      discard <| grammar.fillings layers predicate 0 0 fun it => do
        let arguments := it.term.arguments
        if it.used &&& news == news && it.used - news < 1 <<< count && arguments.all (·.isVar)
            && arguments.back! == .var (types.size - 1) then found.modify (·.push it.term)
        return true
    return (types, ← found.get)

private def bind (size : Nat) (types : Array Term) (body : Term) : Term :=
  (List.range' size (types.size - size)).foldr (.ex <| .var ·) body

/-- Tries the conclusions of one job. It says whether the premises make two variables equal. -/
private def conclude (job : Job) (layers : Layers) (synonyms : Array Nat) (quota : Nat) : MineM Bool := do
  let (grammar, { clause, types, rows, level }) := (← grammar, job)
  let signature := grammar.signature
  let (inner, loose) := (1 <<< clause.types.size - 1, bitsOf (grammar.loose clause clause.premises))
  let indices := bitsOf ((Array.range types.size).filter fun index => types.any (·.has index))
  let (isAbstract, count) := (decide ((← readThe Lab).worlds.size > 1), clause.premises.size)
  let isRelevant (term : Term) (used : Nat) :=
    let (missing, extras) := (bitCount (loose - (loose &&& used)), bitCount (used >>> clause.types.size))
    missing ≤ (if term.isEq || count == 1 && level == 0 then 2 else if level == 0 || count == 1 || isAbstract then 1 else 0)
      && extras ≤ (if count ≤ 1 then 2 else min level 1)
      && (used &&& inner != 0 || inner == 0 || isAbstract && (used == 0 || indices &&& inner != 0))
      && (term.head < Term.connectives || signature.level term > 0 || clause.premises.any (signature.level · > 0))
  let (ample, collapses) := (← IO.mkRef none, ← IO.mkRef false)
  let context ← read
  let limit ← IO.mkRef ((← IO.getNumHeartbeats) + quota)
  let inTime : LabM Bool := return (← IO.getNumHeartbeats) < (← limit.get)
  let confirm (types : Array Term) (claim : Term) : LabM Bool := ReaderT.run (r := context) do
    let law := { clause with types, conclusion := claim }
    if (← known).covers law then return true
    if count > 2 && !claim.isEq && !clause.premises.any signature.isOrder && (signature.written claim).size > 1 && !(claim matches .not _) then return true
    if grammar.costOfCorollary law > dearestCorollary && (← known).yields law 2 then return true
    let start ← IO.getNumHeartbeats
    let rows ← (← ample.get).getDM (rowsFor { clause with types := job.types } thorough)
    ample.set rows
    -- Premises that are seldom met imply almost anything.
    let passed ← pure (isAbstract || rows.size ≥ if count == 1 || isCut signature clause
      || clause.premises.all (·.arguments.all (·.isVar)) then 8 else 30) <&&> holdsIn types rows claim
    let now ← IO.getNumHeartbeats
    limit.modify (· + (now - start))
    unless passed do return false
    if (claim matches .not _) || law.renumbered.types.isEmpty then unless ← holds law.renumbered do return false
    reap law
    return true
  let undecided ← IO.mkRef #[]
  let visit (entry : Entry) : LabM Bool := do
    let term := entry.term
    unless grammar.isCoherent types (clause.premises.push term) do return true
    if let .eq a b := term then
      let isFlat (it : Term) := it.isVar || signature.isConstructor it || it.arguments.isEmpty
      let rank (it : Term) := 4 * it.size + 2 * (!isFlat it).toNat + it.isVar.toNat
      if rank a < rank b || rank a == rank b && hash a ≤ hash b || b.any (· == a) then return true
      if isFlat a && (!a.isVar || level > 0) || level > 0 && !signature.isOwn a && a.arguments.size != 1 then return true
    else if signature[term].level == 0 && term.arguments.any (fun it => !it.isVar && (it.arguments.isEmpty || signature.isConstructor it)
        || it.arguments.size > 1 && signature[it].level == 0)
        && !(signature[term].name == ``LT.lt && term.arguments[0]!.size == 1 && signature.isOwn term.arguments[1]!
          && term.arguments[1]!.arguments.all (·.isVar))
      || signature[term].name == `even && !term.arguments.all signature.isOwn then return true
    if level == 0 && count ≤ 2 && entry.used ≤ inner && entry.used != 0 && entry.twice == 0
        && (term.isEq || term.arguments.all (·.isVar) && signature[term].name != ``LT.lt) then
      undecided.modify (·.push (types, term))
    if count == 0 || signature.isGraph term && (level > 0 || clause.premises.any (·.head == term.head)) || !isRelevant term entry.used || signature.unfolds term then return true
    if signature[term].name == ``LE.le && signature[term].level == 0 then
      if ← holdsIn types rows (.eq term.arguments[0]! term.arguments[1]!) then return true
    if term.arguments.isEmpty && count > 1 && inner != 0 then return true
    if entry.used == 0 && level > 1 && term.arguments.size == 1 then return true
    let start ← IO.getNumHeartbeats
    if ← holdsIn types rows term then
      let now ← IO.getNumHeartbeats
      limit.modify (· + (now - start))
      if (← confirm types term) && (term matches .eq (.var _) (.var _)) then collapses.set true
    else if entry.used ≤ inner && (if term.isEq then level == 0 && count == 1 && clause.premises.all (·.arguments.all (·.isVar))
          && signature[term.arguments[1]!].name == ``List.nil
        else isAbstract && term.arguments.size == 1 && !term.arguments[0]!.isVar) then
      if ← holdsIn types rows (.not term) then
        let now ← IO.getNumHeartbeats
        limit.modify (· + (now - start))
        discard (confirm types (.not term))
    inTime
  let extras := everyVariable - inner
  for predicate in equalities signature ++ grammar.predicates do
    let isLibrary := signature[predicate.conclusion].level == 0
    if isLibrary && (level > 2 || count > 1 && level > 0 && !predicate.conclusion.isEq) then continue
    if signature[predicate.conclusion].name == ``HasSubset.Subset && isLibrary
      || !predicate.conclusion.isEq && clause.premises.any (·.isEq) && !clause.premises.any (·.arguments[1]!.arguments.isEmpty) then continue
    if (← collapses.get) || synonyms.contains predicate.conclusion.head then continue
    limit.set ((← IO.getNumHeartbeats) + quota)
    let free := if isLibrary || isAbstract && clause.types.size ≤ 2 then everyVariable else extras ||| indices
    discard <| grammar.fillings layers predicate level free visit
  let isFixed := clause.premises.any fun it => isPlain it && !it.arguments.all (·.isVar)
  if level > 0 || count > 2 || count == 2 && !clause.premises.all isPlain || (← collapses.get) then return ← collapses.get
  limit.set ((← IO.getNumHeartbeats) + quota)
  let usedIn (term : Term) := bitsOf (term.variables.filter (· < types.size))
  let offer (types : Array Term) (claim : Term) : LabM Bool :=
    pure (bitCount (loose - (loose &&& usedIn claim)) ≤ 1) <&&> holdsIn types rows claim <&&> confirm types claim
  let mut options ← undecided.get
  for (wider, atoms) in ← existentials job (if inner == 0 then types.size else clause.types.size) do
    let mut met := #[]
    for atom in atoms do
      unless ← inTime do break
      if count == 0 && signature[atom].kind != .inductive || count == 2 && isFixed then continue
      let claim := bind types.size wider atom
      if ← holdsIn wider rows claim then
        met := met.push atom
        if atom.arguments.size > 1 && count < 2 then discard (offer wider claim)
      else if atom.arguments.size > 1 && count ≤ 1 && clause.premises.all isPlain then options := options.push (wider, claim)
    for (first, index) in met.zipIdx do
      for second in met.extract (index + 1) do
        let isSquare := first.head == second.head || [first, second].all fun it => clause.premises.any (·.head == it.head)
        let isProperty := first.arguments.size == 1 || second.arguments.size == 1
        if wider.size == types.size + 1 && (if count == 2 then isSquare else count == 1 && isProperty) && (← inTime) then
          discard (offer wider (bind types.size wider (.and first second)))
  -- The form that a value must have.
  if count == 2 && isFixed then
    for index in [0:clause.types.size] do
      for builder in grammar.builders do
        let form := builder.conclusion
        if signature.isConstructor form && signature[form].level > 0 && signature[form].result == types[index]! then
          let wider := types ++ builder.types
          let claim := bind types.size wider (.eq (.var index) (form.shift types.size))
          if ← holdsIn wider rows claim then discard (confirm wider claim)
  if count == 2 && !isFixed || isAbstract && count > 0 then return false
  let truths ← options.mapM fun (types, claim) => rows.foldlM (init := 0) fun bits row =>
    return 2 * bits + ((← eval types row claim) == 2).toNat
  let all := 1 <<< rows.size - 1
  for second in [0:options.size] do
    for first in [0:second] do
      let (a, b) := (truths[first]!, truths[second]!)
      if a != 0 && b != 0 && a != all && b != all && a ||| b == all && options[first]!.1.size == types.size then
        discard (offer options[second]!.1 (.or options[first]!.2 options[second]!.2))
  return false

/-- The larger sets of premises that are worth a look. -/
private def successors (grammar : Grammar) (general formed : Array Clause) (clause : Clause) : Array Clause := Id.run do
  let (signature, premises) := (grammar.signature, clause.premises)
  let isGeneral (atom : Term) := atom.arguments.all (·.isVar)
  let isProperty (atom : Term) := (signature.written atom).size ≤ 1
  let mut found := #[]
  if premises.any fun it => isProperty it && it.arguments.any fun part => signature.isConstructor part && !signature.isListing part then
    return found
  if premises.size == 1 && !premises[0]!.isEq || premises.size == 2 && premises.all isPlain then
    let alike := formed.filter fun it => premises.size == 1 && it.conclusion.head == premises[0]!.head
      && it.conclusion.arguments.map (·.head) == premises[0]!.arguments.map (·.head)
    let bounds := formed.filter fun it => premises.size == 1 && isGeneral premises[0]! && signature.isOrder it.conclusion
    for pattern in general ++ alike ++ bounds do
      let new := pattern.conclusion
      let isRepeat := premises.any (·.head == new.head)
      unless premises.all isPlain || isRepeat || isProperty new do continue
      -- The rules say all about a constructor, unless they are those of a calculus.
      let forms := premises[0]!.arguments.filter fun it => signature.isConstructor it && signature[it].level > 0
      if isRepeat && !forms.isEmpty && (forms.any (·.arguments.size ∉ [1, 2]) || isGeneral new && !signature.rules.any fun rule =>
        rule.premises.any fun it => it.head == new.head && it.arguments.any (·.head == forms[0]!.head)) then continue
      if isRepeat && (signature.isGraph new || !signature.isOwn new) || !(premises.push new).any signature.isOwn then continue
      for larger in joined clause pattern do
        let atom := larger.premises.back!
        let shared := atom.variables.countP (· < clause.types.size)
        let isLinked := shared > 0 || clause.types.isEmpty || atom.arguments.isEmpty
          || larger.premises.all (fun it => isGeneral it && it.arguments.size ≤ 1) && premises.size == 1
        let closes := larger.types.size == clause.types.size && larger.premises.all isGeneral && larger.premises.any isProperty
        let compares := signature.isOrder atom && shared == 1 && premises.all signature.isOwn && premises.all isGeneral
          && premises[0]!.head != premises.back!.head
        if isLinked && (premises.size == 1 || closes || compares) && grammar.isCoherent larger.types larger.premises
            && (!bounds.contains pattern || shared + 1 ≥ pattern.types.size) then
          found := found.push larger
  if premises.size ∈ [2, 3] && premises.all isGeneral && premises.any isProperty then
    for index in [0:clause.types.size] do
      let about := premises.filter (·.has index)
      if about.size == 2 && about.any isProperty && !clause.isIndex index then found := found.push (doubled clause index)
  return found

def implications (quota : Nat) : MineM Unit := do
  let grammar ← grammar
  let signature := grammar.signature
  let (general, formed) ← patterns
  let isAbstract := (← readThe Lab).worlds.size > 1
  let mut queue : Array (Array Job) := .replicate 13 #[]
  let mut seen : Std.HashSet UInt64 := {}
  let mut banks : Std.HashMap (Array Term × Nat) Layers := {}
  let turn (clause : Clause) := if isCut signature clause then 4 else grammar.length clause.premises - (clause.premises.size - 2)
    + ((grammar.loose clause clause.premises).size - 3) / 2
    + (clause.premises.size > 1 && clause.premises.countP (!isPlain ·) == 1 && !clause.premises.any (·.arguments.any signature.isListing)).toNat
  let bare := general.filterMap fun it => if signature.isOwn it.conclusion && it.types.size ∈ [1, 2, 3]
    && !signature[it.conclusion].implied.contains true then some { types := it.types : Clause } else none
  for clause in bare.toList.eraseDups.toArray ++ (general ++ formed).map asPremise do
    queue := queue.modify (turn clause) (·.push { clause })
  for weight in [0:queue.size] do
    let mut next := 0
    -- Of two predicates that have turned out to be the same, one is enough.
    let earlier ← known
    let synonyms := (general.filter fun it => (weight > 4 || signature[it.conclusion].kind != .inductive) && general.any fun other => other.types == it.types
      && signature[other.conclusion].level < signature[it.conclusion].level
      && earlier.covers { it with conclusion := .iff it.conclusion other.conclusion }).map (·.conclusion.head)
    while next < queue[weight]!.size do
      if ← isLate then return
      let some job := queue[weight]![next]? | break
      next := next + 1
      let mut job := job
      let { clause, level, .. } := job
      if clause.premises.any (synonyms.contains ·.head) then continue
      let known ← known
      if level == 0 then
        let isIdle (index : Nat) := known.yields
          { clause with premises := clause.premises.eraseIdxIfInBounds index, conclusion := clause.premises[index]! } 1
        let equates (other : Nat) (index : Nat) := other < index && clause.types[other]! == clause.types[index]!
          && known.covers { clause with conclusion := .eq (.var other) (.var index) }
        let places := Array.range clause.types.size
        if clause.premises.size > 2 && places.any fun it => places.any (equates it) then continue
        if known.covers clause || clause.premises.size.any (fun index _ => isIdle index) then continue
        let types := withExtras grammar clause
        job := { job with types, rows := ← rowsFor { clause with types } (if isAbstract then 30 else 16) }
        if job.rows.isEmpty then
          if clause.premises.all (fun it => !it.isEq && (isPlain it || clause.premises.size == 1 && it.arguments.any signature.isOwn)) then
            if ← holds clause then reap clause
          continue
      let layers ← banks[(job.types, level)]?.getDM <| grammar.layers job.types level fun it =>
        !signature.unfolds it && !grammar.contracts known it
      banks := banks.insert (job.types, level) layers
      if (← conclude job layers synonyms quota) || clause.premises.isEmpty then continue
      let deepest := match clause.premises.size with
        | 1 => if clause.premises[0]!.isEq then 0 else if isAbstract && clause.types.size ≤ 1 then 3 else 2
        | 2 => if isAbstract && clause.types.size ≤ 1 then 1 else if clause.premises.all (·.head == clause.premises[0]!.head)
          then (if clause.premises.countP isPlain == 1 then 1 else 2) else if clause.premises.all isPlain then 1
          else if clause.premises.any signature.isOrder then 2 else 0
        | _ => 0
      if level < deepest then
        queue := queue.modify (weight + 1) (·.push { job with level := level + 1 })
      if level == 0 then
        for larger in successors grammar general formed clause do
          let key := larger.key
          unless seen.contains key do
            seen := seen.insert key
            queue := queue.modify (max weight (turn larger)) (·.push { clause := larger })

end Theorymill.Conjecture
