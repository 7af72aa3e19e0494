import Theorymill.Auto.Moves

/-! Two ways to a counterexample: what a finite model would have to supply, and small values. -/

open Lean Meta

namespace Theorymill.Refute

open FirstOrder

/-- What a model must give for `x`: a `type`, a `symbol`'s table, a `proof`, or `fields`. -/
partial def part (x : Expr) : M Json := do
  let type ← whnfR (← inferType x)
  let env ← getEnv
  let name := type.getAppFn.constName?.getD .anonymous
  let isLaw ← isProp type
  let found ← attempt do
    if type.isSort && !type.isProp then return ("type", toJson (← sortOf x))
    if isStructure env name && (isClass env name || isOwn env name || !isLaw) then
      let fields ← (getStructureFieldsFlattened env name false).mapM fun field => do
        return Json.arr #[field.toString, ← part (← mkProjection x field)]
      return ("fields", .arr fields)
    if isLaw then return ("proof", ← formula type)
    if (← isClass? type).isSome then return ("instance", .null)
    forallTelescope type fun xs _ => do
      return ("symbol", (← symbolOf (← mkLambdaFVars xs (mkAppN x xs)) xs.size).name)
  return Json.mkObj found.toList

def recipe (statement : Expr) : M Json := forallTelescope statement fun xs conclusion => do
  return Json.mkObj [("parts", .arr (← xs.mapM part)),
    ("conclusion", toJson (← attempt (formula conclusion))), ("vocabulary", ← vocabulary)]

private partial def height : Expr → Nat
  | .app f a => height f + height a
  | .lit (.natVal n) => n
  | _ => 1

