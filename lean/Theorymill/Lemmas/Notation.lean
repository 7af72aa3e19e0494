import Theorymill.Lemmas.Order

/-! Tactics do not see through the user's notation, so its defining equations are stated in it. -/

open Lean Meta

namespace Theorymill.Lemmas

open FirstOrder Search

/-- The notation in `roots` that an instance of the user's gives a meaning, each as a function. -/
private def notations (roots : Array Expr) : SearchM (Array Expr) := do
  let (env, fixed) := (← getEnv, (← read).fixed)
  let found ← IO.mkRef (#[] : Array Expr)
  for root in roots do
    Meta.forEachExpr root fun e => do
      unless e.isApp && e.getAppFn.constName?.any env.isProjectionFn do return
      let some (function, _) ← parts? e | return
      let isOwnInstance (name : Name) := isOwn env name && isInstanceCore env name && !env.isProjectionFn name
      if function.getUsedConstants.any isOwnInstance && !function.hasAnyFVar (fun id => !fixed.contains (.fvar id)) then
        found.modify (·.push function)
  distinct <$> found.get

/-- Each with the term that proves it. -/
def restated (roots : Array Expr) : SearchM (Array (Expr × String)) := do
  let library := (← read).library
  let equations ← library.functions.flatMapM fun it => return (← getEqnsFor? it.declaration).getD #[]
  let others ← (equations ++ library.forSimp.map (·.declaration)).filterMapM fun name =>
    return ((← getEnv).find? name).map (·.type)
  let spellings ← (← notations (roots ++ others)).mapM fun function => lambdaTelescope function fun xs body => do
    return (function, ← mkLambdaFVars xs (← behindNotation body))
  if spellings.isEmpty then return #[]
  let isCall (meaning : Expr) := meaning.eta.getAppFn.isConst
  let fold (e : Expr) : MetaM Expr := Meta.transform e (post := fun part => do
    for (function, meaning) in spellings do
      if isCall meaning && meaning.eta.getAppFn.constName? == part.getAppFn.constName? then
        let (xs, _, body) ← lambdaMetaTelescope meaning
        if ← withReducible (isDefEq body part) then return .done (← instantiateMVars (function.beta xs))
    return .done part)
  let mut found := #[]
  for (function, meaning) in spellings do
    let statement ← lambdaTelescope function fun xs body => do
      let meaning := meaning.beta xs
      if ← isProp body then return some (← mkForallFVars xs (mkIff body meaning), "Iff.rfl")
      if ← isConstructed meaning then return some (← mkForallFVars xs (← mkEq meaning (← fold body)), "rfl")
      if ← isRecursiveDefinition meaning.getAppFn.constName then return none
      return some (← mkForallFVars xs (← mkEq body meaning), "rfl")
    unless isCall meaning && (← isRecursiveDefinition meaning.eta.getAppFn.constName) do
      found := found ++ statement.toArray
  for equation in equations do
    let type ← inferType (← mkConstWithFreshMVarLevels equation)
    -- Its types are those of the notation in it.
    let count ← forallTelescope type fun xs _ => return (← xs.filterM fun x => do Eval.isKind (← inferType x)).size
    let (_, _, type) ← if count == 0 then pure (#[], #[], type) else forallMetaBoundedTelescope type count
    let folded ← instantiateMVars (← fold type)
    if folded != (← instantiateMVars type) && !folded.hasMVar then
      found := found.push (folded, s!"{← shortName equation} ..")
  return found

end Theorymill.Lemmas
