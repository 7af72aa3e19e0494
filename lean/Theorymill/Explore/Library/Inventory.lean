import Theorymill.Conjecture.Laws
import Theorymill.Explore.Library.Scope

/-! Hands some definitions of a library to the miner: at the parameters of the type that they are
about, and beside the operations that the library's own theorems are most often about. -/

open Lean Meta

namespace Theorymill.Conjecture.Library

/-- The level of the definitions that are explored, and of those beside them. -/
def focusLevel := 2
private def besideLevel := 1

private inductive Fit where
  | fits (function : Expr)
  | needs (instance_ : Expr)
  | unfit

/-- A definition as a function of its explicit arguments. Where it speaks of a type like `subject`
it is that type, and any other type variable is `carrier`. -/
private def fit (subject carrier : Expr) (name : Name) : MetaM Fit := withoutModifyingMCtx do
  let constant ← mkConstWithFreshMVarLevels name
  let (unknowns, kinds, result) ← forallMetaTelescope (← inferType constant)
  let explicit := (unknowns.zip kinds).filterMap fun (it, kind) => if kind.isExplicit then some it else none
  for type in (← explicit.mapM inferType).push result do
    if type.getAppFn.constName?.any subject.isAppOf then discard (isDefEq type subject)
  -- A range that defaults to the whole, as in `Array.filter`, is no part of the laws.
  let defaults ← explicit.filterMapM fun it => return (← inferType it).getOptParamDefault?.map (it, ·)
  let mut varying := #[]
  for unknown in unknowns, kind in kinds do
    let type ← instantiateMVars (← inferType unknown)
    if ← unknown.mvarId!.isAssigned then continue
    if type.isSort && !type.isProp then
      unless ← isDefEq unknown carrier do return .unfit
    else if kind.isInstImplicit then
      if type.hasExprMVar then return .unfit
      let .some found ← trySynthInstance type | return .needs (← instantiateMVars type)
      unknown.mvarId!.assign found
    else if let (some value, true) := (type.getOptParamDefault?, defaults.any (·.2.hasExprMVar)) then
      unknown.mvarId!.assign value
    else if kind.isExplicit then
      unknown.mvarId!.setType type.cleanupAnnotations
      varying := varying.push unknown
    else return .unfit
  let function ← instantiateMVars (← mkLambdaFVars varying (mkAppN constant unknowns) (binderInfoForMVars := .default))
  return if function.hasMVar then .unfit else .fits function

