import Theorymill.Eval.Samples

/-! Compiles terms and propositions to `Code`. A constant is compiled once for each choice of its
types and instances. A proposition needs no `Decidable` instance, and none is used. -/

open Lean Meta

namespace Theorymill.Eval

structure Session where
  program : IO.Ref Program
  /-- Locals that are types, instances or sizes, and the closed terms that stand in for them. -/
  fixed : Array Expr := #[]
  standIns : Array Expr := #[]

abbrev M := ReaderT Session MetaM

def Session.new : IO Session :=
  return { program := ← IO.mkRef { shapes := #[.opaque], samples := #[(#[], false)] } }

def M.go (action : M α) : MetaM α := do action (← Session.new)

def closed (e : Expr) : M Expr := do
  let { fixed, standIns, .. } ← read
  return (← instantiateMVars e).replaceFVars fixed standIns

private def change (action : Program → α × Program) : M α := do (← read).program.modifyGet action

def declare (function : Function) (key : Option Expr := none) : M Nat := change fun it =>
  (it.functions.size, { it with
    functions := it.functions.push function
    compiled := key.elim it.compiled (it.compiled.insert · it.functions.size) })

private def define (function : Nat) (body : Code) : M Unit := change fun it =>
  ((), { it with functions := it.functions.modify function ({ · with body }) })

private def primitives : List (Name × Primitive) :=
  [(``Nat.add, .add), (``Nat.sub, .sub), (``Nat.mul, .mul), (``Nat.div, .div), (``Nat.mod, .mod),
    (``Nat.pow, .pow), (``Nat.gcd, .gcd), (``Nat.le, .le), (``Nat.ble, .le),
    (``List.append, .append), (``String.append, .append), (``String.length, .length)]

/-- Whether terms of this type are types or type formers, other than propositions. -/
def isKind (type : Expr) : MetaM Bool :=
  forallTelescopeReducing type (whnfType := true) fun _ result => pure (result.isSort && !result.isProp)

def isDecision (type : Expr) : MetaM Bool :=
  forallTelescopeReducing type fun _ result => pure (result.isAppOf ``Decidable)

/-- The definition as it was written, before its recursion was compiled away. -/
private def written? (env : Environment) (info : ConstantInfo) : Option Expr :=
  (Elab.Structural.eqnInfoExt.find? env info.name).map (·.value)
    <|> (Elab.WF.eqnInfoExt.find? env info.name).map (·.value) <|> info.value?

private def isInlined (env : Environment) (name : Name) : Bool :=
  isMatcherCore env name || isAuxRecursor env name || isNoConfusion env name
    || (privateToUserName name).isInternalDetail || Compiler.hasMacroInlineAttribute env name

private def literalsOf (type : Expr) : MetaM (Option Shape) := do
  let int (n : Int) : Value × String :=
    if n < 0 then (.con 1 #[.nat (n.natAbs - 1)], s!"({n})") else (.con 0 #[.nat n.toNat], s!"{n}")
  if type.isProp then return some (.literals #[(.ofBool false, "False"), (.ofBool true, "True")] true)
  match_expr type with
  | Nat => return some .nat
  | Int => return some (.literals (#[0, 1, -1, 2, -2, 3, -3, 5, -7].map int) false)
  | String => return some (.literals (#["a", "b", "c", "d", ""].map fun it => (.str it, it.quote)) false)
  | Char =>
    let letter (c : Char) :=
      (.con 0 #[.con 0 #[.con 0 #[.con 0 #[.nat c.toNat, .erased]]], .erased], c.quote)
    return some (.literals (#['a', 'b', 'c', 'd'].map letter) false)
  | Fin bound =>
    let some n ← evalNat bound | return none
    let values := (Array.range (min n 16)).map fun i => (.con 0 #[.nat i, .erased], s!"{i}")
    return some (.literals values (n ≤ 16))
  | _ => return none

/-- Shape 0 if the type depends on a variable, has indices, or holds proofs. -/
partial def shapeOf (type : Expr) : M Nat := do
  let type ← whnf (← closed type)
  if type.hasFVar then return 0
  if let some known := (← (← read).program.get).shaped[type]? then return known
  let number ← change fun it => (it.shapes.size, { it with
    shapes := it.shapes.push .opaque, samples := it.samples.push (#[], false)
    shaped := it.shaped.insert type it.shapes.size })
  let some shape ← describe type |>.run
    | change fun it => (0, { it with shaped := it.shaped.insert type 0 })
  change fun it =>
    let it := { it with shapes := it.shapes.set! number shape }
    (number, { it with samples := it.samples.set! number (samplesOf it number) })
where
  describe (type : Expr) : OptionT M Shape := do
    if let some shape ← literalsOf type then return shape
    let part (type : Expr) : OptionT M Nat := do
      guard !(← isProp type)
      let shape ← shapeOf type
      guard (shape != 0)
      return shape
    if type.isArrow then return .function (← part type.bindingDomain!) (← part type.bindingBody!)
    let .const name levels := type.getAppFn | failure
    let .inductInfo info ← getConstInfo name | failure
    guard (info.numIndices == 0)
    .data <$> info.ctors.toArray.mapM fun name => do
      forallTelescope (← inferType (mkAppN (.const name levels) type.getAppArgs)) fun fields _ => do
        let fields ← fields.mapM fun field => do
          let inner ← inferType field
          let nests := !type.getAppArgs.contains inner || inner.getUsedConstants.isEmpty
          return (← part inner, nests && inner.getUsedConstants.any info.all.contains)
        return { name, fields }

/-- The locals that the code may read, by their slots. -/
abbrev Slots := Array Expr

private def deepest := 200

/-- A type that a model supplies, such as `Hom X Y`, has at most this many elements. -/
def mostElements := 4

def element (index : Nat) : Value := .con 0 #[.nat index, .erased]

/-- `type` as a variable or a field of one, applied to its indices. -/
def supplied? (type : Expr) : M (Option Expr) := do
  let type ← whnf (← closed type)
  let type := (← unfoldDefinition? type).getD type
  return if type.getAppFn.isProj || type.getAppFn.isFVar then some type else none

/-- Whether each rule only looks into the list at `index`, or passes it on with more in front. -/
private def isSet (info : InductiveVal) (index : Nat) : MetaM Bool := info.ctors.allM fun name => do
  forallTelescope (← getConstInfo name).type fun fields result => do
    let list := result.getArg! index
    let rec tail : Expr → Expr
      | mkApp3 (.const ``List.cons _) _ _ rest => tail rest
      | other => other
    let elsewhere (atom : Expr) := (atom.getAppArgs.eraseIdxIfInBounds index).any (·.containsFVar list.fvarId!)
    pure (list.isFVar && !elsewhere result) <&&> (return (← whnfR (← inferType list)).isAppOf ``List)
      <&&> fields.allM fun field => do
        let premise ← inferType field
        return !premise.containsFVar list.fvarId! || premise.isAppOfArity ``Membership.mem 5
          || premise.isAppOf info.name && tail (premise.getArg! index) == list && !elsewhere premise

/-- Those with premises that must be guessed, as in transitivity, come last. -/
private def rulesOf (info : InductiveVal) : MetaM (Array Name) := do
  let (guessing, others) ← info.ctors.toArray.foldlM (init := (#[], #[])) fun (guessing, others) name => do
    let guesses ← forallTelescope (← getConstInfo name).type fun fields result =>
      pure (result.getAppArgs.all (·.isFVar)) <&&> fields.anyM fun it =>
        pure (!result.containsFVar it.fvarId!) <&&> notM (isProof it)
    return if guesses then (guessing.push name, others) else (guessing, others.push name)
  return others ++ guessing

mutual

partial def compile (slots : Slots) (e : Expr) (depth := 0) : M Code := do
  let e := e.consumeMData.headBeta
  if let some index := slots.idxOf? e then return .slot index
  if depth > deepest then return .stuck
  let inner (e : Expr) := compile slots e (depth + 1)
  match e with
  | .lit (.natVal n) => return .value (.nat n)
  | .lit (.strVal text) => return .value (.str text)
  | .letE _ _ value body _ => return ← inner (body.instantiate1 value)
  | .fvar _ => if let some size := (← closed e).nat? then return .value (.nat size)
  | _ => pure ()
  let type ← whnfR (← inferType e)
  if let some claim := type.app1? ``Decidable then return ← inner claim
  if ← isProp type <||> isKind type <||> isDecision type then return .value .erased
  match e with
  | .lam .. => lambda slots e depth
  | .forallE .. => forallTelescope e fun xs body => do
      -- Each side of an equivalence can then give values to the other.
      let body ← body.iff?.elim (pure body) fun (a, b) => return mkAnd (← mkArrow a b) (← mkArrow b a)
      Code.not <$> exist slots xs.toList (Code.negated <$> compile · body (depth + 1))
  | .proj _ index of => .field index <$> inner of
  | _ =>
    if let .const name levels := e.getAppFn then
      if type.isForall && e.getAppNumArgs < (← getConstInfo name).type.getForallArity then
        return ← lambda slots (← etaExpand e) depth
      return ← constant slots name levels e depth
    if !e.isApp then return .stuck
    return .apply (← inner e.getAppFn) (← e.getAppArgs.mapM inner)

partial def lambda (slots : Slots) (e : Expr) (depth : Nat) : M Code :=
  lambdaTelescope e fun xs body => do
    let captured := slots.filter (e.containsFVar ·.fvarId!)
    let function ← declare { arity := captured.size + xs.size }
    define function (← compile (captured ++ xs) body (depth + 1))
    return .closure function (← captured.mapM (compile slots ·))

/-- That `binders` have values, the hypotheses among them hold, and so does what `rest` gives.
`first` is solved before the hypotheses. -/
partial def exist (slots : Slots) (binders : List Expr) (rest : Slots → M Code)
    (first : Slots → M (List Code) := fun _ => pure []) : M Code := do
  -- A quantifier over types is tried at one small type.
  if let some (i, x) ← binders.zipIdx.findSomeM? fun (x, i) => do
      let type ← inferType x
      return if type.isSort && !type.isProp then some (i, x) else none then
    let standIn := mkApp (mkConst ``Fin) (mkNatLit 2)
    return ← withReader (fun it => { it with fixed := it.fixed.push x, standIns := it.standIns.push standIn })
      (exist slots (binders.eraseIdx i) rest first)
  let variables ← binders.filterM fun x => notM (isProof x)
  let inner := slots ++ variables
  let conditions ← binders.filterMapM (condition inner)
  let body := Code.all ((← first inner) ++ conditions ++ [← rest inner])
  variables.foldrM (init := body) fun x body => do
    let type ← inferType x
    let elements := mkApp (mkConst ``Fin) (mkNatLit mostElements)
    return .some (← shapeOf (if (← supplied? type).isSome then elements else type)) body

/-- In a model, the value of a type is the number of its elements. -/
partial def cardinality (slots : Slots) (type : Expr) : M Code := do
  let head ← match type.getAppFn with
    | .proj _ index of => .field index <$> compile slots of
    | head => compile slots head
  return .apply head (← type.getAppArgs.mapM (compile slots ·))

/-- A value that is kept in data or in an atom, where it may come to be compared. -/
partial def kept (slots : Slots) (e : Expr) (depth := 0) : M Code := do
  let code ← compile slots e depth
  if e.isFVar || code matches .value _ then return code
  let .forallE _ domain range _ ← whnf (← inferType e) | return code
  if range.hasLooseBVars || (← whnf range).isForall then return code
  let shape ← shapeOf domain
  let program ← (← read).program.get
  -- The samples of a compound type are too few to hold all that it may be applied to.
  unless program.samples[shape]!.2 || program.shapes[shape]! matches .nat | .literals .. do return code
  return .tabulate (keysOf program shape) code

/-- What it takes to be a value of the type of `x`, where its shape does not say. -/
partial def condition (slots : Slots) (x : Expr) : M (Option Code) := do
  let type ← closed (← inferType x)
  if ← isProp type then return ← compile slots type
  if (← shapeOf type) != 0 then return none
  if let some type ← supplied? type then
    return some (.not (.primitive .le #[← cardinality slots type, .field 0 (← compile slots x)]))
  let type ← whnf type
  let .const name levels := type.getAppFn | return none
  let .inductInfo info ← getConstInfo name | return none
  relation slots info levels type.getAppArgs (some x)

/-- The arguments that are closed types, instances or sizes, and a key that has just those. -/
partial def static (head : Expr) (arguments : Array Expr) : M (Array (Option Expr) × Expr) := do
  let fixed ← arguments.mapIdxM fun index argument => do
    let argument ← closed argument
    if argument.hasFVar then return none
    if argument.nat?.isSome && (← read).standIns.contains argument then
      return if (← getFunInfo head).paramInfo[index]?.any (·.hasFwdDeps) then some argument else none
    let type ← inferType argument
    let isStatic ← isKind type <||> (·.isSome) <$> isClass? type <&&> notM (isDecision type)
    return if isStatic then some argument else none
  return (fixed, mkAppN head (fixed.map (·.getD (.sort .zero))))

/-- Enters the binders of `type`, of which those in `fixed` are given. -/
partial def specialized (type : Expr) (fixed : List (Option Expr))
    (action : Array Expr → Slots → M Code) (all slots : Array Expr := #[]) : M Code := do
  let given :: rest := fixed | action all slots
  let .forallE name domain body _ ← whnf type | return .stuck
  match given with
  | some value => specialized (body.instantiate1 value) rest action (all.push value) slots
  | none => withLocalDeclD name domain fun x =>
    specialized (body.instantiate1 x) rest action (all.push x) (slots.push x)

partial def callOf (slots : Slots) (head : Expr) (arguments : Array Expr) (blank : Function)
    (body : Array Expr → Slots → M Code) (last : Option Expr := none) : M Code := do
  let (fixed, key) ← static head arguments
  let dynamic := ((arguments.zip fixed).filter (·.2.isNone)).map (·.1) ++ last.toArray
  let function ← (← (← read).program.get).compiled[key]?.getDM do
    let sets := blank.sets.map fun index => (fixed.take index).countP (·.isNone)
    let function ← declare { blank with arity := dynamic.size, sets } key
    define function (← specialized (← inferType head) fixed.toList body)
    return function
  return .call function (← dynamic.mapM fun it => if blank.isInductive then kept slots it else compile slots it)

/-- An inductive relation holds if one of its rules gives it. A family of types is a relation
between its indices and its `member`. -/
partial def relation (slots : Slots) (info : InductiveVal) (levels : List Level)
    (arguments : Array Expr) (member : Option Expr) : M Code := do
  let head := Expr.const info.name levels
  let sets ← (Array.range' info.numParams info.numIndices).filterM (isSet info ·)
  let blank : Function := { arity := 0, isInductive := true, isClaim := true, sets, isMember := info.name == ``List.Mem }
  callOf slots head arguments blank (last := member) fun all slots =>
    withLocalDeclD `member (mkAppN head all) fun self => do
      let slots := if member.isSome then slots.push self else slots
      .any <$> (← rulesOf info).mapM fun name => do
        let rule := mkAppN (.const name levels) (all.take info.numParams)
        forallTelescope (← inferType rule) fun fields result =>
          exist slots fields.toList (fun _ => pure (.all [])) fun slots => do
            let pairs := (all.zip result.getAppArgs).extract info.numParams
              ++ (member.map fun _ => (self, mkAppN rule fields)).toArray
            pairs.toList.mapM fun (a, b) => return .equal (← compile slots a) (← kept slots b)

partial def recursor (slots : Slots) (info : RecursorVal) (levels : List Level)
    (arguments : Array Expr) (depth : Nat) : M Code := do
  let major := arguments[info.getMajorIdx]!
  let before := arguments.take info.getFirstIndexIdx
  let branches ← info.rules.toArray.mapM fun rule => do
    let right := (rule.rhs.instantiateLevelParams info.levelParams levels).beta before
    lambdaBoundedTelescope right rule.nfields fun fields body => do
      let body := mkAppN body (arguments.extract (info.getMajorIdx + 1))
      return (rule.nfields, ← compile (slots ++ fields) body (depth + 5))
  return .cases (← compile slots major (depth + 1)) branches

partial def constant (slots : Slots) (name : Name) (levels : List Level) (e : Expr) (depth : Nat) :
    M Code := do
  let inner (e : Expr) := compile slots e (depth + 1)
  let same (a b : Expr) := return Code.equal (← inner a) (← inner b)
  match_expr e with
  | Eq type a b =>
    unless (← whnf type).isForall do return ← same a b
    return ← inner (← forallBoundedTelescope type (some 1) fun xs _ => do
      mkForallFVars xs (← mkEq (mkAppN a xs) (mkAppN b xs)))
  | HEq _ a _ b => return ← same a b
  | Iff a b => return ← same a b
  | Nat.beq a b => return ← same a b
  | Not a => return .not (← inner a)
  | And a b => return .all [← inner a, ← inner b]
  | Or a b => return .any #[← inner a, ← inner b]
  | True => return .value (.ofBool true)
  | False => return .value (.ofBool false)
  | Decidable.decide claim _ => return ← inner claim
  | Nat.zero => return .value (.nat 0)
  | Nat.succ n => return .primitive .add #[← inner n, .value (.nat 1)]
  | Exists type body =>
    return ← withLocalDeclD `x type fun x => exist slots [x] (compile · (body.beta #[x]) (depth + 1))
  | _ => pure ()
  let (env, info, arguments) := (← getEnv, ← getConstInfo name, e.getAppArgs)
  if let some kind := primitives.lookup name then
    return .primitive kind (← (arguments.extract (arguments.size - 2)).mapM inner)
  if let some behind ← unfoldProjInst? (← closed e) then return ← inner behind
  match info with
  | .ctorInfo it => .con it.cidx <$> (arguments.extract it.numParams).mapM (kept slots · (depth + 1))
  | .recInfo it => recursor slots it levels arguments depth
  | .inductInfo it => relation slots it levels arguments none
  | _ =>
    let some value := written? env info | return .stuck
    let value := value.instantiateLevelParams info.levelParams levels
    if isInlined env name || env.isProjectionFn name then return ← inner (value.beta arguments)
    let (own, more) := (arguments.take info.type.getForallArity, arguments.extract info.type.getForallArity)
    let isClaim := info.type.getForallBody.isProp
    let blank : Function := { arity := 0, isClaim, isTabled := !isClaim && (Elab.WF.eqnInfoExt.find? env name).isSome }
    let call ← callOf slots e.getAppFn own blank fun all slots => compile slots (value.beta all)
    if more.isEmpty then return call else return .apply call (← more.mapM inner)

end

end Theorymill.Eval
