import Theorymill.Lemmas.Generalize

/-! Explores the calls in a stuck goal: for the outline of each, such as `rev (xs ++ ys)`, it looks
among all small terms for a simpler one that has the same values. -/

open Lean Meta

namespace Theorymill.Lemmas

open FirstOrder Search

/-- What outlasts one goal. -/
structure Exploration where
  ranks : Ranks
  operations : Array Expr
  fixed : Array Expr
  /-- The fixed locals, and the variables of the outlines. -/
  context : IO.Ref LocalContext
  variables : IO.Ref (Std.HashMap (Expr × Nat) Expr)
  /-- By variables and highest rank, with the terms that equal each entry. -/
  banks : IO.Ref (Std.HashMap (Array Expr × Nat) (Eval.Bank × Array (Expr × Nat)))
  answers : IO.Ref (Std.HashMap Expr (Option Expr))

/-- The variable with this number among those of its type. -/
private def Exploration.variable (it : Exploration) (type : Expr) (number : Nat) : MetaM Expr := do
  (← it.variables.get)[(type, number)]?.getDM do
    let names : List Name := match ← nameFor type with
      | `xs => [`xs, `ys, `zs] | `n => [`m, `n, `k] | `f => [`f, `g] | _ => [`x, `y, `z]
    let id ← mkFreshFVarId
    it.context.modify (·.mkLocalDecl id (names.getD number `w) type)
    it.variables.modify (·.insert (type, number) (.fvar id))
    return .fvar id

/-- `e`, with variables for all that lies below `depth`. With `only`, just that argument goes that
deep, and no variable occurs twice. -/
private partial def outline (it : Exploration) (e : Expr) (depth : Nat) (only : Option Nat) :
    StateT (Array (Expr × Expr × Expr)) MetaM Expr := do
  if let some (function, data) ← if depth == 0 && (only.isSome || e.hasAnyFVar fun id => !it.fixed.contains (.fvar id))
      then pure none else parts? e then
    return function.beta <| ← data.mapIdxM fun index part =>
      outline it part (if only.all (· == index) then depth - 1 else 0) (only.map fun _ => 99)
  if let some (_, _, x) := (← get).find? (only.isNone && ·.1 == e) then return x
  let type ← instantiateMVars (← inferType e)
  let x ← it.variable type ((← get).filter (·.2.1 == type)).size
  modifyGet fun seen => (x, seen.push (e, type, x))

private partial def sizeOfTerm (e : Expr) : MetaM Nat := do
  ((← parts? e).elim #[] (·.2)).foldlM (init := 1) fun sum part => (sum + ·) <$> sizeOfTerm part

/-- Whether the two differ only in the order of their variables. -/
private def permutes (a b : Expr) : Bool :=
  let blank (e : Expr) := e.replace fun it => if it.isFVar then some (.sort .zero) else none
  a != b && blank a == blank b

/-- What a term of this type may be built with, beside the theory's operations. -/
private def connectives (type : Expr) (variables : Array Expr) : MetaM (Array Expr) := do
  let binary (name : Name) (type : Expr) :=
    withLocalDeclD `a type fun a => withLocalDeclD `b type fun b => do mkLambdaFVars #[a, b] (← mkAppM name #[a, b])
  if type.isConstOf ``Bool then return #[toExpr true, toExpr false, ← binary ``or type, ← binary ``and type]
  if type.isConstOf ``Nat then return #[mkNatLit 0, mkNatLit 1, ← binary ``HAdd.hAdd type]
  unless type.isProp do return #[]
  let types ← distinct <$> variables.mapM inferType
  return #[mkConst ``True, mkConst ``False, ← binary ``Or type, ← binary ``And type]
    ++ (← (types.filter (!·.isForall)).mapM (binary ``Eq))

/-- A function that gives an option, run after another: `fun o => o.bind (run p)`. -/
private def sequenced (function : Expr) : MetaM (Option Expr) := lambdaTelescope function fun xs body => do
  let (some last, some inner) := (xs.back?, (← inferType body).app1? ``Option) | return none
  unless (← inferType last) == inner && !(← isConstructed body) do return none
  withLocalDeclD `o (← inferType body) fun o => do
    mkLambdaFVars (xs.pop.push o) (← mkAppM ``Option.bind #[o, (← mkLambdaFVars #[last] body).eta])

/-- Whether an equation of its definition applies to it. -/
private def unfolds (call : Expr) : MetaM Bool := do
  let call ← behindNotation call
  let name := call.getAppFn.constName
  pure (name.getRoot != ``Nat && name.getRoot != ``Int) <&&> isWrittenDefinition name
    <&&> (pure (isOwn (← getEnv) name) <&&> notM (isProp call) <||> isRecursiveDefinition name)
    <&&> (·.1.isEmpty) <$> waitsFor call

/-- The term, and the same with the arguments of some binary operations exchanged. The bank holds
only one of the terms that a commutative operation makes equal. -/
private partial def exchanged (e : Expr) : MetaM (Array Expr) := do
  let some (function, data) ← parts? e | return #[e]
  let rows ← data.foldlM (init := #[#[]]) fun rows part => do
    let options ← exchanged part
    return (rows.flatMap fun row => options.map row.push).take 4
  let isBinary ← pure (data.size == 2) <&&> return (← inferType data[0]!) == (← inferType data[1]!)
  return (rows ++ if isBinary then rows.map (·.reverse) else #[]).map function.beta

/-- Whether `right` only moves a constructor from the first argument of `left` to further in, as
from `drop (m + 1) (drop n xs)` to `drop m (drop (n + 1) xs)`. -/
private def shifts (left right : Expr) : MetaM Bool := do
  let (some (f, xs), some (g, ys)) := (← parts? left, ← parts? right) | return false
  let (some x, some y) := (xs[0]?, ys[0]?) | return false
  pure (f == g && y.isFVar && x.getAppArgs.contains y) <&&> isConstructed x
    <&&> return (← sizeOfTerm left) == (← sizeOfTerm right)

/-- The bank holds all terms up to this size. Larger ones are tried one operation above them. -/
private def banked := 5

/-- The terms with these values that apply an operation to entries of the bank, the smallest first. -/
private def composed (bank : Eval.Bank) (type : Nat) (values : Array (Option Eval.Value)) (most : Nat) :
    MetaM (Array Expr) := do
  let program ← bank.examples.session.program.get
  -- The last examples are the largest, and tell most terms apart at once.
  let rows := ((bank.examples.rows.zip values).zipIdx.filter (·.1.2.isSome)).reverse
  let mut found := #[]
  for operation in bank.operations do
    unless operation.result == type && !operation.arguments.isEmpty do continue
    let each := (most.toFloat.pow (1 / operation.arguments.size.toFloat)).toUInt64.toNat
    let choices := operation.arguments.foldl (init := #[#[]]) fun choices wanted =>
      let entries := (bank.entries.filter (·.type == wanted)).take each
      choices.flatMap fun (choice : Array Eval.Entry) => entries.map choice.push
    for choice in choices do
      let agrees ← rows.allM fun ((row, value), index) => do
        let some given := choice.mapM (·.values[index]!) | return true
        return (← Eval.runWith program 500 (Eval.run 0 (row ++ given) operation.code)).1.all (· == value)
      if agrees then found := found.push ((choice.map (·.size)).sum, operation.function.beta (choice.map (·.term)))
  return (found.qsort (·.1 < ·.1)).map (·.2)

/-- A true equation that simplifies `left`, or that says how its variables commute. -/
private def equationFor (it : Exploration) (left : Expr) (variables : Array Expr) : SearchM (Option Expr) := do
  let { session, fixed, level, .. } ← read
  let type ← instantiateMVars (← whnfR (← inferType left))
  let highest := (← (applications left).mapM (it.ranks.of ·)).foldl max 0
  let key := (if type.isProp || type.isConstOf ``Bool || type.isConstOf ``Nat then variables.push type else variables, highest)
  let mut (bank, equal) ← (← it.banks.get)[key]?.getDM do
    let lower ← it.operations.filterM fun function => lambdaTelescope function fun _ body =>
      return (← it.ranks.of body) ≤ highest
    let operations := distinct (lower ++ (← connectives type variables) ++ (← lower.filterMapM (sequenced ·)))
    return (← Eval.Bank.new (← (Eval.examples (fixed ++ variables) 16).run session) operations, #[])
  let values ← bank.examples.values left
  let (index, _) ← bank.typeIndex type
  let size ← sizeOfTerm left
  let mut (swapped, unfolding, rejected) := (none, none, #[])
  for reach in [1:banked + 2] do
    if reach > size + 2 + level || (← isSpent) then break
    if bank.size < min reach banked then
      let (grown, more) ← bank.grow (100 + 100 * level)
      (bank, equal) := (grown, equal ++ more)
      it.banks.modify (·.insert key (bank, equal))
    let fitting := (bank.entries.zipIdx.filter fun (entry, _) =>
      entry.type == index && entry.size ≤ reach && Eval.Bank.agree entry.values values)
    let rights ← if reach > banked then composed bank index values (2000 * (level + 1))
      else pure (fitting.map (·.1.term) ++ (equal.filter fun (_, at?) => fitting.any (·.2 == at?)).map (·.1))
    let new := (rights.filter (!rejected.contains ·)).take 20
    rejected := rejected ++ new
    for right in distinct (new ++ (← new.flatMapM (exchanged ·))) do
      let isReducible ← (applications right).anyM (unfolds ·)
      if isReducible && unfolding.isSome then continue
      let simplifies ← isAbove it.ranks left right <||> shifts left right
      unless simplifies && !permutes left right || swapped.isNone && permutes left right && size == 3 do continue
      let clause ← Clause.mk #[] <$> if right.isTrue then pure left else if right.isFalse then pure (mkNot left)
        else if type.isProp then pure (mkIff left right) else mkEq left right
      unless ← pure (Eval.Bank.agree (← bank.examples.values right) values) <&&> isPlausible clause 120 do continue
      -- A relation that seldom holds passes for any other such.
      if type.isProp && !right.isTrue then
        if ← [(left, right), (right, left)].anyM fun (a, b) =>
          return (← tested (← Clause.statement ⟨#[a], b⟩) 100).counterexample.isSome then continue
      if permutes left right then swapped ← clause.statement
      else if isReducible then unfolding ← clause.statement
      else return ← clause.statement
    if swapped.isSome then break
  return swapped <|> unfolding

/-- What a test such as `le x y` may be: an equality, or an order. -/
private def lawsOfTest (it : Exploration) (call : Expr) : SearchM (Array Expr) := do
  let some (function, #[a, b]) ← parts? call | return #[]
  let type ← instantiateMVars (← inferType a)
  unless (← inferType call).isConstOf ``Bool && type == (← inferType b) && !type.isConstOf ``Bool do return #[]
  let (x, y) := (← it.variable type 0, ← it.variable type 1)
  withLCtx (← it.context.get) (← getLocalInstances) do
    let is (a b : Expr) (value := true) := mkEq (function.beta #[a, b]) (toExpr value)
    let same : Clause := ⟨#[], mkIff (← is x y) (← mkEq x y)⟩
    if ← isPlausible same then return #[← same.statement]
    let reflexive : Array Clause := #[⟨#[], ← is x x⟩, ⟨#[], ← is x x false⟩]
    let total : Clause := ⟨#[← is x y false], ← is y x⟩
    let laws := if a == b then reflexive else if a.isFVar && b.isFVar then #[total] else #[]
    (← laws.filterM (isPlausible ·)).mapM (·.statement)

/-- Equations about the calls in `roots`, the smallest first. -/
def equationsFor (it : Exploration) (roots : Array Expr) (largest : Nat) (isNew : Expr → SearchM Bool) :
    SearchM (Array Expr) := do
  let (env, fixed) := (← getEnv, (← read).fixed)
  let mut (outlines, found) := (#[], #[])
  for call in distinct (roots.flatMap applications) do
    let some (function, data) ← parts? call | continue
    let isOrder := (← isProp call) && !(← isRecursiveDefinition (← behindNotation call).getAppFn.constName)
      && !call.isAppOf ``Membership.mem
    let isArithmetic := [``Nat, ``Int].contains (← behindNotation call).getAppFn.constName.getRoot
    if isOrder || isArithmetic || (← it.ranks.of call) < 2 || function.hasAnyFVar (fun id => !fixed.contains (.fvar id)) then continue
    let laws ← lawsOfTest it call
    found := found ++ (← laws.filterM isNew)
    if laws.any (·.getForallBody.isAppOf ``Iff) then continue
    let cuts := #[(1, some 99)] ++ (Array.range data.size).map (2, some ·) ++ #[(2, none), (3, none)]
    for (depth, only) in cuts do
      let (left, seen) ← (outline it call depth only).run #[]
      let variables := (seen.map (·.2.2)).qsort (·.fvarId!.name.lt ·.fvarId!.name)
      let isGround := seen.all fun (_, type, _) => !type.hasAnyFVar (fun id => !fixed.contains (.fvar id))
      if isGround && variables.size ≤ 4 && left.getUsedConstants.any (isOwn env) then
        outlines := outlines.push (left, variables)
  withLCtx (← it.context.get) (← getLocalInstances) do
    -- First come the calls that wait for another call, and last those that wait for nothing.
    let sized ← (distinct outlines).mapM fun it => do
      let size ← sizeOfTerm it.1
      let isBlocked := (← waitsFor it.1).1.any (!·.isFVar)
      return (if isBlocked then size else size + 2, size, it)
    let mut (found, swaps, solved) := (distinct found, #[], #[])
    for (_, size, left, variables) in sized.insertionSort (·.1 < ·.1) do
      if found.size ≥ 3 || (← isSpent) then break
      -- An equation between truth values is often harder than the implication that is needed.
      if size + 2 * ((← inferType left).isConstOf ``Bool).toNat > largest then continue
      -- An instance of an outline that has its equation needs none of its own.
      if ← solved.anyM fun general => (applications left).anyM fun part => withoutModifyingMCtx do
          withReducible (isDefEq (← lambdaMetaTelescope general).2.2 part) then continue
      let answer ← (← it.answers.get)[left]?.getDM do
        if ← (applications left).anyM (unfolds ·) then pure none else equationFor it left variables
      it.answers.modify (·.insert left answer)
      let some statement := answer | continue
      let commutes ← forallTelescope statement fun _ claim => pure (claim.eq?.any fun (_, a, b) => permutes a b)
      unless commutes do solved := solved.push (← mkLambdaFVars variables left)
      if ← isNew statement then
        if commutes then swaps := swaps.push statement else found := found.push statement
    -- Commutativity takes lemmas of its own, and slows `simp` down ever after.
    return if found.isEmpty then swaps.take 1 else found

end Theorymill.Lemmas
