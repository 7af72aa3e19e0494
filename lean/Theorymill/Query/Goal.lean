import Theorymill.Auto.Refute
import Theorymill.Holes
import Theorymill.Query

/-! A theorem's goal and premises, for the symbolic prover. A goal is named by a `sorry` of the
source and a path from it: tactics, each with the index of the goal to go on with. -/

open Lean Elab Meta

namespace Theorymill.Goal

open FirstOrder

private def constantNamed (source : Elaborated) (name : String) : CoreM ConstantInfo := do
  let some info := (newConstants source.start.env (← getEnv)).find? (·.name.toString == name)
    | throwError "There is no theorem `{name}`."
  return info

private def span (stx : Syntax) : Nat × Nat :=
  ((stx.getPos?.getD 0).byteIdx, (stx.getTailPos?.getD 0).byteIdx)

/-- The least levels at which the types of `info` are types rather than propositions. -/
private def leastLevels (info : ConstantInfo) : List Nat :=
  info.levelParams.map fun u => if (info.type.find? (· == .sort (.param u))).isSome then 1 else 0

/-- Where a theorem's proof and its holes stand in the source, in bytes. -/
def locate : Query := fun source arguments => Command.liftCoreM do
  let info ← constantNamed source (← argument String arguments "theorem")
  let some ranges ← findDeclarationRanges? info.name | throwError "`{info.name}` has no source."
  let start := (source.input.fileMap.ofPosition ranges.selectionRange.pos).byteIdx
  let some step := source.steps.find? fun it => start < (span it.stx).2 | throwError "no command"
  let kinds := [``Parser.Command.declValSimple, ``Parser.Command.declValEqns,
    ``Parser.Command.whereStructInst]
  let some proof := step.stx.find? fun it => kinds.contains it.getKind && start < (span it).1
    | throwError "`{info.name}` has no proof."
  let holes := (← step.holes).filter fun it =>
    (span proof).1 ≤ (span it.stx).1 && (span it.stx).2 ≤ (span proof).2
  let name := privateToUserName info.name
  let inside := step.before.scopes.head!.currNamespace
  let selection ← argument Selection arguments "selection"
  return Json.mkObj [
    ("proof", toJson (span proof)), ("end", toJson (span step.stx).2),
    ("holes", toJson (holes.map fun it => (span it.stx, it.stx.isOfKind ``Parser.Term.sorry))),
    ("name", (if inside.isPrefixOf name then name.replacePrefix inside .anonymous
      else `_root_ ++ name).toString),
    ("private", isPrivateName info.name), ("levels", toJson (leastLevels info)),
    ("permitted", toJson ((selection.permits (← getEnv) info.name).run' {}).run)]

private def runTactic (goal : MVarId) (text : String) : TermElabM (List MVarId) := do
  let stx ← ofExcept (Parser.runParserCategory (← getEnv) `tactic s!"(\n{text})")
  let goals ← Term.withoutErrToSorry <| Tactic.run goal <| Tactic.withoutRecover do
    Tactic.evalTactic stx
    Term.synthesizeSyntheticMVarsNoPostponing
  if (← Core.getMessageLog).hasErrors then throwError "The tactic failed."
  return goals

/-- `none` if `action` fails or takes more than `heartbeats`. Nothing that it does is kept. -/
private def bounded (heartbeats : Nat) (action : TermElabM α) : TermElabM (Option α) := do
  let before ← Term.saveState
  let result ← withTheReader Core.Context ({ · with maxHeartbeats := heartbeats * 1000 }) <|
    withCurrHeartbeats <| tryCatchRuntimeEx (some <$> action) fun _ => pure none
  before.restore
  return result

/-- Run `action` on the goals at the end of the path. The answer is `null` if the path fails. -/
private def atGoal (action : Json → List MVarId → TermElabM Json) : Query := fun source arguments =>
  Command.liftTermElabM do
    let position ← argument Nat arguments "hole"
    let some step := source.steps.find? fun it => position < (span it.stx).2 | return .null
    let some hole := (← step.holes).find? fun it => (span it.stx).1 == position | return .null
    let { env, mctx, options, currNamespace, openDecls, .. } := hole.context
    setEnv env.unlockAsync
    setMCtx mctx
    setNGen { namePrefix := `_symbolic }
    withTheReader Core.Context ({ · with options, currNamespace, openDecls }) do
      Term.withDeclName `_symbolic do
        toJson <$> bounded 200000 do
          -- The hole itself was closed by its `sorry`, perhaps with a delay.
          let mut goals := [← hole.goal.withContext do
            return (← mkFreshExprSyntheticOpaqueMVar (← hole.goal.getType)).mvarId!]
          for (tactic, index) in ← argument (Array (String × Nat)) arguments "path" do
            goals := (← runTactic goals.head! tactic).drop index
            if goals.isEmpty then return Json.mkObj [("count", 0)]
          action arguments goals

/-- The first goal after its opening tactics: in first-order form, with premises and moves. -/
def goal : Query := atGoal fun arguments goals => do
  let selection ← argument Selection arguments "selection"
  let opening ← Moves.opening goals.head!
  let goal ← opening.foldlM (init := goals.head!) fun goal text =>
    return (← runTactic goal text).head!
  goal.withContext do
    let target ← instantiateMVars (← goal.getType)
    let (inductions, splits) ← Moves.inductions goal
    let read : M _ := do
      let formula ← attempt (formula target)
      let (premises, definitions) ← premises target selection
      return [("formula", toJson formula), ("premises", toJson premises),
        ("definitions", toJson (← definitions.mapM (shortName ·))), ("vocabulary", ← vocabulary)]
    return Json.mkObj <| (← read.go) ++ [
      ("count", toJson goals.length), ("opening", toJson opening),
      ("target", toJson (← display target)), ("safe", toJson (← Moves.safe goal)),
      ("locals", toJson ((← visibleLocals).map (·.userName.toString))),
      ("notations", toJson (← (← Moves.notations goal).mapM (shortName ·))),
      ("inductions", toJson inductions), ("splits", toJson splits)]

/-- The first of the tactics that closes the goal, what it said, and the constants it used. -/
def close : Query := atGoal fun arguments goals => do
  let selection ← argument Selection arguments "selection"
  let goal := goals.head!
  let tactics ← argument (Array (String × Nat)) arguments "tactics"
  for (tactic, heartbeats) in tactics, index in [0:tactics.size] do
    let before ← getEnv
    let found ← bounded heartbeats do
      guard (← runTactic goal tactic).isEmpty
      let proof ← instantiateMVars (.mvar goal)
      let env ← getEnv
      -- `grind` and `omega` keep their work in lemmas of their own.
      let used := proof.getUsedConstants.flatMap fun name => #[name] ++
        if before.contains name then #[] else ((env.find? name).map
          (·.getUsedConstantsAsSet.toArray)).getD #[]
      guard (!proof.hasExprMVar && ((used.allM (selection.permits env)).run' {}).run)
      let said ← (← Core.getMessageLog).toArray.mapM (·.data.toString)
      return Json.mkObj [("index", toJson index), ("said", toJson said),
        ("used", toJson (used.map toString))]
    if let some found := found then return found
  return .null

/-- What a finite model of a theorem's binders must supply, and a counterexample among values. -/
def refute : Query := fun source arguments => Command.liftTermElabM do
  let info ← constantNamed source (← argument String arguments "theorem")
  let statement := info.instantiateTypeLevelParams ((leastLevels info).map Level.ofNat)
  let tries ← argument Nat arguments "tries"
  let found ← bounded (tries * 100) (Refute.counterexample statement tries)
  return Json.mkObj [("counterexample", toJson found.join),
    ("recipe", toJson (← bounded 20000 (Refute.recipe statement).go))]

def queries : List (String × Query) :=
  [("locate", locate), ("goal", goal), ("close", close), ("refute", refute)]

end Theorymill.Goal
