import Lean

/-! Turns statements and definitions into a small language that can be evaluated outside Lean.

Types, instances and structures of laws are frozen into a table of sorts and symbols. An
expression is a variable, numbered as in `auto/terms.py`, or `[head, argument, ...]`, where a head
is a connective, a binder or the number of a symbol. Whatever does not fit is an exception. -/

open Lean Meta

namespace Theorymill.Explore

structure Symbol where
  /-- A function of the arguments, such as `fun a b : G => a * b`. -/
  value : Expr
  arguments : Array Nat
  result : Nat
  deriving Inhabited

structure Table where
  sorts : Array Expr := #[.sort .zero]
  symbols : Array Symbol := #[]

/-- It reads the variables that are bound at this point. -/
abbrev TableM := ReaderT (Array Expr) (StateRefT Table MetaM)

def TableM.go (action : TableM α) : MetaM α := (action.run #[]).run' {}

def maxSorts := 64
def maxSymbols := 250

/-- Whether `type` is a class or a structure of laws: something to work in, not to compute with. -/
partial def isSetting (type : Expr) : MetaM Bool := do
  let env ← getEnv
  let .const name _ := type.getAppFn | return false
  unless isStructure env name do return false
  if isClass env name then return true
  let constructor := getStructureCtor env name
  forallTelescope constructor.type fun binders _ => do
    let fields := binders.extract constructor.numParams
    let types ← fields.mapM inferType
    if ← types.anyM fun field => pure (field.isSort && !field.isProp)
        <||> (pure (!field.isAppOf name) <&&> isSetting field) then return true
    let isFunction (binder : Expr) := do return (← inferType binder).isForall && !(← isProof binder)
    (fields.anyM isProof) <&&> binders.anyM isFunction

/-- Whether a binder of this type stands for a type or a setting. -/
def isParameter (type : Expr) : MetaM Bool :=
  pure (type.getForallBody.isSort && !type.getForallBody.isProp) <||> isSetting type

private def requireClosed (e : Expr) : TableM Unit := do
  if e.hasMVar || (← read).any (e.containsFVar ·.fvarId!) then throwError "it is dependent"
  if (← get).sorts.size ≥ maxSorts || (← get).symbols.size ≥ maxSymbols then throwError "it is full"

def sortOf (type : Expr) : TableM Nat := do
  let type := (← instantiateMVars type).cleanupAnnotations
  let sorts := (← get).sorts
  if let some index ← sorts.findIdxM? (withReducible <| isDefEq type ·) then return index
  requireClosed type
  if ← isParameter type <||> isProp type then throwError "it is no sort"
  modify fun table => { table with sorts := sorts.push type }
  return sorts.size

/-- The symbol that is `body` as a function of `variables`. The first spelling is kept. -/
def symbolOf (variables : Array Expr) (body : Expr) : TableM Nat := do
  let value ← instantiateMVars (← mkLambdaFVars variables body)
  let arguments ← variables.mapM fun each => do sortOf (← inferType each)
  let result ← sortOf (← inferType body)
  let symbols := (← get).symbols
  if let some index ← symbols.findIdxM? fun old =>
      pure (old.arguments == arguments && old.result == result)
        <&&> withReducibleAndInstances (isDefEq old.value value) then return index
  requireClosed value
  modify fun table => { table with symbols := symbols.push { value, arguments, result } }
  return symbols.size

def bind (variables : Array Expr) (action : TableM α) : TableM α :=
  withReader (· ++ variables) action

private def node (head : Json) (arguments : Array Json) : Json := .arr (#[head] ++ arguments)

def connectives : List (Name × String × Nat) :=
  [(``Eq, "=", 2), (``And, "∧", 2), (``Or, "∨", 2), (``Iff, "↔", 2), (``Not, "¬", 1),
    (``True, "True", 0), (``False, "False", 0)]

/-- Replace the values among `arguments` by variables, and keep what they depend on. -/
private partial def splitArguments (function : Expr) (arguments : List Expr)
    (variables values : Array Expr) (next : Expr → Array Expr → Array Expr → TableM α) :
    TableM α := do
  let argument :: rest := arguments | next function variables values
  let .forallE name domain body _ ← whnf (← inferType function) | throwError "no function"
  if ← pure body.hasLooseBVars <||> isParameter domain <||> isProp domain
      <||> (·.isSome) <$> isClass? domain then
    splitArguments (function.app argument) rest variables values next
  else withLocalDeclD name domain fun fresh =>
    splitArguments (function.app fresh) rest (variables.push fresh) (values.push argument) next

mutual

partial def translate (e : Expr) : TableM Json := withIncRecDepth do
  let e := e.consumeMData.headBeta
  let arguments := e.getAppArgs
  if let some index := (← read).idxOf? e then
    return toJson (index * maxSorts + (← sortOf (← inferType e)))
  if let some n := e.rawNatLit? then return node s!"#{n}" #[]
  match e.getAppFn with
  | .mdata _ inner => translate (mkAppN inner arguments)
  | .letE _ _ value body _ => translate ((body.instantiate1 value).beta arguments)
  | .lam .. => binder "λ" e
  | .forallE name domain body _ =>
    unless ← isProp domain do return ← binder "∀" (.lam name domain body .default)
    withLocalDeclD name domain fun proof =>
      return node "→" #[← translate domain, ← translate (body.instantiate1 proof)]
  | head@(.const name levels) =>
    let info ← getConstInfo name
    let arity := info.type.getNumHeadForalls
    if arguments.size < arity then return ← translate (← etaExpand e)
    if let some (label, count) := connectives.lookup name then
      return node label (← (arguments.extract (arity - count)).mapM translate)
    let extra := arguments.extract arity
    if name == ``Exists then return ← binder "∃" (← etaExpand arguments[1]!)
    if name == ``Decidable.decide then return ← translate arguments[0]!
    if name == ``ite || name == ``dite then
      let branch (taken : Expr) : TableM Json := do
        if name == ``ite then return ← translate (taken.beta extra)
        withLocalDeclD `h (← whnf (← inferType taken)).bindingDomain! fun proof =>
          translate (taken.beta (#[proof] ++ extra))
      return node "if" #[← translate arguments[1]!, ← branch arguments[3]!, ← branch arguments[4]!]
    if let .recInfo recursor := info then return ← cases recursor arguments
    let env ← getEnv
    if [``Ne, ``GE.ge, ``GT.gt, ``Eq.ndrec, ``letFun].contains name || isMatcherCore env name
        || isAuxRecursor env name || name.getString!.startsWith "_sparseCasesOn" then
      return ← translate ((← instantiateValueLevelParams info levels).beta arguments)
    let ownArity ← if (← getProjectionFnInfo? name).isSome then arityOfField head arguments arity
      else pure arity
    applied head arguments ownArity
  | head@(.proj _ index value) =>
    let type ← whnf (← inferType value)
    if ← isSetting type then return ← applied head arguments arguments.size
    let name := (← getConstInfoInduct type.getAppFn.constName).ctors.head!
    let constructor := mkAppN (.const name type.getAppFn.constLevels!) type.getAppArgs
    let subject ← translate value
    forallTelescope (← inferType constructor) fun fields _ => bind fields do
      let parts ← #[mkAppN constructor fields, mkAppN fields[index]! arguments].mapM translate
      return node "cases" (#[subject] ++ parts)
  | head => applied head arguments (if (← read).contains head then 0 else arguments.size)

/-- A field may be declared with a type that is a function only in this instance. -/
partial def arityOfField (head : Expr) (arguments : Array Expr) (declared : Nat) : TableM Nat := do
  let rest ← inferType (mkAppN head (arguments.extract 0 declared))
  return min arguments.size (declared + rest.getNumHeadForalls)

/-- The first `arity` arguments belong to the symbol. Its result is called with the others. -/
partial def applied (head : Expr) (arguments : Array Expr) (arity : Nat) : TableM Json := do
  if arguments.size > arity then
    let function := mkAppN head arguments.pop
    let call ← withLocalDeclD `f (← inferType function) fun f => do
      withLocalDeclD `x (← inferType arguments.back!) fun x => symbolOf #[f, x] (f.app x)
    return node call #[← translate function, ← translate arguments.back!]
  let (symbol, values) ← splitArguments head arguments.toList #[] #[] fun body variables values =>
    return (← symbolOf variables body, values)
  return node symbol (← values.mapM translate)

partial def binder (label : String) (function : Expr) : TableM Json :=
  lambdaBoundedTelescope function 1 fun variables body => bind variables do
    return node label (← (variables.push body).mapM translate)

/-- A recursor that does not recurse: `["cases", value, pattern, result, pattern, ...]`. -/
partial def cases (recursor : RecursorVal) (arguments : Array Expr) : TableM Json := do
  let major := arguments[recursor.getMajorIdx]!
  let extra := arguments.extract (recursor.getMajorIdx + 1)
  let minors := arguments.extract recursor.getFirstMinorIdx recursor.getFirstIndexIdx
  if recursor.k then return ← translate (minors[0]!.beta extra)
  let type ← whnf (← inferType major)
  let mut parts := #[← translate major]
  for rule in recursor.rules, minor in minors do
    let constructor := mkAppN (.const rule.ctor type.getAppFn.constLevels!) type.getAppArgs
    let recursive ← forallTelescope (← inferType constructor) fun fields _ =>
      (·.size) <$> fields.filterM fun field => return (← inferType field).getAppFn == type.getAppFn
    parts := parts ++ (← forallBoundedTelescope (← inferType minor) (rule.nfields + recursive)
      fun binders _ => do
        let fields := binders.extract 0 rule.nfields
        let result ← Core.betaReduce (minor.beta (binders ++ extra))
        if (binders.extract rule.nfields).any (result.containsFVar ·.fvarId!) then
          throwError "it recurses"
        let pattern := if rule.ctor == ``Nat.zero then mkNatLit 0
          else if rule.ctor == ``Nat.succ then mkNatAdd fields[0]! (mkNatLit 1)
          else mkAppN constructor fields
        bind fields (#[pattern, result].mapM translate))
  return node "cases" parts

end

def attempt (action : TableM α) : TableM (Option α) :=
  tryCatchRuntimeEx (some <$> withCurrHeartbeats action) fun _ => pure none

/-- The operations of `Nat` that are evaluated on machine numbers. -/
def arithmetic : List Name :=
  [``Nat.add, ``Nat.sub, ``Nat.mul, ``Nat.div, ``Nat.mod, ``Nat.pow, ``Nat.le, ``Nat.lt, ``Nat.ble,
    ``Nat.beq, ``Nat.gcd, ``Nat.succ, ``Nat.zero]

/-- What a symbol means: its `kind`, and the expressions that define it. -/
def meaningOf (symbol : Symbol) : TableM (String × Array Json) :=
  lambdaBoundedTelescope symbol.value symbol.arguments.size fun variables body => bind variables do
    if variables.contains body.getAppFn then return ("call", #[])
    let core ← whnfI body
    let defined (value : Expr) : TableM _ := do
      let translated ← translate value
      if translated == (← translate body) then return ("opaque", #[])
      return ("defined", #[translated])
    let .const name levels := core.getAppFn | defined core
    if (connectives.lookup name).isSome || name == ``Exists then return ← defined core
    let direct := core.getAppArgs.toList.reverse.take variables.size == variables.toList.reverse
    let exact (parameters : Nat) := direct && core.getAppNumArgs == parameters + variables.size
    if exact 0 && name ∈ arithmetic then return (name.toString, #[])
    if (← getProjectionFnInfo? name).any (·.fromClass) then return ← defined core
    match ← getConstInfo name with
    | .ctorInfo info => if exact info.numParams then pure ("constructor", #[]) else defined core
    | .inductInfo info =>
      unless direct do return ← defined core
      let rules ← info.ctors.toArray.mapM fun constructor => do
        let parameters := core.getAppArgs.extract 0 info.numParams
        let rule ← inferType (mkAppN (.const constructor levels) parameters)
        translate rule
      return ("inductive", rules)
    | info@(.defnInfo _) =>
      if !direct || name == ``ite || name == ``dite || name == ``Decidable.decide then
        return ← defined core
      let value ← match ← getUnfoldEqnFor? name with
        | some unfolding =>
          forallTelescope (← inferType (.const unfolding levels)) fun binders equation =>
            mkLambdaFVars binders equation.appArg!
        | none => instantiateValueLevelParams info levels
      defined (value.beta core.getAppArgs)
    | _ => defined core

/-- What the elements of a sort are: its `kind`, and its constructors or its two sides. -/
def shapeOf (sort : Expr) : TableM (String × Array Nat) := do
  let type ← whnf sort
  if type.isProp then return ("prop", #[])
  if type.isConstOf ``Nat then return ("nat", #[])
  if type.isConstOf ``Bool then return ("bool", #[])
  if let .forallE _ domain range _ := type then
    if range.hasLooseBVars then throwError "it is dependent"
    return ("function", #[← sortOf domain, ← sortOf range])
  let .const name levels := type.getAppFn | return ("abstract", #[])
  let .inductInfo info ← getConstInfo name | return ("abstract", #[])
  return ("data", ← info.ctors.toArray.mapM fun each => do
    let constructor := mkAppN (.const each levels) type.getAppArgs
    forallTelescope (← inferType constructor) fun fields _ =>
      bind fields (symbolOf fields (mkAppN constructor fields)))

end Theorymill.Explore
