import Theorymill.Lemmas.Binders
import Theorymill.Lemmas.Calculus
import Theorymill.Lemmas.Notation
import Theorymill.Lemmas.Stating
import Theorymill.Lemmas.Stuck
import Theorymill.Search.Polish

/-! The whole search. It tries a goal as it is and by each induction. Where those are stuck it
guesses lemmas, proves them in the same way, and tries again. -/

open Lean Meta

namespace Theorymill.Search

open FirstOrder Lemmas

-- So that an action that gives an option is lifted, and its `none` is no failure.
seal OptionT

/-- One way to begin, and how far it has got. -/
private structure Plan where
  induction : Option Induction
  cases : Std.HashMap Nat Proof := {}
  stuck : Array Expr := #[]
  /-- How many lemmas there were when it was last tried. -/
  lemmas : Nat := 0
  deriving Inhabited

private def Plan.attempt (plan : Plan) (goal : MVarId) (progress : Progress) (parts : Nat) :
    SearchM (Plan × Option Proof) := aside do
  let (stuck, cases) := ((← read).stuck, ← IO.mkRef plan.cases)
  stuck.set #[]
  let goal ← withLemmas goal
  let proof ← OptionT.run <| match plan.induction with
    | some it => it.follow goal fun index part => do
      let proof ← (← cases.get)[index]?.getDM <| OptionT.mk do
        within (← share parts) (solve part { progress with inducted := some (it.names index) }).run
      cases.modify (·.insert index proof)
      return proof
    | none => solve goal progress
  let stuck ← stuck.get
  if !stuck.isEmpty && proof.isNone then
    let at? ← stuck.back?.mapM fun it => return s!" at `{← display it}`"
    say s!"{plan.induction.elim "Without induction it" (s!"`{·.move.head}`")} is stuck{at?.getD ""}"
  return ({ plan with stuck, cases := ← cases.get, lemmas := ← lemmaCount }, proof)

/-- By a choice of a function or a predicate. Each gets an equal part of the work. -/
private def byChoice (goal : MVarId) : OptionT SearchM Proof := OptionT.mk <| aside <| OptionT.run do
  let goal ← withLemmas goal
  let moves ← orNothing (choicesOfFunctions goal)
  let stuck ← IO.mkRef #[]
  (List.range moves.size).firstM fun index => OptionT.mk do
    within (← share (min 4 (moves.size - index))) <| withReader ({ · with stuck }) <|
      (moves[index]!.follow goal fun _ => (solve · { splits := 3, rounds := 2, idle := 0 })).run

/-- Whether the claim of `statement` was derived in a Hilbert calculus. Its steps become lemmas. -/
private def derived (guessing : Guessing) (most : Nat) (statement : Expr) : SearchM Bool := do
  let context ← read
  let steps ← bounded (← share 2).succ <|
    Calculus.stepsTo (← instantiateMVars statement) most context
  let steps := steps.getD #[]
  pure (!steps.isEmpty) <&&> steps.allM fun step => addLemma guessing step #[] fun goal => do
    byChaining (← withLemmas goal) 3000 1 false

/-- The laws that the theorist finds about the goal's functions and relations, lemmas first. -/
private def lawsNear (guessing : Guessing) : SearchM (Array Expr) := inFixedContext guessing do
  let (env, reached) := (← getEnv, (← read).library.reached)
  let constants := ((ownConstants env).map (·.name)).filter fun it =>
    reached.contains it && isWritten env it && !(privateToUserName it).isInternalDetail
  let laws ← orNothing ((← read).lawsAbout constants (min 20 ((← share 3) / 1000)))
  laws.filterMapM fun law => do
    let levels := (collectLevelParams {} law).params.toList
    atFixed (law.instantiateLevelParams levels (← mkFreshLevelMVars levels.length))

/-- Without the equations that bring in a higher function: with their converses, `simp` would loop. -/
private def downhill (ranks : Ranks) (library : Library) : SearchM Library := do
  let height (e : Expr) : MetaM Nat := return (← (applications e).mapM ranks.of).foldl max 0
  let forSimp ← library.forSimp.filterM fun hint => do
    let some info := (← getEnv).find? hint.declaration | return true
    forallTelescope info.type fun _ claim => do
      let some (_, left, right) := claim.eq? | return true
      try
        let (before, after) := (← height left, ← height right)
        return after < before || after == before && !(← isAbove ranks right left <&&> pure (right.sizeWithoutSharing > left.sizeWithoutSharing))
      catch _ => return true
  return { library with forSimp }

