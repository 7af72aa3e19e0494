import Lean

/-! Which declarations are the user's own. `Project.own` in `lean/runtime/project.py` decides it, by
package, and names the folders in which their modules are compiled. -/

open Lean

namespace Theorymill

initialize ownModules : EnvExtension NameSet ← registerEnvExtension (pure {}) (asyncMode := .local)

/-- Note which of the imported modules lie in one of `folders`. -/
def markOwn (env : Environment) (folders : Array String) : IO Environment := do
  let mut own : NameSet := {}
  for folder in folders do
    for module in env.header.moduleNames do
      if ← (modToFilePath folder module "olean").pathExists then own := own.insert module
  return ownModules.setState env own

def isOwnModule (env : Environment) (module : Name) : Bool :=
  (ownModules.getState env).contains module

/-- Whether the user declared it, in this file or in a module of theirs. -/
def isOwn (env : Environment) (name : Name) : Bool :=
  (env.getModuleIdxFor? name).all fun index => isOwnModule env env.header.modules[index.toNat]!.module

/-- What the user's imported modules declare, and then the file itself. -/
def ownConstants (env : Environment) : Array ConstantInfo := Id.run do
  let mut found := #[]
  for module in env.header.modules, data in env.header.moduleData do
    if isOwnModule env module.module then found := found ++ data.constants
  return env.constants.map₂.foldl (init := found) fun found _ info => found.push info

/-- A `module` sees the theorems that it imports as axioms. -/
def isAxiom (env : Environment) (name : Name) : Bool :=
  getOriginalConstKind? env name matches some .axiom

end Theorymill
