import Theorymill.Lemmas.Equations
import Theorymill.Search.Solve

/-! The lemmas that a stuck goal suggests. The goal is first simplified, and rewritten with its
induction hypotheses in either direction. -/

open Lean Meta

namespace Theorymill.Lemmas

open FirstOrder Search

/-- The goal with the proved lemmas that speak of nothing else among its hypotheses. -/
def withLemmas (goal : MVarId) : SearchM MVarId := goal.withContext do
  let (context, reached) := (← getLCtx, (← read).library.reached)
  (← (← read).lemmas.get).foldlM (init := goal) fun goal it => do
    if context.usesUserName (.mkSimple it.name) || !(← ownConstantsIn it.statement).all reached.contains then
      return goal
    return (← (← goal.assert (.mkSimple it.name) it.statement (← mkSorry it.statement false)).intro1P).2

private partial def conjuncts (e : Expr) : Array Expr :=
  e.cleanupAnnotations.and?.elim #[e.cleanupAnnotations] fun (a, b) => conjuncts a ++ conjuncts b

private def isHypothesisOfInduction (h : LocalDecl) : Bool := h.userName.toString.startsWith "ih"

/-- An induction hypothesis at the locals that have the names of its variables. -/
private partial def atLocals (type : Expr) : MetaM (Option Expr) := do
  let .forallE name domain body _ := type | return type
  let some it := (← getLCtx).findFromUserName? name | return none
  if ← isDefEq it.type domain then atLocals (body.instantiate1 it.toExpr) else return none

/-- `f a b = f a c` as `b = c`. -/
private partial def peeled (claim : Expr) : MetaM (Array Expr) := do
  let some (_, left, right) := claim.eq? | return #[claim]
  let differing := (left.getAppArgs.zip right.getAppArgs).filter fun (a, b) => a != b
  let #[(a, b)] := differing | return #[claim]
  if left.getAppFn != right.getAppFn || (← inferType a) != (← inferType b) then return #[claim]
  return (← peeled (← mkEq a b)).push claim

/-- Runs `action` on each part of the goal, the one that says most first. -/
private partial def withClauses (goal : MVarId) (action : Array Clause → SearchM (Array α)) :
    SearchM (Array α) := goal.withContext do
  let premises ← (← hypotheses).filterMapM fun h =>
    if isHypothesisOfInduction h then atLocals h.type else pure h.type
  let rec go (premises : Array Expr) (claim : Expr) : SearchM (Array α) :=
    (conjuncts claim).flatMapM fun claim => do
      if claim.isArrow then go (premises ++ conjuncts claim.bindingDomain!) claim.bindingBody!
      else action ((← peeled claim).map (⟨premises, ·⟩))
  go (premises.flatMap conjuncts) (← instantiateMVars (← goal.getType))

/-- Runs `action` on each form of the stuck goal, in the context of the fixed locals. -/
private def inForms (statement : Expr) (action : MVarId → SearchM (Array α)) : SearchM (Array α) := aside do
  let goal ← withLemmas (← mkFreshExprSyntheticOpaqueMVar statement).mvarId!
  let (_, goal) ← goal.introNP statement.getForallArity
  let simp ← simpAll goal
  let lemmas ← goal.withContext do (← visibleLocals).filterM (isLemmaName ·.userName)
  let plain := { simp with tactic := "simp{}", hints := simp.hints ++ lemmas.map ({ text := ·.userName.toString }) }
  let after (goal : MVarId) (move : Move) : SearchM (Option MVarId) :=
    return (← move.play goal).elim (some goal) (·.goals[0]?)
  let forwards ← aside do (← after goal simp).elim (pure #[]) action
  let some goal ← after goal plain | return forwards
  let goal ← (← goal.withContext hypotheses).foldlM (init := goal) fun goal h => do
    if h.type.isForall || isHypothesisOfInduction h then return goal
    return (← after goal { plain with tactic := s!"simp\{} at {h.userName}" }).getD goal
  let equations := (← goal.withContext hypotheses).filter fun h =>
    isHypothesisOfInduction h && h.type.getForallBody.isEq
  let backwards ← equations.flatMapM fun h => aside do
    let some played ← Move.play { tactic := s!"rewrite [← {h.userName}]" } goal | return #[]
    let some rest := played.goals[0]? | return #[]
    (← after rest plain).elim (pure #[]) action
  -- What it would take to use an induction hypothesis that has premises.
  let conditional := (← goal.withContext hypotheses).filter fun h => isHypothesisOfInduction h && h.type.isForall
  let applied ← conditional.flatMapM fun h => aside do
    let some played ← Move.play { tactic := s!"apply {h.userName}" } goal | return #[]
    if played.goals.size > 1 then return #[] else played.goals.flatMapM action
  let unused ← if equations.isEmpty then pure #[] else action goal
  return forwards ++ backwards ++ applied ++ unused

/-- Equations about the calls in the stuck goal. -/
def explored (it : Exploration) (statement : Expr) (largest : Nat) (isNew : Expr → SearchM Bool) :
    SearchM (Array Expr) :=
  distinct <$> inForms statement fun goal => goal.withContext do
    equationsFor it ((← statements goal).filter (!·.isForall)) largest isNew

/-- Generalizations of the stuck goal, the smallest first, each after the lemmas that it takes. -/
def generalizations (it : Exploration) (statement : Expr) : SearchM (Array (Array Expr)) := do
  let seen ← IO.mkRef #[]
  let found ← within (2000 * ((← read).level + 1)) <| inForms statement fun goal => withClauses goal fun clauses => do
    let key ← clauses.back!.statement
    if ← seen.modifyGet fun it => (it.contains key, it.push key) then return #[]
    return (← clauses.findSomeM? (generalized it.ranks)).toArray
  return (distinct found).insertionSort (·.back!.sizeWithoutSharing < ·.back!.sizeWithoutSharing)

end Theorymill.Lemmas
