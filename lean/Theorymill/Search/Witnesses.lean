import Theorymill.Search.Chain

/-! Terms that unification cannot find: witnesses that must be computed, and the functions and
predicates at which a second-order statement is to be used. -/

open Lean Meta

namespace Theorymill.Search

open FirstOrder

/-- Witnesses for an existence claim: small terms over the goal's locals. -/
def witnesses (goal : MVarId) : SearchM (Array Move) := goal.withContext do
  let some (type, body) := (← unfolded (← goal.getType)).app2? ``Exists | return #[]
  -- Where only relations are asked of it, unification would have found it.
  let asked ← Meta.transform body (pre := fun e => return (← plainBody? e).elim .continue .visit)
  let isPlain (name : Name) := name == ``Eq || name == ``Nat || name == ``Membership.mem
  unless asked.getUsedConstants.any isPlain || (asked.find? (·.isArrow)).isSome
    || !(← read).library.functions.isEmpty do return #[]
  let locals ← (← visibleLocals).filterM fun it => pure (!it.userName.hasMacroScopes) <&&> notM (isProp it.type)
  let mut terms := locals.map (·.toExpr) ++ (← statements goal).flatMap applications
  let env ← getEnv
  for name in (← read).library.reached ++ (← read).library.facts.flatMap (fun it =>
      ((env.find? it.declaration).map (·.type.getUsedConstants)).getD #[]) |> distinct do
    unless isOwn env name do continue
    terms := terms ++ (← withoutModifyingMCtx do
      let head ← mkConstWithFreshMVarLevels name
      let (xs, kinds, result) ← forallMetaTelescope (← inferType head)
      unless ← withReducible (isDefEq result type) do return #[]
      let rec fill : List (Expr × BinderInfo) → MetaM (Array Expr)
        | [] => return #[← instantiateMVars (mkAppN head xs)]
        | (x, kind) :: rest => do
          if !kind.isExplicit || (← x.mvarId!.isAssigned) then return ← fill rest
          locals.flatMapM fun it => withoutModifyingMCtx do
            if ← withReducible (isDefEq x it.toExpr) then fill rest else pure #[]
      return ((← fill (xs.zip kinds).toList).filter (!·.hasExprMVar)).take 4)
  let fitting ← (distinct terms).filterM fun it => do withReducible (isDefEq (← inferType it) type)
  (fitting.take (3 + 3 * (← read).level)).mapM fun it => return { tactic := s!"refine ⟨{← display it}, ?_⟩" }

/-- The terms of `type` with `size` symbols, over `heads` and the variables that `type` binds. -/
private partial def termsOf (heads : Array Expr) (type : Expr) (size : Nat) : MetaM (Array Expr) := do
  let type ← whnfR type
  if type.isForall then
    return ← naming do
      let name ← fresh (if (← whnfR type.bindingDomain!).isConstOf ``Nat then `n else `x)
      withLocalDeclD (.mkSimple name) type.bindingDomain! fun x => do
        let bodies ← termsOf (heads.push x) (type.bindingBody!.instantiate1 x) size
        (bodies.filter fun it => size == 1 || it.containsFVar x.fvarId!).mapM (mkLambdaFVars #[x] ·)
  let rec applied (function : Expr) (left : Nat) : MetaM (Array Expr) := do
    let own ← whnfR (← inferType function)
    let .forallE _ domain _ _ := own
      | return if left == 0 && (← withReducible (isDefEq own type)) then #[function] else #[]
    if own.bindingBody!.hasLooseBVars then return #[]
    (Array.range left).flatMapM fun less => do
      ((← termsOf heads domain (less + 1)).take 12).flatMapM fun it => applied (function.app it) (left - less - 1)
  let mut found ← heads.flatMapM fun head => do
    let result ← forallTelescopeReducing (← inferType head) fun _ result => withReducible (isDefEq result type)
    if result then applied head (size - 1) else pure #[]
  if type.isProp then
    if size == 1 then found := found ++ #[mkConst ``False, mkConst ``True]
    if size > 2 then found := found ++ ((← termsOf heads type (size - 1)).filter (!·.isAppOf ``Not)).map mkNot
  else if type.isConstOf ``Bool && size == 1 then found := found ++ #[toExpr false, toExpr true]
  return found

/-- Small terms of a type that bind a variable, over the goal's functions and the fields of its records. -/
private def lambdas (type : Expr) : SearchM (Array Expr) := do
  let env ← getEnv
  let locals ← (← visibleLocals).filterM fun it =>
    pure (!it.userName.hasMacroScopes) <&&> notM (isProp it.type <||> Eval.isKind it.type <||> (·.isSome) <$> isClass? it.type)
  let heads ← locals.flatMapM fun it => do
    let name := (← whnfR it.type).getAppFn.constName
    unless isOwn env name && isStructure env name do return #[it.toExpr]
    (← (getStructureFields env name).mapM (mkProjection it.toExpr ·)).filterM (notM <| isProof ·)
  let relations ← heads.filterM fun it => do withReducible (isDefEq (← inferType it) type)
  -- What relates two things: equality, a converse, a composition, or one pair.
  let relating ← forallTelescopeReducing type fun xs result => do
    let #[x, y] := xs | return #[]
    unless result.isProp && (← isDefEq (← inferType x) (← inferType y)) do return #[]
    let [a, b, c] ← naming ([`a, `b, `c].mapM fun it => Name.mkSimple <$> fresh it) | return #[]
    withLCtx' (((← getLCtx).setUserName x.fvarId! a).setUserName y.fvarId! b) do
      let composed ← relations.flatMapM fun r => (relations.filter (· != r)).mapM fun s => do
        withLocalDeclD c (← inferType x) fun z => do mkAppM ``Exists #[← mkLambdaFVars #[z] (mkAnd (mkApp2 r x z) (mkApp2 s z y))]
      let pinned ← (← heads.filterM fun it => do isDefEq (← inferType it) (← inferType x)).mapM (mkEq x ·)
      (composed ++ #[← mkEq x y] ++ relations.map (mkApp2 · y x) ++ pinned).mapM (mkLambdaFVars xs ·)
  let mut found := relating
  for size in [1:6] do
    if found.size < 24 then
      found := found ++ (← termsOf heads type size).filter fun it => (it.eta.find? (·.isLambda)).isSome
  return found.take 24

private def isSecondOrder (type : Expr) : MetaM Bool := do
  pure (← whnfR type).isForall <&&> notM (isProp type <||> Eval.isKind type <||> Eval.isDecision type)

/-- The ways to choose a function or a predicate: as a witness, or for a hypothesis or a theorem that
speaks of all of them. -/
def choicesOfFunctions (goal : MVarId) : SearchM (Array Move) := goal.withContext <| aside do
  let mut moves : Array Move := #[]
  if let some (type, _) := (← unfolded (← goal.getType)).app2? ``Exists then
    moves ← (← lambdas type).mapM fun it => return { tactic := s!"refine ⟨{← display it}, ?_⟩" }
  let name ← naming (fresh `h)
  let found ← IO.mkRef moves
  chaining 400 (cites := true) do
    let mut seen := #[]
    for rule in (← read).rules do
      if rule.fact.isRule || seen.contains rule.fact.text then continue
      -- The part of it that ends at the first function that its premises leave open.
      for length in [1:rule.path.size + 1] do
        if rule.path[length - 1]! != .argument then continue
        let isDone ← withoutModifyingMCtx do
          let (pieces, instances, _) ← { rule with path := rule.path.take length }.open
          let some (.value _ true hole) := pieces.back? | return false
          let premises := pieces.filterMap fun | .premise claim _ => some claim | _ => none
          pure (!premises.isEmpty || !rule.fact.proof.isConst) <&&> isSecondOrder (← inferType hole) <&&>
            deriveAll premises 0 fun parts => fillInstances instances <&&> do
              for term in ← lambdas (← instantiateMVars (← inferType hole)) do
                let text ← (Derivation.rule rule.fact.text (pieces.pop.push (.value .anonymous true term)) parts false).write .named
                found.modify (·.push { tactic := s!"have {name} := {text}", adds := #[name] })
              return true
        if isDone then seen := seen.push rule.fact.text; break
  found.get

/-- An equation with a lambda term on one side, at the goal's elements. -/
def pointwise (goal : MVarId) : SearchM (Array Move) := goal.withContext <| do
  let locals ← (← visibleLocals).filterM fun it => pure !it.userName.hasMacroScopes
  let texts ← (← hypotheses).flatMapM fun h => do
    let some (type, a, b) := h.type.eq? | return #[]
    unless (a.isLambda || b.isLambda) && type.isForall do return #[]
    let fitting ← locals.filterM (withReducible <| isDefEq ·.type type.bindingDomain!)
    return fitting.map (s!"congrFun {h.userName} {·.userName}")
  naming <| (texts.take 3).mapM fun text => do
    let name ← fresh `h
    return { tactic := s!"have {name} := {text}", adds := #[name] }

end Theorymill.Search
