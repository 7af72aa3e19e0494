import Theorymill.Known
import Theorymill.Retrieval.Rank
import Theorymill.Search.Induction
import Theorymill.Search.Polish

/-! Proves a goal as most lemmas of a library are proved: by a few retrieved theorems and the
definitions at hand, after at most one induction or split. -/

open Lean Meta

namespace Theorymill.Retrieval

open FirstOrder Search

-- So that an action that gives an option is lifted, and its `none` is no failure.
seal OptionT

private def isExcluded (selection : Selection) (env : Environment) (name : Name) : Bool :=
  selection.without.contains name.toString
    || isOwn env name && !isAxiom env name && selection.only.any (!·.contains name.toString)

private def permitted (selection : Selection) (names : Array Name) : MetaM (Array Name) := do
  let env ← getEnv
  return (names.filter (!isExcluded selection env ·)).filterM (selection.permits env) |>.run' {}

/-- Those that the selection asks for, as a plan does. -/
private def wished (selection : Selection) : MetaM (Array Name) := do
  permitted selection <| ← selection.also.filterMapM fun word => do
    let some (name, []) := (← resolveGlobalName word.toName).head? | return none
    return if ← isProp (← getConstInfo name).type then some name else none

/-- The best theorems for the goal that the selection lets a proof cite. -/
def citable (selection : Selection) (goal : MVarId) (limit : Nat) : MetaM (Array Name) := goal.withContext do
  let ranked ← premises (← goal.getType) (limit + 8) (isExcluded selection (← getEnv))
  return (distinct ((← wished selection) ++ (← permitted selection ranked))).take limit

/-- So many theorems, beside Lean's, make the imports a library and no longer a theory's definitions. -/
private def leastLibrary := 20

