import Theorymill.Judge.Core.Fill

/-! Puts into a challenge the blanks that `Core/Fill.lean` lets a solution fill. -/

open Lean Meta

namespace Theorymill.Judge.Blanks

/-- With `lcProof` for each proof, and the value of each auxiliary that has no `sorry`. -/
private def withoutProofs (own : Constants) (term : Expr) : MetaM Expr :=
  transform term fun part => do
    if ← isProof part then return .done (.app (.const ``lcProof []) (← inferType part))
    let .const name levels := part | return .continue
    let some (.defnInfo info) := own[name]? | return .continue
    unless (privateToUserName name).isInternalDetail && !info.value.hasSorry do return .continue
    return .visit (info.value.instantiateLevelParams info.levelParams levels)

private def blankProofs (term : Expr) : Expr :=
  term.replace fun part => if part.isAppOfArity ``lcProof 1 then proofBlank else none

/-- `outer` says that only the definition's own parameters are bound, and `leading` that more of
them may follow. -/
private partial def blankSorries (term : Expr) (outer leading : Bool) : Expr :=
  if (term.find? (·.isConstOf ``sorryAx)).isNone || term == proofBlank then term
  else if term.getAppFn.isConstOf ``sorryAx then
    -- Lean copies a `sorry` into the fields whose defaults mention its field.
    let isCopyable := outer && term.getAppNumArgs == 3 && (isLabeledSorry? term).isSome
    dataBlank (if isCopyable then term.appArg!.hash.toNat + 1 else 0)
  else
    let beside := (blankSorries · outer false)
    let below := (blankSorries · false false)
    match term with
    | .lam x type body info => match blankSorries body leading leading with
      -- What fills it need not begin with `fun`.
      | dataBlank _ => dataBlank 0
      | body => .lam x (below type) body info
    | .app f a => .app (beside f) (beside a)
    | .forallE x type body info => .forallE x (below type) (below body) info
    | .letE x type value body flag => .letE x (beside type) (beside value) (below body) flag
    | .proj name index inner => .proj name index (beside inner)
    | .mdata _ inner => blankSorries inner outer leading
    | other => other

/-- Lean guesses a measure from what `decreasing_by` proves, so a `sorry` there gets the first. Any
measure gives the same function. -/
private def blankMeasure (value : Expr) : Expr :=
  let loosely (term : Expr) := term.replace fun part => if part.isBVar then some (.bvar 0) else none
  let blankArgument (term : Expr) (index : Nat) :=
    mkAppN term.getAppFn (term.getAppArgs.set! index proofBlank)
  value.replace fun fix => do
    guard (fix.isAppOfArity `WellFounded.Nat.fix 4)
    return (blankArgument fix 2).replace fun part => do
      guard (part.isAppOfArity ``InvImage 4 && loosely part.appArg! == loosely (fix.getArg! 2))
      return blankArgument part 3

/-- Whether the definition `name`, or the one that it was made for, has no `termination_by`. -/
private def hasGuessedMeasure (text : FileMap) (name : Name) : CoreM Bool := do
  let written := if name matches .str _ "_unary" then name.getPrefix else name
  let some ⟨range, _⟩ ← findDeclarationRanges? written | return false
  let lines := ((text.source.splitOn "\n").take range.endPos.line).drop (range.pos.line - 1)
  return lines.all fun line => (line.splitOn "termination_by").length == 1

/-- A `sorry` that is no proof becomes a blank only in the value of a definition. In a statement it
would let the solution choose what to prove. -/
private def blanked (text : FileMap) (own : Constants) (info : ConstantInfo) :
    MetaM ConstantInfo := do
  if info.isUnsafe || info.isPartial || info matches .recInfo _ then return info
  let blank (term : Expr) := blankProofs <$> withoutProofs own term
  let type ← blank info.type
  match info with
  | .defnInfo d =>
    let value := blankSorries (← blank d.value) true true
    let guessed ← hasGuessedMeasure text d.name
    return .defnInfo { d with type, value := if guessed then blankMeasure value else value }
  | .opaqueInfo d => return .opaqueInfo { d with type, value := ← blank d.value }
  | .thmInfo d => return .thmInfo { d with type, value := proofBlank }
  | .axiomInfo d => return .axiomInfo { d with type }
  | .inductInfo d => return .inductInfo { d with type }
  | .ctorInfo d => return .ctorInfo { d with type }
  | other => return other

private def inEnvironment (env : Environment) (action : MetaM α) : IO α := do
  let options := maxRecDepth.set {} 100000
  let context := { fileName := "", fileMap := default, options
                   maxHeartbeats := 0, maxRecDepth := 100000 }
  return (← action.run'.toIO context { env }).1

def ofChallenge (text : FileMap) (env : Environment) (own : Constants) : IO Constants :=
  inEnvironment env do return Constants.add {} (← own.valuesArray.mapM (blanked text own))

/-- The environment with the equations that `unfolding` looks for. -/
def withEquations (env : Environment) (definitions : Array Name) : IO Environment :=
  inEnvironment env do
    for name in definitions do
      if env.contains name then
        tryCatchRuntimeEx (discard (getUnfoldEqnFor? name)) fun _ => pure ()
    getEnv

end Theorymill.Judge.Blanks
