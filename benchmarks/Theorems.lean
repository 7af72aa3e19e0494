import Lean

/-! `lean --run Theorems.lean MODULE...` prints a line of JSON for each public theorem of the modules:
where it is written, and the premises of its proof. -/

open Lean

def logic : List Name := [``Eq, ``HEq, ``Ne, ``Iff, ``And, ``Or, ``Not, ``True, ``False, ``Exists,
  ``ite, ``dite, ``Decidable, ``Decidable.decide, ``Bool, ``Bool.true, ``Bool.false, ``Eq.mpr_prop, ``Eq.mpr_not]

def isWritten (env : Environment) (name : Name) : Bool := (declRangeExt.find? env name).isSome

/-- The theorems in a proof, through the lemmas that Lean made for it. The internals of `omega`,
`grind` and `simp`, instances, and facts of pure logic such as `congrArg` are no premises. -/
partial def premises (name : Name) (found : NameSet := {}) : CoreM NameSet := do
  let env ← getEnv
  let some (.thmInfo info) := env.find? name | return found
  let used := info.value.getUsedConstants
  if name.isInternalDetail && used.any (`Lean.Omega).isPrefixOf then return found
  used.foldlM (init := found) fun found used => do
    let some (.thmInfo cited) := env.find? used | return found
    if (privateToUserName used).isInternalDetail then return ← premises used found
    let isPlumbing := used.components.any [`Lean, `Internal, `Linear, `ToInt, `Simproc, `noConfusion_of_Nat].contains
      || cited.type.getUsedConstants.all logic.contains || isClass env cited.type.getForallBody.getAppFn.constName
    return if isWritten env used && !isPlumbing && !isReservedName env used
      && !["inj", "injEq"].contains used.getString! then found.insert used else found

def main (modules : List String) : IO Unit := do
  initSearchPath (← findSysroot)
  unsafe enableInitializersExecution
  let env ← importModules (modules.toArray.map ({ module := ·.toName })) {} (loadExts := true)
  discard <| Core.CoreM.toIO (ctx := { fileName := "", fileMap := default, maxHeartbeats := 0 }) (s := { env }) do
    for module in modules do
      for info in env.header.moduleData[(env.getModuleIdx? module.toName).get!.toNat]!.constants do
        let (.thmInfo _, some ranges) := (info, declRangeExt.find? env info.name) | continue
        if info.name.isInternalDetail || Linter.isDeprecated env info.name then continue
        IO.println <| Json.compress <| Json.mkObj [("module", module), ("name", toJson info.name),
          ("at", toJson [ranges.selectionRange.pos.line, ranges.selectionRange.pos.column]),
          ("last", toJson ranges.range.endPos.line), ("premises", toJson (← premises info.name).toArray)]