/-- Whether the goal is set in a library, and not in a theory that brings all that it needs. -/
def isInLibrary (goal : MVarId) (isAbstract : Bool) : SearchM Bool := goal.withContext do
  let env ← getEnv
  let types := ((← visibleLocals).map (·.type)).push (← goal.getType)
  if !isAbstract && (← types.allM fun it => return !(← instantiateMVars it).getUsedConstants.any (isOwn env)) then
    return true
  let mut count := 0
  for module in env.header.moduleNames, data in env.header.moduleData do
    if [`Init, `Std, `Lean].contains module.getRoot then continue
    for name in data.constNames do
      if ← pure (!isAxiom env name && !env.isProjectionFn name) <&&> isCitable name then count := count + 1
      if count == leastLibrary then return true
  return false

/-- A definition of a library with more theorems than this is better known by them. -/
private def mostTheorems := 40

/-- The definitions in the goal that are worth unfolding, the rarest first, and their loops. -/
private def unfoldable (goal : MVarId) : SearchM (Array Name) := goal.withContext do
  let (env, shards, roots) := (← getEnv, ← shards, ← statements goal)
  let heads ← (roots.flatMap applications).mapM fun it => return (← behindNotation it).getAppFn.constName
  let count (name : Name) := frequency shards (.mentions name)
  let found ← (distinct (roots.flatMap (·.getUsedConstants) ++ heads)).filterM fun name =>
    pure (isOwn env name || count name ≤ mostTheorems) <&&> isWrittenDefinition name <&&> notM (isReducible name)
  let found := (found.insertionSort (count · < count ·)).take 4
  let loops ← found.flatMapM fun name => do
    ((← getConstInfo name).value?.elim #[] (·.getUsedConstants)).filterM fun inner =>
      pure (inner.getPrefix == name) <&&> isWrittenDefinition inner
  return distinct (found ++ loops)

private def hintOf (name : Name) : MetaM Hint := return { text := ← shortName name, declaration := name }

/-- What the tactics are given. -/
private structure Hints where
  definitions : Array Hint
  /-- Theorems that `simp` can use and does not know already. -/
  forSimp : Array Hint
  forGrind : Array Hint

private def simp (hints : Array Hint) (heartbeats := 400) : Move := { tactic := "simp_all{}", hints, heartbeats }

private def grind (hints : Array Hint) (heartbeats := 1500) : Move := { tactic := "grind{}", hints, heartbeats }

/-- For the goals that a split leaves, before any slow tactic is tried. -/
private def briefly (definitions : Array Hint) (goal : MVarId) : OptionT SearchM Proof :=
  firstOf [{ tactic := "rfl", heartbeats := 50 }, simp #[] 200, simp definitions 200].eraseDups goal

/-- The same, at more cost. -/
private def Hints.closing (hints : Hints) (goal : MVarId) : OptionT SearchM Proof :=
  let { definitions, forSimp, forGrind } := hints
  firstOf [{ tactic := "rfl", heartbeats := 100 }, simp #[], simp definitions, simp (forSimp.take 4),
    grind definitions, simp (definitions ++ forSimp.take 4), grind (forGrind.take 8)].eraseDups goal

private def chained (names : Array Name) : MetaM Move :=
  return { tactic := "solve_by_elim{}", hints := ← (names.take 8).mapM hintOf, heartbeats := 300 }

/-- One theorem, applied. -/
private def byOne (goal : MVarId) (names : Array Name) : OptionT SearchM Proof := do
  let giving ← goal.withContext do
    permitted (← read).selection (← Known.giving (← instantiateMVars (← goal.getType)).cleanupAnnotations 4)
  let exact ← giving.flatMapM fun name => do
    let it ← shortName name
    return #[it, s!"{it} ..", s!"({it} ..).symm", s!"{it}.symm", s!"({it} ..).mp ‹_›", s!"({it} ..).mpr ‹_›",
      s!"{it}.mp ‹_›", s!"{it}.mpr ‹_›"].map ("exact " ++ ·)
  let applied ← (distinct (giving ++ names.take 12)).mapM fun name => return s!"apply {← shortName name} <;> assumption"
  firstOf ((exact ++ applied).toList.map ({ tactic := ·, heartbeats := 60 })) goal

/-- Ways to take the goal apart that the recursion of the user's functions does not suggest. -/
private def openings (goal : MVarId) (definitions : Array Name) : SearchM (Array Move) := goal.withContext do
  let env ← getEnv
  let (recursive, plain) := (← definitions.mapM fun it => return (it, ← isRecursiveDefinition it)).partition (·.2)
  let along (tactic : String) (names : Array (Name × Bool)) := (names.take 1).filterMapM fun (name, _) => do
    named goal { tactic := s!"{tactic} {← shortName name}" } true
  let wrapped ← (← visibleLocals).filterM fun it => do
    let some info ← inductiveOf? it.type | return false
    return !it.userName.hasMacroScopes && !info.isRec && info.numCtors ≤ 2 && !isClass env info.name
  let split ← (wrapped.take 2).filterMapM fun it => named goal { tactic := s!"cases {it.userName}" } true
  let inductions := ((← orNothing (inductionsOf goal)).filter (·.preparation.isEmpty)).map (·.move)
  let extensional ← named goal { tactic := "ext", heartbeats := 100 } false
  return (← along "fun_induction" recursive) ++ inductions.take 1 ++ extensional.toArray ++ split
    ++ (← along "fun_cases" plain) ++ (inductions.extract 1 2)

private def attempts (goal : MVarId) (names : Array Name) : OptionT SearchM Proof := goal.withContext do
  let brief (tactic : String) : Move := { tactic, heartbeats := 150 }
  if let some proof ← optional (firstOf [brief "rfl"] goal <|> byOne goal names
    <|> firstOf [{ brief "simp{}" with heartbeats := 400 }, simp #[], brief "omega"] goal) then return proof
  let (known, unfolds) := (← getSimpTheorems, ← unfoldable goal)
  let definitions ← unfolds.mapM (hintOf ·)
  let forSimp ← (← names.filterM fun it => pure (!known.isLemma (.decl it)) <&&> do
    simplifies (← inferType (← mkConstWithFreshMVarLevels it))).mapM (hintOf ·)
  let rewriting := [definitions, forSimp.take 2, forSimp.take 4, forSimp.take 8, definitions ++ forSimp.take 6]
    ++ (forSimp.take 5).toList.map (#[·])
  if let some proof ← optional (firstOf ((rewriting.filter (!·.isEmpty)).eraseDups.map (simp · 250)) goal) then
    return proof
  let splits ← orNothing (openings goal unfolds)
  if let some proof ← optional ((splits.take 3).firstM (·.follow goal fun _ => briefly definitions)
    <|> (grind #[]).close goal) then return proof
  let forGrind ← (← names.filterM fun it => do suitsGrind (← factOf it)).mapM (hintOf ·)
  let asked ← wished (← read).selection
  let flat := [← chained asked, grind (forGrind.filter (asked.contains ·.declaration)), grind (forGrind.take 8),
    grind definitions, ← chained names, grind (definitions ++ forGrind)]
  firstOf (flat.filter (!·.hints.isEmpty)).eraseDups goal
    <|> splits.firstM (·.follow goal fun _ => Hints.closing { definitions, forSimp, forGrind })
    <|> (grind #[] 8000).close goal

/-- A proof of the goal from `names`, without the hints that it does not need. -/
partial def citing (goal : MVarId) (names : Array Name) : OptionT SearchM Proof := do
  if let some move ← namingAll goal then
    let .step _ #[rest] _ ← move.follow goal fun _ => (citing · names) | failure
    return if move.adds.any (rest.mentions false).contains then .step move #[rest] #[] else rest
  let finished (goal : MVarId) : OptionT SearchM Proof := do
    let proof ← attempts goal names
    return (← afresh 2000 (proof.patient.polished goal false).run).getD proof
  let some move ← introduction goal false | finished goal
  move.follow goal fun _ => finished

end Theorymill.Retrieval
