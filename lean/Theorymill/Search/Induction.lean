import Theorymill.Search.Splits

/-! The inductions that suit a goal: on a derivation, on a well-founded relation, on data, and
along the recursion of a function. -/

open Lean Meta

namespace Theorymill.Search

open FirstOrder

/-- Moves that leave one goal each, and then the induction. -/
structure Induction where
  preparation : Array Move := #[]
  move : Move
  deriving Inhabited

/-- The variables that the induction hypothesis may range over, beside those in `targets`. -/
private def others (goal : MVarId) (targets kept : Array Expr) : SearchM (Array String) :=
  goal.withContext do
    let statements ← statements goal
    let kept := (← (kept.foldl collectFVars {}).addDependencies).fvarSet
    (← visibleLocals).filterMapM fun it => do
      if it.userName.hasMacroScopes || kept.contains it.fvarId || targets.contains it.toExpr
        || (← read).fixed.contains it.toExpr || !statements.any (·.containsFVar it.fvarId)
        || targets.any (it.type.containsFVar ·.fvarId!) || (← isProp it.type) then return none
      let isRelation := (← whnfR it.type).getForallBody.isProp
      let isStructured := !(← whnfR it.type).isForall && (← isParameterType it.type)
      return if isRelation || isStructured then none else some it.userName.toString

/-- Plays the moves, and proves each case with `rest`. -/
def Induction.follow (it : Induction) (goal : MVarId) (rest : Nat → MVarId → OptionT SearchM Proof) :
    OptionT SearchM Proof :=
  go goal it.preparation.toList
where
  go (goal : MVarId) : List Move → OptionT SearchM Proof
    | [] => it.move.follow goal rest
    | move :: later => move.follow goal fun _ => (go · later)

/-- What a case calls the fields of its constructor. -/
def Induction.names (it : Induction) (index : Nat) : Array String := (it.move.cases.getD index {}).names.map (·.1)

