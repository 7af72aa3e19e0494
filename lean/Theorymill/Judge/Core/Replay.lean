import Theorymill.Judge.Core.Declarations

/-! The library, what the kernel has accepted on top of it, and the axioms that each rests on. -/

open Lean

namespace Theorymill.Judge

structure Library where
  /-- What the solution imports. -/
  env : Kernel.Environment
  /-- The constants of the modules that only the challenge imports. -/
  beyond : Constants
  axioms : IO.Ref (Std.HashMap Name (Array Name))

private partial def readBeyond (module : Name) : StateRefT (NameSet × Constants) IO Unit := do
  if (← get).1.contains module then return
  let data ← readCompiled module
  modify fun (loaded, constants) => (loaded.insert module, constants)
  for imported in data.imports do readBeyond imported.module
  modify fun (loaded, constants) => (loaded, constants.add data.constants)

/-- `Init` is always there, so nothing can redefine the constants that are built into the kernel. -/
def Library.load (solution challenge : Array Name) : IO (Library × Environment) := do
  let env ← importModules ((#[`Init] ++ solution).map ({ module := · })) {}
    (leakEnv := true) (loadExts := true)
  let loaded := env.header.moduleNames.foldl NameSet.insert {}
  let (_, _, beyond) ← (challenge.forM readBeyond).run (loaded, {})
  return (⟨env.toKernelEnv, beyond, ← IO.mkRef {}⟩, env)

/-- The library and some declarations that the kernel has checked. -/
structure Checked where
  library : Library
  env : Kernel.Environment := library.env
  axioms : NameMap (Array Name) := {}

def Checked.find (checked : Checked) : Name → Option Declaration := declarationOf checked.env.find?

def union (a b : Array Name) : Array Name := a ++ b.filter (!a.contains ·)

/-- The axioms that a constant reaches. Those of the library's constants are found only once. -/
partial def axiomsOf (name : Name) : StateRefT Checked IO (Array Name) := do
  let checked ← get
  if let some known := (← checked.library.axioms.get)[name]? <|> checked.axioms.find? name then
    return known
  let some declaration := checked.find name | return #[]
  let mut axioms := if declaration matches .axiomDecl _ then #[name] else #[]
  for used in uses declaration do axioms := union axioms (← axiomsOf used)
  if checked.library.env.constants.contains name then
    checked.library.axioms.modify (·.insert name axioms)
  else
    modify fun checked => { checked with axioms := checked.axioms.insert name axioms }
  return axioms

/-- Send declarations to the kernel in order. Gives the first that it refuses. -/
def replay (declarations : Array Declaration) :
    StateRefT Checked IO (Option (Declaration × Kernel.Exception)) := do
  -- Time and memory are limited from outside.
  let unlimited := maxRecDepth.set (maxHeartbeats.set {} 0) 0
  for declaration in declarations do
    let env := (← get).env
    -- Lean lets two modules prove the same theorem. The one that is there already stays.
    if let .thmDecl new := declaration then
      if let some (.thmInfo old) := env.find? new.name then
        if old.toConstantVal == new.toConstantVal then continue
    match env.addDecl unlimited declaration with
    | .ok env => modify ({ · with env })
    | .error exception => return some (declaration, exception)
  return none

end Theorymill.Judge
