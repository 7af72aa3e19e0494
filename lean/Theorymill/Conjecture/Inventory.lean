import Theorymill.Conjecture.Setting
import Theorymill.Conjecture.Signature

/-! Fills a signature: with the theory's operations and what is given about them, and with those of
the library that their laws may need. -/

open Lean Meta

namespace Theorymill.Conjecture

private def mark (symbol : Nat) (change : Symbol → Symbol) : ReadM Unit :=
  modify fun it => { it with symbols := it.symbols.modify symbol change }

/-- Explores `function`, a lambda term. What gives a `Bool` is explored as a relation. -/
def offer (function : Expr) (level := 0) (given := false) (name : Option Name := none) : ReadM Unit :=
  discard <| attempt <| lambdaTelescope function fun xs body => do
    let isTest := (← whnfR (← inferType body)).isConstOf ``Bool && !xs.isEmpty
    let body ← if isTest then mkEq body (toExpr true) else pure body
    mark (← symbolOf (← mkLambdaFVars xs body) xs.size) fun it => { it with
      explored := true, level := max it.level level, name := name.getD it.name
      kind := if given then .given else it.kind }

/-- `e` as a lambda term, in the standard notation if that means the same. -/
def spelled (e : Expr) : MetaM Expr := do
  forallTelescope (← inferType e) fun xs result => do
    let body := e.beta xs
    let name := (body.getAppFn.constName?.getD `_).getString!
    let other ← observing? do
      let other ← match Explore.notations.lookup name with
        | some head => mkAppM head xs
        | none => mkNumeral result (← (["zero", "one"].idxOf? name).getM)
      guard (!(← isConstructorApp body) && (← withReducibleAndInstances (isDefEq other body)))
      return other
    mkLambdaFVars xs (other.getD body)

def assume (statement : Expr) : ReadM Unit := do
  let clauses ← clausesOf statement
  modify fun it => { it with given := it.given ++ clauses }

/-- Takes in the equations of a definition, at the arguments that `e` has. -/
def define (e : Expr) : ReadM Unit := discard <| attempt do
  let some name := e.getAppFn.constName? | return
  let some equations ← getEqnsFor? name | return
  for equation in equations do
    let (unknowns, _, statement) ← forallMetaTelescope (← inferType (← mkConstWithFreshMVarLevels equation))
    let some (_, left, _) := statement.eq? | continue
    let pairs := (e.getAppArgs.zip left.getAppArgs).push (e.getAppFn, left.getAppFn)
    unless ← pairs.allM (fun (a, b) => isDefEq a b) do continue
    let unknowns ← unknowns.filterM (notM ·.mvarId!.isAssigned)
    let statement ← instantiateMVars (← mkForallFVars unknowns statement (binderInfoForMVars := .default))
    assume statement
    discard <| attempt <| forallTelescope statement fun binders equation => do
      let xs ← binders.filterM (notM <| isProof ·)
      let some (type, left, _) := equation.eq? | return
      let left ← if type.isConstOf ``Bool then mkEq left (toExpr true) else pure left
      let conclusion ← readTerm xs left
      let types ← xs.mapM fun x => do readType xs (← inferType x)
      unless conclusion.arguments.all (·.isVar) || (← get)[conclusion].name == `apply do
        modify fun it => { it with cases := it.cases.push { types, conclusion } }

private def over (types : Array Expr) (body : Array Expr → MetaM Expr) : MetaM Expr :=
  withLocalDeclsDND (types.map (`x, ·)) fun xs => do mkLambdaFVars xs (← body xs)

/-- The library's operations on one of its own types. `results` are those of the theory's functions. -/
private def companions (type : Expr) (results : Array Expr) : ReadM Unit := do
  let library (name : Name) (arguments : Array (Option Expr)) : ReadM Unit := discard <| attempt do
    let e ← mkAppOptM name arguments
    offer (← spelled e)
    unless (← getEnv).isProjectionFn name do define e
  let isMade := results.contains type
  let signature ← get
  let knowing (names : List Name) (arguments : Array (Option Expr) := #[]) : ReadM Unit :=
    names.forM fun name => discard <| attempt do assume (← inferType (← mkAppOptM name arguments))
  if type.isConstOf ``Nat || type.isConstOf ``Int then
    offer (← mkNumeral type 0)
    if isMade then
      offer (← mkNumeral type 1)
      for name in [``Add.add, ``LE.le, ``LT.lt] do library name #[type, none]
      if type.isConstOf ``Nat then knowing [``Nat.le_refl, ``Nat.le_trans, ``Nat.le_of_lt]
      offer (name := `even) <| ← over #[type, type] fun xs => do
        mkEq (← mkAppM ``HMod.hMod #[← mkAdd xs[0]! xs[1]!, ← mkNumeral type 2]) (← mkNumeral type 0)
  else if let some item := type.app1? ``List then
    for name in [``List.nil, ``List.cons] do library name #[item]
    library ``Append.append #[type, none]
    define (← mkAppOptM ``List.append #[item])
    knowing [``List.append_assoc, ``List.append_nil] #[item]
    let isContext := signature.rules.any (·.premises.any (signature[·].name == ``Membership.mem))
    if isContext then offer (← over #[type, type] (mkAppM ``HasSubset.Subset ·))
    if isContext || isMade then
      offer (← over #[type, item] (mkAppM ``Membership.mem ·))
      knowing [``List.mem_cons_self, ``List.mem_cons_of_mem] #[item]
    let mappings := signature.symbols.filter fun it => it.level > 0 && it.kind == .defined && it.arguments == #[it.result]
    let onLists := mappings.any (signature.sorts[·.result.head]!.function == type)
    let hasMirror := signature.symbols.any (·.isDerived)
    if (!mappings.isEmpty || hasMirror) && !onLists && !isContext then library ``List.reverse #[item]
    if isMade then library ``List.length #[item]
    let indexed (result : Expr → Bool) := isMade && signature.symbols.any fun it => it.level > 0 && it.kind == .defined
      && result signature.sorts[it.result.head]!.function && it.arguments.any (signature.sorts[·.head]!.function.isConstOf ``Nat)
    if indexed (·.app1? ``Option == some item) then
      discard <| attempt do offer (← over #[type, mkConst ``Nat] (mkAppM ``GetElem?.getElem? ·))
    if indexed (· == type) && signature.cases.any fun it => signature[it.conclusion].level > 0
        && it.conclusion.arguments.any (signature[·].function.int? == some 0) then
      library ``List.take #[item]
    if onLists then
      library ``List.Perm #[item]
      knowing [``List.Perm.refl, ``List.Perm.symm, ``List.Perm.trans] #[item]
  else if let some item := type.app1? ``Option then
    for name in [``Option.none, ``Option.some] do library name #[item]
  else if let .const name levels := type.getAppFn then
    if name == ``Prod then offer (← etaExpand (mkAppN (.const ``Prod.mk levels) type.getAppArgs))

/-- Operations that carry a function of the theory over lists, options and valuations. -/
private def lifts (symbol : Symbol) (types : Array Expr) : ReadM Unit := discard <| attempt <|
  lambdaTelescope symbol.function fun xs body => do
    let some last := xs.back? | return
    let (domain, range) := (← inferType last, ← inferType body)
    let function := (← mkLambdaFVars #[last] body).eta
    let lifted (name : Name) (type : Expr) (make : Expr → MetaM Expr) : ReadM Unit :=
      withLocalDeclD `x type fun x => do
        offer (← mkLambdaFVars (xs.pop.push x) (← make x)) symbol.level (name := name)
    if let some item := range.app1? ``Option then
      withLocalDeclD `y item fun y => do
        offer (← mkLambdaFVars (xs.push y) (← mkEq body (← mkAppM ``Option.some #[y]))) symbol.level
      if item == domain then lifted ``Option.bind range fun x => mkAppM ``Option.bind #[x, function]
    let list ← mkAppM ``List #[domain]
    if types.contains list && range == domain && !domain.isConstOf ``Nat then
      lifted ``List.map list fun x => mkAppM ``List.map #[function, x]
    for type in types do
      let .forallE _ key value _ ← whnfR type | continue
      if value != domain || xs.size < 2 || domain.isConstOf ``Nat then continue
      let body := if let some (_, test, _) := body.eq? then test else body
      let wanted ← mkArrow key (← inferType body)
      if ← types.anyM (isDefEq wanted ·) then
        lifted `comp type fun s => withLocalDeclD `n key fun n =>
          mkLambdaFVars #[n] (body.replaceFVar last (s.app n))

/-- `own` are the declarations to explore, `things` what the setting holds, and `derived` the
systems that are made of those. -/
def inventory (own : Array ConstantInfo) (things derived : Array Expr) : ReadM Unit := do
  let env ← getEnv
  let placeOf (name : Name) := (own.findIdx? (·.name == name)).elim 1 (· + 1)
  let isPlumbing (e : Expr) := Explore.plumbing.contains e.getAppFn.constName.getPrefix
  let mut (laws, definitions) := (#[], #[])
  for thing in things do
    let type ← inferType thing
    let isSize := thing.isFVar && type.isConstOf ``Nat
    if ← pure (isPlumbing thing || isSize) <||> Eval.isKind type <||> Eval.isDecision type then continue
    if (← contents thing (if thing.isFVar then 0 else 1)).size > 1 then continue
    if ← isProp type then laws := laws.push type
    else offer (← spelled thing) (placeOf thing.getAppFn.constName) true
  -- Instances come first, so that their notation is the spelling of what they wrap.
  let (instances, others) ← own.foldlM (init := (#[], #[])) fun (instances, others) info => do
    return if ← isInstance info.name then (instances.push info, others) else (instances, others.push info)
  for info in instances ++ others do
    let (name, result) := (info.name, info.type.getForallBody.getAppFn.constName)
    if Explore.plumbing.contains result || (← isInstance name.getPrefix <||> Eval.isDecision info.type) then continue
    if ← Explore.isSetting (mkConst name) <||> Explore.isSetting (mkConst name.getPrefix)
      <&&> pure (env.isProjectionFn name || info matches .ctorInfo _) then continue
    for (e, type) in ← uses (things ++ derived) name do
      if ← Eval.isKind type <||> isSystem (← get).binders type then continue
      let place := (e.getAppArgs.filter derived.contains).foldl (max · <| placeOf ·.getAppFn.constName) (placeOf name)
      if ← isProp type then laws := laws.push type
      else if ← isInstance name then
        for part in (← contents e).extract 1 do
          unless ← isProof part do
            offer (← spelled part) (placeOf name)
            discard <| attempt <| forallTelescope (← inferType part) fun xs _ => do
              let body ← whnfI (part.beta xs)
              if ← isProp body then assume (← mkForallFVars xs (mkIff (part.beta xs) body))
      else if ← forallTelescope type fun xs _ => xs.allM (notM <| isProof ·) then
        if things.any (fun it => it.getAppFn == e.getAppFn) then continue
        offer (← spelled e) place
        if info matches .defnInfo _ then definitions := definitions.push e
      if info matches .ctorInfo _ && (← isProp type) then
        let rules ← clausesOf type (lenient := true)
        modify fun it => { it with rules := it.rules ++ rules }
  modify fun it => { it with symbols := it.symbols.map fun symbol =>
    { symbol with isDerived := (symbol.function.find? derived.contains).isSome } }
  laws.forM assume
  definitions.forM define
  let signature ← get
  let explored := signature.symbols.filter fun it => it.level > 0
  let typeOf (sort : Term) := signature.sorts[sort.head]!.function
  let used := (explored.flatMap fun it => it.arguments.push it.result).filter (·.arguments.isEmpty)
  let types := (used.toList.eraseDups.map typeOf).toArray
  let functions := explored.filter (·.kind != .constructor)
  let mut results := functions.map (typeOf ·.result)
  if results.any (·.isAppOf ``List) then results := results.push (mkConst ``Nat)
  for type in (types ++ results).toList.eraseDups do companions (← whnfR type) results
  for symbol in functions do
    if symbol.kind == .defined && !symbol.implied.contains true then lifts symbol types
  -- What the definitions compute with belongs to the language of their laws.
  let arithmetic := [``HMul.hMul, ``HSub.hSub, ``Max.max, ``Min.min, ``HPow.hPow, ``Neg.neg, ``List.length, `apply]
  let used := signature.given.flatMap (·.parts.foldl (fun all it => it.subterms all) #[]) |>.map (·.head)
  modify fun it => { it with symbols := it.symbols.mapIdx fun head symbol => { symbol with
    explored := symbol.explored || arithmetic.contains symbol.name || used.contains head && describers.contains symbol.name } }

end Theorymill.Conjecture
