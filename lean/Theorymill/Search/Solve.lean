import Theorymill.Search.Forward
import Theorymill.Search.Induction
import Theorymill.Search.Witnesses

/-! Proves a goal without induction: by chaining, Lean's tactics, forward steps and case splits.
A split loses nothing, so the first case that resists ends the attempt. -/

open Lean Meta

namespace Theorymill.Search

open FirstOrder

-- So that an action that gives an option is lifted, and its `none` is no failure.
seal OptionT

/-- Whether the goal speaks of more than equations and arithmetic. -/
def isRelational (goal : MVarId) : SearchM Bool := goal.withContext do
  let env ← getEnv
  (← statements goal).anyM fun statement => do
    if (statement.find? (·.isAppOf ``Exists)).isSome then return true
    (← ownConstantsIn statement).anyM (fun it => do
        forallTelescopeReducing (← getConstInfo it).type fun _ result => pure result.isProp)
      <||> (applications statement).anyM fun it => isProp it <&&> do
        let head := (← behindNotation it).getAppFn
        return head.constName?.all fun name => isOwn env name || env.isProjectionFn name

/-- Mathlib's. Where it is not imported they fail to parse, and cost nothing. -/
private def mathlib : List (List String) :=
  [["norm_num{}", "ring", "linarith", "positivity", "tauto", "abel", "group"], [],
    ["nlinarith", "(field_simp; ring)", "noncomm_ring", "order", "gcongr", "aesop"]]

/-- `simp` is slow to rule out a catch-all case, and unfolds a definition by cases to a `match`.
So it gets the other equations of such a function, unless some call needs the catch-all. -/
private def definitions (goal : MVarId) : SearchM (Array Hint) := goal.withContext do
  let calls ← ((← statements goal).flatMap applications).mapM (behindNotation ·)
  (← read).library.functions.flatMapM fun hint => do
    let all := (← getEqnsFor? hint.declaration).getD #[]
    let plain ← all.filterM fun it => do
      forallTelescope (← getConstInfo it).type fun xs _ => notM (xs.anyM (isProof ·))
    if plain.size == all.size && (all.size < 2 || (← isRecursiveDefinition hint.declaration)) then return #[hint]
    let isCaught ← (calls.filter (·.isAppOf hint.declaration)).anyM fun call => plain.allM fun it => do
      forallTelescope (← getConstInfo it).type fun _ claim => (·.isNone) <$> misfitOfCalls claim.appFn!.appArg! call
    if isCaught then return #[hint]
    plain.mapM fun it => return { text := ← shortName it, declaration := it }

def simpAll (goal : MVarId) : SearchM Move :=
  return { tactic := "simp_all{}", hints := (← definitions goal) ++ (← read).library.forSimp, heartbeats := 700 }

/-- Whether something of the relation `name` has to be shown, where the rest only assumes it. -/
private def isAsked (goal : MVarId) (name : Name) : SearchM Bool := goal.withContext do
  let env ← getEnv
  ((← statements goal).zipIdx).anyM fun (statement, index) =>
    pure (index == 0 || !statement.isAppOf name) <&&> pure ((reachable env statement.getUsedConstants).contains name)

def grind (goal : MVarId) (heartbeats : Nat) : SearchM Move := do
  let { functions, predicates, forGrind, facts, .. } := (← read).library
  -- Rules would only derive ever more of what nobody asks for.
  let forGrind ← forGrind.filterM fun hint =>
    pure (!facts.any fun it => it.isRule && it.declaration == hint.declaration) <||> isAsked goal hint.declaration.getPrefix
  return { tactic := "grind{}", hints := functions ++ predicates ++ forGrind, heartbeats }

def grindHeartbeats : SearchM Nat := return 1500 * 2 ^ (← read).level

/-- `simp` with the hypotheses as they stand, where `simp_all` would wear them down. -/
def simpTarget (goal : MVarId) : SearchM Move := goal.withContext do
  let locals ← (← visibleLocals).filterM fun it =>
    pure (!it.userName.hasMacroScopes) <&&> isProp it.type <&&> do simplifies (← instantiateMVars it.type)
  let move ← simpAll goal
  return { move with tactic := "simp{}", hints := move.hints ++ locals.map ({ text := ·.userName.toString }) }

