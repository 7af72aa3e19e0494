import Theorymill.Auto.Premises
import Theorymill.Eval.Bank
import Theorymill.Search.Proof

/-! What a search for a proof carries along, and how it runs a tactic. Work is counted in
heartbeats, so a busy machine finds the same proofs as an idle one. -/

open Lean Elab Meta

namespace Theorymill.Search

open FirstOrder

/-- A theorem, a law of a class, a rule of a relation, or a hypothesis. -/
structure Fact where
  text : String
  proof : Expr
  declaration : Name := .anonymous
  isRule := false
  /-- A theorem that only chains others. It may shorten a proof, and makes none possible. -/
  isShortcut := false
  deriving Inhabited

/-- One step from a statement towards one of its conclusions. -/
inductive Turn where
  | argument | unfold | left | right | mp | mpr | symm
  deriving BEq, Inhabited

structure Rule where
  fact : Fact
  path : Array Turn
  /-- The head of the conclusion. -/
  head : Expr
  premises : Nat
  /-- The conclusion, over locals that are gone. Only its constructors are looked at. -/
  claim : Expr
  deriving Inhabited

/-- A statement that the search guessed and proved. -/
structure Lemma where
  name : String
  statement : Expr
  /-- The `have` that states it. -/
  move : Move
  proof : Proof
  deriving Inhabited

/-- What the user's theory offers for one statement. -/
structure Library where
  /-- The user's constants that the statement reaches. -/
  reached : Array Name := #[]
  /-- Functions, and relations that are defined by recursion. -/
  functions : Array Hint := #[]
  /-- The other defined relations. -/
  predicates : Array Hint := #[]
  facts : Array Fact := #[]
  forSimp : Array Hint := #[]
  forGrind : Array Hint := #[]
  /-- Whether `simp` and `grind` do without the theorems, which may lead them astray. -/
  isBare := false
  deriving Inhabited

structure Context where
  selection : Selection
  level : Nat
  /-- The count of heartbeats at which to stop. -/
  deadline : Nat
  library : Library := {}
  /-- The types and instances of the theorem. A lemma may mention these and no other locals. -/
  fixed : Array Expr := #[]
  /-- The theorist's tested laws about some constants, for so many millions of heartbeats. -/
  lawsAbout : Array Name → Nat → MetaM (Array Expr)
  session : Eval.Session
  lemmas : IO.Ref (Array Lemma)
  /-- The goals on which nothing worked, each as a statement of its own. -/
  stuck : IO.Ref (Array Expr)
  notes : IO.Ref (Array String)
  /-- The rules that each theorem gives. -/
  rules : IO.Ref (NameMap (Array Rule))

abbrev SearchM := ReaderT Context TermElabM

def say (note : String) : SearchM Unit := do (← read).notes.modify (·.push note)

def isSpent : SearchM Bool := return (← IO.getNumHeartbeats) > (← read).deadline

/-- `action` gets at most so many more thousands of heartbeats. -/
def within (heartbeats : Nat) (action : SearchM α) : SearchM α := do
  let limit := (← IO.getNumHeartbeats) + heartbeats * 1000
  withReader (fun it => { it with deadline := min it.deadline limit }) action

/-- A part of what is left, in thousands of heartbeats. -/
def share (parts : Nat) : SearchM Nat :=
  return ((← read).deadline - (← IO.getNumHeartbeats)) / 1000 / parts

/-- `none`, with nothing changed, if `action` fails or takes more than `heartbeats`. -/
def bounded (heartbeats : Nat) (action : TermElabM α) : TermElabM (Option α) := do
  let before ← Term.saveState
  withTheReader Core.Context ({ · with maxHeartbeats := heartbeats * 1000 }) <|
    withCurrHeartbeats <| tryCatchRuntimeEx (some <$> action) fun _ => do before.restore; pure none

