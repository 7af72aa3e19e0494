import Theorymill.Conjecture.Inventory
import Theorymill.Conjecture.Selection
import Theorymill.Own

/-! Explores each setting of a theory, and gives its laws as Lean statements. -/

open Lean Meta

namespace Theorymill.Conjecture

structure Law where
  statement : Expr
  /-- How many of its leading binders are parameters. -/
  parameters : Nat
  cost : Nat
  /-- The place in the theory of the latest definition that it mentions. -/
  level : Nat
  isCorollary : Bool := false
  /-- Its premises and its conclusion, as trees of `[word, text, argument, ...]` over variables. -/
  form : Json
  /-- What to try if it is not proved: its directions, or the same law under stronger assumptions. -/
  fallbacks : Array Law := #[]
  deriving Inhabited

/-- For each sort, the short names that the theory gives to its values, the commonest first. -/
private def customaryNames (own : Array ConstantInfo) (things : Array Expr) : ReadM (Array (Array Name)) := do
  let mut named : Array (Nat × Name) := #[]
  for info in own do
    if ← isInstance info.name <||> isInstance info.name.getPrefix then continue
    for (e, type) in (← uses things info.name).take 1 do
      let equations := (← attempt (getEqnsFor? info.name)).join.getD #[]
      let more ← if e.isConst then equations.mapM (do inferType <| ← mkConstWithLevelParams ·) else pure #[]
      for type in #[type] ++ more do
        named := named ++ (← forallTelescope type fun xs _ => xs.filterMapM fun x => do
          let name ← x.fvarId!.getUserName
          let text := name.toString
          if name.hasMacroScopes || text.length > 2 || text.endsWith "'" || (← isProof x) then return none
          return (← attempt (readType xs (← inferType x))).map (·.head, name))
  return (Array.range (← get).sorts.size).map fun sort =>
    let names := (named.filter (·.1 == sort)).map (·.2)
    let ranked := names.toList.eraseDups.toArray.insertionSort (names.count · > names.count ·)
    let next (name : Name) : Array Name := match name.toString.toList with
      | ['Γ'] => #[`Γ, `Δ, `Θ, `Ξ]
      | first :: rest => #[0, 1, 2, 3].filterMap fun step =>
        let letter := Char.ofNat (first.toNat + step)
        if letter.isAlpha || first == 'σ' || first == 'ρ' then some (.mkSimple (String.ofList (letter :: rest))) else none
      | [] => #[]
    let common := ranked.filter (2 * names.count · > names.count ranked[0]!)
    common ++ (ranked.take 1).flatMap next ++ ranked

