import Theorymill.Lemmas.Order

/-! Makes a stuck goal as general as the tests allow: variables for its terms, fewer hypotheses,
and different variables where one stood in several roles. -/

open Lean Meta

namespace Theorymill.Lemmas

open FirstOrder Search

/-- For all values of its locals. -/
structure Clause where
  premises : Array Expr
  claim : Expr
  deriving Inhabited

def Clause.statement (clause : Clause) : SearchM Expr :=
  universal (clause.premises.map (`h, ·)) clause.claim

def Clause.map (clause : Clause) (change : Expr → Expr) : Clause :=
  ⟨clause.premises.map change, change clause.claim⟩

/-- On a few examples, and on `count` where they come cheap. -/
def tested (statement : Expr) (count := 50) : SearchM Eval.Outcome := do
  let { session, fixed, .. } ← read
  let on (count : Nat) : SearchM Eval.Outcome :=
    return (← bounded 3000 ((Eval.test statement count fixed).run session)).getD {}
  let before ← IO.getNumHeartbeats
  let first ← on (min count 8)
  let affordable := min count (8 * 3000 * count / ((← IO.getNumHeartbeats) - before + 1))
  if first.counterexample.isSome || affordable < 12 then return first else on affordable

/-- No example contradicts it. Unless it says that there are none, some bear it out. -/
def isPlausible (clause : Clause) (count := 50) : SearchM Bool := do
  -- To find no example costs more than to find many.
  let outcome ← tested (← clause.statement) (if clause.claim.isFalse then count / 6 else count)
  return outcome.counterexample.isNone && (clause.claim.isFalse || outcome.passed > max outcome.undecided (min 4 clause.premises.size))

private def withoutPremises (clause : Clause) : SearchM Clause :=
  clause.premises.reverse.foldlM (init := clause) fun clause premise => do
    let fewer := { clause with premises := clause.premises.erase premise }
    return if ← pure !(fewer.premises.isEmpty && fewer.claim.isFalse) <&&> isPlausible fewer then fewer else clause

def nameFor (type : Expr) : MetaM Name := do
  let type ← whnfR type
  if type.isForall then return `f
  let name := (type.getAppFn.constName?.map (·.getString!)).getD ""
  return if name.toLower == "list" then `xs else if name == "Nat" || name == "N" then `n else `x

private def isData (e : Expr) : MetaM Bool := do
  let type ← inferType e
  return !type.isSort && !type.isConstOf ``Bool && ((← parts? e).isSome || e.getAppFn.isFVar && !(← isProof e))

/-- Those that occur twice come first, then calls, and of each kind the largest. -/
private def subterms (clause : Clause) : MetaM (List Expr) := do
  let all := (clause.premises.push clause.claim).flatMap applications
  let constants := (all.flatMap (·.getAppArgs)).filter (·.isConst)
  let weighed ← (distinct (all ++ constants)).filterMapM fun e => do
    unless ← isData e do return none
    return some ((if (all.filter (· == e)).size > 1 then 2000 else 0)
      + (if ← isConstructed e then 0 else 1000) + min e.sizeWithoutSharing 999, e)
  return ((weighed.insertionSort (·.1 > ·.1)).map (·.2)).toList.take 14

private def occursIn (term : Expr) (clause : Clause) : Bool :=
  (clause.premises.push clause.claim).any fun it => (it.find? (· == term)).isSome

/-- `x` gives way to `y` at the occurrences whose bits are set in `chosen`. -/
private partial def atOccurrences (x y : Expr) (chosen : Nat) (e : Expr) : StateM Nat Expr := do
  if e == x then return ← modifyGet fun seen => (if chosen.testBit seen then y else x, seen + 1)
  let .app f a := e | return e
  return .app (← atOccurrences x y chosen f) (← atOccurrences x y chosen a)

private def apart (clause : Clause) (x y : Expr) (chosen : Nat) : Clause × Nat :=
  StateT.run (m := Id) (s := 0) do
    return ⟨← clause.premises.mapM (atOccurrences x y chosen), ← atOccurrences x y chosen clause.claim⟩

private partial def renamed (clause : Clause) (variables : List Expr) (finish : Clause → SearchM Expr) :
    SearchM Expr := do
  let x :: rest := variables | finish clause
  withLocalDeclD (← x.fvarId!.getUserName) (← inferType x) fun y => do
    let count := (apart clause x y 0).2
    let spent ← isSpent
    let choices := if count < 2 || count > 6 || spent then [] else (List.range (2 ^ (count - 1))).tail
    let found ← (choices.map (apart clause x y · |>.1)).findM? (isPlausible ·)
    renamed (found.getD clause) rest finish

/-- Where `rev xs` cannot become a variable on its own, it may do so together with `xs`. It then
takes lemmas such as `length (rev xs) = length xs` to get back to the goal; they go to `sides`. -/
private def merged (clause : Clause) (term x : Expr) (sides : IO.Ref (Array Expr)) : SearchM (Option Clause) := do
  let some (_, #[inner]) ← parts? term | return none
  unless inner.isFVar && (← inferType inner) == (← inferType x) && !(← isConstructed term) do return none
  let calls := distinct (((clause.premises.push clause.claim).flatMap applications).filter (·.getAppArgs.contains inner))
  let equations ← calls.mapM fun call => return (⟨#[], ← mkEq (call.replaceFVar inner term) call⟩ : Clause)
  let general := clause.map (·.replaceFVar inner x)
  unless ← pure (calls.size == 1) <&&> equations.allM (isPlausible ·) <&&> isPlausible general do return none
  let statements ← equations.mapM (·.statement)
  sides.modify (· ++ statements)
  return general

private partial def abstracted (sides : IO.Ref (Array Expr)) (clause : Clause) (terms : List Expr)
    (finish : Clause → SearchM Expr) : SearchM Expr := do
  let term :: rest := terms | finish clause
  unless occursIn term clause && !(← isSpent) do return ← abstracted sides clause rest finish
  let type ← inferType term
  withLocalDeclD (← nameFor type) type fun x => do
    let general := clause.map (·.replace fun it => if it == term then x else none)
    unless ← isTypeCorrect (← general.statement) do return ← abstracted sides clause rest finish
    let chosen ← if ← isPlausible general then pure (some general) else merged general term x sides
    abstracted sides (chosen.getD clause) rest finish

/-- Without the premises that only say what a variable stands for. -/
private partial def substituted (clause : Clause) : Clause :=
  let defining := clause.premises.findSome? fun premise => do
    let (_, a, b) ← premise.eq?
    let (x, term) ← [(a, b), (b, a)].find? fun (x, term) => x.isFVar && !term.containsFVar x.fvarId!
    return (premise, x, term)
  defining.elim clause fun (premise, x, term) =>
    substituted ({ clause with premises := clause.premises.erase premise }.map (·.replaceFVar x term))

/-- An equation, with its simpler side on the right. -/
def oriented (ranks : Ranks) (claim : Expr) : MetaM Expr := do
  let some (_, left, right) := claim.eq? | return claim
  if ← isAbove ranks right left <&&> notM (isConstructed left <&&> isConstructed right) then mkEq right left
  else return claim

/-- The most general form that passes the tests, if the clause itself does, after the lemmas that
lead back from it. -/
def generalized (ranks : Ranks) (clause : Clause) : SearchM (Option (Array Expr)) := do
  let isUnsplit (e : Expr) : SearchM Bool := (applications e).anyM fun it => pure (it.isAppOf ``ite) <||> isMatcherApp it
  if ← isUnsplit clause.claim then return none
  let clause := { clause with premises := ← clause.premises.filterM (notM <| isUnsplit ·) }
  let outcome ← tested (← clause.statement) 12
  if outcome.counterexample.isSome || outcome.undecided > outcome.passed || (← isSpent) then return none
  let isVacuous := outcome.passed + outcome.undecided == 0
  if isVacuous && (clause.premises.isEmpty || (← tested (← Clause.statement ⟨#[], mkConst ``False⟩)).counterexample.isNone)
    then return none
  -- A premise that no example meets on its own may just be beyond the tests.
  let isUnmet (it : Expr) := pure (!it.isEq) <&&> isPlausible ⟨#[it], mkConst ``False⟩
  if ← pure (isVacuous && clause.premises.size > 1) <&&> clause.premises.anyM isUnmet then return none
  let clause ← if isVacuous then withoutPremises { clause with claim := mkConst ``False } else pure clause
  let sides ← IO.mkRef #[]
  let statement ← abstracted sides clause (← subterms clause) fun clause => do
    let again ← (← subterms clause).filterM (isConstructed ·)
    abstracted sides clause again fun clause => do
    let clause := substituted (← withoutPremises clause)
    let fixed := (← read).fixed
    let variables := ((clause.premises.push clause.claim).foldl collectFVars {}).fvarIds.map Expr.fvar
    renamed clause (variables.filter (!fixed.contains ·)).toList fun clause => do
      if clause.claim.eq?.any fun (_, a, b) => a == b then return mkConst ``True
      unless ← isPlausible clause 150 do return mkConst ``True
      { clause with claim := ← oriented ranks clause.claim }.statement
  let found := (distinct (← sides.get)).push statement
  return if statement.isTrue then none else some found

end Theorymill.Lemmas
