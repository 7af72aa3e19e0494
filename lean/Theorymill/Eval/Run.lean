import Theorymill.Eval.Machine

/-! Runs code. A quantifier or an inductive relation is solved as in logic programming: by
unification with the rules, while calls wait until their arguments are known. The same solver,
taking its choices at random, generates derivations. -/

open Lean

namespace Theorymill.Eval

open RunM

private def primitive : Primitive → Array Value → Option Value
  | .append, #[.str a, .str b] => some (.str (a ++ b))
  | .append, #[a, b] => (onto · b) <$> Store.spine? {} a
  | .length, #[.str a] => some (.nat a.length)
  | .le, #[.nat a, .nat b] => some (.ofBool (a ≤ b))
  | kind, #[.nat a, .nat b] => .nat <$> match kind with
    | .add => a + b | .sub => a - b | .div => a / b | .mod => a % b | .gcd => a.gcd b
    | .mul => if a.log2 + b.log2 < 2048 then a * b else none
    | _ => if (a.log2 + 1) * b < 2048 then some (a ^ b) else none
  | _, _ => none

/-- `none` if it depends on functions that are not the same code. -/
private partial def equal : Value → Value → Option Bool
  | .con i xs, .con j ys => if i == j then (xs.zip ys).allM fun (x, y) => equal x y else false
  | a@(.closure ..), b | b, a@(.closure ..) => if a == b then true else none
  | a, b => a == b

/-- How the solver chooses. With a `size`, at random. -/
structure Mode where
  /-- How many more rules may be nested. -/
  depth : Nat
  size : Option Nat := none
  /-- How deep the native stack is. -/
  stack : Nat := 0

private def deepestStack := 900

/-- In a finite model, keeps the atoms that a search has proved, and if it is `complete` the others. -/
private def remember (complete : Bool) : RunM Unit := do
  if (← program).isFinite then update fun it =>
    if !it.cells.isEmpty || it.active.length > 1 then it else
    { it with answered := it.atoms.fold (init := it.answered) fun all key status =>
      if complete || status matches .holds then all.insert key (.ofBool (status matches .holds)) else all }

/-- Whether some option gives `wanted`. One that has no answer counts only if none does. -/
@[specialize] private def seek (wanted : Bool) (options : List α) (test : α → RunM Bool) :
    RunM Bool := do
  let mut failed := false
  for option in options do
    match ← tryCatch (some <$> test option) fun _ => pure none with
    | some found => if found == wanted then return true
    | none => failed := true
  if failed then throw () else return false

