import Theorymill.Eval.Compile
import Theorymill.Explore.Setting

/-! The parameters that a theory's laws share: types, sizes, classes, and a relation or a system that its
definitions are about. A setting is the binders of `∀ …, True`. -/

open Lean Meta

namespace Theorymill.Conjecture

/-- Whether this is a relation, or a record of functions, over the types among `earlier`. -/
private def isSubject (earlier : Array Expr) (type : Expr) : MetaM Bool := do
  unless earlier.any (type.containsFVar ·.fvarId!) do return false
  if type.getForallBody.isProp then return type.getForallArity ≥ 2
  let .const name _ := type.getAppFn | return false
  unless isStructure (← getEnv) name do return false
  let constructor := getStructureCtor (← getEnv) name
  forallTelescope constructor.type fun binders _ =>
    (binders.extract constructor.numParams).anyM fun it => return (← inferType it).isForall

/-- Whether the number `n` says how large a type such as `Fin n` is, and indexes no family of terms. -/
private def isSize (n : Expr) (later : Array Expr) : MetaM Bool := do
  let env ← getEnv
  let indexes (e : Expr) := e.getAppArgs.any (·.containsFVar n.fvarId!)
    && e.getAppFn.constName?.any fun name => isInductiveCore env name && !isStructure env name
      && (env.find? name).any (!·.type.getForallBody.isProp) && name != ``List && name != ``Option
  let types ← later.mapM inferType
  return (← inferType n).isConstOf ``Nat && types.any (·.containsFVar n.fvarId!)
    && types.all fun it => (it.find? indexes).isNone

/-- How many leading binders of `type` are parameters. -/
def parameterCount (type : Expr) : MetaM Nat :=
  forallTelescope type fun binders _ => do
    let mut (count, types, hasSubject) := (0, #[], false)
    for binder in binders, index in [0:binders.size] do
      let domain ← inferType binder
      if ← Explore.isSetting domain <||> (·.isSome) <$> isClass? domain then
        let isLate := (binders.extract count index).any (domain.containsFVar ·.fvarId!)
        unless isLate && (← Eval.isDecision domain) do count := index + 1
      else if count == index then
        let isType := domain.isSort && !domain.isProp
        if ← pure isType <||> isSize binder (← (binders.extract index).filterM (notM <| isProof ·)) then
          (count, types) := (index + 1, types.push binder)
        else if !(hasSubject && domain.isForall) && (← isSubject types domain) then (count, hasSubject) := (index + 1, true)
    return count

/-- `e`, and if it is a structure all that it holds. -/
partial def contents (e : Expr) (depth := 0) : MetaM (Array Expr) := do
  let type ← whnfR (← inferType e)
  let .const name _ := type.getAppFn | return #[e]
  unless isStructure (← getEnv) name && (depth == 0 || (← Explore.isSetting type)) do return #[e]
  return #[e] ++ (← (getStructureFields (← getEnv) name).flatMapM fun field => do
    contents (← mkProjection e field) (depth + 1))

