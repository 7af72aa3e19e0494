import Theorymill.Query

/-! The structure of a source, and what a compiled theory assumes. -/

open Lean Elab Meta

namespace Theorymill.Outline

private def display (term : Expr) : MetaM String :=
  withOptions (·.setBool `pp.funBinderTypes true) do return (← ppExpr term).pretty 1000

/-- Each command with its extent in bytes, what it declares and where its proof starts. -/
def outline : Query := fun source _ => Command.liftTermElabM do
  let env ← getEnv
  let mut written := #[]
  for info in newConstants source.start.env env do
    if let some ranges := declRangeExt.find? env info.name then
      written := written.push (source.input.fileMap.ofPosition ranges.selectionRange.pos, info)
  written := written.qsort (·.1 < ·.1)
  let commands ← (source.steps.filter (!Parser.isTerminalCommand ·.stx)).mapM fun step => do
    let (start, stop) := (step.stx.getPos?.getD 0, step.stx.getTailPos?.getD 0)
    let own := (written.filter fun (position, _) => start ≤ position && position < stop).map (·.2)
    let theorems ← (own.filter (· matches .thmInfo _)).mapM fun info =>
      return Json.mkObj [("name", info.name.toString), ("statement", ← display info.type),
        ("doc", (← findDocString? env info.name).getD "")]
    let part (kinds : List Name) :=
      toJson <| (step.stx.find? (kinds.contains ·.getKind)).bind (·.getPos?.map (·.byteIdx))
    return Json.mkObj [
      ("start", toJson start.byteIdx), ("stop", toJson stop.byteIdx),
      ("proof", part [``Parser.Command.declValSimple, ``Parser.Command.declValEqns]),
      ("modifiers", part [``Parser.Command.declModifiers, ``Parser.Command.theorem, `lemma]),
      ("names", toJson (own.map (·.name.toString))), ("theorems", .arr theorems),
      ("scopes", toJson (step.after.state.scopes.dropLast.map (·.header))),
      ("universes", toJson (step.after.state.scopes.head!.levelNames.map toString))]
  return .arr commands

/-- The `open` commands that make a later file read as the theory's own text does. -/
private partial def openings (input : Parser.InputContext) (env : Environment)
    (parser : Parser.ModuleParserState) (scopes : List Name := []) (found : Array String := #[]) :
    Array String :=
  let (stx, parser, _) := Parser.parseCommand input { env, options := {} } parser {}
  let here := scopes.headD .anonymous
  let text := ((stx.getSubstring? false false).map (·.toString)).getD ""
  if Parser.isTerminalCommand stx then found
  else if stx.isOfKind ``Parser.Command.namespace then
    let inner := here ++ stx[1].getId
    openings input env parser (inner :: scopes) (found.push s!"open {inner}")
  else if stx.isOfKind ``Parser.Command.section then openings input env parser (here :: scopes) found
  else if stx.isOfKind ``Parser.Command.end then openings input env parser scopes.tail found
  else if stx.isOfKind ``Parser.Command.open then openings input env parser scopes (found.push text)
  else openings input env parser scopes found

/-- For a class with laws, or a structure with laws over a carrier, the statement that nothing
satisfies them. Any other structure may well be meant to be empty. -/
private def emptiness (info : ConstantInfo) : MetaM (Option String) := do
  let env ← getEnv
  unless isStructure env info.name do return none
  let shape := (getStructureCtor env info.name).type
  -- A carrier in `Sort 0` would be a proposition.
  let levels := info.levelParams.map fun level =>
    if (shape.find? (· == .sort (.param level))).isSome then Level.ofNat 1 else Level.zero
  forallTelescope (info.instantiateTypeLevelParams levels) fun parameters sort => do
    let constructor ← inferType (mkAppN (mkConst (getStructureCtor env info.name).name levels) parameters)
    let hasLaws ← forallTelescope constructor fun fields _ => fields.anyM (isProof ·)
    let hasCarrier ← forallTelescope constructor fun fields _ => (parameters ++ fields).anyM (isType ·)
    unless hasLaws && (isClass env info.name || hasCarrier && !sort.isProp) do return none
    let kind := if isClass env info.name then BinderInfo.instImplicit else .default
    withLocalDecl `model kind (mkAppN (mkConst info.name levels) parameters) fun model => do
      display (← mkForallFVars (parameters.push model) (mkConst ``False))

/-- Runs after the import of a theory: `modules` are the user's own, and `source` is its text. -/
def survey : Query := fun _ arguments => do
  let env ← getEnv
  let modules := (← argument (Array String) arguments "modules").map (·.toName)
  let own := modules.flatMap fun module =>
    ((env.getModuleIdx? module).map (env.header.moduleData[·.toNat]!.constants)).getD #[]
  let sorried := own.filter fun info =>
    info.type.hasSorry || (info.value? (allowOpaque := true)).any (·.hasSorry)
  -- `native_decide` and its like add axioms that nobody wrote.
  let axioms := own.filter fun info =>
    info matches .axiomInfo _ && !(privateToUserName info.name).isInternalDetail
  let input := Parser.mkInputContext (← argument String arguments "source") "Theory.lean"
  let (_, parser, _) ← Parser.parseHeader input
  let names (infos : Array ConstantInfo) := toJson (infos.map (privateToUserName ·.name |>.toString))
  return Json.mkObj [
    ("sorried", names sorried), ("axioms", toJson (axioms.map (·.name.toString))),
    ("openings", toJson (openings input env parser)),
    ("emptiness", toJson (← Command.liftTermElabM (own.filterMapM (emptiness ·))))]

def queries : List (String × Query) := [("outline", outline), ("survey", survey)]

end Theorymill.Outline
