import Theorymill.Lemmas.Generalize

/-! A law about de Bruijn indices at depth 0 needs the same law under any number of binders. -/

open Lean Meta

namespace Theorymill.Lemmas

open FirstOrder Search

/-- The statement with a further context in front of those of its judgements, and with the length of
that for each depth that is 0. Only what passes the tests is given. -/
def underBinders (statement : Expr) : SearchM (Array Expr) := forallTelescope statement fun xs claim => do
  let env ← getEnv
  let isDepth (call : Expr) := isOwn env call.getAppFn.constName && !(env.find? call.getAppFn.constName matches some (.ctorInfo _))
    && call.getAppArgs.any (·.nat? == some 0)
  let some info ← inductiveOf? claim | return #[]
  unless isOwn env info.name && (applications claim).any isDepth do return #[]
  let some place ← claim.getAppArgs.findIdxM? fun it => return (← whnfR (← inferType it)).isAppOf ``List | return #[]
  let premises ← (← xs.filterM (isProof ·)).mapM (inferType ·)
  withLocalDeclD (.mkSimple (← naming (fresh `Δ))) (← inferType (claim.getArg! place)) fun front => do
    let depth ← mkAppM ``List.length #[front]
    let deeper (atom : Expr) : MetaM Expr := do
      unless atom.isAppOf info.name do return atom
      let atom ← Core.transform atom (post := fun it => pure <| .done <| if isDepth it
        then mkAppN it.getAppFn (it.getAppArgs.map fun part => if part.nat? == some 0 then depth else part) else it)
      return mkAppN atom.getAppFn (← atom.getAppArgs.modifyM place (mkAppM ``HAppend.hAppend #[front, ·]))
    let (all, claim) := (← premises.mapM (deeper ·), ← deeper claim)
    -- What is substituted may be shifted only where it is put in.
    let choices := #[all] ++ premises.mapIdx fun index it => all.set! index it
    ((← choices.findM? fun it => isPlausible ⟨it, claim⟩).toArray).mapM (Clause.statement ⟨·, claim⟩)

end Theorymill.Lemmas
