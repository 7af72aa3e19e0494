import Lean

/-! Elaborates a source one command at a time, as `lean` does, and keeps each command's result. -/

open Lean Elab

namespace Theorymill

/-- A project's `leanOptions`, and the native code of its libraries. -/
structure Settings where
  options : Array (String × String)
  dynlibs : Array String
  deriving FromJson

/-- A point in a file from which elaboration can go on. -/
structure Point where
  state : Command.State
  parser : Parser.ModuleParserState := {}

/-- One command and what came of it. `after.state.messages` holds this command's alone. -/
structure Step where
  stx : Syntax
  before : Command.State
  after : Point

def initializeLean : IO Unit := do
  initSearchPath (← findSysroot)
  unsafe enableInitializersExecution

/-- Import what the header of `input` asks for. A failure is among the state's messages. -/
def loadHeader (input : Parser.InputContext) (module : Name) (settings : Settings) : IO Point := do
  for path in settings.dynlibs do loadDynlib path
  let (header, parser, messages) ← Parser.parseHeader input
  unsafe enableInitializersExecution
  let (env, messages) ← processHeader header {} messages input (trustLevel := 1024)
    (leakEnv := true) (mainModule := module)
  let written := settings.options.foldl (init := ({} : Options)) fun options (name, value) =>
    options.set name.toName value
  let options ← if messages.hasErrors then pure {} else Language.Lean.reparseOptions written
  -- As Lake does: matchers are shared differently without it.
  let options := Elab.async.setIfNotSet options true
  let state := Command.mkState env messages options
  return { state := { state with infoState.enabled := false }, parser }

def errorAt (input : Parser.InputContext) (stx : Syntax) (text : String) : Message :=
  { fileName := input.fileName, pos := input.fileMap.toPosition (stx.getPos?.getD 0), data := text }

/-- Run `action` as a command would be run. What it prints or throws becomes a message. -/
def runCommand (input : Parser.InputContext) (point : Point) (cancel : IO.CancelToken)
    (action : Command.CommandElabM Unit) : IO Command.State := do
  let state ← IO.mkRef { point.state with messages := {}, traceState := {}, snapshotTasks := #[] }
  let context : Command.Context := {
    fileName := input.fileName, fileMap := input.fileMap, cmdPos := point.parser.pos
    snap? := none, cancelTk? := some cancel }
  let (printed, result) ← IO.FS.withIsolatedStreams <|
    EIO.toBaseIO (Command.withLoggingExceptions action context state)
  let state ← state.get
  let note (severity : MessageSeverity) (data : MessageData) : Message :=
    { fileName := input.fileName, pos := input.fileMap.toPosition point.parser.pos, severity, data }
  let mut messages := state.messages
  unless printed.isEmpty do messages := messages.add (note .information printed)
  if let .error exception := result then
    messages := messages.add (note .error exception.toMessageData)
  return { state with messages }

/-- How `elaborate` treats each command. -/
structure Hooks where
  cancel : IO.CancelToken
  /-- Why a command may not be run. It is then reported as an error, and skipped. -/
  refuse : Syntax → Option (Syntax × String) := fun _ => none
  /-- Whether to keep a command's info tree. -/
  inform : Syntax → Bool := fun _ => false
  /-- An earlier result for the command with this index, if it is still valid. -/
  reuse : Nat → Syntax → Option Step := fun _ _ => none
  done : Step → IO Unit := fun _ => pure ()

/-- Elaborate to the end of the file or to `#exit`. Proofs may still be running on return. -/
partial def elaborate (input : Parser.InputContext) (point : Point) (hooks : Hooks)
    (steps : Array Step := #[]) : IO (Array Step) := do
  let scope := point.state.scopes.head!
  let (stx, parser, parsing) := Parser.parseCommand input
    { env := point.state.env, options := scope.opts, currNamespace := scope.currNamespace,
      openDecls := scope.openDecls } point.parser {}
  let old? := if parsing.hasErrors then none else hooks.reuse steps.size stx
  let state ← match old?, hooks.refuse stx with
    | some old, _ => pure old.after.state
    | none, some (part, reason) =>
      pure { point.state with messages := parsing.add (errorAt input part reason)
                              snapshotTasks := #[], infoState := { enabled := false } }
    | none, none => do
      let start := { point with state.infoState := { enabled := hooks.inform stx } }
      let state ← runCommand input start hooks.cancel (Command.elabCommandTopLevel stx)
      pure { state with messages := parsing ++ state.messages }
  let step : Step := { stx, before := point.state, after := { state, parser } }
  hooks.done step
  let steps := steps.push step
  if Parser.isTerminalCommand stx || (← hooks.cancel.isSet) then return steps
  let hooks := if old?.isSome then hooks else { hooks with reuse := fun _ _ => none }
  elaborate input step.after hooks steps

/-- All messages of a command, once its proofs and kernel checks have ended. -/
def messagesOf (state : Command.State) : Array Message := Id.run do
  let mut messages := state.messages.toArray
  for task in state.snapshotTasks do
    for snapshot in task.get.getAll do
      messages := messages ++ snapshot.diagnostics.msgLog.toArray
  return messages.filter (!·.isSilent)

/-- The state after `steps`, without what only the last command needed. -/
def finalState (start : Command.State) (steps : Array Step) : Command.State :=
  { (steps.back?.map (·.after.state)).getD start with
    messages := {}, snapshotTasks := #[], traceState := {}, infoState := { enabled := false } }

/-- The constants that `after` has beyond `before`, an earlier state of the same file. -/
def newConstants (before after : Environment) : Array ConstantInfo :=
  let old := before.constants.map₂
  after.constants.map₂.foldl (init := #[]) fun found name info =>
    if old.contains name then found else found.push info

end Theorymill
