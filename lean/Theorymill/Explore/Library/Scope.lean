import Theorymill.Explore.Setting

/-! Which of a library's definitions an agenda asks about. -/

open Lean Meta

namespace Theorymill.Conjecture.Library

/-- A word of the agenda, as `lean/explore/agenda.py` reads it. -/
structure Mention where
  text : String
  /-- Whether it is written as a name, and so is not just English. -/
  isCode : Bool
  /-- Whether the agenda asks to leave it out. -/
  isRefused : Bool
  deriving FromJson

/-- What each namespace declares directly. -/
abbrev Namespaces := Std.HashMap Name (Array ConstantInfo)

def namespaces (env : Environment) : Namespaces :=
  env.constants.fold (init := {}) fun all name info =>
    if name.isInternal then all else all.alter name.getPrefix fun old => some ((old.getD #[]).push info)

/-- How many theorems of a namespace speak of each constant. -/
def citations (env : Environment) (spaces : Namespaces) (space : Name) : Std.HashMap Name Nat :=
  (spaces.getD space #[]).foldl (init := {}) fun counts info =>
    if getOriginalConstKind? env info.name matches some .thm then
      info.type.getUsedConstants.foldl (fun counts it => counts.insert it (counts.getD it 0 + 1)) counts
    else counts

private def generated := ["ctorIdx", "toCtorIdx", "ctorElim", "ctorElimType", "below", "noConfusionType"]

/-- Whether it is a function or a relation for people to use. -/
def isOperation (info : ConstantInfo) : MetaM Bool := do
  let (env, name, result) := (← getEnv, info.name, info.type.getForallBody)
  if name.isInternalDetail || !name.isStr || generated.contains name.getString! || isAuxRecursor env name
    || isNoConfusion env name || Linter.isDeprecated env name || info.isUnsafe || (← isInstance name) then return false
  match getOriginalConstKind? env name with
  | some .induct => return result.isProp && !isClass env name
  | some .defn | some .opaque =>
    -- A recursor's result is its motive, and syntax is for the parser.
    let head := result.getAppFn
    return (result.isProp || !result.isSort) && !(head.isBVar && (name.getString!.toLower.splitOn "rec").length > 1)
      && ![``ParserDescr, ``TrailingParserDescr, ``Decidable].any head.isConstOf && !(← isProp info.type)
  | _ => return false

/-- Why laws cannot be sought for an operation, as far as its declaration tells. -/
def obstacle (info : ConstantInfo) : MetaM (Option String) := do
  let last := info.name.getString!
  if ["TR", "Impl", "Fast", "Aux", "Core", "Internal", "_internal"].any (last.endsWith ·)
    || ["beq", "ble", "blt", "pred"].contains last then return "is an implementation detail"
  if last.endsWith "!" then return "may panic"
  if info matches .opaqueInfo _ then return "is `partial` or `opaque`"
  if info matches .axiomInfo _ then return "has a body that is not exposed to a `module`"
  forallTelescope info.type fun xs _ => xs.findSomeM? fun x => do
    let type ← inferType x
    if type.isForall && type.getForallBody.isSort && !type.getForallBody.isProp then
      return "takes a monad or a family of types"
    return if (← isProp type) && (← isClass? type).isNone then "takes a proof" else none

def operationsIn (spaces : Namespaces) (space : Name) : MetaM (Array ConstantInfo) :=
  return (← (spaces.getD space #[]).filterM isOperation).qsort (·.name.lt ·.name)

/-- Whether it names a type of data, perhaps with parameters. -/
def isDataType (env : Environment) (name : Name) : Bool :=
  (env.find? name).any fun it => it.type.getForallBody.isSort && !it.type.getForallBody.isProp && !isClass env name

structure Scope where
  /-- The most wanted first. -/
  focus : Array ConstantInfo := #[]
  leftOut : Array (Name × String) := #[]
  /-- Names of the agenda that nothing imported has. -/
  unknown : Array String := #[]
  /-- Whether the agenda chose it. Otherwise it is what `Theory.lean` imports directly. -/
  isAsked : Bool := false

private def mostExplored := 24

private def definedIn (module : Name) : MetaM (Array ConstantInfo) := do
  let some index := (← getEnv).getModuleIdx? module | return #[]
  return (← (← getEnv).header.moduleData[index.toNat]!.constants.filterM fun it =>
    -- The others are local functions, such as `go`.
    do isOperation it <&&> notM (((← getEnv).find? it.name.getPrefix).toList.anyM isOperation)).qsort (·.name.lt ·.name)

def simplified (theorems : SimpTheorems) (e : Expr) : MetaM (Simp.Result × Simp.Stats) := do
  simp e (← Simp.mkContext { maxSteps := 2000 } #[theorems] (← getSimpCongrTheorems)) #[← Simp.getSimprocs]

/-- Whether proofs never meet it, as it is an abbreviation or `simp` puts something else for it. -/
private def isTransient (info : ConstantInfo) : MetaM Bool :=
  isReducible info.name <||> forallTelescope info.type fun xs _ => do
    let call := mkAppN (← mkConstWithLevelParams info.name) xs
    return (← observing? (simplified (← getSimpTheorems) call)).any (·.1.expr != call)

/-- The neglected first. What no theorem speaks of is often not meant for proofs, and what does not
stay within its own type has little to compose with. -/
private def byNeed (spaces : Namespaces) (operations : Array ConstantInfo) : MetaM (Array ConstantInfo) := do
  let env ← getEnv
  let counts := (operations.map (·.name.getPrefix)).toList.eraseDups.map fun it => (it, citations env spaces it)
  let rank (it : ConstantInfo) :=
    let count := ((counts.lookup it.name.getPrefix).getD {}).getD it.name 0
    let result := it.type.getForallBody.getAppFn
    let isAbout := (it.type.find? fun part => part.isForall && part.bindingDomain!.isAppOf it.name.getPrefix).isSome
    let composes := result.isBVar || [``Nat, ``Option, ``List].any result.isConstOf
    (if count == 0 then 10 else count) + (if isAbout then 0 else 30)
      + (if result.isConstOf it.name.getPrefix then 0 else if composes then 10 else 30)
  let ranked ← operations.mapM fun it => return (it, rank it + 60 * (← isTransient it).toNat)
  return (ranked.insertionSort (·.2 < ·.2)).map (·.1)

/-- `imports` are the modules that `Theory.lean` names. -/
def scopeOf (spaces : Namespaces) (imports : Array Name) (mentions : Array Mention) : MetaM Scope := do
  let env ← getEnv
  let moduleOf (name : Name) := (env.getModuleIdxFor? name).elim 0 (·.toNat)
  let isNear (name : Name) := imports.any (·.isPrefixOf env.header.modules[moduleOf name]!.module)
  let imported ← imports.flatMapM definedIn
  let all := spaces.keysArray.qsort Name.lt
  let packages := (env.header.moduleNames.map (·.getRoot)).toList.eraseDups
  let (refused, mentions) := mentions.partition (·.isRefused)
  let (code, prose) := mentions.partition (·.isCode)
  -- A word of prose is a type only at the root or in what is imported by name.
  let spacesOf (it : Mention) : Array Name :=
    let name := it.text.toName
    let ending := all.filter fun space => !name.isAnonymous && name.isSuffixOf space && !packages.contains space
      && (isDataType env space || it.isCode && !env.contains space)
      && (space == name || env.contains space && isNear space || it.isCode && (space.getRoot != `Lean || !name.isAtomic))
    let near := ending.filter fun space => env.contains space && isNear space
    if near.isEmpty then (ending.insertionSort (·.getNumParts < ·.getNumParts)).take 1 else near
  let (asked, spoken) := (code.flatMap spacesOf, prose.flatMap spacesOf)
  -- A "pairing heap" is no `Heap`.
  let spoken := spoken.filter fun it => !(asked ++ spoken).any fun other =>
    other.getString! != it.getString! && other.getString!.endsWith it.getString!
  let meanings (it : Mention) : MetaM (Array ConstantInfo) := do
    let name := it.text.toName
    let .str _ last := name | return #[]
    (all.filterMap fun space => (env.find? (.str space last)).filter (name.isSuffixOf ·.name)).filterM isOperation
  let candidates ← code.mapM meanings
  let named := (code.zip candidates).filterMap fun (mention, infos) =>
    let merit (it : ConstantInfo) :=
      let space := it.name.getPrefix
      (if !mention.text.toName.isAtomic then 100 / it.name.getNumParts else 0) + 16 * (asked.contains space).toNat
        + 8 * (isNear it.name).toNat + 4 * (spoken.contains space).toNat + (space.isAtomic && isDataType env space).toNat
    let company (it : ConstantInfo) := candidates.countP (·.any (·.name.getPrefix == it.name.getPrefix))
    let key (it : ConstantInfo) := (merit it * 100 + company it) * 100000 - moduleOf it.name
    ((infos.filter (merit · > 0)).insertionSort (key · > key ·))[0]?
  let modules := env.header.moduleNames.filter fun module => code.any fun it =>
    it.text.toName == module && !module.isAtomic && (spacesOf it).isEmpty
  let mut wholes := asked ++ spoken.filter isNear
  -- The user who names the module of a type, and the type, wants the type.
  let listed ← if wholes.isEmpty && named.isEmpty then modules.flatMapM definedIn else pure #[]
  if wholes.isEmpty && named.isEmpty && listed.isEmpty && imported.isEmpty then wholes := spoken
  let mut rest := listed
  for space in wholes do
    let mut members ← operationsIn spaces space
    if members.isEmpty || !env.contains space then
      members := members ++ (← (all.filter fun it => it.getPrefix == space && isDataType env it).flatMapM (operationsIn spaces))
    -- What a module adds to a namespace of another, such as `List`, is what it was imported for.
    if members.any (isNear ·.name) then members := members.filter (isNear ·.name)
    if members.size ≤ 2 * mostExplored || !named.any (·.name.getPrefix == space) then rest := rest ++ members
  let isAsked := !named.isEmpty || !rest.isEmpty
  unless isAsked do rest := imported
  let isSaid (words : Array Mention) (it : ConstantInfo) := words.any (·.text.toName.isSuffixOf it.name)
  let (said, others) := (← byNeed spaces rest).partition (isSaid prose)
  let beside ← (named.map (·.name.getPrefix)).toList.eraseDups.toArray.flatMapM (operationsIn spaces)
  let unknown := (code.zip candidates).filterMap fun (it, infos) =>
    let name := it.text.toName
    if name.isAtomic && isAsked || !infos.isEmpty || env.contains name || !(spacesOf it).isEmpty
      || env.header.moduleNames.any name.isPrefixOf then none else some it.text
  let mut scope : Scope := { unknown, isAsked := isAsked || prose.any fun it => imported.any (isSaid #[it]) }
  for info in named ++ beside.filter (isSaid prose) ++ said ++ others do
    if scope.focus.any (·.name == info.name) || scope.leftOut.any (·.1 == info.name) then continue
    let mut reason ← obstacle info
    if isSaid refused info && !named.any (·.name == info.name) then reason := some "is excluded by Agenda.md"
    if reason.isNone && scope.focus.size ≥ mostExplored then
      reason := some s!"comes after the first {mostExplored}, unless Agenda.md names it"
    scope := match reason with
      | some reason => { scope with leftOut := scope.leftOut.push (info.name, reason) }
      | none => { scope with focus := scope.focus.push info }
  return scope

end Theorymill.Conjecture.Library
