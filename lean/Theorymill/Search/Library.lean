import Theorymill.Search.Monad

/-! The definitions, rules, laws and theorems that bear on a statement, and which of them each
tactic can take. -/

open Lean Meta

namespace Theorymill.Search

open FirstOrder

/-- Whether the proof of a theorem neither takes data or derivations apart, nor leans on a tactic. -/
private def onlyChains (env : Environment) (name : Name) : Bool :=
  let isWork (used : Name) := used.isInternalDetail || used.getRoot == ``WellFounded
    || (isRecCore env used || isAuxRecursor env used || isReservedName env used)
      && ![``And, ``Or, ``Exists, ``Eq, ``False].contains used.getPrefix
  match env.find? name with
  | some (.thmInfo info) => !env.isProjectionFn name && !info.value.getUsedConstants.any isWork
  | _ => false

def factOf (name : Name) (isRule := false) : MetaM Fact :=
  return { text := ← shortName name, proof := ← mkConstWithLevelParams name, declaration := name
           isRule, isShortcut := onlyChains (← getEnv) name }

/-- Whether someone proved it, where the others come with the definitions. -/
def Fact.isTheorem (fact : Fact) (env : Environment) : Bool :=
  env.find? fact.declaration matches some (.thmInfo _) && !env.isProjectionFn fact.declaration

/-- Its statement, at any universe levels. -/
def Fact.type (fact : Fact) : MetaM Expr := do
  let .const name _ := fact.proof | instantiateMVars (← inferType fact.proof)
  inferType (← mkConstWithFreshMVarLevels name)

/-- The laws among the fields of the classes and structures in the context. -/
private def laws : MetaM (Array Fact) := do
  let env ← getEnv
  (← visibleLocals).flatMapM fun it => do
    let some name := (← whnfR it.type).getAppFn.constName? | return #[]
    unless isStructure env name && (isClass env name || isOwn env name && !(← isProp it.type)) do return #[]
    (getStructureFieldsFlattened env name false).filterMapM fun field => do
      let projection ← mkProjection it.toExpr field
      unless ← isProof projection do return none
      if isClass env name then return some (← factOf projection.getAppFn.constName!)
      return some { text := s!"{it.userName}.{field}", proof := projection }

/-- Whether `simp` can use it without going round in circles. -/
def simplifies (statement : Expr) : MetaM Bool := withoutModifyingMCtx do
  let (_, _, claim) ← forallMetaTelescope statement
  let some (left, right) := claim.iff? <|> claim.eq?.map (·.2)
    | return !claim.isAppOf ``Exists && !claim.isAppOf ``Or && !claim.isFalse
        && (← forallTelescope statement fun xs _ => return decide ((← xs.filterM isProof).size < 2))
  if left.getAppFn.isMVar then return false
  let known := (left.collectMVars {}).result
  unless (right.collectMVars {}).result.all known.contains do return false
  forallTelescope statement fun _ other => withReducible do
    let some (l, r) := other.iff? <|> other.eq?.map (·.2) | return false
    let fits (a b : Expr) := withoutModifyingMCtx (isDefEq a b)
    fits left r <&&> fits right l <||> notM ((applications r).anyM (fits left))

private initialize triedOnGrind : IO.Ref (Std.HashMap Expr Bool) ← IO.mkRef {}

/-- `grind` refuses a whole call for one lemma in which it finds no pattern. -/
def suitsGrind (fact : Fact) : SearchM Bool := aside do
  let statement := (← getConstInfo fact.declaration).type
  if let some known := (← triedOnGrind.get)[statement]? then return known
  let goal ← withLCtx {} {} (mkFreshExprSyntheticOpaqueMVar (mkConst ``True))
  let suits := (← bounded 500 (runTactic goal.mvarId! s!"grind [{fact.text}]")).isSome
  triedOnGrind.modify (·.insert statement suits)
  return suits

def ownConstantsIn (e : Expr) : MetaM (Array Name) := do
  (e.getUsedConstants.filter (isOwn (← getEnv))).filterM fun name =>
    isWrittenDefinition name <||> isInductivePredicate name

private def mostForGrind := 16

/-- For a goal. `known` saves the work that was done for a goal that reaches more. -/
def libraryOf (goal : MVarId) (known : Option Library := none) : SearchM Library := goal.withContext do
  let env ← getEnv
  let types ← (← visibleLocals).filterMapM fun it => do
    if ← isLemmaName it.userName then return none else instantiateMVars it.type
  let mentioned := (types.push (← instantiateMVars (← goal.getType))).flatMap (·.getUsedConstants)
  let mut reached := reachable env mentioned
  -- A rule may speak of further relations and functions, and a function call those defined with it.
  for _ in [0:3] do
    reached := reachable env (reached.flatMap fun name => match env.find? name with
      | some (.ctorInfo info) => info.type.getUsedConstants
      | some (.defnInfo info) => info.all.toArray
      | _ => #[]) reached
  let mut library : Library := { reached, isBare := known.any (·.isBare) }
  for name in ← reached.filterM (isWrittenDefinition ·) do
    let hint := { text := ← shortName name, declaration := name }
    let isPlain ← (do forallTelescopeReducing (← getConstInfo name).type fun _ result => pure result.isProp)
      <&&> notM (isRecursiveDefinition name)
    library := if isPlain then { library with predicates := library.predicates.push hint }
      else { library with functions := library.functions.push hint }
  let rules ← reached.filterM fun name => do
    let some (.ctorInfo info) := env.find? name | return false
    return (← isProp info.type) && !isClass env info.induct
  let theorems ← match known with
    | some known => pure ((← laws).filter (!·.proof.isConst) ++ known.facts.filter fun it => !it.isRule && it.proof.isConst)
    | none => do
      let found ← relevant (← read).selection mentioned reached
      pure ((← laws) ++ (← found.mapM (factOf ·.name)))
  library := { library with facts := (← rules.mapM (factOf · true)) ++ theorems }
  let mut count := 0
  for fact in library.facts do
    if library.isBare && fact.isTheorem env then continue
    let (type, hint) := (← fact.type, { text := fact.text, declaration := fact.declaration : Hint })
    let isNear := (← ownConstantsIn type).all reached.contains
    let isEquation := type.getForallBody.isEq || type.getForallBody.isAppOf ``Iff
    if (isNear || isEquation) && (← simplifies type) then
      unless fact.isRule && (← forallTelescope type fun xs _ => xs.anyM (isProof ·)) do
        library := { library with forSimp := library.forSimp.push hint }
    if isNear && count < mostForGrind && !(fact.isShortcut && count ≥ mostForGrind / 2) then
      if ← pure (!fact.proof.isConst) <||> suitsGrind fact then
        library := { library with forGrind := library.forGrind.push hint }
        count := count + (!fact.isRule).toNat
  return library

end Theorymill.Search
