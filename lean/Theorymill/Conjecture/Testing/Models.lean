import Theorymill.Conjecture.Signature
import Theorymill.Eval.Test

/-! Random finite models of a setting. The tables start as unknowns, and a backtracking search fills
them so that each ground instance of an axiom holds. -/

open Lean Meta Theorymill.Eval

namespace Theorymill.Conjecture

/-- Code that must be true, with the values that it reads. -/
abbrev Constraint := Array Value × Code

private structure Partial where
  options : Array (Array Value)
  /-- The constraints that wait for each cell. -/
  waiting : Array (List Constraint)

/-- The constraint's truth, or the cell that it waits for. -/
private def status (constraint : Constraint) : RunM (Bool ⊕ Nat) := do
  RunM.update ({ · with blocked := none })
  try return .inl (← run 0 constraint.1 constraint.2).isTrue
  catch _ => (← RunM.machine).blocked.elim (throw ()) (pure ∘ .inr)

private def setCell (cell : Nat) (value : Option Value) : RunM Unit :=
  RunM.update fun it => { it with cells := it.cells.set! cell value }

/-- Lets each constraint wait for its next cell, whose options it narrows. -/
private def propagate (state : Partial) : List Constraint → RunM (Option Partial)
  | [] => return some state
  | constraint :: rest => do
    match ← status constraint with
    | .inl holds => if holds then propagate state rest else return none
    | .inr cell =>
      let left ← state.options[cell]!.filterM fun value => do
        setCell cell (some value)
        return !((← status constraint) matches .inl false)
      setCell cell none
      if left.isEmpty then return none
      propagate ⟨state.options.set! cell left, state.waiting.modify cell (constraint :: ·)⟩ rest

private partial def extend (state : Partial) (tries : IO.Ref Nat) : RunM Bool := do
  let narrowest (best : Option Nat) (it : Option Value × Nat) := if it.1.isSome
    || best.any (state.options[·]!.size ≤ state.options[it.2]!.size) then best else some it.2
  let some cell := (← RunM.machine).cells.zipIdx.foldl narrowest none | return true
  for value in state.options[cell]! do
    if (← tries.modifyGet fun left => (left, left - 1)) == 0 then throw ()
    setCell cell value
    if let some next ← propagate state state.waiting[cell]! then
      if ← extend next tries then return true
  setCell cell none
  return false

/-- Gives each cell one of its options, the first if it can. -/
def satisfy (options : Array (Array Value)) (constraints : List Constraint) : RunM Bool := do
  let some state ← propagate ⟨options, options.map fun _ => []⟩ constraints | return false
  extend state (← ST.mkRef (60 + 2 * options.size))

partial def filled (cells : Array (Option Value)) : Value → Value
  | .unknown cell => cells[cell]!.getD .erased
  | .con index parts => .con index (parts.map (filled cells))
  | .table keys results => .table keys (results.map (filled cells))
  | value => value

/-- How to make a value of a parameter's type. -/
private inductive Plan where
  | proof | type
  | cell (domain : Domain)
  | function (domain : Domain) (rest : Plan)
  | record (fields : Array Plan)
  deriving Inhabited

private partial def planOf (slots : Array Expr) (type : Expr) : M Plan := do
  if ← isProp type <||> isDecision type then return .proof
  let reduced ← whnf type
  if reduced.isSort && !reduced.isProp then return .type
  if let .forallE name domain body _ := reduced then
    return ← withLocalDeclD name domain fun x =>
      return .function (← domainOf slots domain) (← planOf (slots.push x) (body.instantiate1 x))
  let .const name levels := reduced.getAppFn | .cell <$> domainOf slots type
  unless isStructure (← getEnv) name && name != ``Fin && name != ``String do return .cell (← domainOf slots type)
  let constructor := mkAppN (.const (getStructureCtor (← getEnv) name).name levels) reduced.getAppArgs
  forallTelescope (← inferType constructor) fun fields _ =>
    .record <$> fields.mapIdxM fun index field => do planOf (slots ++ fields.take index) (← inferType field)

