import Lean

/-! How the judge's processes talk: a line of JSON, then as many bytes as it announces. Replies go
to descriptor 3, so that nothing which Lean or a solution prints can get among them. -/

open Lean

namespace Theorymill.Judge

structure Reply where
  fields : List (String × Json) := []
  data : ByteArray := .empty

def field (α : Type) [FromJson α] (request : Json) (key : String) : IO α :=
  IO.ofExcept (request.getObjValAs? α key)

def names (request : Json) (key : String) : IO (Array Name) :=
  return (← field (Array String) request key).map String.toName

/-- Answer requests until the input ends. A handler that throws ends the process. -/
partial def serve (state : σ) (handle : σ → Json → Array ByteArray → IO (σ × Reply)) : IO Unit := do
  let input ← IO.getStdin
  let output ← IO.FS.Handle.mk "/dev/fd/3" .append
  let rec loop (state : σ) : IO Unit := do
    let line ← input.getLine
    if line.isEmpty then IO.Process.exit 0
    let request ← IO.ofExcept (Json.parse line)
    let attached ← (← field (Array Nat) request "sizes").mapM fun size =>
      if size == 0 then pure .empty else input.read size.toUSize
    let (state, reply) ← handle state request attached
    output.putStrLn (Json.mkObj (("size", toJson reply.data.size) :: reply.fields)).compress
    output.write reply.data
    output.flush
    loop state
  loop state

def shortened (limit : Nat) (text : String) : String :=
  if text.length ≤ limit then text else String.ofList (text.toList.take limit) ++ " …"

def failed (errors : String) : Reply := { fields := [("errors", shortened 8000 errors)] }

end Theorymill.Judge
