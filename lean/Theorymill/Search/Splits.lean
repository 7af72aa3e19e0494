import Theorymill.Search.Rules

/-! The moves that lose nothing: those that open a connective, and case splits. -/

open Lean Meta

namespace Theorymill.Search

open FirstOrder

/-- Names what has no name. -/
def namingAll (goal : MVarId) : MetaM (Option Move) := goal.withContext <| naming do
  let unnamed := (← visibleLocals).filter (·.userName.hasMacroScopes)
  let names := (← unnamed.mapM (freshForLocal ·.toExpr)).toList.dropWhile (· == "_") |>.toArray
  return if names.isEmpty then none else some { tactic := s!"rename_i {words names}", adds := names }

/-- With `deep`, also the binders behind a definition or a negation. -/
def introduction (goal : MVarId) (deep := true) : MetaM (Option Move) := goal.withContext <| naming do
  let target := (← instantiateMVars (← goal.getType)).cleanupAnnotations
  let target ← if deep then unfolded target else pure target
  forallTelescope target fun xs body => do
    let mut names ← xs.mapM freshForLocal
    if (deep || !xs.isEmpty) && (body.isAppOf ``Not || body.isAppOf ``Ne) then names := names.push (← fresh `h)
    return if names.isEmpty then none else some { tactic := s!"intro {words names}" }

/-- The pattern that takes nested `∃` and `∧` apart, and its names. -/
private partial def patternOf (name : Name) (type : Expr) : NamingM (String × Array String) := do
  let join (first rest : String × Array String) :=
    (if rest.1.startsWith "⟨" then s!"⟨{first.1}, {rest.1.drop 1}" else s!"⟨{first.1}, {rest.1}⟩",
      first.2 ++ rest.2)
  match_expr type.cleanupAnnotations with
  | Exists domain body =>
    let x ← freshFor (if body.isLambda then body.bindingName! else `x) domain
    withLocalDeclD `x domain fun it => join (x, #[x]) <$> patternOf name (body.beta #[it])
  | And a b => return join (← patternOf name a) (← patternOf name b)
  | _ => let h ← fresh name; return (h, #[h])

/-- Takes a hypothesis apart, if it is a conjunction or says that something exists. -/
def destruction (h : LocalDecl) : MetaM (Option Move) := do
  let type ← unfolded h.type
  unless type.isAppOf ``Exists || type.isAppOf ``And do return none
  let (pattern, adds) ← naming (patternOf `h type)
  return some { tactic := s!"obtain {pattern} := {h.userName}", adds }

def isConstructed (e : Expr) : MetaM Bool := (·.isSome) <$> constructorApp'? e

/-- `cases`, with an alternative for each constructor that is possible. An index that cannot be unified
with those of the rules, as `a :: w` with `u ++ v`, leaves an equation. -/
def casesOn (goal : MVarId) (x : LocalDecl) : SearchM (Option (Move × Array MVarId)) := do
  let inverted (before : String) (goal : MVarId) : SearchM _ := goal.withContext do
    return (← bounded 1000 do goal.cases (← getLocalDeclFromUserName x.userName).fvarId).map (before, ·)
  let generalized (index : Expr) : SearchM _ := goal.withContext do
    unless ← isConstructed index <&&> isProp x.type do return none
    let (equation, y) ← naming do return (← fresh `e, ← fresh `y)
    let tactic := s!"generalize {equation} : {← display index} = {y} at {x.userName}"
    ((← Move.play { tactic } goal).bind (·.goals[0]?)).bindM (inverted s!"{tactic}; ")
  let some (before, parts) ← (← inverted "" goal).elim (x.type.getAppArgs.findSomeRevM? generalized) (pure ∘ some)
    | return none
  let cases ← parts.mapM fun part => goal.withContext <| naming do
    let info ← getConstInfoCtor (← part.ctorName.getM)
    forallTelescope info.type fun xs _ => do
      let names ← (xs.extract info.numParams).mapM fun field =>
        return (← freshForLocal field, (← field.fvarId!.getBinderInfo).isExplicit)
      return { label := (Name.mkSimple info.name.getString!).toString, names : Case }
  return some ({ tactic := s!"{before}cases {x.userName}", cases }, parts.map (·.mvarId))

