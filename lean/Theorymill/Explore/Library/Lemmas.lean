import Theorymill.Explore.Library.Forms
import Theorymill.Explore.Library.Inventory
import Theorymill.Known

/-! Makes mined laws into lemmas that a library could take: new to it, no consequence of each other,
and marked for `simp` where they lead to its normal forms. -/

open Lean Meta

namespace Theorymill.Conjecture.Library

structure Lemma extends Law where
  /-- The namespace of the function that it is about. -/
  space : Name
  isSimp : Bool

private inductive Standing where
  /-- `simp` leaves both sides alone, and the right one is simpler. -/
  | normalizes
  | new
  /-- `simp` proves it by several lemmas. -/
  | follows
  /-- It follows at once, or nobody would meet its left side. -/
  | idle

private def standingOf (theorems : SimpTheorems) (statement : Expr) : MetaM Standing :=
  forallTelescope statement fun binders claim => do
    let isNormal (e : Expr) := return (← simplified theorems e).1.expr == e
    let hypotheses ← binders.filterM isHypothesis
    let sides := claim.iff? <|> claim.eq?.map (·.2)
    let arguments := (sides.elim claim (·.1)).getAppArgs
    unless ← arguments.allM fun it => isType it <||> isProof it <||> isNormal it do return .idle
    let (result, stats) ← simplified theorems (← mkForallFVars hypotheses claim)
    if result.expr.isTrue then return if stats.usedTheorems.size ≤ 2 then .idle else .follows
    let some (left, right) := sides | return .new
    unless ← pure hypotheses.isEmpty <&&> isNormal left <&&> isNormal right do return .new
    let (before, after) := (← calls left, ← calls right)
    let removes (name : Name) := after.count name < before.count name && !arithmetic.contains name
    let isSimpler := after.size < before.size || after.size ≤ before.size + 1 && (before.extract 1).any removes
    let isCompound := before.size > 1 || after.isEmpty
    return if isCompound && isSimpler then .normalizes else .new

/-- If the left side of an equation is in normal form, a library has the right side so too. -/
private def normalized (theorems : SimpTheorems) (statement : Expr) : MetaM Expr :=
  forallTelescope statement fun binders claim => do
    let some (_, left, right) := claim.eq? | return statement
    unless (← simplified theorems left).1.expr == left do return statement
    let simpler := (← simplified theorems right).1.expr
    let isPlain := (simpler.find? fun it => it.isLambda || it.isIte).isNone
      && (← calls simpler).size ≤ (← calls right).size + 1 && (← calls simpler).all fun it =>
        arithmetic.contains it || right.getUsedConstants.contains it
    let other := (if isPlain && simpler != left then simpler else right).replace fun it => do
      guard (it.isAppOfArity ``HAdd.hAdd 6 && it.getArg! 0 == Nat.mkType && it.appFn!.appArg! == it.appArg!)
      return mkNatMul (mkNatLit 2) it.appArg!
    mkForallFVars binders (claim.appFn!.app other)

private def isImplied (stated : SimpTheorems) (statement : Expr) : MetaM Bool :=
  forallTelescope statement fun binders claim =>
    return (← simplified stated (← mkForallFVars (← binders.filterM isHypothesis) claim)).1.expr.isTrue

/-- General laws go before their instances: 0 for a plain one, 1 with a variable twice, 2 with a premise. -/
private def specialness (statement : Expr) : MetaM Nat :=
  forallTelescope statement fun binders claim => do
    if ← binders.anyM isHypothesis then return 2
    let left := (claim.iff? <|> claim.eq?.map (·.2) <|> (claim.app4? ``LE.le).map (·.2.2)).elim claim (·.1)
    return (← repeatsVariable left).toNat

private def tried (action : MetaM α) : MetaM (Option α) := tryCatchRuntimeEx (some <$> action) fun _ => pure none

private def holdsByUnfolding (statement : Expr) : MetaM Bool :=
  forallTelescope statement fun _ claim => claim.eq?.elim (pure false) fun (_, left, right) => isDefEq left right

private def dearest := 10