mutual

private partial def establish (guessing : Guessing) (statement : Expr) : SearchM Bool := do
  unless ← notM isSpent <&&> isNew guessing statement do return false
  let inner := { guessing with explores := false, depth := guessing.depth - 1, above := guessing.above.push statement }
  let proved ← within (2 * (← share 3)) <| addLemma guessing statement #[] fun goal => do
    let library ← downhill guessing.exploration.ranks (← libraryOf goal (← read).library)
    withReader ({ · with library }) (prove goal inner)
  unless proved do
    say s!"No proof of the guess `{← inFixedContext guessing (display statement)}`"
    let count ← lemmaCount
    guessing.failed.modify (·.insert statement (count, guessing.depth))
  if let some more ← if proved then inFixedContext guessing (leftCommuted? statement) else pure none then
    discard (establish guessing more)
  return proved

/-- Whether some lemma that the stuck goals suggest was proved. -/
private partial def unstick (guessing : Guessing) (stuck : Array Expr) (relational : Bool) : SearchM Bool :=
  inFixedContext guessing do
    let (level, before) := ((← read).level, ← lemmaCount)
    let stuck := (distinct (if relational then stuck.reverse else stuck)).take (level + if guessing.above.size == 1 then 3 else 2)
    let abstracting : SearchM Bool := stuck.anyM fun statement => do
      ((← orNothing (generalizations guessing.exploration statement)).take 2).anyM fun guesses =>
        guesses.foldlM (init := false) fun _ guess =>
          establish { guessing with depth := min guessing.depth (2 + level) } guess
    let exploring (largest : Nat) : SearchM Bool := stuck.anyM fun statement => do
      for guess in ← orNothing (explored guessing.exploration statement largest (isNew guessing)) do
        discard (establish guessing guess)
      return (← lemmaCount) > before
    discard <| if relational then (stuck.take 2).anyM (derived guessing 200) <||> abstracting <||> exploring 8
      else exploring 5 <||> abstracting <||> exploring 8
    return (← lemmaCount) > before