/-- What keeps `value` from fitting `pattern`, and how many constructors do fit. -/
private partial def misfit (pattern value : Expr) : OptionT MetaM (Array Expr × Nat) := do
  let some (wanted, patterns) ← OptionT.lift (constructorApp'? pattern) | return (#[], 0)
  let some (found, values) ← OptionT.lift (constructorApp'? (← whnfR (← behindNotation value)))
    | return (#[value], 0)
  guard (wanted.name == found.name)
  misfits (patterns.extract wanted.numParams) (values.extract wanted.numParams) 1
where
  misfits (patterns values : Array Expr) (fitting : Nat) : OptionT MetaM (Array Expr × Nat) :=
    (patterns.zip values).foldlM (init := (#[], fitting)) fun (all, count) (pattern, value) => do
      let (more, fitting) ← misfit pattern value
      return (all ++ more, count + fitting)

/-- `none` if some constructors of the two calls clash. -/
def misfitOfCalls (pattern call : Expr) : MetaM (Option (Array Expr × Nat)) :=
  misfit.misfits pattern.getAppArgs call.getAppArgs 0

/-- How many rules can have given `h`, and whether the premises of each are about smaller terms. -/
private def inversion (h : LocalDecl) : MetaM (Option (Nat × Bool)) := do
  let type ← whnfR (← unfolded h.type)
  let some info ← inductiveOf? type | return none
  if !isOwn (← getEnv) info.name && (!info.isRec || [``Nat.le, ``Acc, ``List.Mem].contains info.name)
    || isClass (← getEnv) info.name then return none
  let known ← (List.range' info.numParams info.numIndices).filterM (isConstructed <| type.getArg! ·)
  let rules ← info.ctors.filterMapM fun name => do
    forallTelescope (← getConstInfo name).type fun fields claim => do
      if (← misfitOfCalls claim type).isNone then return none
      let premises := (← fields.mapM inferType).filter (·.isAppOf info.name)
      let size (e : Expr) (index : Nat) := (e.getArg! index).sizeWithoutSharing
      return some (premises.all fun it => known.any fun index => size it index < size claim index)
  return some (rules.length, rules.all id)

/-- If `h` and another derivation are about the same variable: how many pairs of their rules agree
on its constructor. -/
private def agreement (h : LocalDecl) (others : Array LocalDecl) : MetaM (Option Nat) := do
  let heads (h : LocalDecl) (x : Expr) : MetaM (Option (List (Option Name))) := do
    let type ← whnfR h.type
    let (some info, some index) := (← inductiveOf? type, type.getAppArgs.idxOf? x) | return none
    if index < info.numParams then return none
    some <$> info.ctors.filterMapM fun name => do
      forallTelescope (← getConstInfo name).type fun _ claim => do
        if (← misfitOfCalls claim type).isNone then return none
        return some ((← constructorApp'? (claim.getArg! index)).map fun (it, _) => it.name)
  let counts ← (h.type.getAppArgs.filter (·.isFVar)).flatMapM fun x => others.filterMapM fun other => do
    let (some own, some theirs) := (← heads h x, ← heads other x) | return none
    if other.fvarId == h.fvarId || theirs.length < own.length || own.contains none then return none
    return some (own.map fun a => theirs.countP fun b => b.isNone || a == b).sum
  return counts.toList.min?

/-- A step on a hypothesis that leaves at most one goal. `inverting` allows inversions. -/
def opening (goal : MVarId) (inverting : Bool) : SearchM (Option Move) := goal.withContext do
  let works (move : Move) := aside do return (← move.play goal).map fun _ => move
  let hypotheses ← hypotheses
  let simple ← hypotheses.findSomeM? fun h => do
    if let some move ← destruction h then return some move
    let some (_, a, b) := h.type.eq? | return none
    if a.isFVar && !b.containsFVar a.fvarId! || b.isFVar && !a.containsFVar b.fvarId! then
      works { tactic := s!"subst {h.userName}" }
    else if ← isConstructed a <&&> isConstructed b then works { tactic := s!"cases {h.userName}" }
    else return none
  if simple.isSome || !inverting then return simple
  let inversions ← hypotheses.filterMapM fun h => return (← inversion h).map (h, ·)
  let certain := inversions.filter fun (_, count, shrinks) => count ≤ 1 && shrinks
  (certain.insertionSort (·.2.1 < ·.2.1)).findSomeM? fun (h, _) => aside do return (← casesOn goal h).map (·.1)

/-- An inversion into at `most` cases that the form of a hypothesis calls for, and whether its premises
are about smaller terms. One of which they are not is given only if it may `unroll`. -/
def plainInversion (goal : MVarId) (spared : Array String) (most : Nat) (unrolls : Bool) :
    SearchM (Option (LocalDecl × Move × Bool)) :=
  goal.withContext do
    (← hypotheses).findSomeM? fun h => do
      unless ← pure (!spared.contains h.userName.toString) <&&> h.type.getAppArgs.anyM (isConstructed ·) do return none
      let some (count, shrinks) ← inversion h | return none
      let isDirected := (← inductiveOf? h.type).any (count < ·.numCtors)
      unless shrinks && count ≤ most || !shrinks && unrolls && isDirected && count ≤ 2 do return none
      aside do return (← casesOn goal h).map (h, ·.1, shrinks)

/-- Whether it says that two variables are equal. If they are functions, their values tell no more. -/
def isBetweenLocals (goal : MVarId) : MetaM Bool :=
  return (← instantiateMVars (← goal.getType)).cleanupAnnotations.eq?.any fun (_, a, b) => a.isFVar && b.isFVar

/-- Takes a conjunction, an equivalence or an equation between functions apart. -/
def division (goal : MVarId) : MetaM (Option Move) := goal.withContext <| naming do
  let target ← unfolded (← goal.getType)
  if let some (type, _, _) := target.eq? then
    if let .forallE name domain _ _ ← whnf type then
      return some { tactic := s!"funext {← freshFor name domain}" }
    return if type.isProp then some { tactic := "apply propext" } else none
  let some name := target.getAppFn.constName? | return none
  return if isStructure (← getEnv) name then some { tactic := "constructor" } else none

/-- The terms whose constructors a call waits for, and whether it is part of the way to an equation. -/
partial def waitsFor (call : Expr) : MetaM (Array Expr × Bool) := do
  let call ← behindNotation call
  let some name := call.getAppFn.constName? | return (#[], false)
  if let some matcher ← matchMatcherApp? call then
    return (← matcher.discrs.filterM (notM <| isConstructed ·), true)
  unless ← isWrittenDefinition name <&&> (pure (isOwn (← getEnv) name || [``List.head?, ``List.tail].contains name)
      <||> isRecursiveDefinition name) do
    return (#[], false)
  let mut (found, started) := (#[], !(← isRecursiveDefinition name))
  for equation in (← getEqnsFor? name).getD #[] do
    let some (waiting, fitting) ← forallTelescope (← getConstInfo equation).type fun _ claim =>
        misfitOfCalls claim.appFn!.appArg! call
      | continue
    (found, started) := (found ++ waiting, started || fitting > 0 && !waiting.isEmpty)
  return (distinct found, started)

/-- A move whose goals get names for all that it brings in. `labelled` takes their tags for labels. -/
def named (goal : MVarId) (move : Move) (labelled : Bool) : SearchM (Option Move) := aside do
  let before := (← goal.getDecl).lctx
  let some played ← move.play goal | return none
  let cases ← played.goals.mapM fun part => part.withContext <| naming do
    let new := (← visibleLocals).filter fun it => it.userName.hasMacroScopes && !before.contains it.fvarId
    let tag := (← part.getTag).eraseMacroScopes
    let old := (← goal.getTag).eraseMacroScopes
    let label := if !labelled then "" else if tag == old then "_"
      else (Name.mkSimple tag.getString!).toString
    let names ← new.mapM fun it => return (← freshForLocal it.toExpr, it.binderInfo.isExplicit || label == "_")
    return { label, names : Case }
  return some { move with cases }

structure Split where
  /-- It takes work to name the cases, which is done only for the split that is chosen. -/
  move : SearchM (Option Move)
  /-- Those below `idle` bring the goal nearer to a rule or an equation. -/
  rank : Nat
  /-- The variable whose constructors it goes through. -/
  unrolls : Option String := none

def Split.idle := 10

private def splitOnLocal (goal : MVarId) (x : LocalDecl) (rank : Nat) : Split :=
  { rank, move := aside do return (← casesOn goal x).map (·.1) }

private partial def splitsOnTerm (goal : MVarId) (term : Expr) (rank : Nat) : SearchM (Array Split) := do
  let context := (← goal.getDecl).lctx
  if term.hasAnyFVar (!context.contains ·) then return #[]
  if let .fvar id := term then
    if (← id.getUserName).hasMacroScopes then return #[]
    let x ← id.getDecl
    let unrolls := if (← inductiveOf? x.type).any (·.isRec) then some x.userName.toString else none
    return #[{ splitOnLocal goal x rank with unrolls }]
  let some info ← inductiveOf? (← inferType term) | return #[]
  let (h, text) := (← naming (fresh `h), ← display term)
  let whole := if info.name == ``Bool then pure (some { tactic := s!"cases {h} : {text}", adds := #[h] })
    else named goal { tactic := s!"cases {h} : {text}" } true
  unless info.isRec do return #[{ move := whole, rank }]
  let inner ← (← waitsFor term).1.flatMapM (splitsOnTerm goal · (rank + 1))
  return inner.push { move := whole, rank := Split.idle, unrolls := some text }

/-- The case splits of a goal, the best first. `simplified` has its statements after `simp`. -/
def splitsOf (goal : MVarId) (simplified : Array Expr) : SearchM (Array Split) := goal.withContext do
  let mut found : Array Split := #[]
  let (hypotheses, context) := (← hypotheses, ← getLCtx)
  let h ← naming (fresh `h)
  let byCases (claim : Expr) (rank : Nat) : SearchM (Array Split) := do
    if claim.hasAnyFVar (!context.contains ·) || hypotheses.any fun it =>
      it.type == claim || it.type.not? == some claim then return #[]
    let tactic := s!"by_cases {h} : {← display claim}"
    return #[{ move := pure (some { tactic, adds := #[h] }), rank }]
  for it in hypotheses.insertionSort (·.userName.toString < ·.userName.toString) do
    if (← unfolded it.type).isAppOf ``Or then
      let tactic := s!"rcases {it.userName} with {h} | {h}"
      found := found.push ⟨pure (some { tactic, adds := #[h] }), if it.userName.toString.startsWith "ih" then 3 else 2, none⟩
    else if let some (count, shrinks) ← inversion it then
      let type ← whnfR (← unfolded it.type)
      let isPartial ← type.getAppArgs.anyM (isConstructed ·)
      let pairs ← agreement it hypotheses
      let rank := if shrinks || pairs == some 0 then 1
        else if isPartial && count ≤ 2 || pairs.any (· ≤ count) then Split.idle - 1 else Split.idle + count / 3
      found := found.push { splitOnLocal goal it rank with unrolls := it.userName.toString }
  let isPlain ← isBetweenLocals goal
  if let some move ← division goal then found := found.push { move := pure move, rank := if isPlain then Split.idle + 4 else 5 }
  for call in applications (← instantiateMVars (← goal.getType)) do
    if call.isAppOfArity ``ite 5 then found := found ++ (← byCases (call.getArg! 1) 0)
  for it in hypotheses do
    let some (_, a, b) := it.type.eq? | continue
    for (built, call) in [(a, b), (b, a)] do
      if call.isAppOf ``HAppend.hAppend && built.isAppOf ``List.cons then
        found := found ++ (← ((← waitsFor call).1.filter (·.isFVar)).flatMapM (splitsOnTerm goal · 3))
  let mut seen := #[]
  for statement in simplified, index in [0:simplified.size] do
    let late := if statement.isForall then 4 else min index 1
    for call in (applications statement).reverse do
      if call.hasAnyFVar (!context.contains ·) then continue
      if (call.isAppOfArity ``ite 5 || call.isAppOfArity ``dite 5) then
        found := found ++ (← byCases (call.getArg! 1) (2 + late))
        continue
      let (waiting, started) ← waitsFor call
      let rank := (if started then 4 else Split.idle + 2) + late
      for term in waiting do
        unless seen.any fun (old, better) => old == term && better ≤ rank do
          seen := seen.push (term, rank)
          if started || term.isFVar then found := found ++ (← splitsOnTerm goal term rank)
  -- A witness may depend on whether a local has the property that is asked for.
  let target ← unfolded (← goal.getType)
  if let some (type, body) := target.app2? ``Exists then
    if let some claim := body.getLambdaBody.find? fun it => it.isForall && !it.isArrow && !it.hasLooseBVars then
      found := found ++ (← byCases claim (Split.idle + 1))
    for x in ← (← visibleLocals).filterM (withReducible <| isDefEq ·.type type) do
      for claim in applications (body.beta #[x.toExpr]) do
        if (← isProp claim) && (← plainBody? claim).any (·.isForall) then
          found := found ++ (← byCases claim (Split.idle + 1))
  return found.insertionSort (·.rank < ·.rank)

end Theorymill.Search
