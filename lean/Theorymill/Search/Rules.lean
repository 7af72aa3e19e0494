import Theorymill.Search.Library

/-! Reads a fact as the rules that it gives, by looking through its definitions, conjunctions and
equivalences; and writes a derivation from such rules as a term. -/

open Lean Meta

namespace Theorymill.Search

open FirstOrder

def headOf (e : Expr) : Expr :=
  match e.cleanupAnnotations.getAppFn with
  | .const name _ => .const name []
  | head => head

/-- One step of unfolding, for a negation or a relation that is defined outright. -/
def unfoldOnce? (e : Expr) : MetaM (Option Expr) := do
  match_expr e with
  | Not claim => mkArrow claim (mkConst ``False)
  | Ne _ a b => mkArrow (← mkEq a b) (mkConst ``False)
  | _ =>
    let behind ← behindNotation e
    if behind.isAppOf ``Nat.lt || behind.isAppOf ``Int.le || behind.isAppOf ``Int.lt then return none
    if behind != e && (behind.isForall || [``And, ``Or, ``Exists, ``Eq].any behind.isAppOf) then
      return behind
    plainBody? behind

partial def rulesOf (fact : Fact) : MetaM (Array Rule) := do go (← fact.type) #[] 0
where
  go (type : Expr) (path : Array Turn) (premises : Nat) : MetaM (Array Rule) := do
    let type := type.cleanupAnnotations.headBeta
    if let .forallE name domain body info := type then
      return ← withLocalDecl name info domain fun x => do
        go (body.instantiate1 x) (path.push .argument) (premises + (← isProp domain).toNat)
    let whole := #[{ fact, path, premises, head := headOf type, claim := type : Rule }]
    match_expr type with
    | And a b => return (← go a (path.push .left) premises) ++ (← go b (path.push .right) premises)
    | Iff a b => return whole ++ (← go (← mkArrow a b) (path.push .mp) premises)
      ++ (← go (← mkArrow b a) (path.push .mpr) premises)
    | Eq _ a b =>
      return whole ++ whole.map ({ · with path := path.push .symm, claim := mkApp2 type.appFn!.appFn! b a })
    | _ =>
      let some inner ← unfoldOnce? type | return whole
      return whole ++ (← go inner (path.push .unfold) premises)

/-- `rulesOf`, once for each theorem. -/
def Fact.rules (fact : Fact) : SearchM (Array Rule) := do
  let .const name _ := fact.proof | rulesOf fact
  if let some known := (← (← read).rules.get).find? name then return known
  let found ← rulesOf fact
  (← read).rules.modify (·.insert name found)
  return found

/-- Whether the arguments of two claims have different constructors in one place. -/
partial def clash (env : Environment) (a b : Expr) : Bool :=
  a.getAppNumArgs == b.getAppNumArgs && (a.getAppArgs.zip b.getAppArgs).any fun (a, b) =>
    match a.getAppFn, b.getAppFn with
    | .const f _, .const g _ => [f, g].all (env.find? · matches some (.ctorInfo _))
      && (f != g || clash env a b)
    | _, _ => false

inductive Piece where
  | value (name : Name) (explicit : Bool) (value : Expr)
  | premise (claim : Expr) (explicit : Bool)
  | suffix (text : String)
  deriving Inhabited

