import Theorymill.Retrieval.Index

/-! Whether a statement says nothing new: it is trivial, or an instance of a theorem of the file or
of anything that it imports. -/

open Lean Meta

namespace Theorymill.Known

open Retrieval

export Retrieval (mirrored)

private def directions (statement : Expr) : List Expr := statement :: (mirrored statement).toList

/-- The types of the locals, each in both directions. -/
private def assumptions : MetaM (List Expr) := do
  (← getLCtx).getFVars.toList.flatMapM fun x => return directions (← instantiateMVars (← inferType x))

/-- Whether the premises are assumed, for one choice of the variables that they share. -/
private def areAssumed (assumed : List Expr) (rest : MetaM Bool) : List Expr → MetaM Bool
  | [] => rest
  | premise :: others => assumed.anyM fun it => withoutModifyingState <|
    isDefEq premise it <&&> areAssumed assumed rest others

/-- In thousands. One theorem that is slow to unify must not end the check. -/
private def heartbeats := 200

private def gives (known : ConstantInfo) (goal : Expr) (assumed : List Expr) : MetaM Bool := do
  let conclusion := known.type.getForallBody
  let isAmongAssumed (premise : Expr) : MetaM Bool := assumed.anyM (resembles premise ·)
  unless ← pure conclusion.getAppFn.isConst
    <&&> (premisesOf known.type).allM isAmongAssumed
    <&&> (readings conclusion).anyM (fun (reading, extra) =>
      extra.toList.allM isAmongAssumed <&&> (directions goal).anyM (resembles reading ·)) do return false
  let unify := withNewMCtxDepth do
    let type ← inferType (← mkConstWithFreshMVarLevels known.name)
    let (unknowns, kinds, conclusion) ← forallMetaTelescope type
    let unset (wanted : Expr → BinderInfo → MetaM Bool) : MetaM (List Expr) :=
      (unknowns.zip kinds).toList.filterMapM fun (unknown, kind) => do
        if ← unknown.mvarId!.isAssigned <||> notM (wanted unknown kind) then return none
        inferType unknown
    let inhabited : MetaM Bool := do
      (← unset fun _ kind => pure kind.isInstImplicit).allM (fun it => return (← trySynthInstance it) matches .some _)
        <&&> (do (← unset fun _ kind => pure !kind.isInstImplicit).allM fun it => isProp it <||> assumed.anyM (isDefEq it))
    (readings conclusion).anyM fun (reading, extra) => (directions goal).anyM fun goal =>
      withoutModifyingState <| isDefEq reading goal <&&> do
        areAssumed assumed inhabited (extra.toList ++ (← unset fun it kind => pure !kind.isInstImplicit <&&> isProof it))
  withTheReader Core.Context ({ · with maxHeartbeats := heartbeats * 1000 }) <| withCurrHeartbeats <|
    tryCatchRuntimeEx unify fun _ => pure false

/-- The theorems that give `goal` in the current context, up to `limit`: the user's own first, and
then the most specific. -/
def giving (goal : Expr) (limit : Nat) : MetaM (Array Name) := withReducibleAndInstances do
  let (env, assumed) := (← getEnv, ← assumptions)
  let keys := ((directions goal).flatMap Key.concludes).eraseDups.toArray
  let imported := (← shards).flatMap fun shard => keys.flatMap fun key =>
    (entriesWith #[shard] key).filterMap (env.find? ·.name)
  let mut found := #[]
  for info in declaredHere env ++ imported do
    if found.size < limit && !found.contains info.name then
      if ← gives info goal assumed then found := found.push info.name
  return found

/-- The name of what `statement` restates, if anything. -/
def restated (statement : Expr) : MetaM (Option String) :=
  forallTelescope statement fun _ goal => do
    let goal := goal.consumeMData
    if goal.isTrue || ((goal.isEq || goal.isAppOf ``Iff) && mirrored goal == some goal) then
      return some "rfl"
    if ← withReducible ((← assumptions).anyM (isDefEq goal)) then return some "assumption"
    return (← giving goal 1)[0]?.map (·.toString)

end Theorymill.Known
