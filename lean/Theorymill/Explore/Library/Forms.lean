import Theorymill.Explore.Library.Generality

/-! The forms of lemma that a maintainer looks for. Among twenty functions, most true laws are
coincidences, such as `n.log2 - n = 0`. -/

open Lean Meta

namespace Theorymill.Conjecture.Library

private def written (e : Expr) : MetaM (Array Expr) := do
  let parameters := (← getFunInfoNArgs e.getAppFn e.getAppNumArgs).paramInfo
  (e.getAppArgs.zip parameters).filterMapM fun (it, parameter) =>
    return if parameter.isExplicit && !(← isType it <&&> notM (isProp it)) then some it else none

/-- The subterms that are written, the outermost first. -/
private partial def subterms (e : Expr) : MetaM (Array Expr) :=
  return #[e] ++ (← (← written e).flatMapM subterms)

private def connectives := [``Eq, ``Ne, ``Not, ``Iff, ``Or, ``And, ``OfNat.ofNat]

/-- The functions and relations that are applied in a term, once for each use. -/
def calls (e : Expr) : MetaM (Array Name) := do
  (← subterms e).filterMapM fun it => do
    let name := it.getAppFn.constName
    return if connectives.contains name || (← written it).isEmpty then none else some name

private def variablesOf (e : Expr) : MetaM (Array Expr) := return (← subterms e).filter (·.isFVar)

def repeatsVariable (e : Expr) : MetaM Bool := do
  let variables ← variablesOf e
  return variables.any (variables.count · > 1)

def arithmetic := [``HAdd.hAdd, ``HSub.hSub, ``HMul.hMul, ``Min.min]

/-- What any right side may use. A call of a variable has no name. -/
private def basic := arithmetic ++ [.anonymous, ``HAppend.hAppend, ``Function.comp, ``Bool.and, ``Bool.or, ``Bool.not,
  ``List.cons, ``Option.some, ``Prod.mk]

private def isUsualEquation (explored : Array Name) (left right : Expr) : MetaM Bool := do
  let (before, after) := (← calls left, ← calls right)
  let foreign := (after.filter fun it => !before.contains it && !basic.contains it).toList.eraseDups
  let known ← variablesOf left
  unless before.size ≤ 2 && after.size ≤ 4 && (← variablesOf right).all known.contains do return false
  if ← repeatsVariable left then
    let isDiagonal ← (← written left).anyM repeatsVariable
    return after.size < before.size && foreign.isEmpty && !isDiagonal
  if before.size < 2 then return after.size ≤ 2 && (foreign.isEmpty || (← written left).all (·.isFVar))
  -- Two calls may be exchanged, but `size (merge a b)` has a better right side than `size (merge b a)`.
  if before == after then return explored.contains before.back! && before[0]? == before[1]?
  return foreign.isEmpty || foreign.length == 1 && !before.all after.contains && (after[0]? != before[0]? || after.size == 1)

/-- How an operation changes a measure. -/
private def isUsualBound (small large : Expr) : MetaM Bool := do
  let measures (e : Expr) := return (← calls e).filter (· != ``HAdd.hAdd)
  let (below, above) := (← measures small, ← measures large)
  return below.size + above.size ≤ 3 && (below.all above.contains || above.all below.contains)
    && !(← repeatsVariable small <||> repeatsVariable large)

private def isTest (e : Expr) : Bool := e.eq?.any (·.1.isConstOf ``Bool)

private def isUsualImplication (premise claim : Expr) : MetaM Bool := do
  let (given, claimed) := (← calls premise, ← calls claim)
  -- Of an empty collection almost anything is true.
  if (given ++ claimed).any (·.toString.endsWith ".isEmpty") then return false
  let isEquation (e : Expr) := e.isEq && !isTest e
  let staysWithin := (← variablesOf claim).all (← variablesOf premise).contains
  if isEquation premise then return claimed.isEmpty && given.size ≤ 2 && staysWithin
  if given[0]? == claimed[0]? then return given.size + claimed.size ≤ 3
  return given.size == 1 && if isEquation claim then claimed.size ≤ 3 else claimed.size == 1 && staysWithin

/-- `explored` are the definitions in focus. -/
def isUsual (explored : Array Name) (statement : Expr) : MetaM Bool :=
  forallTelescope statement fun binders claim => do
    if [``Or, ``And, ``Exists, ``False].any claim.isAppOf then return false
    match ← (← binders.filterM isHypothesis).mapM (inferType ·) with
    | #[] =>
      if let some (_, left, right) := claim.eq? then isUsualEquation explored left right
      else if let some (_, _, small, large) := claim.app4? ``LE.le then isUsualBound small large
      else if let some (left, right) := claim.iff? then return (← calls left).size ≤ 2 && (← calls right).size ≤ 2
      else return (← calls claim).size ≤ if claim.isAppOf ``List.Perm then 3 else 2
    | #[premise] => isUsualImplication premise claim
    | _ => return false

/-- An implication between two like claims as an equivalence, with the longer one on the left. -/
def asEquivalence? (law : Law) : MetaM (Option Law) :=
  forallTelescope law.statement fun binders claim => do
    let (some last, .arr #[given, concluded]) := (binders.back?, law.form) | return none
    let premise ← inferType last
    if claim.getAppFn != premise.getAppFn || isTest claim || isTest premise then return none
    let isLonger := (← calls (bare claim)).size > (← calls (bare premise)).size
    let (both, parts) := if isLonger then (mkIff claim premise, #[concluded, given]) else (mkIff premise claim, #[given, concluded])
    let form := json% [{ word: "iff", role: "logic", level: 0, text: "", parts: $parts }]
    return some { law with statement := ← mkForallFVars binders.pop both, form }

/-- With one order for all calls, as in `merge le (merge le a b) c`, though the law may hold with two. -/
def withOneOrder (statement : Expr) : MetaM Expr :=
  forallTelescope statement fun binders claim => do
    let orders ← binders.filterM fun it => do
      let .forallE _ a (.forallE _ b result _) _ ← inferType it | return false
      return a == b && (result.isProp || result.isConstOf ``Bool || result.isConstOf ``Ordering)
    let some first := orders[0]? | return statement
    let others ← (orders.extract 1).filterM fun it => return (← inferType it) == (← inferType first)
    let body ← mkForallFVars (← binders.filterM isHypothesis) claim
    let kept ← binders.filterM fun it => pure (!others.contains it) <&&> notM (isHypothesis it)
    mkForallFVars kept (body.replaceFVars others (others.map fun _ => first))

/-- With a mark on each call whose type no argument gives, such as `singleton a`, for `Explore.spell`. -/
def withHints (statement : Expr) : MetaM Expr :=
  Meta.transform (bare statement) (post := fun e => do
    let type ← inferType e
    let isOpen ← pure (e.isApp && e.getAppFn.isConst && type.isApp && type.hasFVar) <&&> notM (isProof e)
      <&&> (return (← isClass? type).isNone) <&&> (← written e).allM fun it => return (← inferType it) != type
    return .done (if isOpen then mkAnnotation `pp.analysis.needsType e else e))

end Theorymill.Conjecture.Library