/-- A step that throws has found nothing. -/
def orNothing (action : SearchM (Array α)) : SearchM (Array α) := do
  let context ← read
  tryCatchRuntimeEx (action context) fun error => do
    (say s!"A step failed: {← error.toMessageData.toString}") context
    return #[]

/-- What `action` does to Lean's state is undone. -/
def aside (action : SearchM α) : SearchM α := do
  let before ← Term.saveState
  try action finally before.restore

def runTactic (goal : MVarId) (text : String) : TermElabM (List MVarId) := do
  let stx ← ofExcept (Parser.runParserCategory (← getEnv) `tactic s!"(\n{text})")
  let goals ← Term.withoutErrToSorry <| Tactic.run goal <| Tactic.withoutRecover do
    Tactic.evalTactic stx
    Term.synthesizeSyntheticMVarsNoPostponing
  if (← Core.getMessageLog).hasErrors then throwError "The tactic failed."
  return goals

/-- Whether a proof term rests on nothing that is ruled out, and the constants that it uses. -/
def constantsOf (selection : Selection) (before : Environment) (proof : Expr) :
    MetaM (Option (Array Name)) := do
  let env ← getEnv
  -- `grind` and `omega` keep their work in lemmas of their own.
  let used := proof.getUsedConstants.flatMap fun name => #[name] ++
    if before.contains name then #[] else ((env.find? name).map
      (·.getUsedConstantsAsSet.toArray)).getD #[]
  return if ((used.allM (selection.permits env)).run' {}).run then some used else none

structure Played where
  goals : Array MVarId
  /-- The locals and the constants in its part of the proof term. -/
  locals : Array String
  constants : Array Name

/-- `none`, with nothing changed, if the move fails. -/
def Move.play (move : Move) (goal : MVarId) : SearchM (Option Played) := do
  let (selection, before) := ((← read).selection, ← getEnv)
  bounded move.heartbeats do
    let goals := (← runTactic goal move.text).toArray
    for goal in goals, case in move.cases do
      if case.label.isEmpty then
        let unnamed := (← goal.withContext visibleLocals).filter (·.userName.hasMacroScopes)
        for it in unnamed.reverse, (name, _) in case.names.reverse do
          goal.modifyLCtx (·.setUserName it.fvarId (.mkSimple name))
    let proof ← instantiateMVars (.mvar goal)
    guard (!goals.isEmpty || !proof.hasExprMVar)
    let some constants ← constantsOf selection before proof | failure
    let context := (← goal.getDecl).lctx
    let locals := (collectFVars {} proof).fvarIds.filterMap context.find?
    -- A split carries along whatever depends on its variable, which is no use of it.
    let locals := if goals.isEmpty || move.tactic.startsWith "simp" then locals else #[]
    return { goals, constants, locals := locals.map (·.userName.toString) }

/-- Plays the move, and proves what it leaves with `rest`. Lean's state is left as it was. -/
def Move.follow (move : Move) (goal : MVarId) (rest : Nat → MVarId → OptionT SearchM Proof) :
    OptionT SearchM Proof := OptionT.mk <| aside <| OptionT.run do
  let played ← OptionT.mk (move.play goal)
  return .step move (← played.goals.mapIdxM rest) played.locals

def Move.close (move : Move) (goal : MVarId) : OptionT SearchM Proof := do
  guard !(← isSpent)
  move.follow goal fun _ _ => failure

/-- Hands out names that hide nothing. -/
abbrev NamingM := StateRefT (Array Name) MetaM

def naming (action : NamingM α) : MetaM α := do action.run' ((← visibleLocals).map (·.userName))

def fresh (wish : Name) : NamingM String := do
  let (taken, env) := (← get, ← getEnv)
  let families : List (List Name) :=
    [[`x, `y, `z], [`xs, `ys, `zs], [`m, `n, `k], [`a, `b, `c, `d], [`f, `g], [`t, `u, `v], [`A, `B, `C, `D]]
  let candidates := wish :: (families.find? (·.contains wish)).getD [] ++ (List.range' 1 999).map (wish.appendAfter ·.toSubscriptString)
  let name ← candidates.findM? fun name => pure (!taken.contains name)
    <&&> (·.isEmpty) <$> resolveGlobalName name
    <&&> pure ((Parser.getTokenTable env).find? name.toString).isNone
  modify (·.push (name.getD wish))
  return (name.getD wish).toString

/-- A name for something of this type, which its binder calls `given`. -/
def freshFor (given : Name) (type : Expr) : NamingM String := do
  let plain := given.eraseMacroScopes
  let text := plain.toString
  if (← isClass? type).isSome then return "_"
  if ← isProp type then
    if text.startsWith "ih" || text.endsWith "_ih" then return ← fresh `ih
    return ← fresh (if given.hasMacroScopes || !plain.isAtomic then `h else plain)
  let letters := text.toList.filter fun c => isIdFirst c && c != '_'
  fresh <| .mkSimple <|
    if letters.length == 1 || letters.length == 2 && letters.getLast? == some 's' then String.ofList (text.toList.filter fun c => isIdFirst c || c == '\'')
    else if type.isConstOf ``Nat then "n" else if text == "tail" then "xs"
    else if text == "head" || text.any (·.isDigit) then "x" else String.ofList ((letters ++ ['x']).take 1)

def freshForLocal (x : Expr) : NamingM String := do
  freshFor (← x.fvarId!.getUserName) (← inferType x)

def isLemmaName (name : Name) : SearchM Bool :=
  return (← (← read).lemmas.get).any (·.name == name.toString)

/-- The hypotheses of the current goal that have a name, without the guessed lemmas. -/
def hypotheses : SearchM (Array LocalDecl) := do
  (← visibleLocals).filterMapM fun it => do
    if it.userName.hasMacroScopes || !(← isProp it.type) || (← isLemmaName it.userName) then
      return none
    return it.setType (← instantiateMVars it.type).cleanupAnnotations

/-- The target and the hypotheses. -/
def statements (goal : MVarId) : SearchM (Array Expr) := goal.withContext do
  return #[(← instantiateMVars (← goal.getType)).cleanupAnnotations] ++ (← hypotheses).map (·.type)

/-- `e` with the definitions at its head unfolded, short of recursive ones. -/
partial def unfolded (e : Expr) : MetaM Expr := do
  let e ← behindNotation (← instantiateMVars e).cleanupAnnotations.headBeta
  if e.isAppOf ``Not || e.isAppOf ``Ne then return e
  (← plainBody? e).elim (pure e) unfolded

def inductiveOf? (type : Expr) : MetaM (Option InductiveVal) := do
  let some name := (← whnfR type).getAppFn.constName? | return none
  let some (.inductInfo info) := (← getEnv).find? name | return none
  return info

/-- The applications in `e` that have no bound variable, outermost first. -/
partial def applications (e : Expr) : Array Expr :=
  (if e.isApp && !e.hasLooseBVars then #[e] else #[]) ++ match e with
    | .app .. => e.getAppArgs.flatMap applications
    | .forallE _ a b _ | .lam _ a b _ => applications a ++ applications b
    | .mdata _ inner => applications inner
    | _ => #[]

def distinct [BEq α] (items : Array α) : Array α := items.toList.eraseDups.toArray

/-- `premises → claim`, for all values of the locals in it that are not fixed. -/
def universal (premises : Array (Name × Expr)) (claim : Expr) : SearchM Expr := do
  let body := premises.foldr (fun (name, type) body => .forallE name type body .default) claim
  let used ← (collectFVars {} body).addDependencies
  let fixed := (← read).fixed
  let variables := (← getLCtx).getFVars.filter fun x => used.fvarSet.contains x.fvarId! && !fixed.contains x
  withNewBinderInfos (variables.map (·.fvarId!, .default)) (mkForallFVars variables body)
    >>= (instantiateMVars ·)

end Theorymill.Search