/-- `grind` with instances of the laws, and with each equation read from both sides. -/
private def grindWithInstances (goal : MVarId) : OptionT SearchM Proof := do
  let texts ← orNothing (instancesOfLaws goal)
  let isMeasure := texts.any (·.startsWith "congrArg")
  let dependent ← goal.withContext do
    let locals ← (← visibleLocals).filterM fun it => notM (isProp it.type <||> isParameterType it.type)
    return locals.any fun x => locals.any (x.type.containsFVar ·.fvarId)
  guard (isMeasure || dependent)
  let names ← goal.withContext <| naming (texts.mapM fun _ => fresh `h)
  let move ← grind goal (← grindHeartbeats)
  let hints ← move.hints.mapM fun hint => do
    let some info := (← getEnv).find? hint.declaration | return hint
    let some (_, left, right) := info.type.getForallBody.eq? | return hint
    let isBalanced := right.isApp && left.getAppFn == right.getAppFn
    return if isBalanced then { hint with text := s!"_=_ {hint.text}" } else hint
  let rec go (goal : MVarId) : List (String × String) → OptionT SearchM Proof
    | [] => if dependent then { move with hints }.close goal else do
      -- The measure is new to the goal.
      let (before, library) := ((← read).library, ← libraryOf goal)
      let laws ← library.forSimp.filterM fun hint => do
        let some info := (← getEnv).find? hint.declaration | return false
        return (← ownConstantsIn info.type).any fun it => library.reached.contains it && !before.reached.contains it
      let near := if laws.isEmpty then library else { library with forGrind := laws.take 6 }
      withReader ({ · with library := near }) do (← grind goal move.heartbeats).close goal
    | (name, text) :: rest =>
      Move.follow { tactic := s!"have {name} := {text}", adds := #[name] } goal fun _ goal => go goal rest
  go goal (names.zip texts).toList

structure Progress where
  /-- How many more case splits, and rounds of forward steps, may be nested. -/
  splits : Nat
  rounds : Nat
  /-- How many more splits may be idle, and how many may be a second choice. -/
  idle : Nat := 1
  detours : Nat := 0
  /-- How many more rounds may just use the hypotheses on each other. -/
  instantiations : Nat := 2
  /-- In a case of an induction: its premises, whose induction hypotheses say more than an inversion. -/
  inducted : Option (Array String) := none
  drawn : Array Expr := #[]
  made : Array String := #[]
  steps : Nat := 0
  /-- For each variable that a split brought in, how many splits lie behind it. -/
  generations : List (String × Nat) := []

/-- Notes the goal, for the search for lemmas. -/
private def noteStuck (goal : MVarId) : SearchM Unit := goal.withContext do
  let premises := (← hypotheses).map fun it => (it.userName, it.type)
  let statement ← universal premises (← instantiateMVars (← goal.getType))
  (← read).stuck.modify (·.push statement)

/-- Evaluates the calls under relations, so that rules apply. -/
private def evaluation (goal : MVarId) : SearchM (Option Move) := goal.withContext do
  let (functions, hints) := ((← read).library.functions, ← definitions goal)
  let places := #[("⊢", ← instantiateMVars (← goal.getType))] ++
    (← hypotheses).map fun it => (it.userName.toString, it.type)
  let conditions := (← hypotheses).filter fun it => !it.type.isForall && (places.any fun (_, place) =>
    (place.find? fun e => e.isAppOfArity ``ite 5 && [it.type, it.type.not?.getD it.type].contains (e.getArg! 1)).isSome)
  let hints := hints ++ conditions.map ({ text := ·.userName.toString })
  let changed ← places.filterM fun (place, statement) => do
    if statement.isForall || conditions.any (·.userName.toString == place) then return false
    let computes ← (applications statement).anyM fun call => do
      let some name := (← behindNotation call).getAppFn.constName? | return false
      pure (call.isAppOf ``ite) <||> pure (functions.any (·.declaration == name)) <||>
        pure (place != "⊢" && (call.isEq || call.isAppOf ``Membership.mem))
          <&&> call.getAppArgs.anyM (isConstructed ·)
    pure computes <&&> aside ((·.isSome) <$> Move.play { tactic := s!"simp\{} at {place}", hints } goal)
  if changed.isEmpty then return none
  let places := (changed.map (·.1)).insertionSort (fun a b => b == "⊢" && a != b)
  return some { tactic := if places == #["⊢"] then "simp{}" else s!"simp\{} at {words places}", hints }

/-- `¬ ∀ x, ¬ p x` as `∃ x, p x`. -/
private def classical (goal : MVarId) : SearchM (Option Move) := goal.withContext do
  (← hypotheses).findSomeM? fun h => do
    let some denied := h.type.not? | return none
    unless (← unfolded denied).isForall do return none
    let hints := (← read).library.predicates.filter (denied.isAppOf ·.declaration)
    let move : Move := { tactic := s!"simp\{} at {h.userName}", hints }
    aside do return (← move.play goal).map fun _ => move

/-- An inversion of which a negative hypothesis rules out all cases but one. -/
private def forcedInversion (goal : MVarId) : SearchM (Option Move) := goal.withContext do
  let hypotheses ← hypotheses
  let claims ← hypotheses.mapM fun h => return (← unfolded h.type).getForallBody
  unless claims.any fun it => it.isFalse || it.isAppOf ``Not && !it.appArg!.isEq do return none
  hypotheses.findSomeM? fun h => aside do
    let some info ← inductiveOf? h.type | return none
    unless info.isRec && info.numCtors == 2 && isOwn (← getEnv) info.name do return none
    let some (move, _) ← aside (casesOn goal h) | return none
    let some played ← move.play goal | return none
    let isLeft ← played.goals.mapM fun part => do
      return (← (byChaining (← part.exfalso) 40 1 false).run).isNone
    let isBase (case : Case) := (case.names.filter (·.1.startsWith "h")).isEmpty
    return if (move.cases.zip isLeft).all fun (case, left) => !left || isBase case then some move else none

def firstOf (moves : List Move) (goal : MVarId) : OptionT SearchM Proof := moves.firstM (·.close goal)

/-- The tactics that are quick to fail. -/
def quickly (goal : MVarId) (relational : Bool) : OptionT SearchM Proof :=
  let tactics := ["assumption", "rfl", "omega"] ++ if relational then [] else ["contradiction"]
  firstOf (tactics.map ({ tactic := ·, heartbeats := 100 })) goal

/-- `grind` on what is left when no defined predicate is. Under a quantifier it would wait for an
instance of the predicate before it unfolds it. -/
def unfolding (goal : MVarId) : OptionT SearchM Proof := do
  let hints := (← read).library.predicates
  guard (hints.size > 1)
  Move.follow { tactic := "simp only{} at *", hints } goal fun _ rest => do
    let move ← grind rest (← grindHeartbeats)
    { move with hints := move.hints.filter fun it => !hints.any (·.text == it.text) }.close rest

/-- The tactics for a goal that nothing can take apart. -/
def lastResort (goal : MVarId) : OptionT SearchM Proof := do
  let { level, library, .. } ← read
  let others := ["decide", "(ext; simp{})"] ++ (mathlib.take (level + 1)).flatten
    ++ if level > 0 then ["decide +kernel"] else []
  let heartbeats := 1000 * 4 ^ level
  let patient := { ← grind goal (2 * heartbeats) with tactic := "grind (splits := 30){}" }
  firstOf (others.map ({ tactic := ·, hints := library.functions, heartbeats })
    ++ if level > 0 then [patient] else []) goal

partial def solve (goal : MVarId) (progress : Progress) : OptionT SearchM Proof := do
  guard (!(← isSpent) && progress.steps < 60)
  let progress := { progress with steps := progress.steps + 1 }
  let again (move : Move) (progress := progress) := move.follow goal fun _ => (solve · progress)
  if let some move ← introduction goal then return ← again move
  let (level, relational) := ((← read).level, ← isRelational goal)
  if let some proof ← optional (quickly goal relational) then return proof
  if let some move ← opening goal false then return ← again move
  -- What is cheap goes first: most cases of an induction need no more.
  if relational then
    if let some proof ← optional (byChaining goal 150 (deepest := 3)) then return proof
  if let some move ← opening goal true then return ← again move
  if let some move ← forcedInversion goal then return ← again move
  unless progress.made.contains "congrFun" do
    let moves ← pointwise goal
    unless moves.isEmpty do return ← draw goal moves.toList { progress with made := progress.made.push "congrFun" }
  if relational && progress.splits > 0 then
    let (spared, unrolls) := (progress.inducted.getD #[], progress.inducted.isSome && !progress.made.contains "unrolled")
    -- Inversions may go on for ever, each on what the last has laid bare, and a call unfolds with each.
    let used := (← instantiateMVars (← goal.getType)).getUsedConstants
    let calls := (← read).library.functions.any (used.contains ·.declaration)
    let most := (if calls then #[4] else #[4, 4, 2, 2]).getD (progress.made.count "inverted") 0
    if let some (h, move, shrinks) ← plainInversion goal spared most unrolls then
      let made := (progress.made.filter (!·.startsWith "simp")).push (if shrinks then "inverted" else "unrolled")
      let inner := { progress with splits := progress.splits - 1, made }
      let work ← if shrinks then (7 * ·) <$> share 8 else share 4
      if let some proof ← within work (branch goal move inner).run then return proof
      -- Where one turn of a loop or a star is not enough, it takes an induction of its own.
      let nested : OptionT SearchM Proof := do
        let (_, again) ← OptionT.mk (goal.withContext (onDerivation goal h (pinned := true)))
        let stuck ← IO.mkRef #[]
        withReader ({ · with stuck }) <| again.follow goal fun index part =>
          solve part { inner with inducted := spared ++ again.names index }
      -- Some proofs need the hypothesis whole. Other splits would only come to the same cases.
      if shrinks then return ← solve goal { progress with splits := 0, rounds := min 1 progress.rounds }
      if let some proof ← within (2 * (← share 3)) nested.run then return proof
  if relational && progress.rounds > 0 && progress.instantiations > 0 then
    let drawn ← orNothing (consequences goal progress.drawn 3 (hasty := true))
    unless drawn.isEmpty do
      return ← draw goal (drawn.map (·.1)).toList
        { progress with instantiations := progress.instantiations - 1, drawn := progress.drawn ++ drawn.map (·.2) }
  -- What `simp` makes of the goal shows where it is stuck.
  let (roots, functions) := (← statements goal, (← read).library.functions)
  let computes := !relational || roots.any fun it =>
    it.getUsedConstants.any fun name => name == ``Nat || functions.any (·.declaration == name)
  let simp ← simpAll goal
  let simp := if computes then simp else { simp with heartbeats := 150 }
  -- The theory's theorems may send `simp` round in circles, where the definitions alone do not.
  let bare := { simp with hints := ← definitions goal }
  if simp.hints.size > bare.hints.size + 4 then
    if let some proof ← optional (bare.close goal) then return proof
  let (proof?, simplified) ← aside do
    let some played ← simp.play goal | return (none, ← statements goal)
    let some rest := played.goals[0]? | return (some (Proof.step simp #[] played.locals), #[])
    let plain : List Move := if computes && relational then [{ tactic := "grind{}", heartbeats := 300 }] else []
    let proof? ← (firstOf ({ tactic := "omega", heartbeats := 200 } :: plain) rest).run
    return (proof?.map (Proof.step simp #[·] played.locals), ← statements rest)
  if let some proof := proof? then return proof
  if relational && (level > 0 || !roots[0]!.isEq || !computes) then
    let steps := (if progress.made.isEmpty then 800 else 400) * 2 ^ level
    if let some proof ← optional (byChaining goal steps) then return proof
  let grind ← grind goal ((← grindHeartbeats) / if computes then 1 else 3)
  let generation (split : Split) := (split.unrolls.bind (List.lookup · progress.generations)).getD 0
  let splits := (← orNothing (splitsOf goal simplified)).filter fun it =>
    (it.rank < Split.idle - 1 || progress.idle > 0) && progress.splits > 0
      && generation it < 2 + (relational && level > 0).toNat
  let splits := splits.insertionSort fun a b => a.rank + 4 * generation a < b.rank + 4 * generation b
  let isPromising := splits.any (·.rank < Split.idle)
  -- `grind` is slow to fail. It comes before the splits only where there is something to compute.
  let isFirst := progress.made.isEmpty
  let isEarly := computes && (isFirst || !splits.any fun it => it.rank < Split.idle && generation it == 0)
  if isEarly then
    let grind := if relational && isFirst then grind else { grind with heartbeats := grind.heartbeats / 2 }
    if let some proof ← optional (firstOf [← simpTarget goal, grind] goal) then return proof
  if relational then
    if let some move ← optional (OptionT.mk (evaluation goal) <|> OptionT.mk (classical goal)) then
      unless progress.made.contains move.tactic do
        return ← again move { progress with made := progress.made.push move.tactic }
  let stuck := (← read).stuck
  let noted := (← stuck.get).size
  if progress.generations.all (·.2 < 2) then noteStuck goal
  let drawn ← if relational && progress.rounds > 0 && !splits.any (·.rank ≤ 3)
    then orNothing (consequences goal progress.drawn (4 + level)) else pure #[]
  let hasDrawn := !drawn.isEmpty
  let proof ← (do
      guard hasDrawn
      draw goal (drawn.map (·.1)).toList
        { progress with rounds := progress.rounds - 1, drawn := progress.drawn ++ drawn.map (·.2) })
    <|> (do guard ((isFirst || !isPromising) && !hasDrawn); grindWithInstances goal)
    <|> (do
      guard (!isPromising && !hasDrawn)
      (do guard computes; simp.follow goal fun _ => grind.close) <|>
        (← orNothing (witnesses goal)).firstM fun move => do
          -- A goal about a wrong witness calls for no lemma.
          let stuck ← IO.mkRef #[]
          withReader ({ · with stuck }) (again move { progress with splits := min progress.splits 2, rounds := 0, idle := 0 }))
    <|> (splits.take (if hasDrawn && progress.rounds < 3 && !progress.drawn.isEmpty then 0 else 1 + progress.detours)).zipIdx.firstM (fun (split, index) => do
      let move ← (← split.move).getM
      let fields := if split.unrolls.isSome then move.cases.toList.flatMap (·.names.toList) else []
      branch goal move { progress with
        generations := fields.map (·.1, generation split + 1) ++ progress.generations
        splits := progress.splits - 1, detours := progress.detours - index
        idle := progress.idle - (split.rank ≥ Split.idle - 1 : Bool).toNat
        made := (progress.made.filter (!·.startsWith "simp")).push move.tactic })
    <|> (do guard (!isEarly && (isFirst && progress.drawn.isEmpty || !isPromising && !hasDrawn)); grind.close goal)
  stuck.modify (·.take noted)
  return proof
where
  draw (goal : MVarId) : List Move → Progress → OptionT SearchM Proof
    | [], progress => solve goal progress
    | move :: rest, progress => move.follow goal fun _ => (draw · rest progress)
  /-- If one case has no use for what the split adds, its proof serves without the split. -/
  branch (goal : MVarId) (move : Move) (progress : Progress) : OptionT SearchM Proof := OptionT.mk <| aside <| OptionT.run do
    let played ← OptionT.mk (move.play goal)
    let mut parts := #[]
    for part in played.goals do
      let proof ← solve part progress
      if move.tactic.startsWith "rcases" && !move.adds.any (proof.mentions true).contains then return proof
      parts := parts.push proof
    return .step move parts played.locals

end Theorymill.Search
