import Theorymill.Auto.Premises

/-! The tactics that take a goal apart: introductions, case splits and inductions. -/

open Lean Meta

namespace Theorymill.Moves

open FirstOrder

/-- See `Move` in `lean/prover/goal.py`. -/
structure Move where
  tactic : String
  /-- The alternatives of `induction … with`, if it has any. -/
  alternatives : Array String := #[]
  /-- The variables that an induction may generalize. -/
  others : Array String := #[]
  deriving ToJson

def words (parts : Array String) : String := " ".intercalate parts.toList

/-- Hands out names that hide no local. -/
abbrev NamingM := StateRefT (Array Name) MetaM

def naming (action : NamingM α) : MetaM α := do
  action.run' ((← visibleLocals).map (·.userName))

def fresh (wish : Name) (type : Expr) : NamingM String := do
  let isLaw ← isProp type
  let wish := if !wish.hasMacroScopes && wish.isAtomic then wish else if isLaw then `h else `x
  let taken ← get
  let candidates := wish :: (List.range' 1 99).map (wish.appendAfter ·.toSubscriptString)
  let name := (candidates.find? (!taken.contains ·)).getD wish
  modify (·.push name)
  return name.toString

def freshFor (x : Expr) : NamingM String := do
  if (← x.fvarId!.getBinderInfo).isInstImplicit then return "_"
  fresh (← x.fvarId!.getUserName) (← inferType x)

/-- Names what has no name, and introduces the leading binders and a negation. -/
def opening (goal : MVarId) : MetaM (Array String) := goal.withContext <| naming do
  let locals ← visibleLocals
  let unnamed := (locals.filter (·.userName.hasMacroScopes)).toList
  let wanted ← (unnamed.dropWhile (·.binderInfo.isInstImplicit)).toArray.mapM fun it => do
    if (← isClass? it.type).isSome then pure "_" else
    let plain := it.userName.eraseMacroScopes
    let isLaw ← isProp it.type
    let isInductive := plain.toString.startsWith "ih" || plain.toString.endsWith "ih"
    fresh (if isInductive then `ih else if isLaw then `h else plain) it.type
  let introduced ← forallTelescope (← instantiateMVars (← goal.getType)).cleanupAnnotations
    fun xs body => do
      let names ← xs.mapM freshFor
      if body.isAppOf ``Not || body.isAppOf ``Ne then return names.push (← fresh `h (mkConst ``True))
      return names
  return (if wanted.all (· == "_") then #[] else #[s!"rename_i {words wanted}"])
    ++ (if introduced.isEmpty then #[] else #[s!"intro {words introduced}"])

/-- `e` with the definitions at its head unfolded, short of recursive ones. -/
partial def unfolded (e : Expr) : MetaM Expr := do
  let e ← behindNotation (← instantiateMVars e).cleanupAnnotations
  if e.isAppOf ``Not || e.isAppOf ``Ne then return e
  (← plainBody? e).elim (pure e) unfolded

/-- A step that loses nothing: it opens a connective, or an equation between functions. -/
def safe (goal : MVarId) : MetaM (Option Move) := goal.withContext <| naming do
  let target ← unfolded (← goal.getType)
  if target.isForall then
    return some { tactic := s!"intro {words (← forallTelescope target fun xs _ => xs.mapM freshFor)}" }
  for it in ← visibleLocals do
    unless (← isProp it.type) && !it.userName.hasMacroScopes do continue
    let (h, type) := (it.userName, ← unfolded it.type)
    match_expr type with
    | Exists domain body =>
      let x ← fresh (if body.isLambda then body.bindingName! else `x) domain
      return some { tactic := s!"obtain ⟨{x}, {h}⟩ := {h}" }
    | And a b => return some { tactic := s!"obtain ⟨{← fresh h a}, {← fresh h b}⟩ := {h}" }
    | Or _ _ => return some { tactic := s!"rcases {h} with {h} | {h}" }
    | _ => continue
  if let some (type, _, _) := target.eq? then
    if let .forallE name domain _ _ ← whnf type then
      return some { tactic := s!"funext {← fresh name domain}" }
  let some name := target.getAppFn.constName? | return none
  return if isStructure (← getEnv) name then some { tactic := "constructor" } else none

def inductiveOf? (type : Expr) : MetaM (Option InductiveVal) := do
  let some name := (← whnfR type).getAppFn.constName? | return none
  let some (.inductInfo info) := (← getEnv).find? name | return none
  return info

/-- `| cons x xs ih` for each constructor of the type of `x`. -/
private def alternatives (x : LocalDecl) (info : InductiveVal) (hypotheses : Bool) :
    MetaM (Array String) := do
  let type ← whnfR x.type
  info.ctors.toArray.mapM fun name => naming do
    let constructor := mkAppN (mkConst name type.getAppFn.constLevels!) type.getAppArgs
    forallTelescope (← inferType constructor) fun fields _ => do
      let fields ← fields.filterM fun it => return (← it.fvarId!.getBinderInfo).isExplicit
      let recursive ← fields.filterM fun it => return (← inferType it).isAppOf info.name
      let names ← fields.mapM fun it =>
        if recursive == #[it] then pure x.userName.toString else freshFor it
      let ihs ← (if hypotheses then recursive else #[]).mapM fun it => do
        let field ← it.fvarId!.getUserName
        let plain := recursive.size == 1 || field.hasMacroScopes
        fresh (if plain then `ih else field.appendBefore "ih_") x.type
      return words (#["|", (Name.mkSimple name.getString!).toString] ++ names ++ ihs)

private partial def applications (e : Expr) : Array Expr :=
  match e with
  | .app .. => #[e] ++ e.getAppArgs.flatMap applications
  | .forallE _ a b _ | .lam _ a b _ => applications a ++ applications b
  | .mdata _ inner => applications inner
  | _ => #[]

/-- The class projections by which `e` unfolds to an instance of the user's. -/
private partial def projections (e : Expr) : MetaM (Array Name) := do
  let some inner ← unfoldProjInst? e | return #[]
  let env ← getEnv
  let isOwnInstance := e.getAppArgs.any fun it =>
    it.getAppFn.constName?.any fun name => isOwn env name && isInstanceCore env name
      && !env.isProjectionFn name
  let deeper ← projections inner.headBeta
  return if isOwnInstance || !deeper.isEmpty then #[e.getAppFn.constName!] ++ deeper else #[]

/-- What `simp` must unfold to see through the user's notation in the goal. -/
def notations (goal : MVarId) : MetaM (Array Name) := goal.withContext do
  let statements ← (#[← goal.getType] ++ (← visibleLocals).map (·.type)).mapM instantiateMVars
  let found ← statements.flatMapM fun statement => do
    let names ← IO.mkRef #[]
    Meta.forEachExpr statement fun e => do
      if e.isApp then names.modify (· ++ (← projections e))
    names.get
  return found.toList.eraseDups.toArray

/-- Inductions, the likeliest first: on what the goal's functions recurse on. Then case splits. -/
def inductions (goal : MVarId) : MetaM (Array Move × Array Move) := goal.withContext do
  let env ← getEnv
  let locals := (← visibleLocals).filter (!·.userName.hasMacroScopes)
  let hypotheses ← locals.filterM (isProp ·.type)
  let elements ← locals.filterM fun it => notM (isProp it.type <||> isParameterType it.type)
  let statements ← (#[← goal.getType] ++ hypotheses.map (·.type)).mapM instantiateMVars
  let calls ← ((statements.flatMap applications).filter (!·.hasLooseBVars)).mapM behindNotation
  let mut (scores, byFunction) := ((#[] : Array (Expr × Nat)), (#[] : Array Move))
  for call in calls do
    let some name := call.getAppFn.constName? | continue
    if let some argument := (← getStructuralRecArgPos? name).bind (call.getAppArgs[·]?) then
      scores := scores.push (argument, if isOwn env name then 3 else 1)
    let onVariable := call.getAppArgs.any fun it => elements.any (·.toExpr == it)
    if isOwn env name && (← isRecursiveDefinition name) && onVariable then
      let tactic := s!"fun_induction {← display call}"
      unless byFunction.any (·.tactic == tactic) do byFunction := byFunction.push { tactic }
  let score (x : LocalDecl) := ((scores.filter (·.1 == x.toExpr)).map (·.2)).sum
  let mut (structural, splits) := ((#[] : Array Move), (#[] : Array Move))
  for h in hypotheses do
    let some info ← inductiveOf? h.type | continue
    if isOwn env info.name || info.isRec && info.name != ``Nat.le then
      if info.isRec then structural := structural.push { tactic := s!"induction {h.userName}" }
      splits := splits.push { tactic := s!"cases {h.userName}" }
  let ranked := (elements.toList.mergeSort (score · ≥ score ·)).toArray
  let mut (unlikely, aside) := ((#[] : Array Move), (#[] : Array Move))
  for x in ranked do
    let some info ← inductiveOf? x.type | continue
    unless info.numIndices == 0 && statements.any (·.containsFVar x.fvarId) do continue
    if info.isRec then
      let others := elements.filter fun it => it.fvarId != x.fvarId
        && statements.any (·.containsFVar it.fvarId) && !it.type.containsFVar x.fvarId
      let move : Move := {
        tactic := s!"induction {x.userName}", alternatives := ← alternatives x info true
        others := others.map (·.userName.toString) }
      -- A theorem may let the recursion run on another argument than the definition does.
      if score x > 0 || ranked.all (score · == 0) then structural := structural.push move
      else unlikely := unlikely.push move
    if isOwn env info.name || score x > 1 || [``Bool, ``Option, ``Prod, ``Sum].contains info.name then
      let move : Move :=
        { tactic := s!"cases {x.userName}", alternatives := ← alternatives x info false }
      if statements[0]!.containsFVar x.fvarId then splits := splits.push move
      else aside := aside.push move
  return (structural ++ byFunction ++ unlikely, splits ++ aside)

end Theorymill.Moves
