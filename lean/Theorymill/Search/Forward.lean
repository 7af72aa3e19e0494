import Theorymill.Search.Chain

/-! Reasons forwards where backward chaining cannot: from facts that conclude that something
exists, that one of several cases holds, or that two things are equal. -/

open Lean Meta

namespace Theorymill.Search

open FirstOrder

/-- Gives each value that the premises left open to a local in turn. -/
private partial def withLocals (values : List Expr) (next : ChainM Bool) : ChainM Bool := do
  let value :: rest := values | next
  let .mvar hole ← instantiateMVars value | withLocals rest next
  (← visibleLocals).anyM fun it => withoutModifyingMCtx do
    pure (!it.userName.hasMacroScopes) <&&> withReducible (isDefEq (.mvar hole) it.toExpr)
      <&&> withLocals rest next

private def premisesOf (pieces : Array Piece) : Array Expr :=
  pieces.filterMap fun | .premise claim _ => some claim | _ => none

private partial def Derivation.size : Derivation → Nat
  | .rule _ _ premises _ => premises.foldl (· + ·.size) 1
  | .assume _ _ body | .witness _ body | .around _ body => body.size + 1
  | .pair left right => left.size + right.size
  | .written _ => 1

/-- The cost of meeting two premises with one fact. That seldom tells, and is done if nothing else can be. -/
private def diagonal := 100

