import Theorymill.Tools.Index

/-! Finds declarations by words of their names and by patterns in their types. -/

open Lean Elab Meta

namespace Theorymill.Retrieval

structure Pattern where
  /-- What a matching type must mention. Instances are left out: equal ones are spelt many ways. -/
  constants : Array Name
  /-- Each must match a subterm. A bare constant has none, an implication one for each side. -/
  shapes : Array AbstractMVarsResult

private def sides : Expr → Array Expr
  | .forallE _ premise rest _ => #[premise] ++ sides rest
  | other => #[other]

def readPattern (stx : Syntax) : TermElabM Pattern := do
  if stx.isIdent then
    return { constants := #[← realizeGlobalConstNoOverload stx], shapes := #[] }
  -- No default instances: they would make `_ + 0` a pattern about `Nat`.
  let term ← Term.withoutErrToSorry (Term.elabTerm stx none)
  Term.synthesizeSyntheticMVars (postpone := .yes)
  let term ← instantiateMVars term
  let constants ← term.getUsedConstants.filterM fun name => not <$> isInstance name
  if constants.isEmpty then
    throwError "The pattern names no constant. Write `List.length _`, not `_.length`."
  let closed := (sides term).filter fun side => !side.hasLooseBVars && side.getAppFn.isConst
  return { constants, shapes := ← closed.mapM (abstractMVars ·) }

private def occursIn (type : Expr) (shape : AbstractMVarsResult) : MetaM Bool := do
  let (_, _, outer) ← openAbstractMVarsResult shape
  let found ← IO.mkRef false
  forEachExpr' type fun part => do
    if part.toHeadIndex == outer.toHeadIndex && part.getAppNumArgs == outer.getAppNumArgs then
      -- Opened anew, so that its holes can stand for the variables that are bound here.
      let (_, _, wanted) ← openAbstractMVarsResult shape
      if ← withReducibleAndInstances (isDefEq wanted part) then found.set true
    return !(← found.get)
  found.get

private def fits (patterns : Array Pattern) (type : Expr) : MetaM Bool := do
  let used := type.getUsedConstants
  unless patterns.all (·.constants.all used.contains) do return false
  withCurrHeartbeats <| withoutModifyingState <| tryCatchRuntimeEx
    (patterns.allM (·.shapes.allM (occursIn type))) fun _ => pure false

def describe (name : Name) : MetaM Json := do
  let env ← getEnv
  let module := (env.getModuleIdxFor? name).map (env.header.moduleNames[·.toNat]!)
  let value := (← getConstInfo name).value? (allowOpaque := true)
  return Json.mkObj [
    ("signature", (← PrettyPrinter.ppSignature name).fmt.pretty 200),
    ("module", toJson module), ("sorried", value.any (·.hasSorry)),
    ("doc", toJson (← findDocString? env name))]

/-- The first `limit` matches: the file's own, then the simplest types or the shortest names. -/
def search (words : Array String) (patterns : Array Pattern) (limit : Nat) : MetaM (Array Json) := do
  let env ← getEnv
  let size (entry : Index.Entry) := entry.lowerName.utf8ByteSize
    + if patterns.isEmpty then 0 else 10 * entry.info.type.approxDepth.toNat
  let named (entries : Array Index.Entry) :=
    (entries.filter fun entry => words.all fun word => (entry.lowerName.splitOn word).length > 1)
      |>.toList.mergeSort (size · ≤ size ·)
  let own := env.constants.map₂.toArray.filterMap (Index.entry? ·.2)
  let mut found := #[]
  for entry in named own ++ named (← Index.candidates env (patterns.flatMap (·.constants))) do
    if found.size ≥ limit then break
    Core.checkInterrupted
    let name := entry.info.name
    if env.contains name && !Linter.isDeprecated env name && (← fits patterns entry.info.type) then
      found := found.push (← withCurrHeartbeats (describe name))
  return found

end Theorymill.Retrieval
