import Theorymill.Own

/-! Whether a statement says nothing new: it is trivial, or an instance of a known theorem. -/

open Lean Meta

namespace Theorymill.Known

/-- How many of the user's constants are looked at: the latest. -/
private def limit := 20000

private def candidates (env : Environment) : Array ConstantInfo :=
  let own := ownConstants env
  own.extract (own.size - limit)

/-- A quick test that spares almost all unification: bound variables match anything. -/
private def resembles (pattern term : Expr) : Bool :=
  match pattern, term with
  | .mdata _ pattern, _ => resembles pattern term
  | .app f a, term => pattern.getAppFn.isBVar || match term.consumeMData with
    | .app g b => resembles a b && resembles f g
    | _ => false
  | .const name _, term => term.consumeMData.isConstOf name
  | .lit _, term => pattern == term.consumeMData
  | _, _ => true

/-- The statement with its sides exchanged, if it is symmetric. -/
def mirrored (statement : Expr) : Option Expr :=
  match statement.consumeMData with
  | .app (.app relation left) right =>
    if [``Eq, ``Ne, ``Iff].any relation.isAppOf then some (mkApp2 relation right left) else none
  | _ => none

/-- What a conclusion gives at once, and what more must then be assumed. -/
private def readings (conclusion : Expr) : List (Expr × Option Expr) :=
  let halves := match conclusion.iff? with
    | some (left, right) => [(left, some right), (right, some left)]
    | none => []
  (conclusion :: (mirrored conclusion).toList).map (·, none) ++ halves

private def isAssumed (premise : Expr) : MetaM Bool := do
  (← getLocalHyps).anyM fun hypothesis => do
    let type ← inferType hypothesis
    (type :: (mirrored type).toList).anyM (isDefEq premise)

private def gives (known : ConstantInfo) (goal : Expr) : MetaM Bool := do
  let conclusion := known.type.getForallBody
  unless conclusion.getAppFn.isConst && (readings conclusion).any (resembles ·.1 goal) do
    return false
  withNewMCtxDepth do
    let type ← inferType (← mkConstWithFreshMVarLevels known.name)
    let (variables, kinds, conclusion) ← forallMetaTelescope type
    (readings conclusion).anyM fun (reading, extra) => withoutModifyingState do
      isDefEq reading goal <&&> extra.toList.allM isAssumed <&&>
        (variables.zip kinds).allM fun (unknown, kind) => do
          let type ← inferType unknown
          unknown.mvarId!.isAssigned <||> if kind.isInstImplicit then
            return (← trySynthInstance type) matches .some _ else isAssumed type

/-- The name of what `statement` restates, if anything. -/
def restated (statement : Expr) : MetaM (Option String) :=
  forallTelescope statement fun _ goal => withReducibleAndInstances do
    if goal.isTrue || (!goal.isAppOf ``Ne && mirrored goal == some goal.consumeMData) then
      return some "rfl"
    if ← withReducible (isAssumed goal) then return some "assumption"
    let known ← (candidates (← getEnv)).findM? fun info =>
      gives info goal <&&> pure !(privateToUserName info.name).isInternalDetail
    return known.map (·.name.toString)

end Theorymill.Known