/-- Some small closed values of `type`, the smallest first. -/
partial def samples (type : Expr) (depth : Nat := 4) : MetaM (Array Expr) := do
  let type ← whnf type
  if let .forallE name domain body _ := type then
    if body.hasLooseBVars then return #[]
    return ← withLocalDeclD name.eraseMacroScopes domain fun x => do
      let mut results := (← samples body 2).take 3
      if ← isDefEq domain body then results := results.push x
      if domain.isConstOf ``Nat && body.isConstOf ``Nat then
        results := results ++ #[mkNatAdd x (mkNatLit 1), mkNatMul x (mkNatLit 2)]
      results.mapM (mkLambdaFVars #[x] ·)
  if type.isProp then return #[mkConst ``False, mkConst ``True]
  if type.isConstOf ``Int then return #[0, 1, -1, 2, -2, 3, -3, 5, -7].map (toExpr : Int → Expr)
  if [``Nat, ``Fin, ``Rat].any type.isAppOf then
    return ← (Array.range (if depth < 4 then 3 else 13)).mapM (mkNumeral type)
  let some info ← Moves.inductiveOf? type | return #[]
  if depth == 0 || info.numIndices > 0 then return #[]
  let smaller ← if info.isRec then samples type (depth - 1) else pure #[]
  let mut found := #[]
  for name in info.ctors do
    let mut built := #[mkAppN (mkConst name type.getAppFn.constLevels!) type.getAppArgs]
    for _ in [0:(← getConstInfoCtor name).numFields] do
      let some first := built[0]? | break
      let field := (← whnf (← inferType first)).bindingDomain!
      let values ← if field == type then pure smaller else samples field (depth - 1)
      built := ((built.flatMap fun f => values.map f.app).qsort (height · < height ·)).take 40
    found := found ++ built
  return (found.qsort (height · < height ·)).take 40

/-- Whether the closed proposition `p` holds, with the text of a proof of it or of its negation. -/
partial def evaluate (p : Expr) (quoted := false) : OptionT MetaM (Bool × MetaM String) := do
  let p := p.cleanupAnnotations.headBeta
  let env ← getEnv
  let text (value : Bool) (proof : String) := pure (value, pure proof)
  let within (value : Bool) (proof : MetaM String) (around : String → String) :=
    pure (value, around <$> proof)
  if let .some decidable ← trySynthInstance (mkApp (mkConst ``Decidable) p) then
    if let .ok result := Kernel.whnf env {} (mkApp2 (mkConst ``Decidable.decide) p decidable) then
      let value := result.isConstOf ``true
      guard (value || result.isConstOf ``false)
      unless quoted do return (value, pure "(by decide +kernel)")
      return (value, do return s!"(by decide +kernel : {← display (if value then p else mkNot p)})")
  let implication (a b : Expr) : OptionT MetaM (Bool × MetaM String) := do
    let (holds, first) ← evaluate a quoted
    unless holds do return ← within true first (s!"(fun h => absurd h {·})")
    let (holds, second) ← evaluate b quoted
    if holds then within true second (s!"(fun _ => {·})")
    else pure (false, do return s!"(fun h => absurd (h {← first}) {← second})")
  if p.isArrow then return ← implication p.bindingDomain! p.bindingBody!
  match_expr p with
  | Eq type a b =>
    let _ ← OptionT.mk (Moves.inductiveOf? type)
    let .ok equal := Kernel.isDefEq env {} a b | failure
    text equal (if equal then "(by rfl)" else "(by intro h; cases h)")
  | And a b =>
    let (holds, first) ← evaluate a quoted
    unless holds do return ← within false first (s!"(fun h => absurd h.1 {·})")
    let (holds, second) ← evaluate b quoted
    if holds then pure (true, do return s!"⟨{← first}, {← second}⟩")
    else within false second (s!"(fun h => absurd h.2 {·})")
  | Or a b =>
    let (holds, first) ← evaluate a quoted
    if holds then return ← within true first (s!"(Or.inl {·})")
    let (holds, second) ← evaluate b quoted
    if holds then within true second (s!"(Or.inr {·})")
    else pure (false, do return s!"(fun h => Or.elim h {← first} {← second})")
  | Iff a b =>
    let (holds, forward) ← implication a b
    unless holds do return ← within false forward (s!"(fun h => absurd h.1 {·})")
    let (holds, backward) ← implication b a
    if holds then pure (true, do return s!"⟨{← forward}, {← backward}⟩")
    else within false backward (s!"(fun h => absurd h.2 {·})")
  | _ =>
    let inner ← whnfCore (← behindNotation (← OptionT.mk (unfoldDefinition? p) <|> pure p))
    guard (inner != p)
    evaluate inner true

/-- The arguments at which `statement` fails, and a proof that it does. `pick n` is below `n`. -/
private partial def failureAt (pools : IO.Ref (Std.HashMap Expr (Array Expr))) (pick : Nat → IO Nat)
    (statement : Expr) : OptionT MetaM (List (MetaM String) × MetaM String) := do
  let .forallE _ domain body info := statement.cleanupAnnotations | do
    let (false, proof) ← evaluate statement | failure
    return ([], proof)
  let (value, text) ← if info.isInstImplicit then do
      let .some found ← trySynthInstance domain | failure
      pure (found, pure "inferInstance")
    else if domain == .sort 1 then pure (mkConst ``Nat, pure "Nat")
    else if ← isProp domain then do
      let (true, proof) ← evaluate domain | failure
      pure (← mkSorry domain false, proof)
    else do
      unless (← pools.get).contains domain do
        let values ← samples domain
        pools.modify (·.insert domain values)
      let pool := (← pools.get)[domain]!
      let some value := pool[← pick pool.size]? | failure
      pure (value, argumentText value)
  let (rest, proof) ← failureAt pools pick (body.instantiate1 value)
  return (text :: rest, proof)

/-- A proof of `False` from `h : statement`, if one of `tries` choices of values refutes it. -/
def counterexample (statement : Expr) (tries : Nat) : MetaM (Option String) := do
  let pools ← IO.mkRef {}
  let random ← IO.mkRef mkStdGen
  for round in [0:tries] do
    let pick (size : Nat) := random.modifyGet (randNat · 0 (min (size - 1) (1 + round / 4)))
    if let some (values, proof) ← (failureAt pools pick statement).run then
      return s!"absurd ({Moves.words ("@h" :: (← values.mapM id)).toArray}) {← proof}"
  return none

end Theorymill.Refute