private partial def prove (goal : MVarId) (guessing : Guessing) : OptionT SearchM Proof := goal.withContext do
  guard !(← isSpent)
  let again (move : Move) (guessing := guessing) := move.follow goal fun _ => (prove · guessing)
  if let some move ← introduction goal false then return ← again move
  let (level, relational) := ((← read).level, ← isRelational goal)
  if let some move ← optional (OptionT.mk (introduction goal : SearchM _) <|> OptionT.mk (opening goal false)) then
    let cited : OptionT SearchM Proof := OptionT.mk <| aside do (byChaining (← withLemmas goal) 100 2).run
    return ← cited <|> again move
  -- A theorem of a Hilbert calculus holds by its form, and not by induction.
  if ← pure relational <&&> (·.isEmpty) <$> hypotheses <&&> (do derived guessing 3000 (← goal.getType)) then
    if let some proof ← optional (OptionT.mk <| aside do (byChaining (← withLemmas goal) 1000 1 false).run) then return proof
  if relational && guessing.above.size == 1 && guessing.depth > 0 then
    for guess in ← inFixedContext guessing (orNothing (underBinders guessing.above[0]!)) do
      if ← inFixedContext guessing (establish { guessing with depth := 2 } guess) then
        if let some proof ← optional (OptionT.mk <| aside do (byChaining (← withLemmas goal) 400 2).run) then return proof
  let inductions ← orNothing (inductionsOf goal)
  let progress : Progress := { splits := 6 + 2 * level, rounds := 3 }
  let first := if inductions.isEmpty then progress else { splits := if relational then 2 else 0, rounds := 1, idle := 0 }
  let mut plans : Array Plan := #[{ induction := none }] ++ inductions.map ({ induction := · })
  let run (plan : Plan) (progress : Progress) : SearchM _ := do
    let first := if progress.detours > 0 then progress else first
    -- A relation has many rules, so each case gets its share, and an induction that gets on is not cut short.
    let (whole, each) := if inductions.isEmpty then (1, 1) else if plan.induction.isNone then (5, 1)
      else if relational then (1, 2) else (2, 1)
    within (← share whole) (plan.attempt goal (if plan.induction.isNone then first else progress) each)
  let divided (guessing : Guessing) : OptionT SearchM Proof := do
    guard (!inductions.isEmpty || relational)
    guard (inductions.isEmpty || !(← isBetweenLocals goal))
    again (← (← division goal).getM) { guessing with explores := false }
  -- The likeliest plans get their lemmas before the others are tried.
  let isEquation := (← instantiateMVars (← goal.getType)).cleanupAnnotations.eq?.any fun (_, a, b) => a.isApp || b.isApp
  let indices := Array.range plans.size
  let isRoot := guessing.above.size == 1
  -- An assumed equation between calls, as in a cancellation law, tells only once both sides compute.
  let compares := (← hypotheses).any fun h => h.type.eq?.any fun (_, a, b) => a.isApp && a.getAppFn == b.getAppFn
  let stages : List (Array Nat × Nat) := [(indices.take 3, 0), (indices.extract 3, 0), (indices, 1)]
  for (chosen, round) in stages.take (if isRoot then 3 else 2) do
    let progress := { progress with detours := round, idle := 2 * relational.toNat + round + (inductions.isEmpty || compares).toNat }
    for index in chosen do
      let (plan, proof) ← run plans[index]! progress
      if let some proof := proof then return proof
      plans := plans.set! index plan
      if index == 0 && round == 0 && isRoot then
        if inductions.isEmpty then
          if let some proof ← afresh (← grindHeartbeats) (unfolding goal).run then return proof
        if let some proof ← within (← share (if inductions.isEmpty then 1 else 4)) (byChoice goal).run then return proof
    if chosen.contains 0 && round == 0 then
      if let some proof ← optional (divided { guessing with depth := 0 }) then return proof
      if guessing.depth > 0 && relational then
        if let some proof ← within (← share 2) (divided guessing).run then return proof
    -- Each plan in turn, and the one without induction last.
    let mut hopeful := if guessing.depth > 0 then chosen.filter (· == 1) ++ chosen.filter (· > 0) ++ chosen.filter (· == 0) else #[]
    let reserve ← if guessing.explores && relational then (· * 3) <$> share 4 else pure 0
    for _ in [0:6 + 6 * level] do
      for index in hopeful do
        guard !(← isSpent)
        if (← share 1) < reserve then break
        unless hopeful.contains index do continue
        for unsticks in [true, false] do
          for index in distinct #[0, index] do
            if plans[index]!.lemmas < (← lemmaCount) then
              let (plan, proof) ← run plans[index]! progress
              if let some proof := proof then return proof
              plans := plans.set! index plan
          if ← pure unsticks <&&> notM (within ((← share 1) - reserve) <|
              unstick guessing plans[index]!.stuck (relational && !isEquation)) then
            hopeful := hopeful.filter (· != index)
    if isRoot && chosen.contains 0 && round == 0 && level == 0 && guessing.explores then
      for law in ← lawsNear guessing do
        unless ← inFixedContext guessing (within 8000 (establish { guessing with depth := 1 } law)) do continue
        for index in chosen.take 2 do
          let (plan, proof) ← within 4000 (run plans[index]! progress)
          if let some proof := proof then return proof
          plans := plans.set! index plan
      if let some proof ← optional (divided { guessing with depth := 1 }) then return proof
    if isRoot && chosen.contains 0 && round == 0 then
      if let some proof ← optional (lastResort goal) then return proof
  if relational then failure else divided guessing

end

