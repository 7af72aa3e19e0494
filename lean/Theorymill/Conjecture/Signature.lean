import Theorymill.Conjecture.Term
import Theorymill.Eval.Compile

/-! The sorts and symbols of a setting, and the way from Lean's terms to clauses and back. -/

open Lean Meta

namespace Theorymill.Conjecture

/-- Where the values of a type come from. Code reads the parameters, then the indices. -/
inductive Domain where
  | shape (shape : Nat)
  /-- A model says how many there are. -/
  | sized (size : Eval.Code)
  /-- Those of which the code holds. -/
  | ruled (member : Eval.Code)
  deriving Inhabited

structure Family where
  /-- The type as a function of its indices. -/
  function : Expr := .sort .zero
  indices : Array Term := #[]
  domain : Domain := .shape 0
  isFunction := false
  deriving Inhabited

inductive Kind where
  | constructor | inductive | defined
  /-- A parameter, or a field of one. -/
  | given
  deriving Inhabited, BEq

structure Symbol where
  /-- A function of the arguments, such as `fun a b : G => a * b`. -/
  function : Expr := .sort .zero
  /-- The constant that it is named after. -/
  name : Name := .anonymous
  arguments : Array Term := #[]
  result : Term := .prop
  /-- Which arguments follow from the types of others. -/
  implied : Array Bool := #[]
  kind : Kind := .defined
  /-- The place of its declaration in the theory, from 1. It is 0 for the library's. -/
  level : Nat := 0
  /-- Whether laws are built from it. The others only occur in definitions. -/
  explored := false
  /-- Whether it speaks of a system that is made of others, which is one more word to say. -/
  isDerived := false
  /-- Its function in the program, over the parameters and the arguments. -/
  code : Nat := 0
  deriving Inhabited

/-- The library's functions that only serve to say what something equals. -/
def describers : List Name := [``List.reverse, ``List.tail, ``List.head?, ``List.getLast?, ``List.dropLast, ``List.take,
  ``List.drop, ``List.replicate, ``List.erase, ``List.count, ``List.sum, ``GetElem?.getElem?]

structure Signature where
  /-- The binders of the setting, and those of them whose values a model gives. -/
  binders : Array Expr
  parameters : Array Expr
  sorts : Array Family := #[{}]
  symbols : Array Symbol := .replicate Term.connectives {}
  /-- Rules, axioms, theorems and definitions. -/
  given : Array Clause := #[]
  /-- The rules of the inductive relations, without the premises that cannot be read. -/
  rules : Array Clause := #[]
  /-- The left sides of the equations that define a function by cases. -/
  cases : Array Clause := #[]
  deriving Inhabited

instance : GetElem Signature Term Symbol fun _ _ => True where
  getElem signature term _ := signature.symbols.getD term.head {}

namespace Signature

def typeOf (signature : Signature) (types : Array Term) : Term → Term
  | .var index => types[index]!
  | term => signature[term].result.map (term.arguments[·]!)

/-- The arguments that are written. -/
def written (signature : Signature) (term : Term) : Array Term :=
  let implied := signature[term].implied
  if implied.contains true then (term.arguments.zip implied).filterMap fun (it, no) => if no then none else some it
  else term.arguments

/-- The subterms that are written, once for each occurrence. -/
partial def occurrences (signature : Signature) (found : Array Term) (term : Term) : Array Term :=
  (signature.written term).foldl signature.occurrences (found.push term)

def isFunction (signature : Signature) (type : Term) : Bool := signature.sorts[type.head]!.isFunction

def isConstructor (signature : Signature) (term : Term) : Bool := signature[term].kind == .constructor

/-- Whether its head is a function or a relation of the theory. -/
def isOwn (signature : Signature) (term : Term) : Bool :=
  signature[term].level > 0 && !signature.isConstructor term

/-- The latest of the definitions that it uses. -/
partial def level (signature : Signature) (term : Term) : Nat :=
  term.arguments.foldl (max · <| signature.level ·) (if signature.isOwn term then signature[term].level else 0)