/-- Whether `x` stands where a recursion or a rule changes its argument. -/
private def varies (x : Expr) (statements : Array Expr) : MetaM Bool :=
  (statements.flatMap applications).anyM fun call => do
    let call ← behindNotation call
    let some name := call.getAppFn.constName? | return false
    unless call.containsFVar x.fvarId! do return false
    if ← isInductivePredicate name then return isOwn (← getEnv) name
    unless ← isRecursiveDefinition name do return isOwn (← getEnv) name && (← isWrittenDefinition name)
    if [``Nat.add, ``Nat.mul].contains name then return false
    ((← getEqnsFor? name).getD #[]).anyM fun equation => do
      forallTelescope (← getConstInfo equation).type fun _ claim => do
        let some (_, left, right) := claim.eq? | return true
        -- A call under a quantifier, as for a modality, has a bound variable.
        let isBound (inner : Expr) := inner.isAppOf name && (inner.getAppArgs.zip call.getAppArgs).any
          fun (after, argument) => after.hasLooseBVars && argument.containsFVar x.fvarId!
        pure (right.find? isBound).isSome <||> ((← (applications right).mapM (behindNotation ·)).filter (·.isAppOf name)).anyM fun inner =>
          return ((left.getAppArgs.zip inner.getAppArgs).zip call.getAppArgs).any
            fun ((before, after), argument) => before != after && argument.containsFVar x.fvarId!

private def changing (goal : MVarId) (targets kept : Array Expr) : SearchM (Array String) := do
  let statements ← statements goal
  (← others goal targets kept).filterM fun name => do
    varies (← getLocalDeclFromUserName (.mkSimple name)).toExpr statements

/-- Whether `x` is only handed down unchanged by recursive functions, as an environment is. -/
private def isHandedDown (x : Expr) (statements : Array Expr) : MetaM Bool :=
  notM (varies x statements) <&&> (statements.flatMap applications).allM fun call =>
    pure (!call.getAppArgs.contains x && call.getAppFn != x) <||> isRecursiveDefinition call.getAppFn.constName

/-- An index that is no variable becomes one, with an equation that says what it was. If `pinned`, the
induction hypothesis is about that very term. -/
def onDerivation (goal : MVarId) (h : LocalDecl) (pinned := false) : SearchM (Option (Nat × Induction)) := aside do
  let type ← whnfR (← unfolded h.type)
  let some info ← inductiveOf? type | return none
  unless info.isRec && ![``Nat.le, ``List.Mem].contains info.name do return none
  let indices := type.getAppArgs.extract info.numParams
  let odd := indices.filter (!·.isFVar)
  let preparation ← naming <| odd.mapM fun index => do
    let (equation, x) := (← fresh `e, ← fresh `y)
    return { tactic := s!"generalize {equation} : {← display index} = {x} at {h.userName}" : Move }
  let some goal ← OptionT.run <| preparation.foldlM (init := goal) fun goal move => do
      (← OptionT.mk (move.play goal)).goals[0]?.getM
    | return none
  goal.withContext do
    let h ← getLocalDeclFromUserName h.userName
    let type ← whnfR (← unfolded h.type)
    let targets := (type.getAppArgs.extract info.numParams).filter (·.isFVar)
    let statements ← statements goal
    let varying ← (← others goal targets (type.getAppArgs.take info.numParams ++ if pinned then odd else #[])).filterM fun name => do
      pure (statements.any (·.isForall)) <||> notM (isHandedDown (← getLocalDeclFromUserName (.mkSimple name)).toExpr statements)
    return (← named goal { tactic := s!"induction {h.userName}", varying } true).map
      (odd.size, { preparation, move := · })

private def wellFounded (goal : MVarId) (h : LocalDecl) : SearchM (Array Induction) := do
  let some (type, relation) := (← unfolded h.type).app2? ``WellFounded | return #[]
  let statements ← statements goal
  let locals ← (← visibleLocals).filterM fun it =>
    pure (statements.any (·.containsFVar it.fvarId)) <&&> withReducible (isDefEq it.type type)
  (locals.take 2).filterMapM fun x => do
    let tactic := s!"induction {x.userName} using WellFounded.induction {h.userName}"
    let some move ← named goal { tactic, varying := ← others goal #[x.toExpr] #[relation] } true
      | return none
    return some { move := { move with cases := move.cases.map fun case =>
      { case with label := "_", names := #[(x.userName.toString, true), (case.names.back!.1, true)] } } }

/-- Whether `fun_induction` on it does more than an induction on one argument would. -/
private def hasOwnRecursion (name : Name) : MetaM Bool := do
  let equations := (← getEqnsFor? name).getD #[]
  let some position ← getStructuralRecArgPos? name | return true
  equations.anyM fun equation => do
    forallTelescope (← getConstInfo equation).type fun xs claim => do
      let some (_, left, _) := claim.eq? | return false
      let fields := ((← constructorApp'? (left.getArg! position)).map (·.2)).getD #[]
      xs.anyM isProof <||> fields.anyM isConstructed

/-- `e` about `y` instead of `x`: each function that takes it gives way to the one that was defined
together with it and fits. -/
private partial def analogue (x y e : Expr) : MetaM Expr := do
  if e == x then return y
  unless e.containsFVar x.fvarId! do return e
  let .const name _ := e.getAppFn | failure
  let info ← getFunInfoNArgs e.getAppFn e.getAppNumArgs
  let arguments ← ((e.getAppArgs.zip info.paramInfo).filter (·.2.isExplicit)).mapM (analogue x y ·.1)
  let siblings := ((← getEnv).find? name).elim [] fun | .defnInfo it => it.all | _ => []
  (name :: siblings).firstM (mkAppM · arguments)

/-- On a mutual or nested type, with the analogous claim for each of the other types. -/
private def onMutual (goal : MVarId) (x : LocalDecl) (info : InductiveVal) : SearchM (Array Move) := do
  let (type, target) := (← whnfR x.type, ← instantiateMVars (← goal.getType))
  let recursor ← getConstInfoRec (mkRecName info.name)
  let levels := Level.zero :: type.getAppFn.constLevels!
  let rest ← instantiateForall (recursor.instantiateTypeLevelParams levels) type.getAppArgs
  let motives ← forallBoundedTelescope rest recursor.numMotives fun motives _ => motives.filterMapM fun motive => do
    let other := (← inferType motive).bindingDomain!
    if other == type then return none
    withLocalDeclD `ys other fun y => do
      let claim ← mkLambdaFVars #[y] (← analogue x.toExpr y target)
      return some s!"({← motive.fvarId!.getUserName} := {← display claim})"
  return #[{ tactic := s!"induction {x.userName} using {← shortName recursor.name} {words motives}" }]

/-- The likeliest first. -/
def inductionsOf (goal : MVarId) : SearchM (Array Induction) := goal.withContext do
  let (env, hypotheses, statements) := (← getEnv, ← hypotheses, ← statements goal)
  -- A closure, whose rules fit anything, goes first: its steps may be taken apart in the cases.
  let closures ← hypotheses.filterM fun h => do
    (← inductiveOf? h.type).elim (pure false) fun info => pure (info.numIndices > 1 && hypotheses.any (headOf ·.type != headOf h.type))
      <&&> info.ctors.allM fun name => do
        forallTelescope (← getConstInfo name).type fun _ claim => pure (claim.getAppArgs.all (·.isFVar))
  let hypotheses := closures ++ hypotheses.filter fun h => !closures.any (·.fvarId == h.fvarId)
  let derivations := ((← hypotheses.filterMapM (onDerivation goal)).insertionSort (·.1 < ·.1))
  let founded ← hypotheses.flatMapM (wellFounded goal)
  let statements ← statements.mapM (unfolded ·)
  let calls ← distinct <$> (statements.flatMap applications).mapM (behindNotation ·)
  let isJudgement ← (do
    let some info ← inductiveOf? statements[0]! | return false
    let judges (it : Expr) : MetaM Bool := return (← inductiveOf? (← inferType it)).any (isOwn env ·.name)
    pure (isOwn env info.name) <&&> (statements[0]!.getAppArgs.extract 1).anyM judges : MetaM Bool)
  let mut (scores, byFunction, byCases) := ((#[] : Array (Expr × Int)), #[], #[])
  for call in calls do
    let some name := call.getAppFn.constName? | continue
    -- The contexts of a judgement are put together by the library's functions, and not taken apart.
    if isJudgement && !isOwn env name then continue
    let weight : Int := if isOwn env name then 4 else 2
    let position? ← getStructuralRecArgPos? name
    let (waiting, _) ← waitsFor call
    for argument in call.getAppArgs, index in [0:call.getAppNumArgs] do
      scores := scores.push (argument, if position? == some index then weight
        else if waiting.contains argument then weight - 1 else if position?.isSome then -1 else 0)
    if isOwn env name && !waiting.isEmpty && waiting.all (·.isFVar) then
      let text ← display call
      if ← isRecursiveDefinition name then
        let varying ← changing goal #[] #[call]
        byFunction := byFunction.push (← hasOwnRecursion name, { tactic := s!"fun_induction {text}", varying : Move })
      else byCases := byCases.push { tactic := s!"fun_cases {text}" : Move }
  let score (x : LocalDecl) := ((scores.filter (·.1 == x.toExpr)).map (·.2)).sum
    - (if statements[0]!.getAppArgs.any (·.isAppOf ``List.cons) && x.type.isAppOf ``List && !calls.any (·.isEq) then 1 else 0)
  let isWaitedFor (x : LocalDecl) := scores.any fun it => it.1 == x.toExpr && it.2 > 0
  let isStructural ← (← inductiveOf? statements[0]!).elim (pure false) fun info => info.ctors.allM fun name => do
    forallTelescope (← getConstInfo name).type fun fields claim =>
      fields.allM fun it => isProof it <||> pure (claim.containsFVar it.fvarId!)
  -- What two derivations share and the claim has lost, as a cut formula, gets smaller where they do not.
  let isCut (x : LocalDecl) := !statements[0]!.containsFVar x.fvarId && derivations.size > 1
    && hypotheses.countP (fun it => headOf it.type == headOf statements[0]! && it.type.containsFVar x.fvarId) > 1
    && isStructural
  let mut (structural, cuts) := (#[], #[])
  for x in (← visibleLocals).insertionSort (score · > score ·) do
    let some info ← inductiveOf? x.type | continue
    if x.userName.hasMacroScopes || !info.isRec || (← isProp x.type)
      || !statements.any (·.containsFVar x.fvarId) then continue
    if info.all.length > 1 || info.isNested then
      structural := structural ++ (← orNothing (onMutual goal x info)).map (true, ·)
      continue
    let indices := ((← whnfR x.type).getAppArgs.extract info.numParams).filter (·.isFVar)
    let varying ← changing goal (indices.push x.toExpr) #[x.type]
    let move : Move := { tactic := s!"induction {x.userName}", varying }
    if isCut x && isOwn env info.name && !isWaitedFor x then cuts := cuts.push move
    else structural := structural.push (isWaitedFor x, move)
  let chosen (wanted : Bool) (moves : Array (Bool × Move)) := (moves.filter (·.1 == wanted)).map (·.2)
  let likely := chosen true structural
  let ranked := byCases.take 1 ++ likely.take 1 ++ (chosen true byFunction).take 2 ++ likely.extract 1
    ++ (if derivations.isEmpty then chosen false structural else #[]) ++ (chosen false byFunction).take 1
  let onData ← (ranked.take (3 + 2 * (← read).level)).filterMapM fun move =>
    return (← named goal move true).map ({ move := · : Induction })
  let onCuts ← cuts.filterMapM fun move => return (← named goal move true).map ({ move := · : Induction })
  let (plain, prepared) := derivations.partition (·.1 == 0)
  return founded ++ (plain.map (·.2)).take 1 ++ onCuts ++ (plain.map (·.2)).extract 1 ++ onData.take 1 ++ prepared.map (·.2) ++ onData.extract 1

end Theorymill.Search
