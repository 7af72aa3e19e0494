import Theorymill.Retrieval.Index

/-! The theorems that a goal is likeliest to need. Shared rare symbols pick some hundreds from the
index, and a linear model orders those. -/

open Lean Meta

namespace Theorymill.Retrieval

/-- A goal, as the ranking sees it. -/
structure Need where
  shards : Array Shard
  target : Expr
  hypotheses : Array Expr
  /-- The calls in it, by their heads. -/
  calls : NameMap (Array Expr)
  constants : Array Name
  /-- Its keys, each with its rarity. -/
  keys : Std.HashMap Key Float
  /-- Those of the definitions that it mentions. -/
  nearby : Std.HashMap Key Float

def rarity (shards : Array Shard) (key : Key) : Float :=
  let all := shards.foldl (· + ·.entries.size) 1000
  Float.log (all.toFloat / (frequency shards key + 3).toFloat)

private def keysIn (e : Expr) : Array Key := e.getUsedConstants.map Key.mentions ++ Key.nestings e

private def rarities (shards : Array Shard) (keys : Array Key) : Std.HashMap Key Float :=
  keys.foldl (fun known key => known.insert key (rarity shards key)) {}

/-- In the current context. -/
def Need.of (target : Expr) : MetaM Need := do
  let (env, shards, target) := (← getEnv, ← Retrieval.shards, (← instantiateMVars target).cleanupAnnotations)
  let locals := (← getLCtx).decls.toArray.filterMap (·.filter (!·.isImplementationDetail))
  let types ← locals.mapM (instantiateMVars ·.type)
  let hypotheses ← types.filterM fun it => isProp it <&&> (·.isNone) <$> isClass? it
  let calls ← IO.mkRef ({} : NameMap (Array Expr))
  for statement in hypotheses.push target do
    statement.forEach fun e => do
      if let .const head _ := (normal e).getAppFn then
        calls.modify fun it => it.insert head (((it.find? head).getD #[]).push e)
  let constants := (types.push target).flatMap (·.getUsedConstants) |>.toList.eraseDups.toArray
  let bodies := constants.filterMap fun name => (env.find? name).bind fun
    | .defnInfo info => if frequency shards (.mentions name) < 200 then some info.value else none
    | _ => none
  return { shards, target, hypotheses, constants, calls := ← calls.get
           keys := rarities shards ((types.push target).flatMap keysIn)
           nearby := rarities shards (bodies.flatMap (·.getUsedConstants.map Key.mentions)) }

private def mostPostings := 12000

private def best (count : Nat) (scored : Array (α × Float)) : Array (α × Float) :=
  (scored.toList.mergeSort (·.2 ≥ ·.2)).toArray.take count

/-- The entries that share the most with the goal for their size, by its rarest keys. -/
def Need.candidates (need : Need) (wanted : Entry → Bool) (count : Nat) : Array Entry := Id.run do
  let mut (left, sums) := (mostPostings, ({} : Std.HashMap Name (Entry × Float)))
  let near := need.nearby.toArray.filterMap fun (key, weight) =>
    if need.keys.contains key then none else some (key, weight / 2)
  for (key, weight) in best 200 (need.keys.toArray ++ near) do
    let size := frequency need.shards key
    if size > left then continue
    left := left - size
    for entry in entriesWith need.shards key do
      if wanted entry then
        sums := sums.alter entry.name fun known => (entry, known.elim 0 (·.2) + weight)
  let scored := sums.valuesArray.map fun (entry, sum) =>
    let keys := entry.constants ++ entry.nestings
    (entry, sum / ((keys.filter (!need.keys.contains ·)).size + 2).toFloat)
  return (best count scored).map (·.1)

/-- Whether a person stated it, and it may be cited. -/
def isCitable (name : Name) : MetaM Bool := do
  let env ← getEnv
  let (some info, .str _ last) := (env.find? name, name) | return false
  let isGenerated := isReservedName env name || ["inj", "injEq"].contains last
  let isForTactics := name.components.any [`Lean, `Internal, `Linear, `ToInt, `Simproc].contains
  pure (!isInternal name && !isGenerated && !isForTactics && !Linter.isDeprecated env name)
    <&&> pure (info matches .thmInfo _ | .axiomInfo _) <&&> notM (isInstance name) <&&> isProp info.type

/-- The file's theorems, the latest first. -/
private def theoremsHere : MetaM (Array ConstantInfo) := do
  let written ← (declaredHere (← getEnv)).filterM (isCitable ·.name)
  let lines ← written.mapM fun info =>
    return (info, ((← findDeclarationRanges? info.name).elim 0 (·.range.pos.line)).toFloat)
  return (best lines.size lines).map (·.1)

private def total (weights : Key → Float) (keys : Array Key) : Float := keys.foldl (· + weights ·) 0

/-- What the proofs of the likest theorems cite, each with how alike those are. -/
private def Need.votes (need : Need) (here : Array ConstantInfo) : CoreM (NameMap Float) := do
  let (env, whole) := (← getEnv, need.keys.fold (fun sum _ weight => sum + weight) 1)
  let alike := here.map fun info =>
    let keys := keysIn info.type
    let shared := total (need.keys.getD · 0) keys
    (info, shared / (whole + total (rarity need.shards) keys - shared))
  let mut votes : NameMap Float := {}
  for (info, likeness) in best 8 alike do
    let used := (info.value? (allowOpaque := true)).elim #[] (·.getUsedConstants)
    -- `grind` keeps its work in a lemma of its own, and `simp` cites a theorem through one.
    let inner := (used.filter info.name.isPrefixOf).flatMap fun name =>
      ((env.find? name).bind (·.value? (allowOpaque := true))).elim #[] (·.getUsedConstants)
    for name in ((used ++ inner).map fun it => if isInternal it then it.getPrefix else it).toList.eraseDups do
      if name != info.name then votes := votes.insert name ((votes.find? name).getD 0 + likeness)
  return votes

/-- Whether it is about connectives and equality alone. Tactics find those by themselves. -/
private def isLogic (statement : Expr) : Bool :=
  statement.getUsedConstants.all fun name => name.getRoot == ``Decidable ||
    [``Eq, ``HEq, ``Ne, ``Iff, ``And, ``Or, ``Not, ``True, ``False, ``Exists, ``ite, ``dite, ``Bool,
      ``Bool.true, ``Bool.false, ``Eq.mpr_prop, ``Eq.mpr_not].contains name

/-- How much of `side` occurs in the goal: nothing, or the rarity of all that it mentions. -/
private def Need.occurrence (need : Need) (side : Expr) : CoreM Float := do
  let calls := (need.calls.find? (normal side).getAppFn.constName).getD #[]
  let occurs ← calls.anyM fun call => pure (call.getAppNumArgs == side.getAppNumArgs) <&&> resembles side call
  return if occurs then Float.log (1 + total (need.keys.getD · 0) (keysIn side)) else 0

/-- What speaks for or against a theorem, in the order of `weights`. -/
private def Need.signals (need : Need) (info : ConstantInfo) (age : Option Nat) (vote : Float) : MetaM (Array Float) := do
  let flag (it : Bool) : Float := if it then 1 else 0
  let (constants, nestings) := (info.type.getUsedConstants.map Key.mentions, Key.nestings info.type)
  let (shared, rare) := (total (need.keys.getD · 0), total (rarity need.shards))
  let foreign := constants.filter (!need.keys.contains ·)
  let (near, far) := foreign.partition need.nearby.contains
  let rarest (keys : Array Key) := keys.foldl (max · <| rarity need.shards ·) 0
  let claim := info.type.getForallBody
  let (left, right) := (claim.iff? <|> claim.eq?.map (·.2)).getD (claim, default)
  let premises := premisesOf info.type
  let met ← premises.filterM fun it => pure it.getAppFn.isConst <&&> need.hypotheses.anyM (resembles it ·)
  let isSimp := (← getSimpTheorems).isLemma (.decl info.name)
  let onLeft ← need.occurrence left
  return #[
    shared constants / (rare constants + 1), shared nestings / (rare nestings + 1),
    Float.log (1 + shared constants), Float.log (1 + shared nestings),
    rarest (constants.filter need.keys.contains) / 10, rarest far / 10, rarest near / 10,
    Float.log (1 + rare far), Float.log (1 + rare nestings),
    onLeft, ← need.occurrence right, flag isSimp, flag isSimp * onLeft,
    flag (← (readings claim).anyM fun it => pure it.1.getAppFn.isConst <&&> resembles it.1 need.target),
    met.length.toFloat, (premises.length - met.length).toFloat,
    flag age.isSome, age.elim 0 fun it => 1 / Float.sqrt (it + 1).toFloat,
    flag (vote > 0), Float.sqrt vote,
    flag (need.constants.any fun it => it == info.name.getPrefix || it.getPrefix == info.name.getPrefix)]

/-- Fitted to the proofs of a sample of Batteries, as `docs/retrieval.md` tells. -/
private def weights : Array Float := #[
  1.39, 0.21,
  -0.03, 0.16,
  1.76, -1.69, 1.88,
  0.19, -0.14,
  0.3, 0.1, 0.23, 0.24,
  0.15,
  0.21, -0.32,
  -0.22, 2.84,
  0.41, 2.41,
  0.4]

/-- The theorems worth a closer look, each with its signals. -/
private def Need.considered (need : Need) (here : Array ConstantInfo) (hidden : Name → Bool) :
    MetaM (Array (Name × Array Float)) := do
  let (env, votes) := (← getEnv, ← need.votes here)
  let ages := Std.HashMap.ofList (here.map (·.name)).toList.zipIdx
  let near := best 60 <| here.mapIdx fun age info =>
    (info.name, total (need.keys.getD · 0) (keysIn info.type) + 100 / (age + 1).toFloat)
  let found := (need.candidates (fun it => env.contains it.name && !hidden it.name) 250).map (·.name)
  (Std.HashSet.ofArray (near.map (·.1) ++ found ++ votes.toArray.map (·.1))).toArray.filterMapM fun name => do
    let some info := env.find? name | return none
    if hidden name || isLogic info.type || !(← isCitable name) then return none
    return (name, ← need.signals info ages[name]? ((votes.find? name).getD 0))

/-- Theorems of the file and its imports for `statement` in the current context, the best first. -/
def premises (statement : Expr) (limit : Nat) (hidden : Name → Bool := fun _ => false) : MetaM (Array Name) :=
  forallTelescope statement fun _ target => do
    let here := (← theoremsHere).filter (!hidden ·.name)
    let scored := (← (← Need.of target).considered here hidden).map fun (name, signals) =>
      (name, (signals.zipWith (· * ·) weights).sum)
    return (best limit scored).map (·.1)

end Theorymill.Retrieval
