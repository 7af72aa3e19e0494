import Theorymill.Lemmas.Equations

/-! Names and states a guessed lemma, and keeps it once it is proved. -/

open Lean Meta

namespace Theorymill.Lemmas

open FirstOrder Search

seal OptionT

structure Guessing where
  exploration : Exploration
  /-- The statements that are being proved. -/
  above : Array Expr
  /-- How many more lemmas may be nested. -/
  depth : Nat
  /-- Whether the theorist may be asked for laws. -/
  explores := false
  /-- For a guess that failed: how many lemmas there were, and its depth. -/
  failed : IO.Ref (Std.HashMap Expr (Nat × Nat))

def lemmaCount : SearchM Nat := return (← (← read).lemmas.get).size

def inFixedContext (guessing : Guessing) (action : SearchM α) : SearchM α := do
  let fixed := (← read).fixed
  let context := (← guessing.exploration.context.get)
  let context := context.foldl (init := context) fun all it => if fixed.contains it.toExpr then all else all.erase it.fvarId
  withLCtx context ((← getLocalInstances).filter (fixed.contains ·.fvar)) action

/-- A law at the types and instances of the theorem. -/
partial def atFixed (law : Expr) (used : Array Expr := #[]) : SearchM (Option Expr) := do
  let .forallE _ domain body _ := law | return law
  unless ← Eval.isKind domain <||> (·.isSome) <$> isClass? domain do return ← instantiateMVars law
  let some x ← (← read).fixed.findM? fun it => pure (!used.contains it) <&&> do isDefEq (← inferType it) domain
    | return none
  atFixed (body.instantiate1 x) (used.push x)

/-- Its outer operations, as in `length_append`. -/
def nameOf (statement : Expr) : MetaM Name := forallTelescope statement fun xs claim => do
  let sides := (claim.iff? <|> claim.eq?.map (·.2))
  let subject ← if claim.isFalse then do inferType xs.back! else pure (sides.elim claim (·.1))
  let heads ← (#[subject] ++ subject.getAppArgs).filterMapM fun it => do
    if (← parts? it).isNone && it != subject then return none
    let some (.str _ last) := (← behindNotation it).getAppFn.constName? | return none
    return if last.all (fun c => c.isAlphanum || c == '_') && last != "Eq" then some last.decapitalize else none
  let commutes := heads.size == 1 && sides.any fun (a, b) => a.getAppFn == b.getAppFn
  let words := (if claim.isFalse then #["not"] else #[]) ++ heads.take 3
    ++ if commutes then #["comm"] else if heads.size < 2 then #["spec"] else #[]
  return .mkSimple ("_".intercalate words.toList)

/-- `(x y : T) (h : P) : Q`. -/
def signatureOf (statement : Expr) : NamingM String := forallTelescope statement fun xs claim => do
  let names ← xs.mapM freshForLocal
  let context := (xs.zip names).foldl (init := ← getLCtx) fun it (x, name) => it.setUserName x.fvarId! (.mkSimple name)
  withLCtx context (← getLocalInstances) do
    let typed ← (xs.zip names).mapM fun (x, name) => return (name, ← display (← inferType x))
    let groups := typed.toList.splitBy (·.2 == ·.2) |>.map fun group =>
      s!"({words (group.map (·.1)).toArray} : {group.head!.2})"
    return words (groups.toArray ++ #[":", ← display claim])

/-- States a lemma, and adds it if `prover` proves it. -/
def addLemma (guessing : Guessing) (statement : Expr) (taken : Array Name)
    (prover : MVarId → OptionT SearchM Proof) : SearchM Bool := aside <| inFixedContext guessing do
  let taken := taken ++ (← (← read).lemmas.get).map (.mkSimple ·.name)
  let name ← naming do modify (· ++ taken); fresh (← nameOf statement)
  for option in [`pp.funBinderTypes, `pp.numericTypes, `pp.analyze] do
    let signature ← withOptions (·.setBool option true) (naming (signatureOf statement))
    let move : Move := { tactic := s!"have {name} {signature} := ?_", adds := #[name] }
    let some played ← move.play (← mkFreshExprSyntheticOpaqueMVar (mkConst ``False)).mvarId! | continue
    let #[rest, goal] := played.goals | continue
    let some stated := (← rest.getDecl).lctx.lastDecl | continue
    unless ← isDefEq stated.type statement do continue
    instantiateMVarDeclMVars goal
    let some proof ← (prover goal).run | return false
    -- A lemma that it needed may have taken its name.
    let later := (← (← read).lemmas.get).map (Name.mkSimple ·.name)
    let name' ← naming do modify (· ++ later); fresh (.mkSimple name)
    say s!"Lemma {name'} {signature}"
    let move := { move with tactic := s!"have {name'} {signature} := ?_", adds := #[name'] }
    (← read).lemmas.modify (·.push { name := name', statement, move, proof })
    return true
  return false

/-- Whether `special` is an instance of `general`, read in either direction. -/
def covers (general special : Expr) : MetaM Bool := forallTelescope special fun _ claim =>
  (claim :: (claim.eq?.map fun (_, a, b) => mkApp2 claim.appFn!.appFn! b a).toList).anyM fun claim =>
    withoutModifyingMCtx <| withReducible do
      let (xs, _, wanted) ← forallMetaTelescope general
      isDefEq wanted claim <&&> xs.allM fun x => notM (isProof x) <||> x.mvarId!.assumptionCore

def isNew (guessing : Guessing) (statement : Expr) : SearchM Bool := do
  if let some (count, depth) := (← guessing.failed.get)[statement]? then
    if guessing.depth ≤ depth && (← lemmaCount) ≤ count + 1 then return false
  notM <| (guessing.above ++ (← (← read).lemmas.get).map (·.statement)).anyM (covers · statement)

/-- With commutativity and associativity, `simp` also needs `a * (b * c) = b * (a * c)`. -/
def leftCommuted? (statement : Expr) : SearchM (Option Expr) := forallTelescope statement fun xs claim => do
  let (#[x, y], some (type, left, right)) := (xs, claim.eq?) | return none
  let some (function, data) ← parts? left | return none
  unless data == #[x, y] && right == function.beta #[y, x] && type == (← inferType x) do return none
  withLocalDeclD `z type fun z => do
    let op (a b : Expr) := function.beta #[a, b]
    let assoc : Clause := ⟨#[], ← mkEq (op (op x y) z) (op x (op y z))⟩
    unless ← isPlausible assoc do return none
    Clause.statement ⟨#[], ← mkEq (op x (op y z)) (op y (op x z))⟩

end Theorymill.Lemmas
