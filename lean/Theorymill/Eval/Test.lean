import Theorymill.Eval.Compile
import Theorymill.Eval.Run

/-! Tests statements on examples. Their hypotheses generate the examples, so a hypothesis that is
an inductive relation is met by derivations rather than by luck. -/

open Lean Meta

namespace Theorymill.Eval

/-- Values for some locals, under which the hypotheses among them hold. -/
structure Examples where
  /-- It knows what stands in for the types and instances among the locals. -/
  session : Session
  variables : Array Expr
  rows : Array (Array Value)

def runWith (program : Program) (fuel : Nat) (action : RunM α) (seed : UInt64 := 0) :
    BaseIO (Option α × Machine) := do
  let machine ← IO.mkRef { fuel, seed : Machine }
  return ((← (action (program, machine)).toBaseIO).toOption, ← machine.get)

/-- Runs `action` with a closed term for each type and instance among `binders`, and the others.
`none` if an instance is missing. -/
partial def withStandIns (carrier : Expr) (binders : List Expr) (action : List Expr → M α)
    (others : List Expr := []) : M (Option α) := do
  let x :: rest := binders | action others.reverse
  let type ← closed (← inferType x)
  let fix (value : Expr) := withReader (fun it =>
    { it with fixed := it.fixed.push x, standIns := it.standIns.push value })
    (withStandIns carrier rest action others)
  if ← isKind type then
    fix (← forallTelescopeReducing type fun xs _ => mkLambdaFVars xs carrier)
  else if ← isDecision type then withStandIns carrier rest action others
  else if (← isClass? type).isSome && !type.hasFVar then
    let .some found ← (try trySynthInstance type catch _ => pure .none) | return none
    fix found
  else withStandIns carrier rest action (x :: others)

/-- What stands in for a type variable. It is finite, so that quantifiers over it are exact. -/
def finiteCarrier (size := 4) : Expr := mkApp (mkConst ``Fin) (mkNatLit size)

private partial def opened (env : Array Value) (store : Store) : Code → Array Value × Store × Code
  | .some shape claim => let (value, store) := store.fresh shape; opened (env.push value) store claim
  | claim => (env, store, claim)

/-- Up to `count` examples, the small ones first. `binders` are locals in their order, with all
that they depend on. -/
def examples (binders : Array Expr) (count : Nat) (carrier := finiteCarrier) (seed := 0) :
    M Examples := do
  let found ← withStandIns carrier binders.toList fun binders => do
    let claim ← exist #[] binders fun _ => pure (.all [])
    let (env, store, claim) := opened #[] {} claim
    let program ← (← read).program.get
    let (latest, seen) := (← IO.mkRef #[], ← IO.mkRef ({} : Std.HashSet (Array Value)))
    let mut (rows, fuel) := (#[], count * 1200)
    for round in [0:count * 4] do
      if rows.size == count || fuel == 0 then break
      let size := if round < count / 2 then 10 * round / count else 1 + round % 5
      let mode : Mode := { depth := size + 1, size }
      let keep (store : Store) : RunM Bool := do
        latest.set (env.map store.resolve)
        return !(← seen.get).contains (← latest.get)
      let (met, machine) ← runWith program 1500 (solve mode env claim store (settle mode · keep env))
        (hash (seed, round))
      fuel := fuel - (1500 - machine.fuel)
      if met == some true then
        rows := rows.push (← latest.get)
        seen.modify (·.insert rows.back!)
    let variables ← binders.toArray.filterM fun x => notM (isProof x)
    return { session := ← read, variables, rows : Examples }
  return found.getD { session := ← read, variables := #[], rows := #[] }

def Examples.compile (examples : Examples) (e : Expr) : MetaM Code :=
  ReaderT.run (r := examples.session) do
    try Eval.compile examples.variables (← closed e) catch _ => pure .stuck

/-- The fuel for one term on one example. -/
def termFuel := 3000

/-- The value of `e` in each example, where it has one. -/
def Examples.values (examples : Examples) (e : Expr) : MetaM (Array (Option Value)) := do
  let code ← examples.compile e
  let program ← examples.session.program.get
  examples.rows.mapM fun row => return (← runWith program termFuel (run 0 row code)).1

structure Outcome where
  /-- On how many examples the claim is true, and on how many it has no answer. -/
  passed : Nat := 0
  undecided : Nat := 0
  /-- The values of the variables at which it is false. -/
  counterexample : Option (Array Value) := none

/-- A claim that is false only of the samples of an infinite type counts as undecided. -/
def Examples.test (examples : Examples) (claim : Expr) : MetaM Outcome := do
  let code ← examples.compile claim
  let program ← examples.session.program.get
  let mut outcome : Outcome := {}
  for row in examples.rows do
    match ← runWith program termFuel (run 0 row code) with
    | (some (.con 1 _), _) => outcome := { outcome with passed := outcome.passed + 1 }
    | (some _, { sampled := false, .. }) => return { outcome with counterexample := row }
    | _ => outcome := { outcome with undecided := outcome.undecided + 1 }
    if outcome.undecided > 8 + outcome.passed then break
  return outcome

/-- Tests a statement that may mention `context`, a list of locals as for `examples`. -/
def test (statement : Expr) (count := 60) (context : Array Expr := #[]) : M Outcome :=
  forallTelescope statement.cleanupAnnotations fun binders claim => do
    try (← examples (context ++ binders) count).test claim catch _ => pure {}

end Theorymill.Eval