/-- The proof, after the lemmas that it needs. -/
private def assembled (proof : Proof) : SearchM Proof :=
  return ((← (← read).lemmas.get).foldr (fun it rest => .step it.move #[rest, it.proof] #[]) proof).pruned

/-- Looks for a proof of a goal whose locals all have names. -/
private def fromRoot (goal : MVarId) : OptionT SearchM Proof := goal.withContext do
  let locals ← visibleLocals
  let fixed ← locals.filterM fun it => Eval.isKind it.type <||> (·.isSome) <$> isClass? it.type
  let fixed := (← (fixed.foldl (collectFVars · ·.toExpr) {}).addDependencies).fvarSet
  let fixed := (locals.filter (fixed.contains ·.fvarId)).map (·.toExpr)
  let ranks ← IO.mkRef {}
  let start ← IO.getNumHeartbeats
  let library ← downhill ranks (← libraryOf goal)
  -- Some of that work is kept from one search to the next, so none of it counts.
  let spent := (← IO.getNumHeartbeats) - start
  withReader (fun it => { it with fixed, library, deadline := it.deadline + spent }) do
    let roots ← statements goal
    let exploration : Exploration := {
      fixed, ranks, operations := (← bounded 3000 (operationsOf fixed roots)).getD #[]
      context := ← IO.mkRef (← getLCtx), variables := ← IO.mkRef {}, banks := ← IO.mkRef {}, answers := ← IO.mkRef {} }
    let statement ← universal ((roots.extract 1).map (`h, ·)) roots[0]!
    let guessing : Guessing := { exploration, above := #[statement], depth := 0, failed := ← IO.mkRef {} }
    for (equation, term) in ← orNothing (restated roots) do
      discard <| addLemma guessing equation (locals.map (·.userName)) fun goal =>
        firstOf [{ tactic := "exact rfl" }, { tactic := s!"exact {term}" }] goal
    -- The lemmas of one level serve the next.
    let last := (← read).level
    let attempt (level parts : Nat) (library : Library) (explores : Bool) : OptionT SearchM Proof := OptionT.mk do
      guessing.failed.set {}
      within (← share parts) <| withReader ({ · with level, library }) <|
        (prove goal { guessing with depth := 3 + level, explores }).run
    let env ← getEnv
    let first : OptionT SearchM Proof := do
      if last == 0 || (library.facts.filter (·.isTheorem env)).size < 5 then return ← attempt 0 1 library (last > 0)
      let given ← (← read).lemmas.get
      attempt 0 3 library false <|> do
        -- What a search that went astray has guessed would lead this one after it.
        (← read).lemmas.set given
        attempt 0 2 (← libraryOf goal (some { library with isBare := true })) (last > 1)
    let found ← first <|> (List.range' 1 last).firstM (attempt · 1 library false)
    let proof ← assembled found.pruned
    -- Past this, it is made to check without a warning, and no shorter.
    let some polished ← afresh 3000 (proof.patient.polished goal).run | return proof
    polished.pruned.replay goal <|> pure polished

/-- A proof of the goal, as far as the level and the deadline allow. -/
partial def search (goal : MVarId) : OptionT SearchM Proof := do
  if let some move ← namingAll goal then
    let .step _ #[rest] _ ← move.follow goal fun _ => search | failure
    return if move.adds.any (rest.mentions false).contains then .step move #[rest] #[] else rest
  if let some move ← introduction goal false then return ← move.follow goal fun _ => fromRoot
  fromRoot goal

def SearchM.go [Inhabited α] (selection : Selection) (level heartbeats : Nat) (action : SearchM α)
    (lawsAbout : Array Name → Nat → MetaM (Array Expr) := fun _ _ => pure #[]) :
    Elab.TermElabM (α × Array String) := do
  let notes ← IO.mkRef #[]
  let context : Context := {
    selection, level, deadline := (← IO.getNumHeartbeats) + heartbeats * 1000, notes, lawsAbout
    session := ← Eval.Session.new, lemmas := ← IO.mkRef #[], stuck := ← IO.mkRef #[]
    rules := ← IO.mkRef {} }
  -- The kernel checks the proof that is found, so it need not check those that are dropped.
  withOptions (·.setBool `debug.skipKernelTC true) <| withTheReader Core.Context ({ · with maxHeartbeats := 0 }) do
    let found ← tryCatchRuntimeEx (action context) fun error => do
      notes.modify (·.push s!"The search failed: {← error.toMessageData.toString}")
      pure default
    return (found, ← notes.get)

end Theorymill.Search