/-- The list in which `claim` first wants the variable `slot` to be, and what else it asks. -/
private partial def memberOf (functions : Array Function) (slot : Nat) : Code → Option (Code × List Code)
  | .all (first :: rest) => (memberOf functions slot first).map fun (list, more) => (list, more ++ rest)
  | .call function #[.slot index, list] =>
    if functions[function]!.isMember && index == slot && (list matches .slot _) && !(list.slots (slot + 1) #[]).contains slot then some (list, []) else none
  | _ => none

mutual

partial def run (stack : Nat) (env : Array Value) : Code → RunM Value
  | .slot index => pure env[index]!
  | .value value => pure value
  | .con index fields => .con index <$> fields.mapM (run stack env)
  | .field index of => do
    let .con _ fields ← run stack env of | throw ()
    return fields.getD index .erased
  | .primitive kind arguments => do (primitive kind (← arguments.mapM (run stack env))).elim (throw ()) pure
  | .call function arguments => do enter stack function (← arguments.mapM (run stack env))
  | .closure function given => .closure function <$> given.mapM (run stack env)
  | .apply head arguments => do
    (← arguments.mapM (run stack env)).foldlM (apply stack) (← run stack env head)
  | .cases major branches => do
    let (index, fields) ← match ← run stack env major with
      | .con index fields => pure (index, fields)
      | .nat (n + 1) => pure (1, #[.nat n])
      | .nat 0 | .erased => pure (0, #[])
      | _ => throw ()
    let some (count, branch) := branches[index]? | throw ()
    run stack (count.fold (fun i _ env => env.push (fields.getD i .erased)) env) branch
  | .equal left right => do
    (equal (← run stack env left) (← run stack env right)).elim (throw ()) (pure ∘ .ofBool)
  | .not claim => return .ofBool !(← run stack env claim).isTrue
  | .all claims => return .ofBool !(← seek false claims fun it => (·.isTrue) <$> run stack env it)
  | .any claims => .ofBool <$> seek true claims.toList fun it => (·.isTrue) <$> run stack env it
  | .tabulate keys function => do
    let function ← run stack env function
    .table keys.pop <$> keys.mapM (apply stack function)
  | claim@(.some shape body) => do
    let { samples, isFinite, shapes, functions, .. } ← program
    if let some (list, rest) := memberOf functions env.size body then
      let some items := Store.spine? {} (← run stack env list) | throw ()
      return .ofBool (← seek true items fun it => (·.isTrue) <$> run stack (env.push it) (.all rest))
    if let (values, true) := samples[shape]! then
      if isFinite then
        return .ofBool (← seek true values.toList fun it => (·.isTrue) <$> run stack (env.push it) body)
    let search (mode : Mode) := solve mode env claim {} (settle mode · fun _ => pure true)
    let rec isWide : Code → Bool
      | .some shape body => shapes[shape]!.isFunction && !samples[shape]!.2 || isWide body
      | _ => false
    .ofBool <$> if isWide claim && (← machine).cells.isEmpty then sampling stack search
      else decide stack search
  | .stuck => throw ()

/-- For a search among functions, of which there are too many to try all that have samples. -/
partial def sampling (stack : Nat) (search : Mode → RunM Bool) : RunM Bool := do
  let (fuel, cut) ← (← read).2.modifyGet fun it => ((min it.fuel 3000, it.cut), it)
  if let some found ← limited (fuel / 6) (decide stack search) then return found
  for round in [0:10] do
    let before := (← machine).fuel
    let found ← limited (fuel / 12) (search { depth := 6, size := some (round % 3), stack := stack + 8 })
    update ({ · with sampled := true, cut })
    if found == some true then return true
    -- A try that runs long has found no witness. One that is stuck leaves the question open.
    if found.isNone && (fuel < 1200 || before - (← machine).fuel < fuel / 12) then throw ()
  return false

partial def enter (stack function : Nat) (arguments : Array Value) : RunM Value := do
  spend
  if stack > deepestStack then throw ()
  let found := (← program).functions[function]!
  if let some oracle := found.oracle then return .ofBool (oracle arguments)
  if let some items := if found.isMember then arguments.back?.bind (Store.spine? {}) else none then
    return .ofBool (items.contains arguments[0]!)
  let compute := if found.isInductive then .ofBool <$> decide stack (atom · function arguments)
    else run (stack + 1) arguments found.body
  unless found.isTabled || found.isClaim && (← program).isFinite do return ← compute
  let key := (function, arguments)
  if let some known := (← machine).answered[key]? then return known
  let active ← (← read).2.modifyGet fun it => (it.active, it)
  -- An atom that needs itself under a quantifier, as `Acc` does on a cycle, has no such derivation.
  if active.contains key then return .ofBool false
  if found.isInductive then update ({ · with active := key :: active })
  let value ← try compute finally update ({ · with active })
  update fun it => if it.cells.isEmpty && (if found.isTabled then !it.sampled else value.isTrue || active.isEmpty)
    then { it with answered := it.answered.insert key value } else it
  return value

partial def apply (stack : Nat) (head argument : Value) : RunM Value := do
  match head with
  | .table keys results =>
    let result := results.getD ((keys.idxOf? argument).getD keys.size) .erased
    let .unknown cell := result | return result
    if let some (some value) := (← machine).cells[cell]? then return value
    update fun it => { it with blocked := it.blocked <|> some cell }
    throw ()
  | .closure function given =>
    let given := given.push argument
    if given.size < (← program).functions[function]!.arity then return .closure function given
    enter stack function given
  | .erased => return .erased
  | _ => throw ()

/-- Searches ever deeper, and again while an atom that was assumed false turns out to hold. -/
partial def decide (stack : Nat) (search : Mode → RunM Bool) : RunM Bool := do
  let (cut, circular, atoms) ← (← read).2.modifyGet fun it => ((it.cut, it.circular, it.atoms), it)
  let isProved (_ : Nat × Array Value) (status : Status) := status matches .holds
  let rec deepen (depth : Nat) : RunM Bool := do
    update fun it => { it with cut := false, circular := false, atoms := it.atoms.filter isProved }
    let before := (← machine).atoms.size
    if ← search { depth, stack := stack + 8 } then remember false; return true
    let after ← machine
    if after.cut then if depth > 40 then throw () else deepen (depth + 1 + depth / 2)
    else if after.circular && (after.atoms.filter isProved).size > before then deepen depth
    else remember true; return false
  update ({ · with atoms := {} })
  try deepen (if (← program).isFinite then 30 else 3) finally
    update ({ · with cut, circular, atoms })

partial def atom (mode : Mode) (function : Nat) (arguments : Array Value) : RunM Bool := do
  let arguments := (← program).functions[function]!.sets.foldl (·.modify · asSet) arguments
  let key := (function, arguments)
  if let some known := (← machine).answered[key]? then return known.isTrue
  match (← machine).atoms[key]? with
  | some .holds => return true
  | some .assumedFalse => update ({ · with circular := true }); return false
  | none =>
    if mode.depth == 0 then update ({ · with cut := true }); return false
    update fun it => { it with atoms := it.atoms.insert key .assumedFalse }
    let mode := { mode with depth := mode.depth - 1, stack := mode.stack + 8 }
    let body := (← program).functions[function]!.body
    let holds ← solve mode arguments body {} (settle mode · fun _ => pure true)
    if holds then update fun it => { it with atoms := it.atoms.insert key .holds }
    return holds

/-- The value of `code` as far as it is known. A call that must wait gives a new unknown. -/
partial def build (stack : Nat) (env : Array Value) (code : Code) : StateT Store RunM Value := do
  let wait (delayed : Value → Delayed) : StateT Store RunM Value := modifyGet fun store =>
    let (result, store) := store.fresh 0
    (result, { store with delayed := store.delayed ++ [delayed result] })
  match code with
  | .slot index => return env[index]!
  | .con index fields => .con index <$> fields.mapM (build stack env)
  | _ =>
    let store ← get
    if (code.slots env.size #[]).all (store.isGround env[·]!) then
      return ← run stack (env.map store.resolve) code
    match code with
    | .primitive .append #[left, right] => wait (.append (← build stack env left) (← build stack env right))
    | .primitive .add #[left, .value (.nat n)] => wait (.plus (← build stack env left) n)
    | _ => wait (.result code env)

/-- Whether `next` succeeds for some way to make `claim` true. -/
partial def solve (mode : Mode) (env : Array Value) (claim : Code) (store : Store)
    (next : Store → RunM Bool) : RunM Bool := do
  let test := do
    let (value, store) ← (build mode.stack env claim).run store
    if value matches .con .. then pure value.isTrue <&&> next store
    else (store.unify value (.ofBool true)).elim (pure false) next
  match claim with
  | .all [] => next store
  | .all (first :: rest) => solve mode env first store (solve mode env (.all rest) · next)
  | .any claims =>
    let claims ← if mode.size.isSome then draw (shuffled claims) else pure claims
    claims.anyM (solve mode env · store next)
  | .some shape claim =>
    let (value, store) := store.fresh shape
    solve mode (env.push value) claim store next
  | .equal left right =>
    let (left, store) ← (build mode.stack env left).run store
    let (right, store) ← (build mode.stack env right).run store
    (store.unify left right).elim (pure false) next
  | .call function arguments =>
    let found := (← program).functions[function]!
    unless found.isClaim do return ← test
    let (arguments, store) ← (arguments.mapM (build mode.stack env)).run store
    wake mode store fun store => call mode function found arguments store next
  | _ => test

partial def call (mode : Mode) (function : Nat) (found : Function) (arguments : Array Value)
    (store : Store) (next : Store → RunM Bool) : RunM Bool := do
  spend
  if mode.stack > deepestStack then throw ()
  if let some items := if found.isMember && mode.size.isNone then arguments.back?.bind store.spine? else none then
    if arguments.all store.isGround then return ← pure ((items.map store.resolve).contains (store.resolve arguments[0]!)) <&&> next store
    return ← items.anyM fun item => (store.unify arguments[0]! item).elim (pure false) (wake mode · next)
  if arguments.all store.isGround then
    let arguments := arguments.map store.resolve
    let holds ← if found.isInductive && found.oracle.isNone && mode.size.isNone
      then atom mode function arguments
      else (·.isTrue) <$> enter mode.stack function arguments
    return ← pure holds <&&> next store
  let { samples, shapes, .. } ← program
  -- Rules compute with a store, and can make none but the one that they end with.
  let isStore (number : Nat) := shapes[store.unknowns[number]!.1]!.isFunction
  if let some number := if found.isInductive then arguments.pop.findSome? (store.open? isStore) else none then
    return ← settle mode store (call mode function found arguments · next) #[.unknown number]
  -- With finitely many atoms, a table of them ends every search.
  let isFinite (number : Nat) := found.oracle.isSome || samples[store.unknowns[number]!.1]!.2
  if mode.size.isNone && arguments.all fun it => (store.open? (!isFinite ·) it).isNone then
    let some number := arguments.findSome? (store.open? isFinite) | throw ()
    return ← label mode number store (wake mode · (call mode function found arguments · next))
  if found.isInductive && mode.depth == 0 then update ({ · with cut := true }); return false
  let depth := mode.depth - found.isInductive.toNat
  let mode := { mode with depth, stack := mode.stack + 8 }
  match mode.size, found.isInductive, found.body with
  | some _, true, .any rules =>
    -- A random derivation would mostly be a leaf.
    let rules ← draw (shuffled rules)
    let (nodes, leaves) := rules.partition (hasPremise (← program))
    let rules := if (← draw (below (depth + 1))) > 0 then nodes ++ leaves else leaves ++ nodes
    rules.anyM (solve mode arguments · store next)
  | _, _, body => solve mode arguments body store next
where
  hasPremise (program : Program) : Code → Bool
    | .some _ claim => hasPremise program claim
    | .all claims => claims.any (hasPremise program)
    | .call function _ => program.functions[function]!.isInductive
    | _ => false

/-- Carries out what need wait no longer. -/
partial def wake (mode : Mode) (store : Store) (next : Store → RunM Bool)
    (waiting : List Delayed := []) : RunM Bool := do
  let first :: rest := store.delayed | next { store with delayed := waiting.reverse }
  let store := { store with delayed := rest }
  let resume (equations : List (Value × Value)) :=
    let store := { store with delayed := waiting.reverse ++ rest }
    (equations.foldlM (fun it (a, b) => Store.unify it a b) store).elim (pure false)
      (wake mode · next)
  match first with
  | .append left right whole =>
    if let some items := store.spine? left then return ← resume [(onto items right, whole)]
    if let some items := store.spine? whole then
      let cuts := Array.range (items.length + 1)
      let cuts ← if mode.size.isSome then draw (shuffled cuts) else pure cuts
      return ← cuts.anyM fun n =>
        resume [(left, onto (items.take n)), (right, onto (items.drop n))]
  | .plus left right whole =>
    if let .nat n := store.walk left then return ← resume [(.nat (n + right), whole)]
    if let .nat n := store.walk whole then
      return ← pure (n ≥ right : Bool) <&&> resume [(.nat (n - right), left)]
  | .result code env result =>
    if first.inputs.all store.isGround then
      return ← resume [(← run mode.stack (env.map store.resolve) code, result)]
  wake mode store next (first :: waiting)

/-- Gives values to an unknown. -/
partial def label (mode : Mode) (number : Nat) (store : Store) (next : Store → RunM Bool) :
    RunM Bool := do
  let (program, shape) := (← program, store.unknowns[number]!.1)
  if let some size := mode.size then
    return ← [size, size, size / 2].anyM fun size => do
      spend
      let some value ← draw (random program shape size) | throw ()
      next (store.set number value)
  let (values, complete) := program.samples[shape]!
  if values.isEmpty && !complete then throw ()
  unless complete do update ({ · with sampled := true })
  values.anyM fun value => do spend; next (store.set number value)

/-- Gives values to unknowns until nothing waits, and until those in `wanted` have one. -/
partial def settle (mode : Mode) (store : Store) (next : Store → RunM Bool)
    (wanted : Array Value := #[]) : RunM Bool := wake mode store fun store => do
  let inputs := store.delayed.toArray.flatMap (·.inputs) ++ wanted
  let some number := inputs.findSome? (store.open? (store.unknowns[·]!.1 != 0))
    | if store.delayed.isEmpty && wanted.all store.isGround then next store else throw ()
  label mode number store (settle mode · next wanted)

end

end Theorymill.Eval
