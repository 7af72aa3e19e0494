import Theorymill.Eval.Test

/-! Makes a counterexample small, so that a disproof at it can be found and read. -/

open Lean Meta

namespace Theorymill.Eval

/-- The least samples, its own parts of the same shape, and itself with one part smaller. -/
private partial def smaller (program : Program) (shape : Nat) (value : Value) : Array Value :=
  let least := (program.samples[shape]!.1.take 2).filter (·.size < value.size)
  match program.shapes[shape]!, value with
  | .nat, _ => least
  | .data constructors, .con index parts =>
    -- A proof among the fields may need the others as they are.
    if parts.contains .erased then #[] else
    let fields := (constructors[index]!.fields.map (·.1)).zip parts
    least ++ (fields.filter (·.1 == shape)).map (·.2) ++ fields.zipIdx.flatMap fun (field, place) =>
      (smaller program field.1 field.2).map fun it => .con index (parts.set! place it)
  | _, _ => #[]

private def mostTries := 600

/-- `row` makes `claim` false, and so does the result. What has an index or is one stays. -/
def Examples.shrunk (examples : Examples) (claim : Expr) (row : Array Value) :
    MetaM (Array Value) := do
  let code ← examples.compile claim
  let types ← examples.variables.mapM fun x => ReaderT.run (r := examples.session) do
    closed (← inferType x)
  let shapes ← (examples.variables.zip types).mapM fun (x, type) => do
    if type.hasFVar || types.any (·.containsFVar x.fvarId!) then return none
    some <$> (shapeOf type).run examples.session
  let program ← examples.session.program.get
  let fails (row : Array Value) : MetaM Bool := do
    let (value, machine) ← runWith program termFuel (run 0 row code)
    return value == some (.ofBool false) && !machine.sampled
  let mut (row, tries) := (row, 0)
  repeat
    let options := shapes.zipIdx.flatMap fun (shape, place) =>
      shape.elim #[] fun shape => (smaller program shape row[place]!).map (row.set! place)
    let some found ← (options.take (mostTries - tries)).findIdxM? fails | break
    (row, tries) := (options[found]!, tries + found + 1)
  return row

end Theorymill.Eval
