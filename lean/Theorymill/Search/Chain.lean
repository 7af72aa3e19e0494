import Theorymill.Search.Rules

/-! Backward chaining on Lean's own terms. Unification finds witnesses and the formulas that a
rule such as modus ponens cuts out. Lists unify up to the laws of `++`, as the contexts of a
sequent calculus must. -/

open Lean Meta

namespace Theorymill.Search

open FirstOrder

structure Chaining where
  rules : Array Rule
  /-- The goals without metavariables that are being worked on. -/
  above : List Expr := []
  /-- Whether tactics may close side conditions. -/
  usesTactics := true
  /-- How many more rules may be tried. -/
  steps : IO.Ref Nat
  /-- The tactic, if any, that closes each side condition. -/
  conditions : IO.Ref (Std.HashMap Expr (Option String))
  /-- The depth to which a goal has failed. -/
  failed : IO.Ref (Std.HashMap (Expr × Nat) Nat)

abbrev ChainM := ReaderT Chaining SearchM

private def backtracking (action : ChainM Bool) : ChainM Bool := do
  let before ← getMCtx
  action <||> do setMCtx before; pure false

private def unifies (a b : Expr) : MetaM Bool := withReducibleAndInstances (isDefEq a b)

/-- A list as a row of elements (`true`) and of lists. -/
private partial def row (list : Expr) : List (Bool × Expr) :=
  match_expr list with
  | List.nil _ => []
  | List.cons _ head tail => (true, head) :: row tail
  | HAppend.hAppend _ _ _ _ left right => row left ++ row right
  | _ => [(false, list)]

private def listOf (element : Expr) (items : List (Bool × Expr)) : MetaM Expr := do
  let some (isElement, last) := items.getLast? | mkListLit element []
  let tail ← if isElement then mkListLit element [last] else pure last
  items.dropLast.foldrM (init := tail) fun (isElement, item) rest =>
    mkAppM (if isElement then ``List.cons else ``HAppend.hAppend) #[item, rest]

private partial def unifyRows (element : Expr) (left right : List (Bool × Expr)) (next : ChainM Bool) :
    ChainM Bool := do
  if ← (← read).steps.modifyGet fun left => (left == 0, left - 1) then return false
  let current (items : List (Bool × Expr)) : MetaM _ := items.flatMapM fun (isElement, item) =>
    if isElement then pure [(true, item)] else row <$> instantiateMVars item
  let isOpen (items : List (Bool × Expr)) := items.head?.any fun it => !it.1 && it.2.isMVar
  let (left, right) := (← current left, ← current right)
  let (left, right) := if !isOpen left || isOpen right && right.length == 1 then (right, left) else (left, right)
  match left, right with
  | [], [] => next
  | (_, first) :: rest, _ =>
    if isOpen left then
      let counts := if rest.isEmpty then [right.length] else List.range (right.length + 1)
      counts.anyM fun count => backtracking do
        unifies first (← listOf element (right.take count))
          <&&> unifyRows element rest (right.drop count) next
    else if let other :: others := right then
      pure (left.head!.1 == other.1) <&&> unifies first other.2 <&&> unifyRows element rest others next
    else pure false
  | _, _ => pure false

private def appends (e : Expr) : Bool :=
  (e.find? fun it => it.isAppOfArity ``HAppend.hAppend 6 && (it.getArg! 0).isAppOf ``List).isSome

