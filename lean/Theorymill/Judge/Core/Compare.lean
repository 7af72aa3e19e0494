import Theorymill.Judge.Core.Fill

/-! Whether a solution's statements, and all that they reach, are the challenge's. -/

open Lean

namespace Theorymill.Judge

structure Challenge where
  theorems : Array Name
  definitions : Array Name
  axioms : Array Name
  /-- Constants that rest on a `sorry`, and that a proof may use as it would an axiom. -/
  assumed : Array Name
  /-- Only its blanks may be filled. Otherwise `definitions` may have any value, as in comparator. -/
  blanks : Bool
  /-- What it declares, or imports from a module that the solution does not. Its other constants
  come from `shared`. -/
  own : Name → Option Declaration
  /-- What the solution starts from. -/
  shared : Checked

def Challenge.find (challenge : Challenge) (name : Name) : Option Declaration :=
  challenge.own name <|> challenge.shared.find name

def byName (declarations : Array Declaration) : Std.HashMap Name Declaration :=
  declarations.foldl (init := {}) fun map each => each.getNames.foldl (·.insert · each) map

def ownDeclaration (declared : Std.HashMap Name Declaration) (library : Library) (name : Name) :
    Option Declaration :=
  declared[name]? <|> declarationOf (library.beyond[·]?) name <|> do
    -- `getNames` leaves out the further recursors of a nested inductive type.
    let .str type last := name | none
    declared[type]?.filter (last.startsWith "rec_" && · matches .inductDecl ..)

inductive Rejection where
  | missing (name : Name)
  /-- `path` leads from the constant that differs back to a target. -/
  | differs (path : List Name) (expected : Declaration) (found : Option Declaration)
  | reachesHole (path : List Name)
  | kernel (declaration : Declaration) (exception : Kernel.Exception)
  | illegal (roots axioms : Array Name)

/-- Without the annotations that the kernel ignores and the data format leaves out. -/
partial def bare (term : Expr) : Expr := term.replace fun
  | .mdata _ inner => bare inner
  | .letE name type value body true => some (.letE name (bare type) (bare value) (bare body) false)
  | _ => none

/-- Everything but the terms. -/
private def outline : Declaration → Declaration
  | .axiomDecl d => .axiomDecl { d with type := default }
  | .thmDecl d => .thmDecl { d with type := default, value := default }
  | .defnDecl d => .defnDecl { d with type := default, value := default }
  | .opaqueDecl d => .opaqueDecl { d with type := default, value := default }
  | .inductDecl levels count types isUnsafe =>
    let blank (type : InductiveType) := ⟨type.name, default, type.ctors.map (⟨·.name, default⟩)⟩
    .inductDecl levels count (types.map blank) isUnsafe
  | other => other

/-- `==` on terms ignores binder names and brackets, and nothing else. -/
def sameDeclaration (a b : Declaration) : Bool :=
  outline a == outline b && (termsOf a).map bare == (termsOf b).map bare

def sameSignature : Declaration → Declaration → Bool
  | a@(.axiomDecl _), b => sameDeclaration a b
  | .thmDecl a, .thmDecl b | .defnDecl a, .defnDecl b =>
    a.levelParams == b.levelParams && bare a.type == bare b.type
  | _, _ => false

/-- A hint and a `mutual` block say nothing about the value, and change with what is filled in. -/
private def shape (declaration : Declaration) : Declaration :=
  match outline declaration with
  | .defnDecl d => .defnDecl { d with hints := .opaque, all := [] }
  | .thmDecl d => .thmDecl { d with all := [] }
  | other => other

def filledBy (solution : Checked) (expected found : Declaration) : Bool :=
  let pairs := (termsOf expected).zip (termsOf found)
  shape expected == shape found
    && ((pairs.allM fun (a, b) => fills solution (bare a) (bare b)).run' {}).run

/-- Compare the constant `name`, and all that it reaches in the challenge. -/
partial def agree (challenge : Challenge) (solution : Checked) (mayFill : Bool) (path : List Name)
    (name : Name) : StateT NameSet (Except Rejection) Unit := do
  if (← get).contains name then return
  modify (·.insert name)
  let path := name :: path
  let some expected := challenge.own name
    -- Both have this constant, and so all below it, from one module that was loaded once.
    | unless challenge.shared.env.constants.contains name do throw (.missing name)
  let isHole := challenge.definitions.contains name
  let found := solution.find name
  let byType := isHole || challenge.theorems.contains name || challenge.axioms.contains name
    || challenge.assumed.contains name && expected matches .thmDecl _
  let isFree := if challenge.blanks then (termsOf expected).any hasDataBlank else isHole
  if isFree && !mayFill then throw (.reachesHole path)
  let fits (found : Declaration) := match challenge.blanks, found with
    | false, _ => (if byType then sameSignature else sameDeclaration) expected found
    | true, .defnDecl d => filledBy solution expected found || isHole && mayFill
      && (unfolding solution d).any fun value => filledBy solution expected (.defnDecl { d with value })
    | true, _ => filledBy solution expected found
  unless found.any fits do throw (.differs path expected found)
  let below := if byType && !challenge.blanks then
    mentioned ((signatureOf expected).toArray.map (·.type)) else uses expected
  below.forM (agree challenge solution mayFill path)

def compareProof (challenge : Challenge) (solution : Checked) : Except Rejection Unit := do
  let targets := challenge.theorems ++ challenge.definitions
  for target in targets do
    if (solution.find target).isNone then throw (.missing target)
  ((targets ++ challenge.axioms).forM (agree challenge solution true [])).run' {}

def disproofOf (target : Name) : Name := target.str "disproof"

/-- `levels` may be anything: a counterexample in one universe refutes a statement about all. -/
def compareDisproof (challenge : Challenge) (solution : Checked) (statement : ConstantVal)
    (levels : List Level) : Except Rejection Unit := do
  let name := disproofOf statement.name
  let normal (term : Expr) := (bare term).replaceLevel (some ·.normalize)
  let claim := statement.type.instantiateLevelParams statement.levelParams levels
  let found := solution.find name
  let negates : Declaration → Bool
    | .thmDecl proved => [mkNot claim, .forallE `_ claim (.const ``False []) .default].any
      fun wanted => if challenge.blanks then
        ((fills solution (normal wanted) (normal proved.type)).run' {}).run
      else normal wanted == normal proved.type
    | _ => false
  unless found.any negates do
    let levelParams := (found.bind signatureOf).elim [] (·.levelParams)
    throw (.differs [name] (.thmDecl ⟨⟨name, levelParams, mkNot claim⟩, default, []⟩) found)
  -- The walk below does not enter shared modules, so it would not meet a hole in one.
  if let some hole := challenge.definitions.find? (challenge.own · |>.isNone) then
    throw (.reachesHole [hole, statement.name])
  let reached := mentioned #[statement.type] ++ challenge.axioms
  (reached.forM (agree challenge solution false [statement.name])).run' {}

end Theorymill.Judge
