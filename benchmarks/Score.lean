import Lean

/-! Which laws of the module `Expected` are stated by a theorem of the module `Derived`.

A theorem states a law if it yields it in one step: as it stands, with its sides exchanged, or as one
direction of an equivalence, each of its premises being a hypothesis of the law or its mirror image. -/

open Lean Meta

namespace Score

/-- The theorems that are written in `module`, in the order of its text. -/
def theoremsOf (module : Name) : MetaM (Array ConstantInfo) := do
  let env ← getEnv
  let some index := env.getModuleIdx? module | throwError "{module} is not imported"
  let placed ← env.header.moduleData[index.toNat]!.constants.filterMapM fun info => do
    unless info matches .thmInfo _ && !(privateToUserName info.name).isInternalDetail do return none
    return (← findDeclarationRanges? info.name).map fun found => (found.range.pos.line, info)
  return (placed.qsort (·.1 < ·.1)).map (·.2)

/-- The theorem, and each other way to read its conclusion. -/
def variants (name : Name) : MetaM (Array Expr) := do
  let proof ← mkConstWithFreshMVarLevels name
  forallTelescope (← inferType proof) fun binders _ => do
    let others ← #[``Eq.symm, ``Iff.symm, ``Iff.mp, ``Iff.mpr].filterMapM fun step =>
      observing? do mkLambdaFVars binders (← mkAppM step #[mkAppN proof binders])
    return #[proof] ++ others

def closes (goal : MVarId) (proof : Expr) : MetaM Bool := withoutModifyingState do
  Option.isSome <$> observing? do
    for left in ← goal.apply proof do
      unless ← left.isAssigned <||> left.withContext (not <$> (left.getType >>= isProp)) do
        left.assumption <|> (left.applySymm >>= (·.assumption))

/-- For each law: whether it is marked `Main`, and the place of the first theorem that states it. -/
def report : MetaM Unit := do
  let derived ← (← theoremsOf `Derived).mapM (variants ·.name)
  let laws ← (← theoremsOf `Expected).mapM fun law => do
    let (_, goal) ← (← mkFreshExprMVar law.type).mvarId!.intros
    let place ← derived.findIdxM? (·.anyM (closes goal))
    let isMain := (← findDocString? (← getEnv) law.name).any (·.startsWith "Main")
    return json% { name: $(law.name.getString!), main: $isMain, place: $(place.map (· + 1)) }
  IO.println (toJson laws).compress

end Score