private structure Dice where
  /-- The most elements of a type that the model supplies, and the percentage of true cells. -/
  largest : Nat
  density : Nat

private abbrev BuildM := ReaderT Dice (StateT (Array (Array Value)) RunM)

/-- A type may depend on a cell, which is then settled at once. -/
private partial def valuesOf (env : Array Value) : Domain → BuildM (Array Value)
  | .shape shape => return keysOf (← RunM.program) shape
  | .ruled _ => throw ()
  | domain@(.sized size) => do
    RunM.update ({ · with blocked := none })
    if let some (.nat n) ← (try some <$> run 0 env size catch _ => pure none : RunM _) then
      return (Array.range n).map element
    let some cell := (← RunM.machine).blocked | throw ()
    setCell cell (← get)[cell]![0]?
    valuesOf env domain

private partial def make (env : Array Value) (inTable : Bool) : Plan → BuildM Value
  | .proof => return .erased
  | .type => do
    let largest := (← read).largest
    let size ← RunM.draw (below (largest + 1))
    let isEmpty := inTable && (← RunM.draw (below 4)) == 0
    return .nat (if isEmpty then 0 else max size 1)
  | .record fields =>
    .con 0 <$> fields.foldlM (fun made field => made.push <$> make (env ++ made) inTable field) #[]
  | .function domain rest => do
    let keys ← valuesOf env domain
    return .table keys.pop (← keys.mapM fun key => make (env.push key) true rest)
  | .cell domain => do
    let options ← RunM.draw (shuffled (← valuesOf env domain))
    let options ← if options.size == 2 && options.contains (.ofBool true) then do
        let first : Bool := (← RunM.draw (below 100)) < (← read).density
        pure #[.ofBool first, .ofBool !first]
      else if options.any (· matches .nat _) then do
        -- Weights and counts that are mostly small let premises about them hold.
        let first := Value.nat ((← RunM.draw (below 6)) * (← read).density / 60)
        pure (#[first] ++ options.filter (· != first))
      else pure options
    let some first := options[0]? | throw ()
    unless inTable do return first
    RunM.update fun it => { it with cells := it.cells.push none }
    modifyGet fun all => (.unknown all.size, all.push options)

/-- A program whose types have the sizes of one model, and the values of the parameters. -/
structure World where
  program : Program
  parameters : Array Value := #[]
  /-- The same for worlds whose types have the same sizes. -/
  sizes : UInt64 := 0
  deriving Inhabited

/-- With these sizes for the shapes that stand in for types. -/
private def resized (program : Program) (sizes : Array (Nat × Nat)) : Program := Id.run do
  let mut program := { program with isFinite := true }
  for (shape, size) in sizes do
    let values := (Array.range size).map fun i => (element i, "")
    program := { program with shapes := program.shapes.set! shape (.literals values true) }
  let shapes := (Array.range program.shapes.size).extract 1
  for shape in shapes ++ shapes.reverse do
    let samples := match program.shapes[shape]! with
      | .function domain range => everyFunction program.samples[domain]! program.samples[range]!
      | _ => none
    program := { program with samples := program.samples.set! shape (samples.getD (samplesOf program shape)) }
  return program
where
  everyFunction (domain range : Array Value × Bool) : Option (Array Value × Bool) := do
    guard (domain.2 && range.2 && range.1.size ^ domain.1.size ≤ 512)
    let rows := domain.1.foldl (fun rows _ => rows.flatMap fun row => range.1.map row.push) #[#[]]
    return (rows.map (.table domain.1.pop), true)

private partial def overRelations (program : Program) : Code → Bool
  | .some shape claim => overRelations program claim || match program.shapes[shape]! with
    | .function _ range => (program.shapes[range]! matches .function ..)
    | _ => false
  | .not claim => overRelations program claim
  | .all claims => claims.any (overRelations program)
  | .any claims => claims.any (overRelations program)
  | _ => false

/-- Distinct models, as many as `effort` heartbeats yield. `axioms` speak of `parameters`. So do
`wishes`, predicates that are made true of random arguments in most models, lest they be rare. -/
def worldsOf (parameters axioms wishes : Array Expr) (effort : Nat) : M (Array World) := do
  let plans ← parameters.mapIdxM fun index it => do planOf (parameters.take index) (← inferType it)
  let axioms ← axioms.mapM fun statement => forallTelescope statement fun binders claim => do
    let xs ← binders.filterM (notM <| isProof ·)
    let claim ← mkForallFVars (← binders.filterM (isProof ·)) claim
    let domains ← xs.mapIdxM fun index x => do domainOf (parameters ++ xs.take index) (← inferType x)
    return (domains, ← compile (parameters ++ xs) claim)
  let wishes ← (if axioms.isEmpty then #[] else wishes).mapM fun wish => lambdaTelescope wish fun xs claim => do
    let domains ← xs.mapIdxM fun index x => do domainOf (parameters ++ xs.take index) (← inferType x)
    return (domains, ← compile (parameters ++ xs) claim)
  let carriers ← ((← read).standIns.filter (·.isAppOf ``Fin)).mapM shapeOf
  let program ← (← read).program.get
  if parameters.isEmpty then
    return #[{ program := { resized program (carriers.map (·, 3)) with isFinite := false } }]
  -- A quantifier over all relations can be run on three elements at most.
  let hasRelations := program.functions.any (overRelations program ·.body)
  let isDependent := program.shaped.contains (mkApp (mkConst ``Fin) (mkNatLit mostElements))
  let sizes := if hasRelations then #[2, 2, 2, 2, 2, 2, 3] else if isDependent then #[2, 2, 2, 2, 1, 3, 2]
    else if axioms.isEmpty then #[2, 3, 4, 4, 4, 4, 4] else #[3, 3, 2, 4, 4, 4, 5]
  let deadline := (← IO.getNumHeartbeats) + effort
  let mut programs : Std.HashMap (Array (Nat × Nat)) Program := {}
  let mut (worlds, seen) := (#[], ({} : Std.HashSet (Array Value)))
  for round in [0:20000] do
    if worlds.size ≥ (if hasRelations then 50 else 800) || (← IO.getNumHeartbeats) > deadline then break
    let chosen := carriers.mapIdx fun index shape =>
      (shape, min (sizes[(round + index * (round / 7)) % 7]!) (if index == 0 then 5 else 3))
    let program := programs[chosen]?.getD (resized program chosen)
    programs := programs.insert chosen program
    let search : BuildM (Array Value) := do
      let values ← plans.foldlM (fun made plan => made.push <$> make made false plan) #[]
      let constraints ← axioms.flatMapM fun (domains, claim) => do
        let rows ← domains.foldlM (init := #[values]) fun rows domain =>
          rows.flatMapM fun row => return (← valuesOf row domain).map row.push
        return rows.map (·, claim)
      let mut constraints := constraints
      for _ in [0:round % 11 / 2] do
        let some (domains, claim) ← RunM.draw (pick wishes) | break
        let row ← domains.foldlM (init := values) fun row domain => do
          (← RunM.draw (pick (← valuesOf row domain))).elim (throw ()) (pure ∘ row.push)
        constraints := #[(row, if (← RunM.draw (below 3)) == 0 then Code.not claim else claim)] ++ constraints
      unless ← satisfy (← get) constraints.toList do throw ()
      return values.map (filled (← RunM.machine).cells)
    let dice : Dice := ⟨#[2, 3, 2, 2, 3][round % 5]!, #[18, 25, 30, 45][round % 4]!⟩
    if let (some values, _) ← runWith program 200000 ((search dice).run' #[]) (hash round) then
      unless seen.contains values do
        (worlds, seen) := (worlds.push { program, parameters := values, sizes := hash chosen }, seen.insert values)
  return worlds

end Theorymill.Conjecture
