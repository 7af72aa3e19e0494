import Lean

/-! Indexes of the imported library, by name and by the constants that each type mentions.
A worker imports once, so each is built at its first use and kept. -/

open Lean

namespace Theorymill.Index

structure Entry where
  info : ConstantInfo
  lowerName : String

private def generated : List String := [
  "rec", "recOn", "casesOn", "brecOn", "below", "noConfusion", "noConfusionType", "sizeOf_spec",
  "ctorIdx", "toCtorIdx", "ctorElim", "ctorElimType", "congr_simp"]

/-- Nothing for what Lean made for its own use. -/
def entry? (info : ConstantInfo) : Option Entry := do
  let .str _ last := info.name | none
  guard (!info.name.isInternalDetail && !generated.contains last)
  return { info, lowerName := (info.name.toString (escape := false)).toLower }

initialize entriesRef : IO.Ref (Option (Array Entry)) ← IO.mkRef none
initialize mentionsRef : IO.Ref (Option (Std.HashMap Name (Array Nat))) ← IO.mkRef none

private def once (cache : IO.Ref (Option α)) (build : Unit → α) : IO α := do
  if let some built ← cache.get then return built
  let built := build ()
  cache.set built
  return built

def entries (env : Environment) : IO (Array Entry) := once entriesRef fun _ =>
  let tasks := env.header.moduleData.map fun module =>
    Task.spawn fun _ => module.constants.filterMap entry?
  tasks.flatMap (·.get)

/-- For each constant, the positions in `entries` of the types that mention it. -/
private def invert (entries : Array Entry) : Std.HashMap Name (Array Nat) := Id.run do
  let mut mentions : Std.HashMap Name (Array Nat) := {}
  for entry in entries, position in [0:entries.size] do
    for used in entry.info.type.getUsedConstants do
      mentions := mentions.alter used fun known => (known.getD #[]).push position
  return mentions

/-- The imported declarations whose types mention the rarest of `constants`. -/
def candidates (env : Environment) (constants : Array Name) : IO (Array Entry) := do
  let entries ← entries env
  if constants.isEmpty then return entries
  let mentions ← once mentionsRef fun _ => invert entries
  let lists := (constants.map (mentions.getD · #[])).qsort (·.size < ·.size)
  return lists[0]!.filterMap (entries[·]?)

end Theorymill.Index