/-- The rule with new metavariables: what it takes, and what it concludes. -/
def Rule.open (rule : Rule) : MetaM (Array Piece × Array MVarId × Expr) := do
  let mut (pieces, instances, type) := (#[], #[], ← rule.fact.type)
  for turn in rule.path do
    type := type.cleanupAnnotations.headBeta
    let (a, b) := if type.getAppNumArgs < 2 then (type, type) else (type.appFn!.appArg!, type.appArg!)
    match turn with
    | .argument =>
      let .forallE name domain body info := type | failure
      let x ← mkFreshExprMVar domain
      if info.isInstImplicit then instances := instances.push x.mvarId!
      pieces := pieces.push <| if !info.isInstImplicit && (← isProp domain)
        then .premise domain info.isExplicit else .value name info.isExplicit x
      type := body.instantiate1 x
    | .unfold => type ← (← unfoldOnce? type).getM
    | .left => (pieces, type) := (pieces.push (.suffix ".1"), a)
    | .right => (pieces, type) := (pieces.push (.suffix ".2"), b)
    | .mp => (pieces, type) := (pieces.push (.suffix ".mp"), ← mkArrow a b)
    | .mpr => (pieces, type) := (pieces.push (.suffix ".mpr"), ← mkArrow b a)
    | .symm => (pieces, type) := (pieces.push (.suffix ".symm"), mkApp2 type.appFn!.appFn! b a)
  return (pieces, instances, type.cleanupAnnotations.headBeta)

inductive Derivation where
  /-- `reshaped` if its conclusion is the goal only up to the laws of `++`. -/
  | rule (text : String) (pieces : Array Piece) (premises : Array Derivation) (reshaped : Bool)
  | assume (names : Array String) (context : LocalContext) (body : Derivation)
  | witness (value : Expr) (body : Derivation)
  | pair (left right : Derivation)
  | around (function : String) (body : Derivation)
  | written (text : String)
  deriving Inhabited

/-- How much is left to Lean's elaborator. -/
inductive Style where
  | terse | named | explicit
  deriving BEq, Inhabited

private def inParentheses (text : String) : String :=
  let enclosed := text.startsWith "⟨" && text.endsWith "⟩"
  if text.any (· == ' ') && !enclosed then s!"({text})" else text

/-- Gives any value to what the derivation leaves open. -/
private def settled (e : Expr) : MetaM Expr := do
  for open? in ← getMVars e do
    unless ← open?.isAssigned do
      let type ← open?.getType
      let locals ← (← visibleLocals).filterM fun it =>
        pure (!it.userName.hasMacroScopes) <&&> isDefEq it.type type
      if let some it := locals[0]? then open?.assign it.toExpr
      else if let some any ← if type.isFVar then observing? (mkAppOptM ``Classical.ofNonempty #[type, none]) else pure none then
        open?.assign any
      else if let some info ← inductiveOf? type then
        let leaves ← info.ctors.filterM fun it => return (← getConstInfoCtor it).numFields == 0
        if let some leaf := leaves.head? then
          let type ← whnfR type
          open?.assign (mkAppN (.const leaf type.getAppFn.constLevels!) type.getAppArgs)
  instantiateMVars e

private def valueText (e : Expr) : MetaM String := do
  let e ← settled e
  if e.hasExprMVar || (← isClass? (← inferType e)).isSome then return "_"
  let text ← withOptions (·.setBool `pp.funBinderTypes true) (asArgument e)
  return if text.any (· == '✝') then "_" else text

partial def Derivation.write (style : Style) : Derivation → MetaM String
  | .written text => pure text
  | .around function body => return s!"{function} {inParentheses (← body.write style)}"
  | .assume names context body => do
    let body ← withLCtx context (← getLocalInstances) (body.write style)
    let used := identifiers body
    let silent := used.contains "by"
    return s!"fun {words (names.map fun it => if silent || used.contains it then it else "_")} => {body}"
  | .pair left right => do joined (← left.write style) right
  | .witness value body => do
    let text ← display (← settled value)
    joined (if text.any (· == '?') || text.any (· == '✝') then "_" else text) body
  | .rule head pieces premises reshaped => do
    let own := if reshaped then .explicit else style
    let hides := (pieces.toList.takeWhile (!· matches .suffix _)).any fun it =>
      it matches .value _ false _ | .premise _ false
    let mut (text, next, shows) := (head, 0, own == .explicit && hides)
    if shows then text := s!"@{text}"
    for piece in pieces do
      match piece with
      | .suffix suffix => (text, shows) := (inParentheses text ++ suffix, false)
      | .premise _ explicit =>
        if explicit || shows then text := s!"{text} {inParentheses (← premises[next]!.write style)}"
        next := next + 1
      | .value name explicit value =>
        let isOpen := (← instantiateMVars value).hasExprMVar
        if explicit || shows then
          let given ← valueText value
          text := s!"{text} {if own == .terse && !isOpen && given.length > 4 then "_" else given}"
        else if !name.hasMacroScopes && (isOpen || own == .named) && !(← isType value) then
          let given ← valueText value
          if given != "_" then text := s!"{text} ({name} := {← display (← settled value)})"
    return if reshaped then s!"by simpa using {text}" else text
where
  joined (first : String) (rest : Derivation) : MetaM String := do
    let text ← rest.write style
    return if rest matches .pair .. | .witness .. then s!"⟨{first}, {text.drop 1}" else s!"⟨{first}, {text}⟩"

end Theorymill.Search
