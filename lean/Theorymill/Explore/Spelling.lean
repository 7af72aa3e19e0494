import Theorymill.Explore.Programs

/-! Writes a law as its theory's author would, and makes sure that the text reads back as it. -/

open Lean Meta Elab

namespace Theorymill.Explore

open FirstOrder

def readTerm (text : String) : TermElabM Expr := do
  let stx ← ofExcept (Parser.runParserCategory (← getEnv) `term text)
  let messages ← Core.getMessageLog
  try
    Term.withoutAutoBoundImplicit <| Term.withoutErrToSorry do
      instantiateMVars (← Term.elabTermAndSynthesize stx none)
  finally Core.setMessageLog messages

private def hint := `pp.analysis.needsType

/-- The inverse of `program`. A term whose type Lean might not guess is marked with a `hint`. -/
partial def build (table : Table) (bound : List (Json × Expr)) (json : Json) : MetaM Expr := do
  let .arr parts := json | (bound.lookup json).getM
  let proposition (bound) (part : Json) : MetaM Expr := do
    let e := (← build table bound part).consumeMData
    if (← inferType e).isConstOf ``Bool then mkEq e (toExpr true) else return e
  if let .ok index := parts[0]!.getNat? then
    let symbol := table.symbols[index]!
    let e := symbol.value.beta (← (parts.extract 1).mapM (build table bound))
    if symbol.arguments.contains symbol.result || table.sorts[symbol.result]!.isProp then return e
    return mkAnnotation hint e
  match ← ofExcept parts[0]!.getStr? with
  | "=" => mkEq (← build table bound parts[1]!) (← build table bound parts[2]!)
  | "→" => mkArrow (← proposition bound parts[1]!) (← proposition bound parts[2]!)
  | label =>
    if let some (name, _) := connectives.find? (·.2.1 == label) then
      let arguments ← (parts.extract 1).mapM (proposition bound)
      if let (``Not, some (_, left, right)) := (name, arguments[0]?.bind (·.eq?)) then
        return ← (if right == toExpr true then mkEq left (toExpr false) else mkAppM ``Ne #[left, right])
      return mkAppN (mkConst name) arguments
    let name ← ofExcept (parts[1]!.getObjValAs? String "name")
    let sort ← ofExcept (parts[1]!.getObjValAs? Nat "sort")
    withLocalDeclD (.mkSimple name) table.sorts[sort]! fun x => do
      let body ← proposition ((parts[1]!, x) :: bound) parts[2]!
      if label == "∀" then mkForallFVars #[x] body else mkAppM ``Exists #[← mkLambdaFVars #[x] body]

/-- Rebuild `e` with a `change` at each occurrence, which is offered the innermost first. -/
private def everywhere [Monad m] (change : Expr → m Expr) (e : Expr) : m Expr := do
  match e with
  | .app f x => change (.app (← everywhere change f) (← everywhere change x))
  | .forallE n d b i => change (.forallE n (← everywhere change d) (← everywhere change b) i)
  | .lam n d b i => change (.lam n (← everywhere change d) (← everywhere change b) i)
  | .mdata data inner => change (.mdata data (← everywhere change inner))
  | _ => change e

/-- A law was found with one type `α` for all. Quantify over as many types as it allows. -/
def generalize (α law : Expr) : MetaM Expr := do
  let type ← inferType α
  let loose ← everywhere (fun e => if e == α then mkFreshExprMVar type else pure e) law
  check loose
  let loose ← instantiateMVars loose
  let types ← getMVars loose
  if types.size > 4 then return ← mkForallFVars #[α] law
  for each in types, name in [`α, `β, `γ, `δ] do each.setUserName name
  mkForallFVars (types.map .mvar) loose (binderInfoForMVars := .implicit)

/-- `l.erase a` for `Batteries.AssocList.erase a l`. Lean itself only moves a first argument. -/
private def withDots (stx : Syntax) : MetaM Syntax := stx.rewriteBottomUpM fun stx => do
  let `($function:ident $arguments*) := stx | return stx
  let [(name, [])] ← resolveGlobalName function.getId | return stx
  let info ← getConstInfo name
  let .str space last := info.name | return stx
  let place ← forallTelescope info.type fun xs _ => do
    let explicit ← xs.filterM fun it => return (← it.fvarId!.getBinderInfo).isExplicit
    explicit.findIdxM? fun it => return (← inferType it).isAppOf space
  let some place := place.filter fun it => it < arguments.size && !(info matches .ctorInfo _) | return stx
  let field ← `($(⟨arguments[place]!.raw⟩).$(mkIdent (.mkSimple last)):ident)
  if arguments.size == 1 then return field else `($field $(arguments.eraseIdxIfInBounds place)*)

/-- `∀ {G : Type u} [MyGroup G] (a b : G), …`, where the first `fixed` binders are parameters. -/
private partial def render (e : Expr) (fixed : Nat) (dotted : Bool) (groups : Array (String × String) := #[]) :
    MetaM String := do
  let show' (e : Expr) := withOptions (·.setBool `pp.funBinderTypes true) do
    unless dotted do return (← ppExpr e).pretty 10000
    let lctx := (← getLCtx).sanitizeNames.run' { options := ← getOptions }
    withLCtx' lctx do return (← PrettyPrinter.ppTerm ⟨← withDots (← PrettyPrinter.delab e)⟩).pretty 10000
  if let .forallE name domain body info := e then
    if fixed > 0 || !(← isProp domain) then
      -- A universe that no argument gives, as that of a category's arrows, must be written.
      let given ← domain.getAppArgs.filterM fun it => return (← inferType it).isSort
      let isHidden := info.isInstImplicit && domain.getAppFn.isConst && domain.getAppFn.constLevels!.length > max given.size 1
      let type ← withOptions (·.setBool `pp.universes isHidden) (show' domain)
      let (left, right) := if info.isInstImplicit then ("[", s!"{type}]")
        else if domain.isSort || info.isImplicit then (s!"\{{name}", s!" : {type}}") else (s!"({name}", s!" : {type})")
      let groups := match groups.back? with
        | some (names, same) => if same == right && !info.isInstImplicit
            then groups.pop.push (s!"{names} {name}", right) else groups.push (left, right)
        | none => #[(left, right)]
      return ← withLocalDecl name info domain fun x => render (body.instantiate1 x) (fixed - 1) dotted groups
  if groups.isEmpty then return ← show' e
  return s!"∀ {" ".intercalate (groups.toList.map fun (left, right) => left ++ right)}, {← show' e}"

/-- The text of a closed `law` with as few type hints as will do. If `dotted`, it has dot notation
wherever that can be, and never an `@`. -/
def spell (law : Expr) (fixed : Nat) (dotted := false) : TermElabM (Option String) := do
  let without (dropped : Nat → Bool) : Expr × Nat := Id.run <| StateT.run (s := 0) <|
    everywhere (e := law) fun e => match annotation? hint e with
      | some inner => modifyGet fun index => (if dropped index then inner else e, index + 1)
      | none => pure e
  let faithful (e : Expr) : TermElabM (Option String) := withoutModifyingState do
    try
      let text ← render e fixed dotted
      let back ← readTerm text
      guard (!back.hasMVar && (← withReducibleAndInstances (isDefEq back law)))
      return some text
    catch _ => return none
  let (bare, hints) := without fun _ => true
  if let some text ← faithful bare then return text
  let some text ← faithful law
    | if dotted then return none else withOptions (·.setBool `pp.explicit true) (faithful bare)
  let mut best := (text, [])
  for index in (List.range hints).reverse do
    let dropped := index :: best.2
    if let some text ← faithful (without dropped.contains).1 then best := (text, dropped)
  return best.1

end Theorymill.Explore