/-- Whether a definition says outright what it is. -/
def unfolds (signature : Signature) (term : Term) : Bool :=
  !term.isVar && signature.cases.any fun it =>
    it.conclusion.head == term.head && (it.conclusion.matching term it.blank).isSome

/-- A symbol applied to variables. -/
def pattern (signature : Signature) (head : Nat) : Clause :=
  let types := signature.symbols[head]!.arguments
  { types, conclusion := .app head ((Array.range types.size).map .var) }

def refine (signature : Signature) (clause : Clause) (index : Nat) (pattern : Clause) : Option Clause :=
  let pattern := pattern.map (·.shift clause.types.size)
  let types := clause.types ++ pattern.types
  { clause with types }.assign index pattern.conclusion (signature.typeOf types pattern.conclusion)

/-- `fvars` has a local for each variable that is not bound. -/
partial def expr (signature : Signature) (types : Array Term) (names : Array Name) (fvars : Array Expr)
    (term : Term) : MetaM Expr := do
  let inner := signature.expr types names fvars
  let truthOf (e : Expr) := e.eq?.bind fun (_, a, b) => if b == toExpr true then some a else none
  match term with
  | .var index => return fvars[index]!
  | .eq a b => mkEq (← inner a) (← inner b)
  | .not (.eq a b) => mkAppM ``Ne #[← inner a, ← inner b]
  | .not a =>
    let a ← inner a
    (truthOf a).elim (pure (mkNot a)) (mkEq · (toExpr false))
  | .and a b => return mkAnd (← inner a) (← inner b)
  | .or a b => return mkOr (← inner a) (← inner b)
  | .iff a b =>
    let (a, b) := (← inner a, ← inner b)
    if let (some a, some b) := (truthOf a, truthOf b) then mkEq a b else return mkIff a b
  | .ex (.var index) body =>
    let type := types[index]!
    let type := signature.sorts[type.head]!.function.beta (← type.arguments.mapM inner)
    withLocalDeclD names[index]! type fun x => do
      mkAppM ``Exists #[← mkLambdaFVars #[x] (← signature.expr types names (fvars.set! index x) body)]
  | _ =>
    if term == .absurd then return mkConst ``False
    let e := signature[term].function.beta (← term.arguments.mapM inner)
    -- Nothing else says which instance a constant such as `⊤` belongs to.
    return if term.arguments.isEmpty && signature[term].result != .prop
      then mkAnnotation `pp.analysis.needsType e else e

end Signature

abbrev ReadM := StateRefT Signature Eval.M

def attempt (action : ReadM α) : ReadM (Option α) :=
  tryCatchRuntimeEx (some <$> action) fun _ => pure none

/-- Splits the arguments of `e` into those that belong to its head and those that vary. -/
private partial def split (e : Expr) (next : (function : Expr) → (values : Array Expr) → ReadM α) : ReadM α := do
  let binders := (← get).binders
  let rec go (function : Expr) (variables values : Array Expr) : List Expr → ReadM α
    | [] => do
      let function ← mkLambdaFVars variables function
      if function.hasMVar || function.hasAnyFVar (fun it => !binders.contains (.fvar it)) then throwError "it is open"
      next function values
    | argument :: rest => do
      let .forallE name domain _ info ← whnf (← inferType function) | throwError "it is no function"
      if binders.contains argument || info.isInstImplicit || argument.isRawNatLit
          || argument.isLambda && !info.isExplicit
          || (← Eval.isKind domain <||> isProp domain <||> isSetting argument domain) then
        go (function.app argument) variables values rest
      else withLocalDeclD name domain fun x => go (function.app x) (variables.push x) (values.push argument) rest
  go e.getAppFn #[] #[] e.getAppArgs.toList
where
  isSetting (argument domain : Expr) : ReadM Bool := do
    return (← get).binders.any (argument.containsFVar ·.fvarId!) && domain.getAppFn.isConst
      && isStructure (← getEnv) domain.getAppFn.constName! && !(← Eval.closed domain).hasFVar
      && argument.getAppFn.isConst && !(← isConstructorApp argument)
      && ((← getEnv).isProjectionFn argument.getAppFn.constName! || argument.getAppArgs.all (← get).binders.contains)

private def isProjection (e : Expr) : MetaM Bool := return (← getEnv).isProjectionFn e.getAppFn.constName

private def same (a b : Expr) : MetaM Bool := withNewMCtxDepth <| withReducibleAndInstances (isDefEq a b)

def domainOf (slots : Array Expr) (type : Expr) : Eval.M Domain := do
  if let some type ← Eval.supplied? type then return .sized (← Eval.cardinality slots type)
  withLocalDeclD `x type fun x => do
    (← Eval.condition (slots.push x) x).elim (.shape <$> Eval.shapeOf type) (pure ∘ .ruled)

