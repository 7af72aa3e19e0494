import Theorymill.Auto.Recipe
import Theorymill.Conjecture.Laws
import Theorymill.Holes
import Theorymill.Query
import Theorymill.Search.Refute

/-! A theorem's goal and premises, for the symbolic prover. A goal is named by a `sorry` of the
source and a path from it: tactics, each with the index of the goal to go on with. -/

open Lean Elab Meta

namespace Theorymill.Goal

open FirstOrder Search

private def constantNamed (source : Elaborated) (name : String) : CoreM ConstantInfo := do
  let some info := (newConstants source.start.env (← getEnv)).find? (·.name.toString == name)
    | throwError "There is no theorem `{name}`."
  return info

private def span (stx : Syntax) : Nat × Nat :=
  ((stx.getPos?.getD 0).byteIdx, (stx.getTailPos?.getD 0).byteIdx)

/-- The least levels at which the types of `info` are types rather than propositions. -/
private def leastLevels (info : ConstantInfo) : List Nat :=
  info.levelParams.map fun u => if (info.type.find? (· == .sort (.param u))).isSome then 1 else 0

/-- Whether it speaks of operations and laws alone, and of no data or derivations. -/
private def isAbstract (env : Environment) (statement : Expr) : Bool :=
  let mentioned := statement.getUsedConstants
  (reachable env mentioned ++ mentioned).all fun name => !(isInductiveCore env name) || isClass env name
    || isStructure env name && (isOwn env name || [``And, ``Iff].contains name)
    || [``Eq, ``Or, ``Exists, ``True, ``False].contains name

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
    ("abstract", isAbstract (← getEnv) info.type),
    ("permitted", toJson ((selection.permits (← getEnv) info.name).run' {}).run)]

/-- Run `action` on the goals at the end of the path. The answer is `null` if the path fails. -/
def atGoal (action : Json → List MVarId → TermElabM Json) : Query := fun source arguments =>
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
        toJson <$> bounded 0 do
          -- The hole itself was closed by its `sorry`, perhaps with a delay.
          let mut goals := [← hole.goal.withContext do
            return (← mkFreshExprSyntheticOpaqueMVar (← hole.goal.getType)).mvarId!]
          for (tactic, index) in ← argument (Array (String × Nat)) arguments "path" do
            goals := (← runTactic goals.head! tactic).drop index
            if goals.isEmpty then return Json.mkObj [("count", 0)]
          action arguments goals

/-- A step that loses nothing, and of which each goal is first-order if this one is. -/
private def safe (goal : MVarId) : SearchM (Option Move) := goal.withContext do
  if let some move ← introduction goal then return move
  for h in ← hypotheses do
    let type ← unfolded h.type
    if type.isAppOf ``Or then return some { tactic := s!"rcases {h.userName} with {h.userName} | {h.userName}" }
    if let some move ← destruction h then return move
  division goal

/-- The first goal after its opening tactics, in first-order form and with its premises. -/
def goal : Query := atGoal fun arguments goals => do
  let selection ← argument Selection arguments "selection"
  let mut (goal, opening) := (goals.head!, #[])
  for step in [namingAll, (introduction · false)] do
    let some move ← step goal | continue
    (goal, opening) := ((← runTactic goal move.tactic).head!, opening.push move.tactic)
  let (safe, _) ← (safe goal).go selection 0 1000
  let opened := goal
  opened.withContext do
    let target ← instantiateMVars (← opened.getType)
    let read : M _ := do
      let formula ← attempt (translate target)
      let premises ← premises target selection
      return [("formula", toJson formula), ("premises", toJson premises), ("vocabulary", ← vocabulary)]
    return Json.mkObj <| (← read.go) ++ [
      ("count", toJson goals.length), ("opening", toJson opening),
      ("target", toJson (← display target)), ("safe", toJson (safe.map (·.tactic))),
      ("locals", toJson ((← visibleLocals).map (·.userName.toString)))]

private def searching (arguments : Json) (action : OptionT SearchM Proof) : TermElabM Json := do
  let (proof, notes) ← action.run.go (← argument Selection arguments "selection")
    (← argument Nat arguments "level") (← argument Nat arguments "heartbeats") (Conjecture.lemmasAbout · ·)
  return Json.mkObj [("lines", toJson (proof.map (·.lines))), ("notes", toJson notes)]

/-- The lines of a proof of the goal, if the search finds one, and what it tried. -/
def prove : Query := atGoal fun arguments goals => searching arguments (search goals.head!)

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
      let some used ← constantsOf selection before proof | failure
      guard !proof.hasExprMVar
      let said ← (← Core.getMessageLog).toArray.mapM (·.data.toString)
      return Json.mkObj [("index", toJson index), ("said", toJson said),
        ("used", toJson (used.map toString))]
    if let some found := found then return found
  return .null

private def statementOf (source : Elaborated) (arguments : Json) : MetaM Expr := do
  let info ← constantNamed source (← argument String arguments "theorem")
  return info.instantiateTypeLevelParams ((leastLevels info).map Level.ofNat)

/-- The lines that get `False` from `h`, the theorem's statement, if some values refute it. -/
def refute : Query := fun source arguments => Command.liftTermElabM do
  let statement ← statementOf source arguments
  withOptions (Elab.async.set · false) <| Term.withDeclName `_symbolic do
    let fails ← IO.mkRef false
    let found ← searching arguments (refutation statement (← argument Nat arguments "testing") fails)
    return found.setObjVal! "fails" (← fails.get)

/-- What a finite model of a theorem's binders must supply. -/
def recipe : Query := fun source arguments => Command.liftTermElabM do
  toJson <$> bounded 20000 (FirstOrder.recipe (← statementOf source arguments)).go

def queries : List (String × Query) := [("locate", locate), ("goal", goal), ("prove", prove),
  ("close", close), ("refute", refute), ("recipe", recipe)]

end Theorymill.Goal