/-- Those of `laws` that the library lacks. `explored` are the definitions in focus. -/
def lemmasOf (explored : Array Name) (laws : Array Law) : MetaM (Array Lemma) := Eval.M.go do
  let usual ← laws.filterMapM fun law => do
    let statement ← withOneOrder (bare law.statement)
    unless ← isUsual explored statement do return none
    return some ({ law with statement }, ← specialness statement)
  let mut theorems ← getSimpTheorems
  let mut stated ← [``eq_self, ``iff_self, ``imp_self, ``implies_true].foldlM (·.addConst ·) ({} : SimpTheorems)
  let mut (found, seen) := ((#[] : Array Lemma), (#[] : Array Name))
  for (law, special) in usual.insertionSort (·.2 < ·.2) do
    Core.checkInterrupted
    -- Most are known, and that is quicker to see than to test them.
    if (← tried (Theorymill.Known.restated law.statement)).join.isSome then continue
    let law := (← (← asEquivalence? law).filterM (passes ·.statement)).getD law
    let statement := (← tried (normalized theorems law.statement)).getD law.statement
    let some law ← retested { law with statement } | continue
    let some standing ← tried (standingOf theorems law.statement) | continue
    if standing matches .idle || (← tried (isImplied stated law.statement)) == some true
      || (← tried (Theorymill.Known.restated law.statement)).join.isSome then continue
    -- What `rfl` proves is only of use to `simp`.
    let isPlain := (← tried (holdsByUnfolding law.statement)) == some true
    if isPlain && !(standing matches .normalizes) then continue
    let used := law.statement.getForallBody.getUsedConstants ++ law.statement.getUsedConstants
    let some subject := used.find? explored.contains <|> explored[0]? | continue
    let (origin, proof) := (Origin.other (.num `lemma found.size), ← mkSorry law.statement false)
    let add (to : SimpTheorems) := to.add origin (collectLevelParams {} law.statement).params proof
    if standing matches .normalizes then theorems ← add theorems
    -- One that rewrites every call of a function would keep the others from matching.
    let sides := law.statement.getForallBody.eq?.map (·.2)
    unless sides.any fun (left, _) => left.getAppArgs.all (·.isBVar) do
      stated := (← tried (add stated)).getD stated
    let isCorollary := standing matches .follows
    -- Each further lemma about a function costs more.
    let cost := law.cost + 2 * (isCorollary || isPlain).toNat + (special == 1).toNat + seen.count subject / 4
    seen := seen.push subject
    if cost > dearest then continue
    found := found.push { law with
      statement := ← withHints law.statement, isCorollary, cost, fallbacks := #[]
      space := subject.getPrefix, isSimp := standing matches .normalizes }
  return found

/-- Explores a scope type by type, with about `effort` million heartbeats in all. With none it only
finds out what can be explored. -/
def exploreScope (spaces : Namespaces) (scope : Scope) (effort : Nat) : MetaM (Survey × Array Lemma) := do
  let env ← getEnv
  -- Definitions share a setting unless they belong to types with parameters, or to numbers.
  let home (info : ConstantInfo) :=
    let space := info.name.getPrefix
    let first := info.type.getUsedConstants.find? fun it => isDataType env it && (env.find? it).any (·.type.isForall)
    let isWhole := scope.focus.all (·.name.getPrefix == space)
    if isDataType env space && (isWhole || (env.find? space).any (·.type.isForall)) then space
    else if info.type.isForall && info.type.bindingDomain!.isSort then first.getD .anonymous else .anonymous
  let mut (whole, lemmas) := (({ leftOut := scope.leftOut } : Survey), #[])
  for space in (scope.focus.map home).toList.eraseDups do
    let focus := scope.focus.filter (home · == space)
    let share := effort * 1000000 * focus.size / scope.focus.size
    let found := (← observing? (survey spaces space focus share)).getD {}
    Core.checkInterrupted
    let unfit := (focus.map (·.name)).filter fun it => !found.explored.contains it && !found.leftOut.any (·.1 == it)
    whole := { explored := whole.explored ++ found.explored
               leftOut := found.leftOut ++ unfit.map (·, "has arguments for which no examples can be made") ++ whole.leftOut }
    lemmas := lemmas ++ (← lemmasOf found.explored found.laws)
  return (whole, lemmas.insertionSort (·.cost < ·.cost))

end Theorymill.Conjecture.Library