/-- `next` is told whether the two are the same only up to the laws of `++`. -/
private def unifyClaims (claim goal : Expr) (next : Bool → ChainM Bool) : ChainM Bool := do
  if goal.isEq || !(appends claim || appends goal) || claim.getAppNumArgs != goal.getAppNumArgs then
    return ← unifies claim goal <&&> next false
  let (lists, others) := (claim.getAppArgs.zip goal.getAppArgs).partition fun (a, b) => appends a || appends b
  -- An argument may speak of the length of a list that is not known yet.
  let (late, others) := others.partition fun (a, _) => (a.find? (·.isConstOf ``List.length)).isSome
  let finish : ChainM Bool := late.allM (fun (a, b) => isDefEq a b) <&&> do
    next !(← withNewMCtxDepth (isDefEq (← instantiateMVars claim) (← instantiateMVars goal)))
  unifies claim.getAppFn goal.getAppFn <&&> others.allM (fun (a, b) => unifies a b) <&&>
    lists.foldr (init := finish) fun (a, b) rest => do
      let some element := (← whnfR (← inferType b)).app1? ``List | unifies a b <&&> rest
      unifyRows element (row a) (row b) rest

/-- An equation, or a statement about numbers or lists, which tactics decide better than rules. -/
private def isCondition (goal : Expr) : MetaM Bool := do
  let goal := goal.not?.getD goal
  if goal.isEq || goal.isAppOf ``Ne then return true
  let some name := (← behindNotation goal).getAppFn.constName? | return false
  if isOwn (← getEnv) name then return ← isRecursiveDefinition name
  return ![``And, ``Or, ``Exists, ``False, ``Iff].contains name

private def byTactic (goal : Expr) : ChainM (Option String) := do
  let { conditions, steps, usesTactics, .. } ← read
  unless usesTactics do return none
  if let some (_, a, b) := goal.eq? then
    if let (some a, some b) := (← isConstructorApp? a, ← isConstructorApp? b) then
      if a.name != b.name then return none
  -- `byMembership` has seen all that there is to see in a list of variables and constructors.
  if goal.isAppOfArity ``Membership.mem 5 && (goal.getArg! 1).isAppOf ``List && !appends goal then
    let isWritten (it : Bool × Expr) : MetaM Bool := pure it.2.isFVar <||> pure it.1 <&&> isConstructorApp it.2
    if ← (row goal.appFn!.appArg!).allM (isWritten ·) then return none
  if let some known := (← conditions.get)[goal]? then return known
  if ← steps.modifyGet fun left => (left == 0, left - 60) then return none
  let library := (← readThe Context).library
  let used := goal.getUsedConstants
  let hints := library.functions.filter (used.contains ·.declaration)
  let env ← getEnv
  let hints := hints ++ if goal.isEq then library.forSimp.filter (isClass env ·.declaration.getPrefix) else #[]
  let found ← ["rfl", "simp{}", "omega", "simp_all{}"].findSomeM? fun tactic => do
    let move : Move := { tactic, hints, heartbeats := 150 }
    let hole := (← mkFreshExprSyntheticOpaqueMVar goal).mvarId!
    if (← (move.close hole).run).isNone then return none
    let hints ← hints.foldlM (init := hints) fun kept hint => do
      let fewer := kept.erase hint
      return if (← ({ move with hints := fewer }.close hole).run).isSome then fewer else kept
    return some { move with hints }.head
  conditions.modify (·.insert goal found)
  return found

/-- `Γ ⊆ Δ`, where that is seen from the lists as they are written, and from the assumed inclusions. -/
private partial def inclusion (small large : Expr) : ChainM (Option Derivation) := do
  if let some (false, tail@(.mvar _)) := (row small).getLast? then
    let some element := (← whnfR (← inferType large)).app1? ``List | return none
    unless tail != small && (← unifies tail (← mkListLit element [])) do return none
  let small ← instantiateMVars small
  if small.hasExprMVar || large.hasExprMVar then return none
  let assumed := (← read).rules.filterMap fun it =>
    if it.path.isEmpty && it.head.isConstOf ``HasSubset.Subset && !it.fact.proof.isConst then some (it.claim, it.fact.text) else none
  let given (a b : Expr) := assumed.find? fun (claim, _) => claim.appFn!.appArg! == a && claim.appArg! == b
  if let some (_, text) := given small large then return some (.written text)
  if small == large then return some (.written "List.Subset.refl _")
  if let (some (_, a, rest), some (_, b, more)) := (small.app3? ``List.cons, large.app3? ``List.cons) then
    if let (true, some inner) := (a == b, ← inclusion rest more) then return some (.around "List.cons_subset_cons _" inner)
  let isThere (item : Bool × Expr) := (row large).any fun it => it == item || !it.1 && !item.1 && (given item.2 it.2).isSome
  return if (row small).all isThere then some (.written "by grind") else none

