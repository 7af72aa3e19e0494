import Theorymill.Known
import Theorymill.Query

/-! What a blueprint asks about its lemmas: what a proof cites, and which statements say the same. -/

open Lean Elab Meta

namespace Theorymill.Blueprint

private def named (source : Elaborated) (env : Environment) (name : String) : Option ConstantInfo :=
  (newConstants source.start.env env).find? (·.name.toString == name)

/-- The earlier constants that the source mentions, apart from in the theorems `without`. -/
def cited : Query := fun source arguments => do
  let env ← getEnv
  let without := (← argument (Array String) arguments "without").filterMap (named source env)
  let counts (info : ConstantInfo) := !without.any fun left =>
    left.name == info.name || left.name.isPrefixOf info.name && info.name.isInternalDetail
  let used := ((newConstants source.start.env env).filter counts).foldl (init := NameSet.empty)
    fun used info => info.getUsedConstantsAsSet.toArray.foldl (·.insert ·) used
  -- To cite one of `without` is to cite its `sorry`.
  let cheats := without.any (used.contains ·.name)
  let earlier := (used.toArray.filter source.start.env.contains).map toString
  return toJson (if cheats then earlier.push "sorryAx" else earlier)

/-- Whether `goal` is `known` applied to the goal's own variables and hypotheses. -/
private def follows (known : ConstantInfo) (goal : Expr) : MetaM Bool :=
  forallTelescopeReducing goal fun _ conclusion =>
    (conclusion :: (Known.mirrored conclusion).toList).anyM fun conclusion => withoutModifyingState do
      let type ← inferType (← mkConstWithFreshMVarLevels known.name)
      let (unknowns, _, given) ← forallMetaTelescopeReducing type
      isDefEq given conclusion <&&> unknowns.allM fun unknown => do
        let type ← instantiateMVars (← inferType unknown)
        pure type.isTrue <||> unknown.mvarId!.isAssigned <||> notM (isProp type)
          <||> unknown.mvarId!.assumptionCore

/-- For each pair of theorems, whether each follows from the other at once. A generalization does
not count: it is how an induction is made to work. -/
def alike : Query := fun source arguments => do
  let env ← getEnv
  let pairs ← argument (Array (String × String)) arguments "pairs"
  toJson <$> pairs.mapM fun (a, b) => Command.liftTermElabM do
    let (some a, some b) := (named source env a, named source env b) | return false
    if a.type.hasSorry || b.type.hasSorry then return false
    withTheReader Core.Context ({ · with maxHeartbeats := 2000 * 1000 }) <| withCurrHeartbeats <|
      tryCatchRuntimeEx (follows a b.type <&&> follows b a.type) fun _ => pure false

/-- Those of the names that are declared. -/
def taken : Query := fun _ arguments => do
  let env ← getEnv
  let names ← argument (Array String) arguments "names"
  return toJson (names.filter (env.contains ·.toName))

def queries : List (String × Query) := [("cited", cited), ("alike", alike), ("taken", taken)]

end Theorymill.Blueprint
