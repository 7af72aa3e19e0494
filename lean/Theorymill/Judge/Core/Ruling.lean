import Theorymill.Judge.Core.Compare

/-! The ruling: replay, compare, walk the axioms. -/

open Lean

namespace Theorymill.Judge

structure Ruling where
  rejection : Option Rejection
  refuted : Option Name := none
  axioms : Array Name := #[]

/-- The axioms that `name` reaches, if each of `assumed` counts as one. -/
partial def axiomsGiven (assumed : Array Name) (name : Name) :
    StateT NameSet (StateRefT Checked IO) (Array Name) := do
  if ← modifyGet fun (seen : NameSet) => (seen.contains name, seen.insert name) then return #[]
  if assumed.contains name then return #[name]
  let axioms ← axiomsOf name
  let some declaration := (← getThe Checked).find name | return axioms
  if assumed.isEmpty || !axioms.contains ``sorryAx || declaration matches .axiomDecl _ then
    return axioms
  return (← (uses declaration).mapM (axiomsGiven assumed)).foldl union #[]

/-- Accept if `compared` did, and `roots` rest on permitted axioms and on `assumed` alone. -/
def conclude (challenge : Challenge) (compared : Except Rejection Unit) (roots : Array Name)
    (assumed : Array Name := #[]) : StateRefT Checked IO Ruling := do
  if let .error rejection := compared then return { rejection }
  let axioms := (← (roots.mapM (axiomsGiven assumed)).run' {}).foldl union #[]
  let (used, others) := axioms.partition assumed.contains
  if let .error rejection := (used.forM (agree challenge (← get) true [])).run' {} then
    return { rejection }
  let illegal := others.filter (!challenge.axioms.contains ·)
  return { axioms, rejection := if illegal.isEmpty then none else some (.illegal roots illegal) }

/-- With `whole`, every declaration counts, not only those that a target reaches. With `disproof`,
refuting one theorem will do; `universes` suggests the levels at which a disproof does so. -/
def rule (challenge : Challenge) (solution : Array Declaration) (whole disproof : Bool)
    (universes : ConstantVal → Expr → List Level) : StateRefT Checked IO Ruling := do
  if let some (declaration, exception) ← replay solution then
    return { rejection := some (.kernel declaration exception) }
  let checked ← get
  let others := if whole then solution.flatMap (·.getNames.toArray) else #[]
  let equations := if challenge.blanks then challenge.definitions.map equationOf else #[]
  let mut ruling ← conclude challenge (compareProof challenge checked)
    (challenge.theorems ++ challenge.definitions ++ equations ++ others) challenge.assumed
  for target in if disproof then challenge.theorems else #[] do
    if ruling.rejection.isNone then break
    let some statement := (challenge.find target).bind signatureOf | continue
    let some offered := checked.env.find? (disproofOf target) | continue
    -- The sorried targets may stay, with the auxiliaries that Lean made for them.
    let stays (name : Name) := (challenge.theorems ++ challenge.definitions).any fun target =>
      name == target || target.isPrefixOf name && name.isInternalDetail
    let compared := compareDisproof challenge checked statement (universes statement offered.type)
    let concluded ← conclude challenge compared (#[offered.name] ++ others.filter (!stays ·))
    ruling := { concluded with refuted := target }
  return ruling

end Theorymill.Judge
