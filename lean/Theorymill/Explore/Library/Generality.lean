import Theorymill.Conjecture.Laws

/-! Gives a mined law all the types and universes that it allows and no more classes than it needs,
and tests that statement afresh. -/

open Lean Meta

namespace Theorymill.Conjecture.Library

/-- Without the marks that ask for a type hint. -/
def bare (e : Expr) : Expr := e.replace (annotation? `pp.analysis.needsType)

def isHypothesis (x : Expr) : MetaM Bool := isProof x <&&> return !(← x.fvarId!.getBinderInfo).isInstImplicit

/-- `e` with an unknown for each use of a universe level or of one of the locals `fixed`. -/
private partial def loosened (fixed : Array Expr) (e : Expr) : MetaM Expr := do
  let inner := loosened fixed
  match e with
  | .app f x => return .app (← inner f) (← inner x)
  | .forallE n d b i => return .forallE n (← inner d) (← inner b) i
  | .lam n d b i => return .lam n (← inner d) (← inner b) i
  | .mdata data it => return .mdata data (← inner it)
  | .const name levels => return .const name (← mkFreshLevelMVars levels.length)
  | .fvar _ =>
    unless fixed.contains e do return e
    let type ← inferType e
    if type.isSort then mkFreshExprMVar (mkSort (.succ (← mkFreshLevelMVar))) else mkFreshExprMVar (← inner type)
  | _ => return e

/-- A law was found with few types, all in `Type`. This has as many types and universes as it allows,
and the instances that it uses. It also says how many leading binders those are. -/
private def generalized (law : Law) : MetaM (Expr × Nat) :=
  forallBoundedTelescope law.statement law.parameters fun binders body => do
    let (fixed, kept) := (← binders.mapM fun it => return (it, ← isType it <||> (·.isSome) <$> isClass? (← inferType it))).partition (·.2)
    let kept := kept.map (·.1)
    let lctx := kept.foldl (·.setBinderInfo ·.fvarId! .implicit) (← getLCtx)
    let loose ← loosened (fixed.map (·.1)) (← withLCtx' lctx (mkForallFVars kept body))
    check loose
    guard (← processPostponed (mayPostpone := false))
    -- The types of the first structure are `α` and `β`.
    let first := (← instantiateMVars loose).find? fun it => it.isForall && it.bindingDomain!.isApp
    let unknowns ← getMVars (.app ((first.map (·.bindingDomain!)).getD loose) loose)
    let (types, instances) := (← unknowns.mapM fun it => return (Expr.mvar it, ← isType (.mvar it))).partition (·.2)
    guard (types.size ≤ 4)
    for (type, _) in types, name in [`α, `β, `γ, `δ], level in [`u, `v, `w, `w] do
      type.mvarId!.setUserName name
      discard (isDefEq (← inferType type) (.sort (.succ (.param level))))
    let mut distinct := #[]
    for (it, _) in instances do
      match ← distinct.findM? fun other => do isDefEq (← inferType other) (← inferType it) with
      | some other => it.mvarId!.assign other
      | none => distinct := distinct.push it
    -- An instance comes after those that its type mentions.
    let depths ← distinct.mapM fun it => return (it, (← instantiateMVars (← inferType it)).approxDepth)
    let ordered := (depths.insertionSort (·.2 < ·.2)).map (·.1)
    let statement ← mkForallFVars ordered (← instantiateMVars loose) (binderInfoForMVars := .instImplicit)
    let statement ← instantiateMVars (← mkForallFVars (types.map (·.1)) statement (binderInfoForMVars := .implicit))
    guard (!statement.hasMVar)
    return (statement, types.size + ordered.size + kept.size)

/-- With the fields of a subtype as variables, so that its property generates the examples. If
`lawless`, also with the operations of each class, so that a test tries any instance. -/
private partial def opened (lawless : Bool) : Expr → MetaM Expr
  | .forallE name domain body info => do
    let type ← whnf domain
    let space := type.getAppFn.constName
    if space == ``Subtype || lawless && info.isInstImplicit && isStructure (← getEnv) space && !(← isProp domain) then
      let constructor := mkAppN (.const (getStructureCtor (← getEnv) space).name type.getAppFn.constLevels!) type.getAppArgs
      forallTelescope (← Core.betaReduce (← inferType constructor)) fun fields _ => do
        mkForallFVars fields (← opened lawless (body.instantiate1 (mkAppN constructor fields)))
    else withLocalDecl name info domain fun x => do mkForallFVars #[x] (← opened lawless (body.instantiate1 x))
  | e => pure e

/-- The classes that make an instance behave as the one on which laws are found. -/
private def lawful : List (Name × List Name) :=
  [(``BEq, [``LawfulBEq]), (``Ord, [`Std.TransOrd, `Std.LawfulEqOrd])]

/-- With those classes assumed, and how many they are. `none` if a class has no such laws. -/
private partial def withLaws : Expr → OptionT MetaM (Expr × Nat)
  | .forallE name domain body info => withLocalDecl name info domain fun x => do
    let (rest, count) ← withLaws (body.instantiate1 x)
    let isData ← pure info.isInstImplicit <&&> notM (isProp domain <||> Eval.isDecision domain)
    let classes ← if isData then (lawful.lookup domain.getAppFn.constName).getM else pure []
    let rest ← classes.foldrM (init := rest) fun it rest =>
      return .forallE `inst (← mkAppOptM it #[domain.appArg!, x]) rest .instImplicit
    return (← mkForallFVars #[x] rest, count + classes.length)
  | e => pure (e, 0)

/-- Whether it has no counterexample among small values, nor among larger ones than the miner draws. -/
def passes (statement : Expr) (lawless := false) : Eval.M Bool := do
  let statement ← opened lawless statement
  -- A small example without an answer is a corner case, such as a panic.
  let small ← Eval.test statement 60
  if small.counterexample.isSome || small.undecided > 0 then return false
  forallTelescope statement fun binders claim => do
    let (hypotheses, others) := (← binders.mapM fun it => return (it, ← isHypothesis it)).partition (·.2)
    let examples ← Eval.examples (others.map (·.1)) 12
    let shapes ← examples.variables.mapM fun it => do Eval.shapeOf (← inferType it) examples.session
    let program ← examples.session.program.get
    let rows := StateT.run' (m := Id) (s := (1 : UInt64)) <| (Array.range 12).flatMapM fun _ =>
      examples.rows.mapM fun row => (row.zip shapes).mapM fun (small, shape) => do
        return (← (Eval.random program shape (3 + (← Eval.below 8))).run).getD small
    -- A value with an invariant is only right for the values that it was made with.
    let rows := if shapes.contains 0 then examples.rows else rows
    return (← { examples with rows }.test (← mkForallFVars (hypotheses.map (·.1)) claim)).counterexample.isNone

/-- The law in general, if it passes a test on fresh examples, with no more classes than that takes. -/
def retested (law : Law) : Eval.M (Option Law) := do
  let (statement, parameters) := (← (observing? (generalized law) : MetaM _)).getD (law.statement, law.parameters)
  let lowest := (bare statement).instantiateLevelParams [`u, `v, `w] [0, 0, 0]
  unless ← passes lowest do return none
  let hasClass := (lowest.find? fun it => it.isForall && it.bindingInfo!.isInstImplicit).isSome
  if ← pure (!hasClass) <||> passes lowest (lawless := true) then return some { law with statement, parameters }
  return (← (observing? (withLaws statement).run : MetaM _)).join.map fun (statement, count) =>
    { law with statement, parameters := parameters + count }

end Theorymill.Conjecture.Library
