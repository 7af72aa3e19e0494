import Theorymill.Query

/-! What a problem asks for: its sorried theorems and definitions, and the axioms it declares. -/

open Lean Elab

namespace Theorymill.Targets

/-- Whether `info` has a `sorry` of its own, in it or in an auxiliary that Lean made for it. A
definition's `where` clauses count as its own too. -/
private partial def isOpen (env : Environment) (info part : ConstantInfo) : Bool :=
  (part.value? (allowOpaque := true)).any fun value =>
    value.hasSorry || value.getUsedConstants.any fun used =>
      used != part.name && info.name.isPrefixOf used
        && (used.isInternalDetail || info matches .defnInfo _)
        && (env.find? used).any (isOpen env info)

def targets : Query := fun source _ => do
  let env ← getEnv
  let mut written := #[]
  for info in newConstants source.start.env env do
    if let some range ← findDeclarationRanges? info.name then
      written := written.push (range.range.pos.line, info)
  let inOrder := (written.qsort (·.1 < ·.1)).map (·.2)
  let names (wanted : ConstantInfo → Bool) := toJson ((inOrder.filter wanted).map (·.name.toString))
  return Json.mkObj [
    ("theorems", names fun info => info matches .thmInfo _ && isOpen env info info),
    ("definitions", names fun info => info matches .defnInfo _ && isOpen env info info),
    ("axioms", names (· matches .axiomInfo _))]

def queries : List (String × Query) := [("targets", targets)]

end Theorymill.Targets
