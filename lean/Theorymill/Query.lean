import Theorymill.Frontend

/-! Questions that a worker answers about a source that it has elaborated. -/

open Lean Elab

namespace Theorymill

structure Elaborated where
  input : Parser.InputContext
  /-- The state after the imports, or at the end of the prelude. -/
  start : Command.State
  steps : Array Step

/-- It runs at the end of the source. What it changes is dropped; what it throws is an error. -/
abbrev Query := Elaborated → (arguments : Json) → Command.CommandElabM Json

def argument (α : Type) [FromJson α] (arguments : Json) (name : String) : IO α :=
  IO.ofExcept (arguments.getObjValAs? α name)

end Theorymill