/-- At most `most` new consequences, of which none follows at once from what is there. `known`
has those that were drawn before. If `hasty`, the hypotheses are only applied to each other. -/
def consequences (goal : MVarId) (known : Array Expr) (most : Nat) (hasty := false) :
    SearchM (Array (Move × Expr)) :=
  goal.withContext <| aside <| within ((if hasty then 100 else 400) * most) <| chaining 0 do
    let { rules, steps, .. } ← read
    let found ← IO.mkRef (#[] : Array (Nat × Array String × Expr))
    let (seen, sources) := (← IO.mkRef known, ← IO.mkRef (#[] : Array (Array String)))
    -- First come those about what is to be shown or refuted.
    let denied := (← hypotheses).filterMap (·.type.not?)
    let wanted := (denied.push (← instantiateMVars (← goal.getType))).foldl collectFVars {}
    let isWanted (claim : Expr) := !claim.hasAnyFVar (!wanted.fvarSet.contains ·)
    let rules := if hasty then rules.filter (!·.fact.proof.isConst) else rules
    let (needed, shortcuts) := rules.partition (!·.fact.isShortcut)
    let names := (← hypotheses).map (·.userName.toString)
    for depth in [0:if hasty then 1 else 3] do
      for rule in needed ++ shortcuts.filter (depth == 0 && !·.path.contains .unfold) do
        let isChoice := [``Exists, ``Or].any rule.head.isConstOf
        let isEquation := rule.head.isConstOf ``Eq && rule.premises > 0 && rule.path.back? != some .symm
        -- What is assumed of all members of a list may compute for one of them.
        let isInstance := depth == 0 && rule.premises > 0 && !rule.fact.proof.isConst && rule.path.all (· == .argument)
        if hasty && rule.premises == 0 then continue
        unless rule.path.contains .argument && (isChoice || isEquation && depth < 2 || isInstance) do continue
        if (← found.get).size ≥ 3 * most || (← isSpent) then break
        steps.set 400
        discard <| withoutModifyingMCtx <| withReader ({ · with rules := if depth < 2 then rules else needed }) do
          let (pieces, instances, claim) ← rule.open
          let values := pieces.toList.filterMap fun | .value _ _ value => some value | _ => none
          deriveAll (premisesOf pieces) depth fun parts => fillInstances instances <&&> withLocals values do
            let claim ← instantiateMVars claim
            if claim.hasExprMVar || !claim.hasFVar || (← seen.get).contains claim then return false
            seen.modify (·.push claim)
            let functions := (← readThe Context).library.functions
            let computes ← pure isInstance <&&> (applications claim).anyM fun call =>
              pure (functions.any (call.isAppOf ·.declaration)) <&&> call.getAppArgs.anyM (isConstructorApp ·)
            let sides := claim.getAppArgs.extract 1
            let tells ← pure isEquation <&&> (pure (sides.any (·.isFVar)) <||> sides.allM (isConstructorApp ·))
            unless isChoice || computes || tells do return false
            let left ← steps.modifyGet (·, 120)
            let follows ← withReader (fun it => { it with
                rules := it.rules.filter fun other => other.head != rule.head || !other.path.contains .argument
                above := [] }) do
              (← read).conditions.modify (·.insert claim none)
              withReader ({ · with failed := ← IO.mkRef {} }) (derive claim (if hasty then 0 else 2) fun _ => pure true)
            steps.set (left - 10)
            let derivation := Derivation.rule rule.fact.text pieces parts false
            unless follows do
              let texts ← derivation.texts
              -- The same premises in another order mostly give a mirror image.
              let source := (identifiers texts[0]!).qsort (· < ·)
              if parts.size > 0 && !source.any names.contains && !names.isEmpty then return false
              unless ← sources.modifyGet fun it => (parts.size > 1 && it.contains source, it.push source) do
                let premises ← (premisesOf pieces).mapM (instantiateMVars ·)
                let cost := derivation.size + (if isWanted claim then 0 else 3)
                  + if (distinct premises).size < premises.size then diagonal else 0
                found.modify (·.push (cost, texts, claim))
            return false
    let ranked := (← found.get).insertionSort (·.1 < ·.1)
    let chosen := (if ranked.any (·.1 < diagonal) then ranked.filter (·.1 < diagonal) else ranked).take most
    let names ← naming (chosen.mapM fun _ => fresh `h)
    (chosen.zip names).filterMapM fun ((_, texts, claim), name) => do
      let moves := texts.map fun text => { tactic := s!"have {name} := {text}", adds := #[name] : Move }
      let works ← moves.findM? fun move => aside ((·.isSome) <$> move.play goal)
      return works.map (·, claim)

/-- Instances of the equational laws at the goal's own elements. Where types leave few of them, as
among the arrows of a category, they supply the terms that `grind` would not think of. Also an
assumed equation under a function that a theorem takes apart, such as a length. -/
def instancesOfLaws (goal : MVarId) : SearchM (Array String) := goal.withContext <| aside <| chaining 0 do
  let elements ← (← visibleLocals).filterM fun it =>
    pure (!it.userName.hasMacroScopes) <&&> notM (isProp it.type <||> isParameterType it.type)
  let laws := (← read).rules.filter fun rule =>
    rule.head.isConstOf ``Eq && rule.premises == 0 && rule.path.all (· == .argument)
  let mut found := #[]
  for rule in laws do
    let texts ← IO.mkRef #[]
    discard <| withoutModifyingMCtx do
      let (pieces, instances, _) ← rule.open
      let values := pieces.toList.filterMap fun | .value _ true value => some value | _ => none
      if values.length < 2 || !elements.any fun x => elements.any (x.type.containsFVar ·.fvarId) then
        return false
      withLocals values.reverse <| fillInstances instances <&&> do
        let text ← (Derivation.rule rule.fact.text pieces #[] false).write .terse
        texts.modifyGet fun it => (it.size > 24, it.push text)
    if (← texts.get).size ≤ 24 then found := found ++ (← texts.get)
  let mut measured : Array (Bool × String) := #[]
  for h in ← hypotheses do
    let some (type, _, _) := h.type.eq? | continue
    for rule in laws do
      let text ← withoutModifyingMCtx do
        let (_, _, claim) ← rule.open
        let some (range, .app measure part, _) := claim.eq? | return none
        unless part.isApp && !part.getAppFn.isMVar && (← isDefEq (← inferType part) type) do return none
        unless ← (h.type.getAppArgs.extract 1).anyM (withReducible <| isDefEq part ·) do return none
        let measure ← instantiateMVars measure
        if measure.hasExprMVar then return none
        return some (range.isConstOf ``Nat, s!"congrArg {← asArgument measure} {h.userName}")
      measured := measured ++ text.toArray
  -- Numbers are the likeliest to tell, and the others would crowd them out.
  found := found ++ ((if measured.any (·.1) then measured.filter (·.1) else measured).map (·.2))
  return distinct found

end Theorymill.Search
