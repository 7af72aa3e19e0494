import Theorymill.Holes
import Theorymill.Own
import Theorymill.Plain
import Theorymill.Reuse
import Theorymill.Query.Blueprint
import Theorymill.Query.Define
import Theorymill.Query.Freeze
import Theorymill.Query.Goal
import Theorymill.Query.Laws
import Theorymill.Query.Outline
import Theorymill.Query.Premises
import Theorymill.Query.Signature
import Theorymill.Query.Sorries
import Theorymill.Query.Targets
import Theorymill.Query.Tools

/-! The warm worker. It reads one JSON request a line and answers each with one line that starts
with the request's tag. The line `cancel` stops the request that is running. -/

open Lean Elab

namespace Theorymill.Worker

def queries : List (String × Query) :=
  Blueprint.queries ++ Define.queries ++ Freeze.queries ++ Goal.queries ++ Laws.queries
    ++ Outline.queries ++ Premises.queries ++ Signature.queries ++ Sorries.queries
    ++ Targets.queries ++ Tools.queries

structure Memory where
  imported : Option Command.State := none
  preludes : Std.HashMap String Command.State := {}
  previous : Previous := {}

/-- The request that is running. Each proof has a token of its own, which `stop` reaches too. -/
structure Running where
  cancel : IO.CancelToken
  steps : IO.Ref (Array Step)

def Running.stop (running : Running) : IO Unit := do
  running.cancel.set
  for step in ← running.steps.get do
    step.after.state.snapshotTasks.forM (·.cancelRec)

def Running.hooks (running : Running) : Hooks where
  cancel := running.cancel
  done step := do
    running.steps.modify (·.push step)
    if ← running.cancel.isSet then running.stop

def maxMessages := 200
def maxMessageChars := 8000

def messageJson (message : Message) : IO Json := do
  let text ← message.data.toString
  let text := if text.length ≤ maxMessageChars then text
    else String.ofList (text.toList.take maxMessageChars) ++ " …"
  let severity := match message.severity with
    | .error => "error" | .warning => "warning" | .information => "info"
  return Json.mkObj [("severity", severity), ("line", toJson message.pos.line),
    ("column", toJson message.pos.column), ("text", text)]

def holeJson (input : Parser.InputContext) (hole : Hole) : IO Json := do
  let position := input.fileMap.toPosition (hole.stx.getPos?.getD 0)
  return Json.mkObj [("line", toJson position.line), ("column", toJson position.column),
    ("goal", ← hole.show)]

/-- Where `input` starts: at the end of a prelude, or after its own header. -/
def startOf (memory : Memory) (input : Parser.InputContext) : Option String → IO Point
  | some key => do
    let some state := memory.preludes[key]? | throw (.userError "unknown prelude")
    return { state }
  | none => do
    let some state := memory.imported | throw (.userError "nothing is imported")
    let (_, parser, messages) ← Parser.parseHeader input
    return { state := if messages.hasErrors then { state with messages } else state, parser }

def check (memory : Memory) (request : Json) (input : Parser.InputContext) (running : Running) :
    IO (Memory × Json) := do
  let source ← argument String request "source"
  let plain ← argument Bool request "plain"
  let setting := (← argument (Option String) request "prelude", plain)
  let start ← startOf memory input setting.1
  let reuse := memory.previous.reuse setting source
  let refuse := if plain then Plain.refuse else fun _ => none
  let steps ← if start.state.messages.hasErrors then pure #[] else
    elaborate input start { running.hooks with reuse, refuse, inform := mentionsSorry }
  let mut messages := start.state.messages.toArray ++ steps.flatMap (messagesOf ·.after.state)
  let final := finalState start.state steps
  if plain then
    if let some reason := Plain.lingering start.state final then
      messages := messages.push (errorAt input .missing reason)
  let isWhole := !(← running.cancel.isSet)
  let value ← IO.mkRef Json.null
  if let some name ← argument (Option String) request "query" then
    let some query := queries.lookup name | throw (.userError s!"unknown query {name}")
    let answered ← runCommand input { state := final } running.cancel do
      value.set (← query ⟨input, start.state, steps⟩ (request.getObjValD "arguments"))
    messages := messages ++ (messagesOf answered).filter (·.severity matches .error)
  let (errors, others) := messages.partition (·.severity matches .error)
  let shown := if messages.size ≤ maxMessages then messages else (errors ++ others).take maxMessages
  let holes ← steps.flatMapM (·.holes)
  let sorried := !holes.isEmpty || (newConstants start.state.env final.env).any fun info =>
    info.type.hasSorry || (info.value? (allowOpaque := true)).any (·.hasSorry)
  let reused := (steps.zipIdx.takeWhile fun (step, index) => (reuse index step.stx).isSome).size
  let reply := Json.mkObj [
    ("messages", .arr (← shown.mapM messageJson)),
    ("holes", .arr (← (holes.take maxMessages).mapM (holeJson input))),
    ("sorried", sorried), ("reused", toJson reused), ("value", ← value.get)]
  -- A cancelled proof leaves no error behind, so nothing of such a check may be taken over.
  let previous := if isWhole then { setting, source, steps } else memory.previous
  return ({ memory with previous }, reply)

def extend (memory : Memory) (request : Json) (input : Parser.InputContext) (running : Running) :
    IO (Memory × Json) := do
  let start ← startOf memory input (← argument (Option String) request "prelude")
  let steps ← elaborate input start running.hooks
  for message in start.state.messages.toArray ++ steps.flatMap (messagesOf ·.after.state) do
    if message.severity matches .error then throw (.userError (← message.toString))
  let key ← argument String request "key"
  return ({ memory with preludes := memory.preludes.insert key (finalState start.state steps) },
    Json.mkObj [])

def handle (memory : Memory) (request : Json) (running : Running) : IO (Memory × Json) := do
  let input := Parser.mkInputContext (← argument String request "source") "Solution.lean"
  match ← argument String request "op" with
  | "import" =>
    let module ← argument String request "module"
    let point ← loadHeader input module.toName (← argument Settings request "settings")
    let env ← markOwn point.state.env (← argument (Array String) request "own")
    Retrieval.load (← argument (Array String) request "shards")
    return ({ imported := some { point.state with env } }, Json.mkObj [])
  | "extend" => extend memory request input running
  | "forget" =>
    let keys ← argument (Array String) request "keys"
    return ({ memory with preludes := keys.foldl (·.erase ·) memory.preludes }, Json.mkObj [])
  | _ => check memory request input running

partial def nextRequest (stdin : IO.FS.Stream) (running : Running) : IO String := do
  let line ← stdin.getLine
  if line != "cancel\n" then return line
  running.stop
  nextRequest stdin running

partial def serve (stdin stdout : IO.FS.Stream) (memory : Memory) (line : String) : IO Unit := do
  if line.isEmpty then return
  let request ← IO.ofExcept (Json.parse line)
  let running : Running := ⟨← IO.CancelToken.new, ← IO.mkRef #[]⟩
  let next ← IO.asTask (nextRequest stdin running) .dedicated
  let (memory, reply) ← try handle memory request running
    catch error => pure (memory, Json.mkObj [("failure", toString error)])
  running.steps.set #[]
  stdout.putStr s!"\n{← argument String request "tag"}{reply.compress}\n"
  stdout.flush
  serve stdin stdout memory (← IO.ofExcept next.get)

end Theorymill.Worker

def main : IO Unit := do
  Theorymill.initializeLean
  let stdin ← IO.getStdin
  Theorymill.Worker.serve stdin (← IO.getStdout) {} (← stdin.getLine)
