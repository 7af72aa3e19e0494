import Theorymill.Retrieval.Rank

/-! Finds declarations, imported or not, by words of their names, by patterns in their types and by
goal. It borrows those that are not imported, so its environment must be dropped afterwards. -/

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

/-- Lets `stx` name constants that are not imported. -/
partial def borrowNames (stx : Syntax) : CoreM Unit := do
  if stx.isIdent && !stx.getId.isAtomic then discard (borrow stx.getId)
  stx.getArgs.forM borrowNames

def readPattern (stx : Syntax) : TermElabM Pattern := do
  borrowNames stx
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

/-- `before` is the file's own environment, with nothing borrowed. -/
def describe (before : Environment) (name : Name) : MetaM Json := do
  let isImported := before.contains name
  let module ← if isImported then pure ((before.getModuleIdxFor? name).map (before.header.moduleNames[·.toNat]!))
    else (homeOf · name) <$> shards
  let value := (← getConstInfo name).value? (allowOpaque := true)
  return Json.mkObj [
    ("signature", (← PrettyPrinter.ppSignature name).fmt.pretty 200),
    ("module", toJson module), ("imported", isImported), ("sorried", value.any (·.hasSorry)),
    ("doc", toJson (← findDocString? before name))]

structure Request where
  words : Array String
  patterns : Array Pattern
  goal : Option Expr
  /-- If given, only these, and in this order unless there is a goal. -/
  among : Option (Array Name)
  limit : Nat

private def mostBorrowed := 30

/-- A sorried theorem is left out: it would be the best for its own goal. -/
private def forGoal (before : Environment) (goal : Expr) : MetaM (Array Name) := do
  let need ← forallTelescope goal fun _ target => Need.of target
  for entry in need.candidates (!before.contains ·.name) mostBorrowed do
    discard (borrow entry.name)
  premises goal 400 fun name =>
    (before.getModuleIdxFor? name).isNone && ((before.find? name).bind (·.value? (allowOpaque := true))).any (·.hasSorry)

/-- The file's own, then the imported, then the others; of each the simplest or shortest first. -/
private def candidates (before : Environment) (request : Request) : MetaM (Array Name) := do
  let shards ← shards
  let keys := (request.patterns.flatMap (·.constants)).map Key.mentions
  let pairs := request.words.foldl (· ||| pairsIn ·) 0
  let isWanted (entry : Entry) := entry.pairs &&& pairs == pairs && keys.all entry.constants.contains
    && request.words.all fun word => (entry.lowerName.splitOn word).length > 1
  let here := ((declaredHere before).map (Entry.of .anonymous)).filter isWanted
  let ranked ← request.goal.mapM (forGoal before)
  if let some names := (ranked.map (·.filter fun it => request.among.all (·.contains it))) <|> request.among then
    return names.filter fun name => here.any (·.name == name) || (entriesWith shards (.declares name)).any isWanted
  let indexed : Array Entry := match (keys.qsort (frequency shards · < frequency shards ·))[0]? with
    | some rarest => (entriesWith shards rarest).filter isWanted
    | none => shards.flatMap fun (it : Shard) => it.entries.filter isWanted
  let size (entry : Entry) := entry.lowerName.utf8ByteSize + if keys.isEmpty then 0 else 10 * entry.depth
  let (imported, others) := indexed.partition (before.contains ·.name)
  return #[here, imported, others].flatMap fun it => (it.toList.mergeSort (size · ≤ size ·)).toArray.map (·.name)

def search (before : Environment) (request : Request) : MetaM (Array Json) := do
  let mut (found, seen) := (#[], NameSet.empty)
  for name in ← candidates before request do
    if found.size ≥ request.limit then break
    Core.checkInterrupted
    if seen.contains name || Linter.isDeprecated before name then continue
    seen := seen.insert name
    if ← withCurrHeartbeats (borrow name) <&&> do fits request.patterns (← getConstInfo name).type then
      try found := found.push (← withCurrHeartbeats (describe before name)) catch _ => continue
  return found

end Theorymill.Retrieval