/-- Whether `goal` is `earlier`, with nothing in front of its lists that they did not have. -/
private def repeats (goal earlier : Expr) : Bool :=
  let rec pads (list old : Expr) : Bool := list == old || match list with
    | mkApp3 (.const ``List.cons _) _ item rest => (row old).contains (true, item) && pads rest old
    | _ => false
  goal == earlier || headOf goal == headOf earlier && !goal.isEq && goal.isApp && goal.getAppNumArgs == earlier.getAppNumArgs
    && (goal.getAppArgs.zip earlier.getAppArgs).all fun (a, b) => pads a b

/-- Whether a rule only takes the goal apart, so that it cannot be used for ever. -/
private def isAnalytic (rule : Rule) (goal : Expr) (premises : Array Expr) : MetaM Bool :=
  pure (rule.fact.isRule && !goal.hasExprMVar && goal.isApp) <&&> premises.allM fun premise => do
    let premise ← instantiateMVars premise
    return !premise.hasExprMVar && headOf premise == rule.head && (goal.appArg!.find? (· == premise.appArg!)).isSome
      && premise.appArg! != goal.appArg!

mutual

/-- Whether `next` accepts some derivation of `goal` that nests at most `depth` rules. -/
partial def derive (goal : Expr) (depth : Nat) (next : Derivation → ChainM Bool) : ChainM Bool := do
  let goal := (← instantiateMVars goal).cleanupAnnotations.headBeta
  if goal.hasExprMVar then return ← decompose goal depth next
  -- A second proof of the same claim would help nothing after it.
  let { above, failed, rules, .. } ← read
  let key := (goal, rules.size)
  if above.any (repeats goal) || (← failed.get)[key]?.any (depth ≤ ·) then return false
  let found ← IO.mkRef (Derivation.written "")
  if ← withReader ({ · with above := goal :: above }) (decompose goal depth fun it => do found.set it; pure true)
  then next (← found.get)
  else failed.modify (·.insert key depth); return false

