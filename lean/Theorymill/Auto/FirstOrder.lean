import Theorymill.Own

/-! Reads Lean terms and propositions as many-sorted first-order ones, in the JSON form of
`lean/prover/first_order/terms.py`. Types, instances, functions and structures of operations are *parameters*:
they belong to a symbol. All other arguments are *elements*. What has no such reading throws. -/

open Lean Meta

namespace Theorymill.FirstOrder

structure Symbol where
  name : String
  /-- A function of its elements, in notation if that was ever seen: `fun a b => a + b`. -/
  value : Expr
  /-- The head once notation is unfolded: `N.add`. -/
  core : Expr
  arguments : Array Nat
  result : Nat
  definition : Option Json := none
  deriving Inhabited

structure State where
  sorts : Array Expr := #[.sort .zero]
  symbols : Array Symbol := #[]
  seen : Std.HashMap Expr Nat := {}
  /-- The functions and structures that occur in symbols. -/
  parameters : Array Expr := #[]
  /-- The variables that were bound implicitly since this was last emptied. -/
  implicit : Array Nat := #[]
  /-- Whether a new sort that has arguments is an error. -/
  sealed : Bool := false

/-- The context lists the bound variables with their numbers. Other locals are constants. -/
abbrev M := ReaderT (Array (Expr × Nat)) (StateRefT State MetaM)