mutual

partial def readType (variables : Array Expr) (type : Expr) : ReadM Term := do
  let type := (← instantiateMVars type).cleanupAnnotations.headBeta
  if type.isProp then return .prop
  let enter (function : Expr) (values : Array Expr) : ReadM Term := do
    let arguments ← values.mapM (readTerm variables)
    -- A function type that has a name, such as a store, is not to be mixed with others like it.
    let isOld (it : Family) := pure (it.function.isForall == function.isForall) <&&> same it.function function
    if let some old ← (← get).sorts.findIdxM? (isOld ·) then return .app old arguments
    lambdaBoundedTelescope function values.size fun xs body => do
      if ← Eval.isKind body <||> isProp body then throwError "it is no sort"
      let indices ← xs.mapM fun x => do readType xs (← inferType x)
      let domain ← domainOf ((← get).parameters ++ xs) body
      let family := { function, indices, domain, isFunction := (← whnf body).isForall }
      modifyGet fun it => (.app it.sorts.size arguments, { it with sorts := it.sorts.push family })
  if type.isForall && !variables.any (type.containsFVar ·.fvarId!) then enter type #[]
  else if type.isForall then throwError "it is a dependent function" else split type enter

/-- The symbol for a function of its first `arity` arguments. -/
partial def symbolOf (function : Expr) (arity : Nat) : ReadM Nat := do
  let isOld (it : Symbol) := pure (it.arguments.size == arity
    && (it.name != `apply || it.function.bindingDomain!.isForall == function.bindingDomain!.isForall))
      <&&> same it.function function
  if let some old ← (← get).symbols.findIdxM? (isOld ·) then return old
  lambdaBoundedTelescope function arity fun xs body => do
    let arguments ← xs.mapM fun x => do readType xs (← inferType x)
    let result ← readType xs (← inferType body)
    let slots := (← get).parameters ++ xs
    let code ← Eval.declare { arity := slots.size, body := ← Eval.kept slots body, isClaim := result == .prop }
    let named := if let some (_, left, _) := body.eq? then left else body
    let name ← match named.getAppFn with
      | .fvar id => if xs.contains (.fvar id) then pure `apply else id.getUserName
      | head => pure head.constName
    let kind : Kind := match (← getEnv).find? (← whnfR body).getAppFn.constName with
      | some (.ctorInfo _) => .constructor
      | some (.inductInfo _) => if body.isEq then .defined else .inductive
      | _ => .defined
    let implied := (Array.range arity).map fun index => arguments.any (·.has index)
    modifyGet fun it => (it.symbols.size,
      { it with symbols := it.symbols.push { function, name, arguments, result, implied, kind, code } })

partial def readTerm (variables : Array Expr) (e : Expr) : ReadM Term := withIncRecDepth do
  let e := e.consumeMData.headBeta
  if let some index := variables.idxOf? e then return .var index
  let inner := readTerm variables
  let applied (e : Expr) (wrap : Expr → MetaM Expr := pure) := split e fun function values => do
    let function ← lambdaBoundedTelescope function values.size fun xs body => do mkLambdaFVars xs (← wrap body)
    return .app (← symbolOf function values.size) (← values.mapM inner)
  match_expr e with
  | Eq type a b =>
    if type.isProp then return .iff (← inner a) (← inner b)
    if b == toExpr true && !a.isFVar then return ← applied a (mkEq · b)
    if b == toExpr false && !a.isFVar then return .not (← applied a (mkEq · (toExpr true)))
    return .eq (← inner a) (← inner b)
  | Ne _ a b => return .not (.eq (← inner a) (← inner b))
  | Not a => return .not (← inner a)
  | And a b => return .and (← inner a) (← inner b)
  | Or a b => return .or (← inner a) (← inner b)
  | Iff a b => return .iff (← inner a) (← inner b)
  | False => return .absurd
  | Nat.succ n => inner (mkNatAdd n (mkNatLit 1))
  | Nat.zero => inner (mkNatLit 0)
  | Exists _ _ => throwError "it has a binder"
  | _ =>
    let arity := (e.getAppFn.constName?.bind (← getEnv).find?).map (·.type.getForallArity)
    if e.isApp && variables.contains e.getAppFn || arity.any (· < e.getAppNumArgs) && !(← isProjection e) then
      let call ← withLocalDeclD `f (← inferType e.appFn!) fun f => do
        withLocalDeclD `x (← inferType e.appArg!) fun x => mkLambdaFVars #[f, x] (f.app x)
      return .app (← symbolOf call 2) #[← inner e.appFn!, ← inner e.appArg!]
    if e.isBinding || e.isLet || (← inferType e).isForall && !e.isApp || (← isMatcherApp e) then
      throwError "it has a binder"
    applied e

end

/-- What a statement says, as far as clauses can say it. If `lenient`, a premise that cannot be read
is left out; otherwise its clause is. -/
partial def clausesOf (e : Expr) (lenient := false) (variables : Array Expr := #[])
    (pending : List Expr := []) (premises : Array Term := #[]) : ReadM (Array Clause) := do
  let go (e : Expr) (pending := pending) := clausesOf e lenient variables pending premises
  let both (a b : Expr) : ReadM (Array Clause) := return (← go b [a]) ++ (← go a [b])
  match pending, e.consumeMData.headBeta with
  | premise :: rest, _ =>
    let premise := premise.consumeMData.headBeta
    if let some (a, b) := premise.and? then go e (a :: b :: rest)
    else if let some (a, b) := premise.app2? ``Or then return (← go e (a :: rest)) ++ (← go e (b :: rest))
    else if let some (type, body) := premise.app2? ``Exists then
      withLocalDeclD `x type fun x => clausesOf e lenient (variables.push x) (body.beta #[x] :: rest) premises
    else match ← attempt (readTerm variables premise) with
      | some term => clausesOf e lenient variables rest (premises.push term)
      | none => if lenient then go e rest else return #[]
  | [], .forallE name domain body _ =>
    withLocalDeclD name domain fun x => do
      if ← isProp domain then go (body.instantiate1 x) [domain]
      else clausesOf (body.instantiate1 x) lenient (variables.push x) [] premises
  | [], e =>
    if let some (.sort .zero, a, b) := e.eq? then both a b
    else if let some (a, b) := e.iff? then both a b
    else if let some (a, b) := e.and? then return (← go a) ++ (← go b)
    else if let some a := e.not? then go (mkConst ``False) [a]
    else (·.toArray) <$> attempt (conclude variables e id)
where
  conclude (variables : Array Expr) (e : Expr) (wrap : Term → Term) : ReadM Clause := do
    if let some (type, body) := e.app2? ``Exists then
      return ← withLocalDeclD `x type fun x =>
        conclude (variables.push x) (body.beta #[x]) (wrap <| .ex (.var variables.size) ·)
    let types ← variables.mapM fun x => do readType variables (← inferType x)
    return { types, premises, conclusion := wrap (← readTerm variables e) : Clause }.positive.renumbered

end Theorymill.Conjecture
