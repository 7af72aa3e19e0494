import Theorymill.Own
import Theorymill.Retrieval.Shard

/-! The index of all that a file can import. Libraries come as kept shards. What those lack, and the
user's own imports, which may have changed since, are indexed when they are first needed. -/

open Lean Meta

namespace Theorymill.Retrieval

private initialize kept : IO.Ref (Array (String × Shard)) ← IO.mkRef #[]
/-- A worker imports once. -/
private initialize fresh : IO.Ref (Option Shard) ← IO.mkRef none
private initialize opened : IO.Ref (NameMap ModuleData) ← IO.mkRef {}

def load (files : Array String) : IO Unit := files.forM fun file => do
  unless (← kept.get).any (·.1 == file) do
    -- Another process removes the file when the library has changed.
    if let .ok shard ← (Shard.read file).toBaseIO then kept.modify (·.push (file, shard))

/-- The user's own come first. -/
def shards : CoreM (Array Shard) := do
  let (env, libraries) := (← getEnv, (← kept.get).map (·.2))
  if let some shard ← fresh.get then return #[shard] ++ libraries
  let covered := Std.HashSet.ofArray (libraries.flatMap (·.modules))
  let rest := (env.header.moduleNames.zip env.header.moduleData).filter fun (module, _) =>
    isOwnModule env module || !covered.contains module
  -- On other threads, whose work no search has to count.
  let tasks := rest.map fun (module, data) => Task.spawn fun _ => entriesOf module data
  let shard := (Task.spawn (prio := .dedicated) fun _ => Shard.of (rest.map (·.1)) (tasks.flatMap (·.get))).get
  fresh.set shard
  return #[shard] ++ libraries

def frequency (shards : Array Shard) (key : Key) : Nat :=
  shards.foldl (fun count shard => count + (shard.postings.getD key #[]).size) 0

def entriesWith (shards : Array Shard) (key : Key) : Array Entry :=
  shards.flatMap fun shard => (shard.postings.getD key #[]).map (shard.entries[·]!)

/-- What the file itself declares, which no shard holds. -/
def declaredHere (env : Environment) : Array ConstantInfo :=
  env.constants.map₂.foldl (init := #[]) fun found name info =>
    if isInternal name then found else found.push info

/-- The module that declares `name`, or that declares what Lean made it for. -/
def homeOf (shards : Array Shard) (name : Name) : Option Name :=
  go (privateToUserName name)
where
  go : Name → Option Name
    | .anonymous => none
    | name@(.str parent _) | name@(.num parent _) =>
      (entriesWith shards (.declares name))[0]?.map (·.module) <|> go parent

private partial def assume (name : Name) : CoreM Unit := do
  if (← getEnv).contains name then return
  let module ← (homeOf (← shards) name).getDM (throwError "unknown")
  let data ← ((← opened.get).find? module).getDM do
    let (data, _) ← readModuleData (← findOLean module)
    opened.modify (·.insert module data)
    return data
  let info ← (data.constants.find? (·.name == name)).getDM (throwError "unknown")
  info.type.getUsedConstants.forM assume
  addDecl (.axiomDecl ⟨info.toConstantVal, false⟩)

/-- Adds a declaration that is not imported as an axiom, so that it can be matched and printed.
Whether it is there now. Nothing may be proved in the environment that results. -/
def borrow (name : Name) : CoreM Bool :=
  withOptions (fun it => Elab.async.set (it.setBool `debug.skipKernelTC true) false) do
    try assume name; return true catch _ => return false

/-- A quick test that spares almost all unification. Bound variables match anything, and so do
instances, proofs and abbreviations, which may be equal however they are spelt. -/
partial def resembles (pattern term : Expr) : CoreM Bool := do
  let (pattern, term) := (normal pattern, normal term)
  if pattern.isLit then return pattern == term
  let .const name _ := pattern.getAppFn | return true
  let env ← getEnv
  unless term.isAppOfArity name pattern.getAppNumArgs do
    let yields (name : Name) : CoreM Bool := pure (!env.isProjectionFn name) <&&> isReducible name
    return ← pure (getOriginalConstKind? env name matches some .thm) <||> yields name
      <||> term.getAppFn.constName?.toList.anyM yields
  let mut type := (env.find? name).elim default (·.type)
  for inner in pattern.getAppArgs, argument in term.getAppArgs do
    unless type.isForall && type.bindingInfo!.isInstImplicit do
      unless ← resembles inner argument do return false
    if type.isForall then type := type.bindingBody!
  return true

/-- The premises of a statement that nothing later depends on, instances apart. -/
def premisesOf : Expr → List Expr
  | .forallE _ type body kind =>
    if kind.isInstImplicit || body.hasLooseBVar 0 then premisesOf body else type :: premisesOf body
  | .mdata _ inner => premisesOf inner
  | _ => []

end Theorymill.Retrieval
