import Theorymill.Eval.Test

/-! All small terms over some variables and operations, with their values on examples. Of terms
that agree everywhere, only the first is built upon. -/

open Lean Meta

namespace Theorymill.Eval

structure Entry where
  term : Expr
  /-- Its type, as an index into `Bank.types`. -/
  type : Nat
  size : Nat
  values : Array (Option Value)
  deriving Inhabited

structure Operation where
  /-- A function of `arguments`, such as `fun xs ys => xs ++ ys`. -/
  function : Expr
  arguments : Array Nat
  result : Nat
  code : Code
  deriving Inhabited

structure Bank where
  examples : Examples
  types : Array Expr := #[]
  operations : Array Operation := #[]
  entries : Array Entry := #[]
  /-- The entries of each type and size. -/
  layers : Std.HashMap (Nat × Nat) (Array Nat) := {}
  /-- The entry for each type and hash of values. -/
  known : Std.HashMap (Nat × UInt64) Nat := {}
  /-- All terms up to this size have been built. -/
  size : Nat := 0

namespace Bank

def typeIndex (bank : Bank) (type : Expr) : MetaM (Nat × Bank) := do
  let type ← whnfR (← instantiateMVars type)
  return (bank.types.idxOf? type).elim (bank.types.size, { bank with types := bank.types.push type })
    (·, bank)

/-- `functions` are lambda terms, each over the arguments that are to vary. The variables of the
examples are terms too. -/
def new (examples : Examples) (functions : Array Expr) : MetaM Bank :=
  (examples.variables ++ functions).foldlM (init := { examples }) fun bank function =>
    lambdaTelescope function fun xs body => do
      let (types, bank) ← (xs.push body).foldlM (init := (#[], bank)) fun (types, bank) x => do
        let (index, bank) ← bank.typeIndex (← inferType x)
        return (types.push index, bank)
      let code ← { examples with variables := examples.variables ++ xs }.compile body
      let operation := { function, arguments := types.pop, result := types.back!, code }
      return { bank with operations := bank.operations.push operation }

/-- The ways to choose entries of these types, whose sizes add up to `size`. -/
private def choices (bank : Bank) : List Nat → Nat → Array (List Nat)
  | [], size => if size == 0 then #[[]] else #[]
  | type :: rest, size => (Array.range size).flatMap fun less =>
    let firsts := bank.layers.getD (type, less + 1) #[]
    if firsts.isEmpty then #[] else
    (choices bank rest (size - less - 1)).flatMap fun others => firsts.map (· :: others)

/-- Builds the terms of the next size, but at most `most` for each operation. It also gives those
that were left out, each with the entry that it equals. -/
def grow (bank : Bank) (most := 600) : MetaM (Bank × Array (Expr × Nat)) := do
  let program ← bank.examples.session.program.get
  let (size, rows) := (bank.size + 1, bank.examples.rows)
  let mut (bank, equations) := ({ bank with size }, #[])
  for operation in bank.operations do
    for choice in (bank.choices operation.arguments.toList (size - 1)).take most do
      let parts := choice.toArray.map (bank.entries[·]!)
      let mut (values, missing) := (#[], 0)
      for row in rows, index in [0:rows.size] do
        let value ← (parts.mapM fun (it : Entry) => it.values[index]!).bindM fun given =>
          return (← runWith program (termFuel / 6) (run 0 (row ++ given) operation.code)).1
        values := values.push value
        missing := missing + value.isNone.toNat
        if 3 * missing > rows.size then break
      if 3 * missing > rows.size then continue
      let (term, type) := (operation.function.beta (parts.map (·.term)), operation.result)
      let (key, index) := ((type, hash values), bank.entries.size)
      if let some old := bank.known[key]? then equations := equations.push (term, old)
      else bank := { bank with
        entries := bank.entries.push { term, type, size, values }
        layers := bank.layers.insert (type, size) ((bank.layers.getD (type, size) #[]).push index)
        known := bank.known.insert key index }
    Core.checkSystem "bank"
  return (bank, equations)

/-- Whether the two are equal wherever both have a value, and that is on most examples. -/
def agree (a b : Array (Option Value)) : Bool := Id.run do
  let mut shared := 0
  for x in a, y in b do
    if let (some x, some y) := (x, y) then
      if x != y then return false
      shared := shared + 1
  return 2 * shared > a.size

end Bank

end Theorymill.Eval
