import Theorymill.Eval.Code

/-! Seeded random values of a shape. -/

namespace Theorymill.Eval

/-- The state of SplitMix64. -/
abbrev RandomM := StateM UInt64

def below (bound : Nat) : RandomM Nat := modifyGet fun (state : UInt64) =>
  let state := state + 0x9e3779b97f4a7c15
  let z := (state ^^^ (state >>> 30)) * 0xbf58476d1ce4e5b9
  let z := (z ^^^ (z >>> 27)) * 0x94d049bb133111eb
  ((z >>> 33).toNat % max bound 1, state)

def pick (options : Array α) : RandomM (Option α) := return options[← below options.size]?

def shuffled (options : Array α) : RandomM (Array α) := do
  let mut options := options
  for index in [1:options.size] do
    options := options.swapIfInBounds index (← below (index + 1))
  return options

/-- The arguments at which a table has results. The last stands for all others. -/
def keysOf (program : Program) (shape : Nat) : Array Value :=
  let (keys, complete) := program.samples[shape]!
  if complete then keys else (keys.take 8).push <| match keys.back? with
    | some (.str _) => .str "?"
    | last => last.getD .erased

/-- Small numbers and few atoms, so that equal ones turn up often. -/
partial def random (program : Program) (shape size : Nat) (depth := 0) : OptionT RandomM Value := do
  guard (depth < 24)
  match program.shapes[shape]! with
  | .nat => return .nat (← below (if size > 3 && (← below 8) == 0 then 3 * size else size + 2))
  | .literals values complete =>
    return (← OptionT.mk (pick (if complete then values else values.take (size + 2)))).1
  | .opaque => failure
  | .function domain range =>
    let keys := (keysOf program domain).pop
    let result := random program range (min size 3) (depth + 1)
    let isStore := !program.samples[domain]!.2 && !program.samples[range]!.2
      && program.shapes[domain]! matches .nat | .literals ..
    unless isStore do return .table keys (← (Array.range (keys.size + 1)).mapM fun _ => result)
    -- Stores differ in a few places only, so that different programs often lead to the same one.
    let rest ← if size < 2 then OptionT.mk (pure program.samples[range]!.1[0]?) <|> result else result
    return .table keys (← (Array.range (keys.size + 1)).mapM fun index =>
      if index < min keys.size (size + 2) then result else pure rest)
  | .data constructors =>
    let (nodes, leaves) := constructors.zipIdx.partition (·.1.fields.any (·.2))
    let grows := leaves.isEmpty || !nodes.isEmpty && size > 0 && (← below (size + 2)) > 0
    let (constructor, index) ← OptionT.mk (pick (if grows then nodes else leaves))
    let branching := (constructor.fields.filter (·.2)).size
    .con index <$> constructor.fields.mapM fun (field, recursive) => do
      let inner ← if !recursive then below (min (size + depth) 3 + 1)
        else if branching > 1 then below size else pure (size - 1)
      random program field inner (depth + 1)

private def mostSamples := 64

/-- All values of a small finite shape, or else some of the smallest. -/
def samplesOf (program : Program) (shape : Nat) : Array Value × Bool :=
  match program.shapes[shape]! with
  | .nat => ((Array.range 13).map .nat, false)
  | .literals values complete => (values.map (·.1), complete)
  | found => (whole found).elim (some, false) (·, true)
where
  whole (found : Shape) : Option (Array Value) := do
    let .data constructors := found | none
    constructors.zipIdx.flatMapM fun (constructor, index) => do
      let rows ← constructor.fields.foldlM (init := #[#[]]) fun rows (field, _) => do
        let (values, complete) := program.samples[field]!
        guard (complete && rows.size * values.size ≤ mostSamples)
        return rows.flatMap fun row => values.map row.push
      return rows.map (.con index)
  some := StateT.run' (m := Id) (s := 1) do
    let mut found := #[]
    for round in [0:96] do
      if let .some value ← (random program shape (round / 24)).run then
        unless found.contains value do found := found.push value
    let sorted := found.insertionSort (·.size < ·.size)
    return if program.shapes[shape]!.isFunction
      then sorted.take 12 ++ (sorted.extract 12).reverse.take 8 else sorted.take 20

end Theorymill.Eval
