import Theorymill.Query.Goal
import Theorymill.Retrieval.Cite

/-! What the file and its imports have for a goal, which is named as in `Query/Goal.lean`. -/

open Lean Elab Meta

namespace Theorymill.Premises

open FirstOrder Search Retrieval

def premises : Query := Goal.atGoal fun arguments goals => do
  toJson <$> citable (← argument Selection arguments "selection") goals.head! (← argument Nat arguments "limit")

/-- The premises, and a proof from them if one is found. Unless it is to go on `anywhere`, the answer
is `null` outside a library. -/
def cite : Query := Goal.atGoal fun arguments goals => do
  let (goal, selection) := (goals.head!, ← argument Selection arguments "selection")
  let search : SearchM Json := do
    unless (← argument Bool arguments "anywhere") || (← isInLibrary goal (← argument Bool arguments "abstract")) do
      return .null
    let names ← citable selection goal (← argument Nat arguments "limit")
    let proof ← (citing goal names).run
    return Json.mkObj [("premises", toJson names), ("lines", toJson (proof.map (·.lines)))]
  return (← search.go selection 0 (← argument Nat arguments "heartbeats")).1

def queries : List (String × Query) := [("premises", premises), ("cite", cite)]

end Theorymill.Premises