/-- Runs `action` with the parameters of the type `space`, and the instances that `focus` needs. It is
given those binders, the type, and what other type variables are. All types are in `Type`. -/
private partial def inSetting (space : Name) (focus : Array ConstantInfo)
    (action : (binders : Array Expr) → (subject carrier : Expr) → MetaM α) : MetaM α := do
  let rec demand (binders : Array Expr) (subject carrier : Expr) : List ConstantInfo → MetaM α
    | [] => action binders subject carrier
    | all@(info :: rest) => do
      if let some (.needs type) ← observing? (fit subject carrier info.name) then
        let types ← binders.filterM (isType ·)
        let hasStandIn := Eval.isDecision type <||>
          (·.isSome) <$> observing? (synthInstance (type.replaceFVars types (types.map fun _ => Eval.finiteCarrier)))
        if ← pure (type.hasFVar && !type.hasMVar && binders.size < 16) <&&> hasStandIn then
          return ← withLocalDecl `inst .instImplicit type fun it => demand (binders.push it) subject carrier all
      demand binders subject carrier rest
  let withCarrier (binders : Array Expr) (subject : Expr) : MetaM α := do
    if let some last := (← binders.filterM (isType ·)).back? then return ← demand binders subject last focus.toList
    withLocalDecl `α .implicit (.sort 1) fun α => demand (#[α] ++ binders) subject α focus.toList
  unless isDataType (← getEnv) space do return ← withCarrier #[] (mkConst ``Unit)
  let info ← getConstInfo space
  let lowest (level : Level) := Expr.const space (info.levelParams.map fun _ => level)
  let isSort := (← inferType (lowest 0)).find? (·.isProp) |>.isSome
  let former := lowest (if isSort && info.type.isForall && info.type.bindingDomain!.isSort
    && info.type.bindingDomain!.sortLevel!.isParam then 1 else 0)
  forallTelescope (← inferType former) fun binders _ => withCarrier binders (mkAppN former binders)

/-- Enters a lambda term. A test is both a function, for equations, and a relation, for premises. -/
private def enterSymbol (function : Expr) (level : Nat) : ReadM Nat := do
  let function ← if function.isLambda then spelled function else pure function
  let (symbol, isTest) ← lambdaTelescope function fun xs body =>
    return (← symbolOf function xs.size, (← whnfR (← inferType body)).isConstOf ``Bool && !xs.isEmpty)
  modify fun it => { it with symbols := it.symbols.modify symbol fun old => { old with
    explored := true, level := max old.level level
    -- Under their full names the miner takes these for mere descriptions of right sides.
    name := if [``List.map, ``Option.bind].contains old.name then .mkSimple old.name.getString! else old.name } }
  if isTest && level == focusLevel then offer function level
  return symbol

/-- Takes in the equations of the definition behind a lambda term. -/
private def defineBehind (function : Expr) : ReadM Unit := do
  let body := function.getLambdaBody
  define (mkAppN body.getAppFn (body.getAppArgs.takeWhile (!·.hasLooseBVars)))

private def typeOfSort (sort : Term) : ReadM Expr := return (← get).sorts[sort.head]!.function

/-- The constructors and the notation of a type, and its most cited operations. Only for the
`subject` may they bring in further types. -/
private def companions (spaces : Namespaces) (type carrier : Expr) (isSubject : Bool) (types : Array Expr) :
    ReadM Unit := do
  let .const space _ := type.getAppFn | return
  let level := if isSubject then besideLevel else 0
  let applied (name : Name) (arguments : Array Expr) (level := level) : ReadM Unit := discard <| attempt <|
    withLocalDeclsDND (arguments.map (`x, ·)) fun xs => do enterSymbol (← mkLambdaFVars xs (← mkAppM name xs)) level
  if space == ``Nat || space == ``Int then
    for value in [0, 1] do offer (← mkNumeral type value)
    for name in [``HAdd.hAdd, ``HSub.hSub, ``Min.min] ++ if isSubject then [``HMul.hMul, ``HDiv.hDiv, ``HMod.hMod] else [] do
      applied name #[type, type]
    applied ``LE.le #[type, type] 0
    unless isSubject do return
  else if let some (.inductInfo info) := (← getEnv).find? space then
    for name in info.ctors do
      if isStructure (← getEnv) space && space != ``Prod then break
      discard <| attempt do
        if let .fits function ← fit type carrier name then discard (enterSymbol function 0)
  if space == ``Bool then
    applied ``Bool.not #[type]
    for name in [``Bool.and, ``Bool.or] do applied name #[type, type]
    return
  applied ``HAppend.hAppend #[type, type] besideLevel
  if let some item := type.app1? ``List then
    define (← mkAppOptM ``List.append #[item])
    applied ``List.Perm #[type, type] 0
  if isSubject then applied ``Membership.mem #[type, carrier] 0
  let counts := citations (← getEnv) spaces space
  let cited := ((← operationsIn spaces space).filter (counts.getD ·.name 0 > 0)).insertionSort
    (counts.getD ·.name 0 > counts.getD ·.name 0)
  let mut left := if isSubject then 9 else 3
  for info in cited.take 30 do
    if left == 0 then break
    if info matches .inductInfo _ || (← obstacle info).isSome then continue
    let entered ← attempt do
      let .fits function ← fit type carrier info.name | failure
      forallTelescope (← inferType function) fun xs result => do
        let isKnown (it : Expr) := types.contains it || it.isConstOf ``Nat || it.isConstOf ``Bool
        let arguments ← xs.mapM (inferType ·)
        guard (arguments.contains type && xs.size ≤ 2 && (isKnown result || isSubject && result.isAppOf ``Option))
        guard (arguments.all fun it => isKnown it || isSubject && it.isForall)
      discard (enterSymbol function besideLevel)
      defineBehind function
    if entered.isSome then left := left - 1

/-- For an argument that is a function: calling it, and composing it with another. -/
private def combinators (type : Expr) (types : Array Expr) : ReadM Unit := discard <| attempt do
  let .forallE _ domain range _ := type | return
  withLocalDeclD `f type fun f => do
    if !range.isForall then
      withLocalDeclD `x domain fun x => do discard (enterSymbol (← mkLambdaFVars #[f, x] (f.app x)) 0)
    let inner ← mkArrow domain domain
    if types.contains inner && !range.isForall then
      withLocalDeclD `g inner fun g => do
        offer (← mkLambdaFVars #[f, g] (← mkAppM ``Function.comp #[f, g])) besideLevel (name := `comp)

/-- Random values seldom meet the invariant of a structure with proofs, and only the smallest do. So
such values are also made as a program makes them, by the type's own functions. -/
private def reachable (signature : Signature) (sort : Nat) (member : Eval.Code) : Eval.M Eval.Code := do
  let count := signature.parameters.size
  let type ← whnf signature.sorts[sort]!.function
  -- As an argument of `Subtype`, the property would be known only at a few values.
  let member ← if !type.isAppOf ``Subtype then pure member else withLocalDeclD `x type fun x => do
    let constructor := mkAppN (.const ``Subtype.mk type.getAppFn.constLevels!) type.getAppArgs
    forallTelescope (← Core.betaReduce (← inferType constructor)) fun fields _ =>
      Eval.exist (signature.parameters.push x) fields.toList fun slots =>
        return .equal (.slot count) (← Eval.compile slots (mkAppN constructor fields))
  let slots (first size : Nat) := (Array.range size).map fun it => Eval.Code.slot (first + it)
  let self := (← (← read).program.get).functions.size
  let rules := signature.symbols.filterMap fun symbol => do
    guard (symbol.explored && symbol.result == .app sort #[])
    -- Each argument has a shape, or else a relation that makes it: this one, or that of an earlier sort.
    let sources : Array (Nat × Option Nat) ← symbol.arguments.mapM fun it =>
      if it.head == sort then some (0, some self) else match signature.sorts[it.head]!.domain with
      | .shape shape => some (shape, none)
      | .ruled (.call function _) => if it.head < sort && it.arguments.isEmpty then some (0, some function) else none
      | _ => none
    let (shapes, arguments) := (sources.map (·.1), slots (count + 1) sources.size)
    let inner := (arguments.zip sources).filterMap fun (it, _, relation) =>
      relation.map fun function => Eval.Code.call function ((slots 0 count).push it)
    let made := Eval.Code.equal (.slot count) (.call symbol.code (slots 0 count ++ arguments))
    return shapes.foldr .some (.all (inner.push made).toList)
  discard <| Eval.declare { arity := count + 1, body := .any (rules.push member), isInductive := true, isClaim := true }
  return .call self (slots 0 (count + 1))

/-- Whether a symbol has a value on most examples. -/
private def runs (head : Nat) : LabM Bool := do
  let pattern := (← signature).pattern head
  let rows ← rowsFor pattern 16
  let valued ← rows.filterM fun row => return (← eval pattern.types row pattern.conclusion) != 0
  return 2 * valued.size > rows.size

/-- For each sort, the names that the library's own declarations give to its values. -/
private def customaryNames (signature : Signature) (declarations : Array ConstantInfo) : Array (Array Name) :=
  let rec binders : Expr → List (Name × Expr)
    | .forallE name type body _ => (name, type) :: binders body
    | _ => []
  let used := (declarations.take 300).flatMap fun it => (binders it.type).toArray
  let carriers := signature.sorts.filterMap fun it => if it.function.isFVar then some it.function else none
  signature.sorts.map fun { function := type, .. } =>
    if type.isFVar then if carriers[0]? == some type then #[`a, `a', `a''] else #[`b, `b', `b'']
    else if type.isForall then
      if !type.getForallBody.isProp && !type.getForallBody.isConstOf ``Bool then #[]
      else if type.bindingBody!.isForall && type.bindingBody!.bindingDomain! == type.bindingDomain! then #[`r, `r', `r'']
      else #[`p, `q]
    else if type.isConstOf ``Nat || type.isConstOf ``Int then #[`n, `m, `k]
    else
      let names := used.filterMap fun (name, other) =>
        if other.getAppFn.constName?.any type.isAppOf && !name.hasMacroScopes && name.toString.length ≤ 2
          && name.toString.all (·.isAlpha) then some name else none
      let usual := names.foldl (fun best it => if names.count it > names.count best then it else best)
        (.mkSimple (type.getAppFn.constName.toString.splitOn ".").getLast!.front.toLower.toString)
      #[usual, usual.appendAfter "'", usual.appendAfter "''"]

private def mostWorlds := 12

structure Survey where
  explored : Array Name := #[]
  leftOut : Array (Name × String) := #[]
  laws : Array Law := #[]

/-- Mines the laws of `focus`, definitions about the type `space`, with about `effort` heartbeats. -/
def survey (spaces : Namespaces) (space : Name) (focus : Array ConstantInfo) (effort : Nat) : MetaM Survey :=
  inSetting space focus fun binders subject carrier => Eval.M.go do
    let found ← Eval.withStandIns (Eval.finiteCarrier 5) binders.toList fun parameters => do
      let fill : ReadM _ := do
        let entered ← focus.mapM fun info => attempt do
          let .fits function ← fit subject carrier info.name | failure
          let symbol ← enterSymbol function focusLevel
          defineBehind function
          return symbol
        let inUse : ReadM (Array Expr) := do
          let sorts := ((← get).symbols.filter (·.explored)).flatMap fun it => it.arguments.push it.result
          (sorts.filter (·.arguments.isEmpty)).toList.eraseDups.toArray.mapM typeOfSort
        if isDataType (← getEnv) space then companions spaces subject carrier true ((← inUse).push carrier)
        let types ← inUse
        let made ← ((← get).symbols.filter (·.explored)).mapM (typeOfSort ·.result)
        for type in types do
          if type.isForall then combinators type types
          else if type != subject && (made.contains type || !type.isApp) then companions spaces type carrier false types
        if (← inUse).contains (mkConst ``Nat) && !types.contains (mkConst ``Nat) then
          companions spaces (mkConst ``Nat) carrier false types
        return entered
      let (entered, signature) ← fill.run { binders, parameters := parameters.toArray }
      let signature ← signature.sorts.zipIdx.foldlM (init := signature) fun (signature : Signature) (sort, index) => do
        let (.ruled member, true) := (sort.domain, sort.indices.isEmpty) | return signature
        let domain := Domain.ruled (← reachable signature index member)
        return { signature with sorts := signature.sorts.set! index { sort with domain } }
      let worlds := (← worldsOf parameters.toArray #[] #[] 1000000).take mostWorlds
      if worlds.isEmpty then return {}
      let lab ← Lab.new signature worlds
      let symbols ← signature.symbols.mapIdxM fun head symbol =>
        return { symbol with explored := ← pure symbol.explored <&&> (runs head lab : IO _) }
      let signature := { signature with symbols }
      let mut found : Survey := {}
      for info in focus, symbol? in entered do
        found := match symbol?.map (symbols[·]!.explored) with
          | some true => { found with explored := found.explored.push info.name }
          | some false => { found with leftOut := found.leftOut.push (info.name, "cannot be run on examples") }
          | none => found
      if effort == 0 || found.explored.isEmpty then return found
      let chosen ← mine (signature.given.foldl (·.add ·) {}) (effort / 2) (3 * effort / 5)
        (← readThe Core.Context).cancelTk? { lab with signature }
      Core.checkInterrupted
      let customary := customaryNames signature (spaces.getD space focus)
      -- Writing a law out is dear, so what no form of `Forms.lean` has room for goes now.
      let calls (term : Term) := term.subterms.countP fun it => it.head ≥ Term.connectives && !it.arguments.isEmpty
      let chosen := chosen.filter fun { law, isCorollary, .. } => !isCorollary && law.premises.size ≤ 1
        && law.parts.any (signature.level · == focusLevel) && law.premises.all (calls · ≤ 2)
        && (!law.conclusion.isEq || calls law.conclusion.arguments[0]! ≤ 2)
      return { found with laws := ← show MetaM _ from chosen.filterMapM fun it => observing? (lawOf signature customary it) }
    return found.getD {}

end Theorymill.Conjecture.Library
