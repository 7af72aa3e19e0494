import Theorymill.Auto.Vocabulary
import Theorymill.Retrieval.Shard

/-! What is known in a local context: hypotheses, the laws of its classes and structures, defining
equations, and the user's axioms and theorems, each at the types and structures at hand. -/

open Lean Meta

namespace Theorymill.FirstOrder

/-- See `Premise` in `lean/prover/first_order/vocabulary.py`. -/
structure Premise where
  name : String
  kind : String
  declaration : String := ""
  formula : Option Json := none
  fixed : Array (Nat × String) := #[]
  implicit : Array Nat := #[]
  byRfl : Bool := false
  deriving ToJson

/-- Which theorems may be cited. -/
structure Selection where
  /-- The axioms that a proof may rest on; any but `sorryAx` if there is no list. -/
  axioms : Option (Array String) := none
  /-- If given, no theorem of the user's but these. -/
  only : Option (Array String) := none
  without : Array String := #[]
  /-- Taken first, and from libraries too. Words that name nothing are ignored. -/
  also : Array String := #[]
  limit : Nat := 120
  deriving FromJson

/-- Whether `name` rests on permitted axioms alone. Libraries are taken on trust. -/
partial def Selection.permits (selection : Selection) (env : Environment) (name : Name) :
    StateM (NameMap Bool) Bool := do
  if let some known := (← get).find? name then return known
  modify (·.insert name true)
  let permitted ← match env.find? name with
    | some (.axiomInfo _) =>
      let _ : MonadEnv (StateM Environment) := ⟨get, modify⟩
      -- A `module` sees no imported proof, but Lean has noted what each rests on.
      let axioms : Array Name := if isAxiom env name then #[name]
        else if isOwn env name then ((collectAxioms (m := StateM Environment) name).run' env).run.filter (isAxiom env) else #[]
      pure (axioms.all fun it => selection.axioms.elim (it != ``sorryAx) (·.contains it.toString))
    | some info =>
      let used := (info.value? (allowOpaque := true)).filter fun _ => isOwn env name
      (used.elim #[] Expr.getUsedConstants).allM (selection.permits env)
    | none => pure true
  modify (·.insert name permitted)
  return permitted

def shortName (name : Name) : MetaM String := do
  let short ← unresolveNameGlobal name
  let hidden := ((← getLCtx).findFromUserName? short.getRoot).isSome
  return (if hidden then privateToUserName name else short).toString

def visibleLocals : MetaM (Array LocalDecl) :=
  return (← getLCtx).decls.toArray.filterMap (·.filter (!·.isImplementationDetail))

/-- The ways to give the parameters of the statement `type` values that are at hand. -/
private partial def specialize (type : Expr) (values : Array Expr) (position := 0)
    (fixed : Array (Nat × Expr) := #[]) (bound : Array Expr := #[]) :
    MetaM (Array (Expr × Array (Nat × Expr))) := do
  let .forallE name domain body info := type.cleanupAnnotations
    | return #[(← instantiateMVars (← mkForallFVars bound type), fixed)]
  let next := if info.isExplicit then position + 1 else position
  let fill (value : Expr) := specialize (body.instantiate1 value) values next
    (if info.isExplicit then fixed.push (position, value) else fixed) bound
  if info.isInstImplicit then
    let .some found ← trySynthInstance domain | return #[]
    return ← fill found
  if (← isProp domain) || !(← isParameterType domain) then
    return ← withLocalDecl name info domain fun x =>
      specialize (body.instantiate1 x) values next fixed (bound.push x)
  let mut found := #[]
  for value in values do
    if found.size < 12 then
      found := found ++ (← withoutModifyingMCtx do
        if ← isDefEq domain (← inferType value) then fill value else pure #[])
  return found

/-- The first-order readings of the statement `type`, or else `premise` as it is. -/
def readings (premise : Premise) (type : Expr) : M (Array Premise) := do
  let locals ← (← visibleLocals).filterM fun it =>
    notM (isProp it.type) <&&> isParameterType it.type
  let values := ((← get).sorts.extract 1 ++ locals.map (·.toExpr) ++ (← get).parameters)
  let cases ← attempt (specialize type values.toList.eraseDups.toArray)
  let cases := cases.getD #[]
  let found ← cases.filterMapM fun (statement, fixed) => attempt do
    -- A polymorphic lemma would otherwise bring in lists of lists, and so on.
    modify ({ · with implicit := #[], sealed := cases.size > 1 })
    let read ← translate statement
    modify ({ · with sealed := false })
    let byRfl ← pure (premise.kind == "definition") <&&> forallTelescope statement fun _ body =>
      body.eq?.elim (pure false) fun (_, a, b) => isDefEq a b
    return { premise with
      formula := read, implicit := (← get).implicit, byRfl
      fixed := ← fixed.mapM fun (position, value) => return (position, ← asArgument value) }
  return if found.isEmpty then #[premise] else found

def readingsOf (kind : String) (name : Name) : M (Array Premise) := do
  readings { name := ← shortName name, kind, declaration := name.toString }
    (← inferType (← mkConstWithFreshMVarLevels name))

/-- The laws among the fields of `value`, and of the structures in it. -/
partial def lawsOf (value : Expr) (depth := 2) : M (Array Premise) := do
  let env ← getEnv
  let some name := (← whnfR (← inferType value)).getAppFn.constName? | return #[]
  unless isStructure env name && depth > 0 do return #[]
  (getStructureFieldsFlattened env name (includeSubobjectFields := false)).flatMapM fun field => do
    let projection ← mkProjection value field
    let type ← inferType projection
    unless ← isProp type do
      if type.isSort then discard (attempt (sortOf projection))
      return ← lawsOf projection (depth - 1)
    let declaration := projection.getAppFn.constName?.getD field
    if isClass env name then
      -- The projection may take some of the class's arguments explicitly.
      let info ← getFunInfo projection.getAppFn
      let explicit := (projection.getAppArgs.zip info.paramInfo).filter (·.2.isExplicit)
      let words := #[← shortName declaration] ++ (← explicit.mapM (asArgument ·.1))
      readings { name := " ".intercalate words.toList, kind := "axiom"
                 declaration := declaration.toString } type
    else
      readings { name := s!"{← asArgument value}.{field}", kind := "axiom" } type

/-- Hypotheses, and the laws of the classes and structures in the context. -/
def localPremises : M (Array Premise) := do
  (← visibleLocals).flatMapM fun it => do
    let type ← instantiateMVars it.type
    if (← isProp type) && (← isClass? type).isNone then
      let name ← if it.userName.hasMacroScopes then pure s!"‹{← display type}›"
        else pure it.userName.toString
      return (← readings { name, kind := "hypothesis" } type) ++ (← lawsOf it.toExpr).filter
        fun _ => type.getAppFn.constName?.all (![``And, ``Iff].contains ·)
    discard (attempt (if type.isSort then discard (sortOf it.toExpr) else discard (translate it.toExpr)))
    lawsOf it.toExpr

/-- The user's definitions and inductive types that `roots` reach, nearest first. -/
partial def reachable (env : Environment) (roots : Array Name) (found : Array Name := #[]) :
    Array Name :=
  let new := roots.toList.eraseDups.toArray.filter fun name =>
    isOwn env name && !found.contains name
  if new.isEmpty || found.size > 200 then found else
  let inside := new.flatMap fun name => match env.find? name with
    | some (.defnInfo info) => info.value.getUsedConstants
    | some (.inductInfo info) => if isStructure env name then #[] else info.ctors.toArray
    | _ => #[]
  reachable env inside (found ++ new)

/-- What Lean generates has no place in a file. A `module` is not told the places of what it
imports, and must go by names. -/
def isWritten (env : Environment) (name : Name) : Bool :=
  (declRangeExt.find? env name <|> declRangeExt.find? (level := .server) env name).isSome
    || env.header.isModule && (env.getModuleIdxFor? name).isSome && !Retrieval.isInternal name
      && !isAuxRecursor env name && !isNoConfusion env name && !env.isConstructor name.getPrefix

/-- Whether `name` is a function or relation that a person defined. -/
def isWrittenDefinition (name : Name) : MetaM Bool := do
  let env ← getEnv
  let some (.defnInfo info) := env.find? name | return false
  if (privateToUserName name).isInternalDetail || env.isProjectionFn name
    || !isWritten env name then return false
  forallTelescope info.type fun _ result =>
    return (result.isProp || !result.isSort) && (← isClass? result).isNone

/-- The defining equations, injectivity and introduction rules among the constants `names`. -/
def definingPremises (names : Array Name) : M (Array Premise) :=
  names.flatMapM fun name => do
    let env ← getEnv
    if ← isWrittenDefinition name then
      if (← getConstInfo name).type.getForallBody.isProp && !(← isRecursiveDefinition name) then
        return #[]
      let equations := (← attempt (getEqnsFor? name)).join.getD #[]
      return (← equations.flatMapM (readingsOf "definition")).map
        ({ · with declaration := name.toString })
    let some (.ctorInfo info) := env.find? name | return #[]
    if ← isProp info.type then readingsOf "constructor" name
    else if env.contains (name ++ `inj) then readingsOf "constructor" (name ++ `inj)
    else return #[]

/-- The theorems and axioms that the user wrote. -/
def ownTheorems : MetaM (Array ConstantInfo) := do
  let env ← getEnv
  (ownConstants env).filterM fun info => do
    let name := info.name
    unless info matches .thmInfo _ | .axiomInfo _ do return false
    let hidden := isPrivateName name && (env.getModuleIdxFor? name).isSome
    if hidden || (privateToUserName name).isInternalDetail || env.isProjectionFn name
      || isReservedName env name || !env.contains name then return false
    pure (isWritten env name) <&&> (pure (info matches .thmInfo _) <||> isProp info.type)

/-- The `limit` theorems that share the most, and the rarest, constants with the goal. -/
def relevant (selection : Selection) (goal nearby : Array Name) : MetaM (Array ConstantInfo) := do
  let env ← getEnv
  let allowed := (← ownTheorems).filter fun info =>
    !selection.without.contains info.name.toString
      && (isAxiom env info.name || selection.only.all (·.contains info.name.toString))
  let used := allowed.map fun info => (info, info.type.getUsedConstants)
  let mut counts : Std.HashMap Name Nat := {}
  for (_, names) in used do
    for name in names do counts := counts.insert name (counts.getD name 0 + 1)
  let scored := used.filterMap fun (info, names) => Id.run do
    let mut (shared, foreign) := (0.0, 0.0)
    for name in names do
      let rarity := 1 + 2 / Float.log (counts.getD name 0 + 1).toFloat
      if goal.contains name then shared := shared + rarity
      else if nearby.contains name then shared := shared + rarity / 2
      else foreign := foreign + rarity
    let isAxiom := Theorymill.isAxiom env info.name
    let length := info.type.getForallBody.sizeWithoutSharing.toFloat
    let score := shared / (shared + foreign + 1) * (if isAxiom then 10 else 1)
    -- An axiom may bear on any goal, by being contradictory.
    let wanted := isAxiom || shared > 0
    return if wanted then some (score - Float.log length / 20, info) else none
  let named ← selection.also.filterMapM fun word => do
    let some (name, []) := (← resolveGlobalName word.toName).head? | return none
    if selection.without.contains name.toString then return none
    (env.find? name).filterM (isProp ·.type)
  let ranked := named ++ ((scored.qsort (·.1 > ·.1)).map (·.2)).filter fun info =>
    !named.any (·.name == info.name)
  return (ranked.take selection.limit).filterM (selection.permits env ·.name) |>.run' {}

/-- All premises for a goal in the current context. -/
def premises (goal : Expr) (selection : Selection := {}) : M (Array Premise) := do
  let types ← (← visibleLocals).mapM (instantiateMVars ·.type)
  let mentioned := (types.push goal).flatMap (·.getUsedConstants)
  let reached := reachable (← getEnv) mentioned
  let mut found := (← localPremises) ++ (← definingPremises reached)
  let inSymbols := (← get).symbols.flatMap (·.value.getUsedConstants)
  let theorems ← relevant selection mentioned (reached ++ inSymbols)
  for info in theorems do
    let kind := if isAxiom (← getEnv) info.name then "axiom" else "theorem"
    found := found ++ (← readingsOf kind info.name)
  return found

end Theorymill.FirstOrder