/-- Each way to fill the parameters of `type` from `things`: `e` and `type`, applied to them. -/
partial def fill (things : Array Expr) (e type : Expr) : MetaM (Array (Expr × Expr)) := do
  let rec go (left : Nat) (e type : Expr) (open_ : Array Expr) : MetaM (Array (Expr × Expr)) := do
    let (left + 1, .forallE _ domain body info) := (left, type) | do
      for unknown in open_ do
        let takes (it : Expr) := do isDefEq (← inferType unknown) (← inferType it) <&&> isDefEq unknown it
        unless ← unknown.mvarId!.isAssigned <||> things.anyM takes do return #[]
      return #[(← instantiateMVars e, ← instantiateMVars type)]
    if domain.isSort then
      let unknown ← mkFreshExprMVar domain
      return ← go left (e.app unknown) (body.instantiate1 unknown) (open_.push unknown)
    let found ← things.flatMapM fun thing => withoutModifyingState do
      unless ← withReducibleAndInstances (isDefEq (← inferType thing) domain) do return #[]
      go left (e.app thing) (body.instantiate1 thing) open_
    unless found.isEmpty && info.isInstImplicit do return found
    let .some thing ← trySynthInstance domain | return #[]
    go left (e.app thing) (body.instantiate1 thing) open_
  return ((← withoutModifyingState (go (← parameterCount type) e type #[])).filter (!·.2.hasMVar)).take 4

def uses (things : Array Expr) (name : Name) : MetaM (Array (Expr × Expr)) := do
  let constant ← mkConstWithFreshMVarLevels name
  fill things constant (← inferType constant)

/-- Whether this is a record of functions over the types among `binders`, and no class. -/
def isSystem (binders : Array Expr) (type : Expr) : MetaM Bool :=
  pure (!type.isForall) <&&> (·.isNone) <$> isClass? type <&&> notM (isProp type) <&&> do
    let types ← binders.filterM fun it => return (← inferType it) matches .sort _ | .const ``Nat _
    isSubject types type

/-- The systems that the theory's definitions make of all the systems among `binders`, such as the
product of two automata. -/
def derivedSystems (own : Array ConstantInfo) (binders : Array Expr) : MetaM (Array Expr) := do
  let systems ← binders.filterM fun it => do isSystem binders (← inferType it)
  if systems.isEmpty then return #[]
  (own.filter (· matches .defnInfo _)).filterMapM fun info => do
    if (← getEnv).isProjectionFn info.name then return none
    (← uses binders info.name).findSomeM? fun (e, type) => do
      let isNew := e.getAppArgs.filter systems.contains == systems && (← isSystem binders type)
      return if isNew then some e else none

def enter (setting : Expr) (action : (binders things : Array Expr) → MetaM α) : MetaM α :=
  forallTelescope setting fun binders _ => do action binders (← binders.flatMapM (contents ·))

/-- Whether `large` has all that `small` asks for. -/
def includes (large small : Expr) : MetaM Bool :=
  enter large fun _ things => do
    let levels := (collectLevelParams {} small).params.toList
    let small := small.instantiateLevelParams levels (← mkFreshLevelMVars levels.length)
    return !(← fill things (← mkFreshExprMVar small) small).isEmpty

private def mostSettings := 10

/-- The smaller ones first: those of the declarations, and one with all classes that stack. -/
def settingsOf (own : Array ConstantInfo) : MetaM (Array Expr) := do
  let (truth, env) := (mkConst ``True, ← getEnv)
  let mut (plain, found, stacked) := (truth, #[], none)
  let add (found : Array Expr) (setting : Expr) : MetaM (Array Expr) := do
    let isOld ← found.anyM fun it => includes it setting <&&> includes setting it
    return if isOld then found else found.push setting
  for info in own do
    if env.isProjectionFn info.name || (info matches .ctorInfo _ | .thmInfo _) || (← isInstance info.name) then
      continue
    let isUsual := info.levelParams.all [`u, `v, `w].contains
    let levels := info.levelParams.mapIdx fun index name =>
      Level.param (if isUsual then name else [`u, `v].getD index `w)
    let type := info.instantiateTypeLevelParams levels
    if ← Explore.isSetting (.const info.name levels) then
      let kind : BinderInfo := if isClass env info.name then .instImplicit else .default
      let extended (binders : Array Expr) (type : Expr) := do
        let taken ← binders.mapM (·.fvarId!.getUserName)
        let initials := (info.name.getString!.take 1).toString :: ["F", "S", "T"]
        let name := (initials.map Name.mkSimple).find? (!taken.contains ·) |>.getD `self
        withLocalDecl name kind type fun self => mkForallFVars (binders.push self) truth
      let alone ← forallTelescope type fun binders _ =>
        extended binders (mkAppN (.const info.name levels) binders)
      found ← add found alone
      let together ← stacked.bindM fun earlier => enter earlier fun binders things => do
        (← uses things info.name)[0]?.bindM fun (e, type) =>
          if type.isSort && !e.hasMVar && kind.isInstImplicit then some <$> extended binders e else pure none
      stacked := some (together.getD alone)
      let fields := (getStructureInfo env info.name).parentInfo
      -- A parent would be there twice.
      if fields.any (fun it => own.any (·.name == it.structName)) then stacked := some alone
    else
      let count ← parameterCount type
      let setting ← forallBoundedTelescope type count fun binders _ => mkForallFVars binders truth
      if ← forallTelescope setting fun binders _ => binders.anyM fun it => return !(← inferType it).isSort then
        found ← add found setting
      else if count > 0 && (plain == truth || !type.bindingDomain!.hasLevelParam) then
        -- The lowest universe, if any declaration needs it, suits them all.
        plain := .forallE `α type.bindingDomain! truth .implicit
  if let some all := stacked then found ← add found all
  let sized ← (found.extract (found.size - mostSettings)).mapM fun it => do
    return (it, ← enter it fun _ things => pure things.size)
  return #[plain] ++ (sized.insertionSort (·.2 < ·.2)).map (·.1)

end Theorymill.Conjecture