partial def decompose (goal : Expr) (depth : Nat) (next : Derivation → ChainM Bool) : ChainM Bool := do
  let outer ← read
  let resume (it : Derivation) := withReader (fun _ => outer) (next it)
  if let .forallE name domain body _ := goal then
    let name ← naming (freshFor name domain)
    return ← withLocalDeclD (.mkSimple name) domain fun x => do
      let more ← if ← isProp domain then rulesOf { text := name, proof := x } else pure #[]
      let (context, conditions) := (← getLCtx, ← IO.mkRef {})
      withReader ({ · with rules := more ++ outer.rules, conditions, failed := ← IO.mkRef {} }) <|
        derive (body.instantiate1 x) depth fun
          | .assume names inner body => resume (.assume (#[name] ++ names) inner body)
          | body => resume (.assume #[name] context body)
  match_expr goal with
  | True => next (.written "trivial")
  | And a b => deriveAll #[a, b] depth fun parts => next (.pair parts[0]! parts[1]!)
  | Or a b => byRule goal depth next <||> backtracking (derive a depth (next <| .around "Or.inl" ·))
    <||> backtracking (derive b depth (next <| .around "Or.inr" ·))
  | Exists type body => byRule goal depth next <||> backtracking do
    let witness ← mkFreshExprMVar type
    derive (body.beta #[witness]) depth (next <| .witness witness ·)
  | Iff a b => byRule goal depth next <||> do
    deriveAll #[← mkArrow a b, ← mkArrow b a] depth fun parts => next (.pair parts[0]! parts[1]!)
  | _ =>
    if let some (_, a, b) := goal.eq? then
      if ← backtracking (unifies a b <&&> next (.written "rfl")) then return true
    if ← byRule goal 0 next then return true
    if goal.isAppOfArity ``HasSubset.Subset 4 && (goal.getArg! 0).isAppOf ``List then
      if ← backtracking do (← inclusion goal.appFn!.appArg! goal.appArg!).elim (pure false) next then return true
      if goal.getAppArgs.extract 2 |>.all fun it => (row it).all fun (isElement, item) => isElement || item.isFVar then
        (← read).conditions.modify (·.insert goal none)
    if ← isCondition goal then
      if ← byMembership goal next then return true
      if let some tactic ← if goal.hasExprMVar then pure none else byTactic goal then
        return ← next (.written s!"by {tactic}")
    if ← pure (depth > 0 : Bool) <&&> byRule goal depth next (facts := false) then return true
    let some inner ← unfoldOnce? goal | return false
    derive inner depth next

/-- `x ∈ a :: b :: Γ`, by choosing the element or from what is assumed of `Γ`. -/
partial def byMembership (goal : Expr) (next : Derivation → ChainM Bool) : ChainM Bool := do
  unless goal.isAppOfArity ``Membership.mem 5 do return false
  let list := goal.appFn!.appArg!
  let rec inTail (list : Expr) (next : Derivation → ChainM Bool) : ChainM Bool := do
    let some (_, _, rest) := list.app3? ``List.cons | byRule (mkApp2 goal.appFn!.appFn! list goal.appArg!) 0 next
    inTail rest (next <| .around "List.mem_cons_of_mem _" ·)
  (row list).anyM (fun (isElement, item) => backtracking do
      pure isElement <&&> unifies goal.appArg! item <&&> next (.written "by simp"))
    <||> pure (list.isAppOf ``List.cons) <&&> inTail list next

partial def byRule (goal : Expr) (depth : Nat) (next : Derivation → ChainM Bool) (facts := true) :
    ChainM Bool := do
  let { rules, steps, .. } ← read
  let (head, env) := (headOf goal, ← getEnv)
  rules.anyM fun rule => do
    unless rule.head == head && (if rule.premises == 0 then facts else depth > 0) do return false
    if clash env rule.claim goal then return false
    if ← steps.modifyGet (fun left => (left == 0, left - 1)) <||> isSpent then return false
    backtracking do
      let (pieces, instances, claim) ← rule.open
      unifyClaims claim goal fun reshaped => do
        let premises := pieces.filterMap fun | .premise claim _ => some claim | _ => none
        let cost := !(← isAnalytic rule goal premises)
        fillInstances instances <&&> deriveAll premises (depth - cost.toNat) fun parts =>
          next (.rule rule.fact.text pieces parts reshaped)

partial def fillInstances (instances : Array MVarId) : ChainM Bool :=
  instances.allM fun it => it.isAssigned <||> do
    match ← trySynthInstance (← it.getType) with
    | .some found => isDefEq (.mvar it) found
    | .undef => pure true
    | .none => pure false

/-- The claim that leaves the fewest choices goes first. -/
partial def deriveAll (claims : Array Expr) (depth : Nat) (next : Array Derivation → ChainM Bool)
    (found : Array (Option Derivation) := claims.map fun _ => none) : ChainM Bool := do
  let waiting ← (Array.range claims.size).filterMapM fun index => do
    if found[index]!.isSome then return none
    let claim ← instantiateMVars claims[index]!
    let choices ← if !claim.hasExprMVar then pure 0
      else if claim.isForall || claim.isAppOf ``Not || claim.isAppOf ``Ne then pure 20
      else if (← isCondition claim) && !claim.isEq && !claim.isAppOf ``Membership.mem then pure 10
      else pure (1 + (claim.getAppArgs.filter (·.isMVar)).size)
    return some (choices, index)
  let some (_, index) := (waiting.insertionSort (·.1 < ·.1))[0]? | next (found.filterMap id)
  derive claims[index]! depth fun it => deriveAll claims depth next (found.set! index it)

end

/-- With the rules of the current goal's hypotheses and of the library, for at most `steps`. A
bare library lends its theorems only to a search that `cites`. -/
def chaining (steps : Nat) (action : ChainM α) (cites := false) : SearchM α := do
  let locals ← (← visibleLocals).filterM fun it => pure (!it.userName.hasMacroScopes) <&&> isProp it.type
  let facts := locals.map fun it => { text := it.userName.toString, proof := it.toExpr : Fact }
  let (library, env) := ((← read).library, ← getEnv)
  let lent := library.facts.filter fun it => cites || !(library.isBare && it.isTheorem env)
  let rules ← (facts ++ lent).flatMapM (·.rules)
  action { rules := rules.insertionSort (·.premises < ·.premises), steps := ← IO.mkRef steps
           conditions := ← IO.mkRef {}, failed := ← IO.mkRef {} }

/-- The ways to write a derivation, the most readable first. -/
def Derivation.texts (derivation : Derivation) : MetaM (Array String) :=
  distinct <$> #[Style.terse, .named, .explicit].mapM (withoutModifyingMCtx <| derivation.write ·)

/-- Many theorems crowd out a deep derivation. So all of them get only a shallow search, and the
deep ones do without theorems, and then without shortcuts. -/
private def inTiers (target : Expr) (steps deepest : Nat) (keep : Derivation → ChainM Bool) :
    ChainM Bool := do
  let (all, env) := (← read, ← getEnv)
  -- The goal itself is left to the tactics that are tried on it anyway.
  all.conditions.modify (·.insert target none)
  let search (rules : Array Rule) (steps deepest heartbeats : Nat) : ChainM Bool := do
    all.steps.set steps
    let fresh := { all with rules, failed := ← IO.mkRef {} }
    within heartbeats <| ReaderT.run (r := fresh) do
      (List.range (deepest + 1)).anyM fun depth =>
        derive target depth keep <||> pure (0 < depth && depth < 4 && !target.isFalse) <&&>
          derive (mkConst ``False) depth (keep <| .around "False.elim" ·)
  let needed := all.rules.filter (!·.fact.isShortcut)
  let own := needed.filter (!·.fact.isTheorem env)
  if all.rules.size ≤ own.size + 6 || deepest ≤ 2 then
    return ← search all.rules steps deepest (4 * steps)
  if ← search all.rules (steps / 3) 3 steps then return true
  let { library, level, .. } ← readThe Context
  let unfolds := library.predicates.any (target.isAppOf ·.declaration)
  let isDerived := own.any fun it => it.fact.isRule && (unfolds || it.head == headOf target)
  unless isDerived || level > 0 do return false
  search own steps deepest (2 * steps)
    <||> pure (needed.size > own.size : Bool) <&&> search needed (steps / 2) deepest steps

/-- A term for the goal, or for `False`. -/
def byChaining (goal : MVarId) (steps : Nat) (deepest := 6) (usesTactics := true) :
    OptionT SearchM Proof := goal.withContext do
  let target := (← instantiateMVars (← goal.getType)).cleanupAnnotations
  let texts ← IO.mkRef #[]
  let keep (derivation : Derivation) : ChainM Bool := do texts.set (← derivation.texts); pure true
  let _ : Bool ← aside <| chaining steps (cites := deepest ≤ 2) <|
    withReader ({ · with usesTactics }) (inTiers target steps deepest keep)
  (← texts.get).firstM fun text => do
    let tactic := if text.startsWith "by " then (text.drop 3).toString
      else if text == "rfl" then text else s!"exact {text}"
    Move.close { tactic } goal

end Theorymill.Search