private def namesFor (signature : Signature) (customary : Array (Array Name)) (law : Clause) : MetaM (Array Name) := do
  let mut taken ← signature.binders.mapM (·.fvarId!.getUserName)
  let mut names := law.types.map fun _ => Name.anonymous
  for sort in (law.types.map (·.head)).toList.eraseDups do
    let type := signature.sorts[sort]!.function
    let usual := if type.isAppOf ``List then "xs ys zs ws" else if type.isForall || type.isLambda then "f g h k"
      else if signature.isNumber (.app sort #[]) then "m n k l" else "a b c d"
    let others := s!"{usual} x y z w s t u v p q i j".splitOn.toArray.map Name.mkSimple
    let free ← (customary.getD sort #[] ++ others).toList.eraseDups.filterM fun it =>
      return !taken.contains it && (← resolveGlobalName it).isEmpty
    let places := (Array.range law.types.size).filter (law.types[·]!.head == sort)
    let (own, rest) := (free.take places.size).toArray.partition (customary.getD sort #[]).contains
    for place in places, name in own.qsort (·.toString < ·.toString) ++ rest do
      (names, taken) := (names.set! place name, taken.push name)
  return names

/-- Of two equal variables the earlier comes first, or the one that the next alternative asks about. -/
private partial def oriented (term : Term) (beside : Array Nat) : Term :=
  match term with
  | .eq (.var a) (.var b) =>
    if (if beside.contains a == beside.contains b then a < b else beside.contains a) then term else .eq (.var b) (.var a)
  | .or a b => .or (oriented a b.variables) (oriented b a.variables)
  | .iff a b => .iff (oriented a #[]) (oriented b #[])
  | _ => term

/-- As a person would write it: properties first, premises in the order of the conclusion's
variables, and a contradiction as the denial of one of them. -/
private def phrased (signature : Signature) (law : Clause) : Clause := Id.run do
  let arity (atom : Term) := (signature.written atom).size
  let mut law := law
  if law.conclusion == .absurd && !law.premises.isEmpty then
    let isFault (atom : Term) := signature[atom].kind == .defined && arity atom == 1
      && (law.premises.size > 2 || signature.given.any fun it => it.conclusion == .absurd && it.premises[0]?.any (·.head == atom.head))
    let rank (atom : Term) := if isFault atom then 9000 - signature[atom].level else 100 * arity atom + signature[atom].level
    let last := law.premises.foldl (fun best it => if rank it > rank best then it else best) law.premises[0]!
    law := { law with premises := law.premises.erase last, conclusion := .not last }
  let order := law.conclusion.variables
  let place (atom : Term) := if arity atom == 0 then 0 else
    1 + atom.variables.foldl (fun sum it => sum + (order.idxOf? it).getD 0) 0
  law := { law with premises := law.premises.insertionSort (place · < place ·) }.renumbered
  law := { law with conclusion := oriented law.conclusion #[] }
  let first (index : Nat) := (law.types.findIdx? (·.head == law.types[index]!.head)).getD 0
    + 100 * (!law.types[index]!.arguments.isEmpty).toNat
  return law.reorder ((Array.range law.types.size).insertionSort (first · < first ·))

private partial def formOf (signature : Signature) (show' : Term → MetaM String) (term : Term) : MetaM Json := do
  let .app head _ := term | return toJson (← show' term)
  let symbol := signature[term]
  let word := #["eq", "not", "and", "or", "iff", "false", "exists"].getD head <|
    (symbol.function.int?.map toString).getD symbol.name.toString
  let role := if head < Term.connectives then "logic" else if symbol.kind == .constructor then "constructor"
    else if symbol.level == 0 then "library" else if symbol.kind == .given then "given"
    else if symbol.kind == .inductive then "inductive"
    else if symbol.result == .prop then "predicate" else "function"
  let parts ← (signature.written term).mapM (formOf signature show')
  return json% { word: $word, role: $role, level: $(symbol.level), text: $(← show' term), parts: $parts }

def lawOf (signature : Signature) (customary : Array (Array Name)) (choice : Choice) : MetaM Law := do
  let law := phrased signature choice.law
  let names ← namesFor signature customary law
  let declarations := law.types.mapIdx fun index type =>
    (names[index]!, if law.isIndex index then BinderInfo.implicit else .default, fun (earlier : Array Expr) => do
      return signature.sorts[type.head]!.function.beta (← type.arguments.mapM (signature.expr law.types names earlier)))
  withLocalDecls declarations fun xs => do
    let expr := signature.expr law.types names xs
    let body ← law.premises.foldrM (fun it rest => do mkArrow (← expr it) rest) (← expr law.conclusion)
    guard (!body.iff?.any fun (a, b) => a == b)
    let statement ← mkForallFVars xs body (usedOnly := true)
    let hasClass ← signature.binders.anyM fun it => do Explore.isSetting (← inferType it) <&&> notM (Eval.isDecision (← inferType it))
    let closed ← mkForallFVars signature.binders statement (usedOnly := !hasClass)
    let show' (term : Term) : MetaM String := do
      let bare := (← expr term).replace (annotation? `pp.analysis.needsType)
      return (← ppExpr bare).pretty 1000
    return {
      statement := closed, parameters := closed.getForallArity - statement.getForallArity
      cost := choice.cost, isCorollary := choice.isCorollary, level := law.parts.foldl (max · <| signature.level ·) 0
      form := .arr (← law.parts.mapM (formOf signature show')) }

/-- An inductive relation grows with a relation that its rules only assume. -/
private def monotonicity (signature : Signature) : MetaM (Array Law) := do
  let some r := signature.parameters.back? | return #[]
  let type ← inferType r
  unless type.getForallBody.isProp && signature.binders.back! == r do return #[]
  (signature.symbols.filter fun it => it.kind == .inductive && it.level > 0).filterMapM fun symbol => do
    let rules := (← getConstInfoInduct symbol.name).ctors
    let isPositive ← rules.allM fun name => do
      let some (_, rule) := (← uses signature.binders name)[0]? | return false
      forallTelescope rule fun xs _ => xs.allM fun x => do
        let premise ← inferType x
        return !premise.containsFVar r.fvarId! || premise.getAppFn == r || premise.isAppOf symbol.name
    unless isPositive && symbol.function.containsFVar r.fvarId! do return none
    withLocalDeclD `s type fun s => lambdaTelescope symbol.function fun xs atom => do
      let named (xs : Array Expr) (names : Array Name) (lctx : LocalContext) :=
        (xs.zip names).foldl (fun lctx (x, name) => lctx.setUserName x.fvarId! name) lctx
      let included ← forallTelescope type fun ys _ => do
        withLCtx' (named ys #[`x, `y, `z] (← getLCtx)) do mkForallFVars ys (← mkArrow (mkAppN r ys) (mkAppN s ys))
      let statement ← withLCtx' (named xs #[`a, `b, `c] (← getLCtx)) do
        mkForallFVars (signature.binders.push s ++ xs) (← mkArrow included (← mkArrow atom (atom.replaceFVar r s)))
      let about := json% { word: $(symbol.name.toString), role: "inductive", level: $(symbol.level), text: "", parts: [] }
      let form := json% [{ word: "mono", role: "logic", level: 0, text: "", parts: [$about] }]
      return some { statement, parameters := signature.binders.size, cost := 5, level := symbol.level, form }

/-- Runs `action` with closed terms in place of the types, the sizes and the library's instances.
The other binders are the parameters that a model gives values to. -/
private partial def withCarriers (binders : List Expr) (action : Array Expr → Eval.M α)
    (parameters : Array Expr := #[]) : Eval.M α := do
  let x :: rest := binders | action parameters
  let type ← inferType x
  let fix (value : Expr) := withReader (fun it => { it with fixed := it.fixed.push x, standIns := it.standIns.push value })
    (withCarriers rest action parameters)
  if type.isSort then return ← fix (Eval.finiteCarrier (5 + (← readThe Eval.Session).fixed.size))
  if type.isConstOf ``Nat then return ← fix (mkNatLit 3)
  if ← Eval.isDecision type then return ← withCarriers rest action parameters
  if Explore.plumbing.contains type.getAppFn.constName || type.isAppOf ``LawfulBEq then
    if let some value ← (observing? (synthInstance (← Eval.closed type)) : MetaM _) then return ← fix value
  withCarriers rest action (parameters.push x)

private def explore (own : Array ConstantInfo) (setting : Expr) (earlier : Array Expr) (effort : Nat) : MetaM (Array Law) :=
  enter setting fun binders things => Eval.M.go <| withCarriers binders.toList fun parameters => do
    let survey : ReadM _ := do
      inventory own things (← derivedSystems own binders)
      for statement in earlier do
        let levels := (collectLevelParams {} statement).params.toList
        let statement := statement.instantiateLevelParams levels (← mkFreshLevelMVars levels.length)
        for (_, law) in ← fill things (← mkFreshExprMVar statement) statement do assume law
      customaryNames own things
    let (customary, signature) ← survey.run { binders, parameters }
    let isNew (symbol : Symbol) := parameters.isEmpty || parameters.any (symbol.function.containsFVar ·.fvarId!)
    unless signature.symbols.any fun it => it.level > 0 && it.kind != .constructor && isNew it do return #[]
    let axioms ← (← things.filterM (isProof ·)).filterMapM fun it => do
      let type ← inferType it
      return if (← contents it 1).size > 1 || !parameters.any (it.containsFVar ·.fvarId!) then none else some type
    let program := (← readThe Eval.Session).program
    for (symbol, head) in signature.symbols.zipIdx do
      if symbol.kind == .inductive && symbol.level > 0 && parameters.isEmpty then
        if let (some oracle, .call function _) := (← oracleOf signature (← program.get) head, (← program.get).functions[symbol.code]!.body) then
          program.modify fun it => { it with functions := it.functions.modify function ({ · with oracle }) }
    let wishes := signature.symbols.filter fun it => it.level > 0 && it.result == .prop && it.kind == .defined && isNew it
    let worlds ← worldsOf parameters axioms (wishes.map (·.function)) (effort / 3)
    if worlds.isEmpty then return #[]
    let chosen ← mine (signature.given.foldl (·.add ·) {}) effort (effort / 5) (← readThe Core.Context).cancelTk? (← Lab.new signature worlds)
    Core.checkInterrupted
    let chosen := chosen.filter (·.law.parts.any (·.any fun it => !it.isVar && isNew signature[it]))
    let laws ← show MetaM _ from (chosen.take 150).filterMapM fun choice => observing? do
      let fallbacks ← (choice.halves ++ choice.cautious).mapM fun law => lawOf signature customary { choice with law }
      return { ← lawOf signature customary choice with fallbacks }
    return laws ++ (← monotonicity signature)

/-- `law` in a larger setting. Small models may have hidden that it needs more. -/
private def within (setting : Expr) (law : Law) : MetaM (Array Law) :=
  enter setting fun binders things => do
    ((← fill things (← mkFreshExprMVar law.statement) law.statement).take 1).mapM fun (_, statement) =>
      return { law with statement := ← mkForallFVars binders statement, parameters := binders.size, fallbacks := #[] }

/-- The laws of the declarations `own` that pass all tests, the best first. It takes about `effort`
million heartbeats, of which some 12 make a second. -/
def lawsOf (own : Array ConstantInfo) (effort : Nat) : MetaM (Array Law) :=
  withTheReader Core.Context ({ · with maxHeartbeats := 0 }) do
    let settings ← settingsOf own
    let shares := (Array.range settings.size).map fun index => if index + 2 ≥ settings.size then 3 else 1
    let total := max 3 (shares.sum - 2)
    let mut laws : Array Law := #[]
    for setting in settings, share in shares do
      let found ← observing? (explore own setting (laws.map (·.statement)) (effort * 1000000 * share / total))
      let found ← (found.getD #[]).mapM fun law => do
        if setting == settings.back! || law.parameters < 4 || law.cost > 8 || !(law.form.getArrVal? 2).isOk then return law
        return { law with fallbacks := law.fallbacks ++ (← within settings.back! law) }
      laws := laws ++ found
    -- The others only kept a larger setting from claiming them.
    let worth (law : Law) := law.cost ≤ if law.isCorollary then dearestCorollary + 1 else heaviest
    return (laws.filter worth).insertionSort (·.cost < ·.cost)

/-- For a prover that is stuck: the best `count` laws about `constants` and the constructors of their
types, as closed statements, each before those that may need it. They are tested, not proved.
`constants` should be the theory's own, oldest first. -/
def lemmasAbout (constants : Array Name) (effort : Nat) (count := 16) : MetaM (Array Expr) := do
  let env ← getEnv
  let withRules (name : Name) := match env.find? name with
    | some (.inductInfo info) => #[name] ++ info.ctors
    | _ => #[name]
  let types := (constants.filterMap env.find?).flatMap (·.type.getUsedConstants) |>.filter (isOwn env)
  let own := ((types ++ constants).flatMap withRules).toList.eraseDups.toArray.filterMap env.find?
  let laws := ((← lawsOf own effort).take count).insertionSort (·.level < ·.level)
  return laws.map (·.statement.replace (annotation? `pp.analysis.needsType))

end Theorymill.Conjecture
