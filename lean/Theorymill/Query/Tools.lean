import Theorymill.Holes
import Theorymill.Plain
import Theorymill.Query
import Theorymill.Retrieval.Search

/-! The queries behind a prover's tools. None disturbs what the worker remembers of the file. -/

open Lean Elab Command

namespace Theorymill.Tools

/-- The state before the command on `line`; without one, before the `end`s that close the file. -/
private def stateAt (source : Elaborated) (arguments : Json) : IO Command.State := do
  let steps := match ← argument (Option Nat) arguments "line" with
    | some line => source.steps.takeWhile fun step =>
      (source.input.fileMap.toPosition (step.stx.getTailPos?.getD 0)).line < line
    | none => source.steps.popWhile fun step =>
      Parser.isTerminalCommand step.stx || step.stx.isOfKind ``Parser.Command.end
  return finalState source.start steps

private def parseTerm (text : String) (plain : Bool) : CoreM Syntax := do
  let stx ← ofExcept (Parser.runParserCategory (← getEnv) `term text)
  if plain then
    if let some (_, reason) := Plain.refuseTerm stx then throwError reason
  return stx

private def runTactic (hole : Hole) (block : String) (plain : Bool) : TermElabM (List MVarId) := do
  let stx ← parseTerm block plain
  unless stx.isOfKind ``Parser.Term.byTactic do throwError "This is not a sequence of tactics."
  Term.withoutErrToSorry <| Term.withSynthesize <|
    Tactic.run hole.goal (Tactic.withoutRecover (Tactic.evalTactic stx[1]))

/-- Bring in what Lean made for the statement or the proof so far, such as a matcher. -/
private partial def carryOver (after : Environment) (name : Name) : CoreM Unit := do
  if (← getEnv).contains name then return
  let some info := after.find? name | return
  info.getUsedConstantsAsSet.toArray.forM fun used => unless used == name do carryOver after used
  match info with
  | .defnInfo value => addDecl (.defnDecl value)
  | _ => addDecl (.axiomDecl ⟨info.toConstantVal, false⟩)
  if let some matcher := Meta.getMatcherInfoCore? after name then
    modifyEnv (Meta.Match.Extension.addMatcherInfo · name matcher)
    setReducibleAttribute name
  enableRealizationsForConst name

/-- The hole's own environment is the one after its command, where the theorem is there to cite. -/
private def enter (before : Environment) (hole : Hole) : MetaM Unit := do
  let context := hole.context
  setEnv (before.unlockAsync.setExporting context.env.isExporting)
  setMCtx context.mctx
  for opened in context.openDecls do
    if let .simple name _ := opened then activateScoped name
  let goal ← hole.goal.getDecl
  let terms := goal.lctx.foldl (init := #[goal.type]) fun terms it =>
    terms.push it.type ++ it.value?.toArray
  for term in terms do (← instantiateMVars term).getUsedConstants.forM (carryOver context.env ·)

/-- What `block`, a `by` block, does to the goal of `hole`. -/
private def outcome (before : Environment) (hole : Hole) (block : String) (plain : Bool) :
    TermElabM Json := do
  let context := hole.context
  -- Names that the proof around the hole cannot have used.
  setNGen { namePrefix := `_try }
  let inScope (core : Core.Context) := { core with
    currNamespace := context.currNamespace, openDecls := context.openDecls }
  withTheReader Core.Context inScope <| withOptions (fun _ => Elab.async.set context.options false) <|
    Term.withDeclName (context.parentDecl?.getD .anonymous ++ `_try) do
      enter before hole
      let goals ← tryCatchRuntimeEx (runTactic hole block plain) fun error => do
        logError error.toMessageData
        return []
      let messages := (← Core.getMessageLog).toArray
      Core.resetMessageLog
      let proof ← instantiateMVars (.mvar hole.goal)
      let locals := (← hole.goal.getDecl).lctx
      return Json.mkObj [
        ("goals", toJson (← goals.mapM fun goal => toString <$> Meta.ppGoal goal)),
        ("failed", messages.any (·.severity matches .error)),
        ("sorried", proof.hasSorry),
        ("unproved", toJson (← proof.getUsedConstants.filterM fun used =>
          pure (used != ``sorryAx) <&&> return (← collectAxioms used).contains ``sorryAx)),
        ("recursive", proof.hasAnyFVar fun used => (locals.find? used).any (·.isAuxDecl)),
        ("messages", toJson (← messages.mapM (·.data.toString)))]

def tactics : Query := fun source arguments => do
  let holes ← source.steps.flatMapM fun step => return (← step.holes).map (step.before.env, ·)
  let some (env, hole) := holes[← argument Nat arguments "hole"]?
    | throwError "There is no such `sorry`."
  let plain ← argument Bool arguments "plain"
  let before ← get
  .arr <$> (← argument (Array String) arguments "blocks").mapM fun block => do
    let result ← liftTermElabM (outcome env hole block plain)
    set before
    return result

/-- Elaborate commands as if they stood in the file. -/
def snippet : Query := fun source arguments => do
  let input := Parser.mkInputContext (← argument String arguments "code") "snippet"
  let refuse := if ← argument Bool arguments "plain" then Plain.refuse else fun _ => none
  let cancel ← (← read).cancelTk?.getDM IO.CancelToken.new
  let steps ← elaborate input { state := ← stateAt source arguments } { cancel, refuse }
  let messages := (steps.flatMap (messagesOf ·.after.state)).take 50
  return toJson (← messages.mapM (·.toString))

def search : Query := fun source arguments => do
  set (← stateAt source arguments)
  Retrieval.load (← argument _ arguments "shards")
  let (before, plain) := (← getEnv, ← argument Bool arguments "plain")
  runTermElabM fun _ => do
    let patterns ← (← argument (Array String) arguments "patterns").mapM fun text => do
      Retrieval.readPattern (← parseTerm text plain)
    let goal ← (← argument (Option String) arguments "goal").mapM fun text => do
      let stx ← parseTerm text plain
      Retrieval.borrowNames stx
      Term.withoutErrToSorry (Term.elabTermAndSynthesize stx (some (.sort .zero)))
    let among := (← argument (Option (Array String)) arguments "among").map (·.map (·.toName))
    .arr <$> Retrieval.search before
      { patterns, goal, among, words := ← argument _ arguments "words", limit := ← argument _ arguments "limit" }

/-- Where a declaration or an imported module is to be read. -/
def origin : Query := fun source arguments => do
  set (← stateAt source arguments)
  let name := (← argument String arguments "name").toName
  let isModule := (← getEnv).header.moduleNames.contains name
  liftTermElabM do
    let meanings := (← resolveGlobalName name).filter (·.2.isEmpty)
    let some (constant, _) := meanings.head? | do
      unless isModule do throwError "No declaration or imported module is named `{name}`."
      return Json.mkObj [("module", toJson name)]
    let lines := (← findDeclarationRanges? constant).map fun found =>
      [found.range.pos.line, found.range.endPos.line]
    return (← Retrieval.describe (← getEnv) constant).setObjVal! "lines" (toJson lines)

def queries : List (String × Query) :=
  [("tactics", tactics), ("snippet", snippet), ("search", search), ("origin", origin)]

end Theorymill.Tools
