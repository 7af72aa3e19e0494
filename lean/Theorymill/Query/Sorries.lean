import Theorymill.Holes
import Theorymill.Own
import Theorymill.Plain
import Theorymill.Query

/-! Where the sorries of a file stand and what rests on them, and a screen for what fills them. -/

open Lean Elab Meta

namespace Theorymill.Sorries

private def span (stx : Syntax) : Nat × Nat :=
  ((stx.getPos?.getD 0).byteIdx, (stx.getTailPos?.getD 0).byteIdx)

private def within (span : Nat × Nat) (position : Nat) : Bool :=
  span.1 ≤ position && position < span.2

private def hasSorry (info : ConstantInfo) : Bool :=
  info.type.hasSorry || (info.value? (allowOpaque := true)).any (·.hasSorry)

/-- The sorried constants and the axioms of the user's imported modules. A `module` sees no proof of
what it imports, so there a theorem that rests on a `sorry` stands for the one that has it. -/
def imported : Query := fun _ _ => do
  let env ← getEnv
  let mut (sorried, axioms) := (#[], #[])
  for info in ownConstants env do
    if (env.getModuleIdxFor? info.name).isNone then continue
    if isAxiom env info.name then
      unless (privateToUserName info.name).isInternalDetail do axioms := axioms.push info.name
    else if ← pure (hasSorry info) <||> pure (info matches .axiomInfo _)
        <&&> (·.contains ``sorryAx) <$> collectAxioms info.name then
      sorried := sorried.push info.name
  return toJson (sorried.map toString, axioms.map toString)

/-- The nearest constants of `sorried` that `name` reaches. -/
private partial def reached (env : Environment) (sorried : NameSet) (follows : Name → Bool)
    (name : Name) : StateM (NameMap (Array Name)) (Array Name) := do
  if let some known := (← get).find? name then return known
  modify (·.insert name #[])
  let mut found := #[]
  for used in ((env.find? name).map (·.getUsedConstantsAsSet.toArray)).getD #[] do
    let below ← if sorried.contains used then pure #[used]
      else if follows used then reached env sorried follows used else pure #[]
    found := found ++ below.filter (!found.contains ·)
  modify (·.insert name found)
  return found

/-- The declaration that `name` is, or was made for. -/
private def ownerOf (written : NameMap Name) (name : Name) : Option Name :=
  go (privateToUserName name)
where go : Name → Option Name
  | .anonymous => none
  | name@(.str before _) | name@(.num before _) => written.find? name <|> go before

private def kindOf (env : Environment) (info : ConstantInfo) : String :=
  if info.isUnsafe || info.isPartial || env.isProjectionFn info.name then "other"
  else match info with
    | .thmInfo _ => "theorem" | .defnInfo _ => "definition" | .axiomInfo _ => "axiom"
    | _ => "other"

/-- For an `example`: its text up to the keyword, and the section's variables. -/
private def exampleOf (step : Step) : Json := Id.run do
  let isExample (stx : Syntax) :=
    stx.isOfKind ``Parser.Command.declaration && stx[1].isOfKind ``Parser.Command.example
  let some found := step.stx.find? isExample | return .null
  let binders := step.before.scopes.head!.varDecls.flatMap (·.raw[1].getArgs)
  let variables := (binders.filter (·.isIdent)).map (·.getId.toString)
  return toJson (((span found).1, (span found[1][0]).2), variables)

/-- Each command, with its declarations, its holes, and the sorried constants that it reaches.
Positions count bytes. -/
def sorries : Query := fun source arguments => Command.liftTermElabM do
  let env ← getEnv
  let added := newConstants source.start.env env
  let offset (position : Position) := (source.input.fileMap.ofPosition position).byteIdx
  let written := added.filterMap fun info => (declRangeExt.find? env info.name).map fun it =>
    (info, offset it.selectionRange.pos, offset it.range.pos, offset it.range.endPos)
  let written := written.qsort (·.2.1 < ·.2.1)
  let names := written.foldl (init := {}) fun (names : NameMap Name) (info, _) =>
    names.insert (privateToUserName info.name) info.name
  let here := (added.filter hasSorry).map (·.name)
  let earlier := (← argument (Array String) arguments "imported").map (·.toName)
  let sorried := (here ++ earlier).foldl NameSet.insert {}
  let follows (name : Name) :=
    if earlier.isEmpty then (env.getModuleIdxFor? name).isNone else isOwn env name
  let mut (commands, memory) := (#[], ({} : NameMap (Array Name)))
  for step in source.steps.filter (!Parser.isTerminalCommand ·.stx) do
    let own := written.filter (within (span step.stx) ·.2.1)
    let parts (name : Name) := here.filter (ownerOf names · == name)
    let inner := own.flatMap (parts ·.1.name)
    let (rests, known) :=
      ((own.map (·.1.name) ++ inner).flatMapM (reached env sorried follows)).run memory
    memory := known
    let holes ← (← step.holes).mapM fun hole => do
      let isProof ← hole.context.runMetaM {} <| hole.goal.withContext do
        isProp (← instantiateMVars (← hole.goal.getType))
      return toJson (span hole.stx, hole.stx.isOfKind ``Parser.Term.sorry, isProof)
    let declared := own.map fun (info, _, range) => Json.mkObj [
      ("name", info.name.toString), ("kind", kindOf env info), ("span", toJson range),
      ("sorried", toJson ((parts info.name).map toString)),
      -- A `sorry` holds its position, which is no part of the statement.
      ("statement", toJson (if info.type.hasSorry then 0 else info.type.hash.toNat))]
    commands := commands.push <| Json.mkObj [
      ("span", toJson (span step.stx)), ("declared", .arr declared), ("holes", .arr holes),
      ("rests", toJson ((rests.filter (!inner.contains ·)).map toString)),
      ("example", exampleOf step)]
  return .arr commands

private partial def objection (foreign : Syntax → Bool) (stx : Syntax) : Option (Syntax × String) :=
  if foreign stx then Plain.refuseTerm stx else stx.getArgs.findSome? (objection foreign)

/-- Why `text`, which begins with the source, may not stand in a user's file. What starts in one of
the `spans` must be plain, and is not run otherwise. If they are to be `contained`, the commands in
each may not change how later text reads. -/
def screen : Query := fun source arguments => do
  let input := Parser.mkInputContext (← argument String arguments "text") "Solution.lean"
  let spans ← argument (Array (Nat × Nat)) arguments "spans"
  let foreign (stx : Syntax) := stx.getPos?.any fun start => spans.any (within · start.byteIdx)
  let refuse (stx : Syntax) := if foreign stx then Plain.refuse stx else objection foreign stx
  let start := { state := ← get, parser := { pos := ⟨source.input.fileMap.source.utf8ByteSize⟩ } }
  let cancel ← (← read).cancelTk?.getDM IO.CancelToken.new
  let steps ← elaborate input start { cancel, refuse }
  for message in steps.flatMap (messagesOf ·.after.state) do
    if message.severity matches .error then return toJson (← message.data.toString)
  for each in if ← argument Bool arguments "contained" then spans else #[] do
    let inside := steps.filter fun step => within each (span step.stx).1
    let (some first, some last) := (inside[0]?, inside.back?) | continue
    if let some reason := Plain.lingering first.before last.after.state then return toJson reason
  return ""

def queries : List (String × Query) :=
  [("imported", imported), ("sorries", sorries), ("screen", screen)]

end Theorymill.Sorries