def M.go (action : M α) : MetaM α := (action #[]).run' {}

def maxSorts := 64

/-- `none`, with nothing changed, if `action` throws. -/
def attempt (action : M α) : M (Option α) := do
  let before ← get
  try some <$> action catch _ => set before; pure none

def isParameterType (type : Expr) : MetaM Bool := do
  let type ← whnfR type
  if type.isSort || type.isForall || (← isClass? type).isSome then return true
  let some name := type.getAppFn.constName? | return false
  let env ← getEnv
  unless isStructure env name do return false
  if (getStructureFieldsFlattened env name).size > (getStructureFields env name).size then
    return true
  let constructor := getStructureCtor env name
  forallTelescope constructor.type fun fields _ =>
    (fields.extract constructor.numParams).anyM fun field => do
      let type ← inferType field
      return type.isSort || (type.isForall && !(← isProp type))

def same (a b : Expr) : MetaM Bool :=
  pure (a == b) <||> withNewMCtxDepth (withReducibleAndInstances (isDefEq a b))

private def requireClosed (e : Expr) : M Unit := do
  if e.hasExprMVar || (← read).any (e.containsFVar ·.1.fvarId!) then throwError "not first-order"

def sortOf (type : Expr) : M Nat := do
  let type := (← instantiateMVars type).cleanupAnnotations
  let sorts := (← get).sorts
  if let some index := sorts.findIdx? (· == type) then return index
  requireClosed type
  for sort in sorts, index in [0:sorts.size] do
    if ← same sort type then return index
  if ((← get).sealed && type.isApp) || sorts.size == maxSorts || (← isParameterType type) then
    throwError "not a sort"
  modify fun state => { state with sorts := sorts.push type }
  return sorts.size

/-- Run `action` with the local `x` as a variable, whose number it is given. -/
def withVariable (x : Expr) (action : Nat → M α) : M α := do
  let sort ← sortOf (← inferType x)
  if sort == 0 then throwError "not first-order"
  let number := (← read).size * maxSorts + sort
  withReader (·.push (x, number)) (action number)

def withVariables (xs : List Expr) (action : M α) : M α :=
  xs.foldr (fun x inner => withVariable x fun _ => inner) action

/-- `a + b` as `N.add a b`, or as `Add.add a b` if the instance is a variable. -/
partial def behindNotation (e : Expr) : MetaM Expr := do
  let some inner ← unfoldProjInst? e | return e
  behindNotation inner.headBeta

def node (head : String) (parts : Array Json) : Json := .arr (#[.str head] ++ parts)

private def freshName (head : Expr) : M String := do
  let base ← match head with
    | .const (.str _ last) _ => pure last
    | .fvar id => pure (← id.getUserName).eraseMacroScopes.toString
    | _ => pure (head.rawNatLit?.elim "term" toString)
  let symbols := (← get).symbols
  let taken := symbols.any (·.name == base) || base == "True" || base == "False"
  return if taken then s!"{base}#{symbols.size}" else base

/-- The body of `e`, if it is defined neither by cases nor by recursion. -/
def plainBody? (e : Expr) : MetaM (Option Expr) := do
  let some name := e.getAppFn.constName? | return none
  if (← isProjectionFn name) || (← isRecursiveDefinition name) then return none
  unless isOwn (← getEnv) name || (← isProp e) do return none
  let some body ← unfoldDefinition? e | return none
  return if (← isMatcherApp body) then none else some body.headBeta

/-- `e` as a function of its elements, and those elements. -/
private def separate (e : Expr) : M (Expr × Array Expr) := do
  let (f, given) := (e.getAppFn, e.getAppArgs)
  let info ← getFunInfoNArgs f given.size
  let mut (body, types, elements) := (f, #[], #[])
  for argument in given.reverse, index in [0:given.size] do
    let parameter := info.paramInfo[given.size - 1 - index]?
    if parameter.any fun it => it.hasFwdDeps || it.isProp || it.isInstImplicit then
      types := types.push none
    else
      let type ← inferType argument
      types := types.push (if ← isParameterType type then none else some type)
  let mut left := (types.filterMap id).size
  for argument in given, type in types.reverse do
    if type.isSome then left := left - 1; elements := elements.push argument
    body := body.app (if type.isSome then .bvar left else argument)
  return ((types.filterMap id).foldl (fun body type => .lam `x type body .default) body, elements)

mutual

/-- The symbol for `value`, a function of `arity` elements. -/
partial def symbolOf (value : Expr) (arity : Nat) : M Symbol := do
  let value ← instantiateMVars value
  if let some index := (← get).seen[value]? then return (← get).symbols[index]!
  requireClosed value
  let index ← forallBoundedTelescope (← inferType value) arity fun xs result => do
    let written := value.beta xs
    let unfolded ← behindNotation written
    let core := unfolded.getAppFn
    let symbols := (← get).symbols
    for symbol in symbols, index in [0:symbols.size] do
      if symbol.core.constName? == core.constName? && symbol.arguments.size == arity then
        if ← same symbol.value value then
          if unfolded != written && (symbol.value.beta xs).getAppFn == symbol.core then
            modify fun state => { state with symbols := symbols.set! index { symbol with value } }
          return index
    let symbol : Symbol := {
      name := ← freshName core, value, core
      arguments := ← xs.mapM fun x => do sortOf (← inferType x), result := ← sortOf result }
    let parameters ← written.getAppArgs.filterM fun it => do
      return !xs.contains it && !(← isType it) && (← isClass? (← inferType it)).isNone
    modify fun state => { state with
      symbols := symbols.push symbol
      parameters := state.parameters ++ parameters.filter (!state.parameters.contains ·) }
    let env ← getEnv
    -- An instance of the user's may spell its operation out: `⟨fun a b => a * b = a⟩`.
    let spelled := unfolded != written && written.getUsedConstants.any (isOwn env)
      && !unfolded.isRawNatLit
      && !(core.isConst && xs.toList.isSuffixOf unfolded.getAppArgs.toList
        && (← separate unfolded).2 == xs)
    if let some body ← if spelled then pure (some unfolded) else plainBody? unfolded then
      let definition ← attempt <| withReader (fun _ => #[]) <| withVariables xs.toList <|
        if symbol.result == 0 then formula body else term body
      modify fun state =>
        { state with symbols := state.symbols.modify symbols.size ({ · with definition }) }
    return symbols.size
  modify fun state => { state with seen := state.seen.insert value index }
  return (← get).symbols[index]!

partial def term (e : Expr) : M Json := do
  let e := e.consumeMData.headBeta
  if let some (_, number) := (← read).find? (·.1 == e) then return toJson number
  let (value, elements) ← separate e
  return node (← symbolOf value elements.size).name (← elements.mapM term)

partial def formula (e : Expr) : M Json := do
  let e := e.cleanupAnnotations.headBeta
  let binary (head : String) (a b : Expr) := do return node head #[← formula a, ← formula b]
  let equation (type a b : Expr) := do
    if type.isProp then binary "↔" a b else return node "=" #[← term a, ← term b]
  if let .forallE name type body info := e then
    if ← isProp type then
      if body.hasLooseBVars || !info.isExplicit then throwError "not first-order"
      return ← binary "→" type body
    return ← withLocalDeclD name type fun x => withVariable x fun number => do
      unless info.isExplicit do modify fun it => { it with implicit := it.implicit.push number }
      return node "∀" #[toJson number, ← formula (body.instantiate1 x)]
  match_expr e with
  | Eq type a b => equation type a b
  | Ne type a b => return node "¬" #[← equation type a b]
  | Not a => return node "¬" #[← formula a]
  | And a b => binary "∧" a b
  | Or a b => binary "∨" a b
  | Iff a b => binary "↔" a b
  | True => return node "True" #[]
  | False => return node "False" #[]
  | Exists type body => withLocalDeclD `x type fun x => withVariable x fun number => do
    return node "∃" #[toJson number, ← formula (body.beta #[x])]
  | _ => term e

end

def oneLine (format : Format) : String := format.pretty 100000

def display (e : Expr) : MetaM String := oneLine <$> ppExpr e

private def hole (index : Nat) : Name := .mkSimple s!"HOLE{index}"

private partial def parentheses (stx : Syntax) : Nat :=
  stx.getArgs.foldl (· + parentheses ·) (if stx matches .atom _ "(" then 1 else 0)

/-- Whether Lean would put `inner` in parentheses at the hole of `outer` with this index. -/
private def isWrapped (outer inner : Syntax) (index : Nat) : CoreM Bool := do
  let filled := outer.replaceM (m := Id) fun part =>
    if part.isIdent && part.getId == hole index then some inner else none
  return parentheses (← PrettyPrinter.parenthesizeTerm filled) > parentheses filled

/-- The sorts and symbols so far, as `Vocabulary.from_json` reads them. -/
def vocabulary : M Json := do
  let { sorts, symbols, .. } ← get
  let env ← getEnv
  let notations ← symbols.mapM fun symbol => do
    let holes := symbol.arguments.mapIdx fun index sort => (hole index, fun _ => pure sorts[sort]!)
    withLocalDeclsD holes fun xs => do
      PrettyPrinter.parenthesizeTerm (← PrettyPrinter.delab (symbol.value.beta xs))
  let x := mkIdent (hole 0)
  let mut slots : Array (String × Syntax × Nat) := #[("=", ← `($x = $x), 0), ("@", ← `(f $x), 0)]
  for symbol in symbols, stx in notations do
    for index in [0:symbol.arguments.size] do
      slots := slots.push (s!"{symbol.name}.{index}", stx, index)
  let mut byKind : NameMap (Array String) := ({} : NameMap _).insert identKind #[]
  let mut described := #[]
  for symbol in symbols, stx in notations do
    unless byKind.contains stx.getKind do
      let wrapping ← slots.filterM fun (_, outer, index) => isWrapped outer stx index
      byKind := byKind.insert stx.getKind (wrapping.map (·.1))
    let kind := match symbol.core with
      | .fvar _ => "local"
      | .const name _ => match env.find? name with
        | some (.ctorInfo _) => "constructor"
        | some (.defnInfo _) => if env.isProjectionFn name then "opaque" else "defined"
        | _ => "opaque"
      | _ => "defined"
    described := described.push <| Json.mkObj [
      ("name", symbol.name), ("arguments", toJson symbol.arguments),
      ("result", toJson symbol.result), ("kind", kind), ("definition", toJson symbol.definition),
      ("template", oneLine (← PrettyPrinter.formatTerm stx)),
      ("wrappedIn", toJson (byKind.find? stx.getKind))]
  return Json.mkObj [("sorts", toJson (← sorts.mapM (display ·))), ("symbols", .arr described)]

end Theorymill.FirstOrder
