import Theorymill.Frontend

/-! Lets a source take over the unchanged beginning of the one that was elaborated before it. -/

open Lean

namespace Theorymill

structure Previous where
  /-- All else that its commands depended on: the prelude, and whether they were screened. -/
  setting : Option String × Bool := (none, false)
  source : String := ""
  steps : Array Step := #[]

/-- For `Hooks.reuse`. -/
def Previous.reuse (previous : Previous) (setting : Option String × Bool) (source : String) :
    Nat → Syntax → Option Step :=
  let agreed := previous.source.firstDiffPos source
  fun index stx => do
    guard (previous.setting == setting)
    let old ← previous.steps[index]?
    let stop ← stx.getTailPos?
    guard (stop ≤ agreed && old.stx.getTailPos? == some stop && old.stx.structEq stx)
    guard (!old.after.state.messages.hasErrors && !Parser.isTerminalCommand stx)
    return old

end Theorymill
