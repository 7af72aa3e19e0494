import Theorymill.Explore.Library.Lemmas
import Theorymill.Explore.Spelling
import Theorymill.Query

/-! The tested laws of a theory, as text, for the symbolic theorist. -/

open Lean Meta Elab Theorymill.Conjecture

namespace Theorymill.Laws

/-- Whether the theory has axioms about a binary operation or is one type with its functions, which
completion and the well-known forms of algebra serve better; and whether it has more to mine. -/
private def character (own : Array ConstantInfo) : MetaM (Bool × Bool) := do
  let env ← getEnv
  if own.any (isAxiom env ·.name) then return (true, false)
  let fields ← own.filterM fun it => pure (env.isProjectionFn it.name) <&&> Explore.isSetting (mkConst it.name.getPrefix)
  let signed (it : ConstantInfo) (test : Nat → Expr → Bool) := forallTelescope it.type fun xs result =>
    return test (xs.size - (← parameterCount it.type)) result
  if ← fields.anyM (signed · fun arity result => result.isSort && !result.isProp && arity > 0) then return (false, true)
  let relations ← own.filterM fun it => signed it (fun _ result => result.isProp || result.isConstOf ``Bool)
    <&&> pure (!env.isProjectionFn it.name) <&&> notM (Explore.isSetting (mkConst it.name))
  let types ← own.filterM fun it => pure (it matches .inductInfo _ && !it.type.getForallBody.isProp)
    <&&> notM (Explore.isSetting (mkConst it.name))
  if ← fields.anyM (isProp ·.type) then
    let isBinary (it : ConstantInfo) := notM (isProp it.type) <&&> signed it fun arity result =>
      arity > 1 && !result.isSort || [``Mul, ``Add, ``Max, ``Min].contains result.getAppFn.constName
    let hasOperation ← fields.anyM isBinary
    let mines := relations.size > (if hasOperation then 2 else 1) || !types.isEmpty
    return (!mines || hasOperation, mines)
  let isPlain := relations.isEmpty && types.size ≤ 1 && !own.any (·.type.getForallBody.isAppOf ``Option)
  return (isPlain, !isPlain)

private def described (law : Law) (text : String) (fallbacks : Array Json := #[]) : Json :=
  json% { statement: $text, cost: $(law.cost), level: $(law.level), corollary: $(law.isCorollary),
          form: $(law.form), fallbacks: $fallbacks }

private partial def written (law : Law) : TermElabM (Option Json) := do
  let general ← observing? <| forallBoundedTelescope law.statement (some 1) fun xs body => do
    guard (law.parameters == 1 && (← inferType xs[0]!).isSort)
    Explore.generalize xs[0]! body
  let some text ← Explore.spell (general.getD law.statement) (if general.isSome then 0 else law.parameters)
    | return none
  return described law text (← law.fallbacks.filterMapM written)

/-- With more declarations than this, modules of the user's own are a library rather than one theory. -/
private def largestTheory := 60

/-- Whether modules that `Theory.lean` only imports are a theory all the same: they are small, and
the agenda picks nothing from them, or they have axioms, classes or rules. -/
private def isTheory (own : Array ConstantInfo) (scope : Library.Scope) : MetaM Bool := do
  let env ← getEnv
  let own := own.filter fun it => !(getOriginalConstKind? env it.name matches some .thm) && !env.isProjectionFn it.name
  if own.isEmpty || own.size > largestTheory then return false
  return !scope.isAsked || scope.focus.all (isOwn env ·.name) && own.any fun it =>
    isAxiom env it.name || isClass env it.name || it matches .inductInfo _ && it.type.getForallBody.isProp

private def libraryLaws (spaces : Library.Namespaces) (scope : Library.Scope) (effort count : Nat) : TermElabM Json := do
  let (survey, lemmas) ← Library.exploreScope spaces scope effort
  let laws ← (lemmas.take count).filterMapM fun it => do
    return (← Explore.spell it.statement it.parameters (dotted := true)).map fun text =>
      (described it.toLaw text).mergeObj (json% { "namespace": $(if it.space.isAnonymous then "" else it.space.toString), simp: $(it.isSimp) })
  let taken := (lemmas.map (·.space)).toList.eraseDups.flatMap fun it => ((spaces.getD it #[]).map (·.name.toString)).toList
  let library := json% { explored: $(survey.explored.map toString), unknown: $(scope.unknown), taken: $taken,
                         leftOut: $(survey.leftOut.map fun (name, why) => (name.toString, why)) }
  return json% { algebra: false, laws: $laws, library: $library }

/-- The best `count` laws of `modules` that `effort` finds, or `null` for an algebraic theory. If the
last module declares nothing, they may be about a library: what `mentions` name, or else its `imports`. -/
def laws : Query := fun _ arguments => do
  let modules := (← argument (Array String) arguments "modules").map (·.toName)
  let defined ← argument (Array String) arguments "definitions"
  let imports := (← argument (Array String) arguments "imports").map (·.toName)
  let mentions ← argument (Array Library.Mention) arguments "mentions"
  let (effort, count) := (← argument Nat arguments "effort", ← argument Nat arguments "count")
  let libraryEffort ← argument Nat arguments "libraryEffort"
  Command.liftTermElabM <| withTheReader Core.Context ({ · with maxHeartbeats := 0 }) do
    let own ← Explore.declarations modules
    if (← Explore.declarations modules.back?.toArray).isEmpty then
      let spaces := Library.namespaces (← getEnv)
      let scope ← Library.scopeOf spaces imports mentions
      unless ← isTheory own scope do return ← libraryLaws spaces scope libraryEffort count
    let own := own ++ (defined.map (·.toName)).filterMap (← getEnv).find?
    let (algebra, mines) ← character own
    unless mines do return .null
    let start ← IO.getNumHeartbeats
    let laws ← lawsOf own effort
    let cutShort : Bool := (← IO.getNumHeartbeats) - start > effort * 800000 && laws.size < count
    return json% { algebra: $algebra, cutShort: $cutShort, laws: $(← (laws.take count).filterMapM written) }

def queries : List (String × Query) := [("laws", laws)]

end Theorymill.Laws
