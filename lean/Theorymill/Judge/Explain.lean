import Theorymill.Judge.Channel
import Theorymill.Judge.Core.Ruling

/-! Puts a rejection into words. It runs after the ruling, and cannot change it. -/

open Lean Meta

namespace Theorymill.Judge.Explain

def chain (path : List Name) : String := " → ".intercalate (path.map toString)

/-- Make a constant known to the pretty printer. -/
partial def introduce (find : Name → Option Declaration) (name : Name) :
    StateRefT NameSet CoreM Unit := do
  if (← getEnv).contains name || (← get).contains name then return
  modify (·.insert name)
  let some declaration := find name | return
  let declaration := match declaration with
    | .thmDecl d => .axiomDecl ⟨d.toConstantVal, false⟩
    | other => other
  (uses declaration).forM (introduce find)
  try addDecl declaration catch _ => pure ()

/-- A subterm, with the binders above it, innermost first. -/
structure Place where
  term : Expr
  binders : List (Name × Expr) := []

def display (env : Environment) (find : Name → Option Declaration) (place : Place)
    (flags : List Name) : IO String := do
  let options := (`debug.skipKernelTC :: flags).foldl (·.setBool · true) ({} : Options)
  let rec under : List (Name × Expr) → Array Expr → MetaM String
    | [], bound => return (← ppExpr (place.term.instantiateRev bound)).pretty 96 4 4
    | (name, type) :: rest, bound =>
      withLocalDeclD name (type.instantiateRev bound) fun x => under rest (bound.push x)
  let action : CoreM String := do
    ((mentioned (place.term :: place.binders.map (·.2)).toArray).forM (introduce find)).run' {}
    (under place.binders.reverse #[]).run'
  let context := { fileName := "", fileMap := default, options
                   initHeartbeats := ← IO.getNumHeartbeats }
  try return shortened 1500 (← action.toIO context { env }).1
  catch _ => return "(too large to show)"

/-- The first subterms that differ, and the application of which they are an argument. -/
partial def firstDifference (a b : Place) (argument : Option (Name × Nat)) :
    Place × Place × Option (Name × Nat) :=
  let into (x y : Expr) := firstDifference { a with term := x } { b with term := y }
  let below (m n : Name) (s t x y : Expr) :=
    if s != t then into s t argument
    else firstDifference ⟨x, (m, s) :: a.binders⟩ ⟨y, (n, t) :: b.binders⟩ argument
  match a.term, b.term with
  | .forallE m s x _, .forallE n t y _ | .lam m s x _, .lam n t y _ => below m n s t x y
  | .letE m s v x _, .letE n t w y _ => if v != w then into v w argument else below m n s t x y
  | .proj m i x, .proj n j y => if m == n && i == j then into x y argument else (a, b, argument)
  | x@(.app ..), y@(.app ..) =>
    let (xs, ys) := (x.getAppArgs, y.getAppArgs)
    if xs.size != ys.size then (a, b, argument)
    else if x.getAppFn != y.getAppFn then
      if xs == ys || x.getAppFn.constName? == y.getAppFn.constName? then
        into x.getAppFn y.getAppFn argument
      else (a, b, argument)
    else if x.isAppOf ``OfNat.ofNat && xs[1]? != ys[1]? then (a, b, argument)
    else match (xs.zip ys).findIdx? (fun (x, y) => x != y) with
      | some index => into xs[index]! ys[index]! (x.getAppFn.constName?.map (·, index))
      | none => (a, b, argument)
  | _, _ => (a, b, argument)

def binderAt : Expr → Nat → Option BinderInfo
  | .forallE _ _ _ info, 0 => info
  | .forallE _ _ body _, index + 1 => binderAt body index
  | _, _ => none

def isAuxiliary (start : String) (term : Expr) : Bool :=
  term.getAppFn.constName?.any fun | .str _ last => last.startsWith start | _ => false

structure Setting where
  /-- The library with its notation. -/
  env : Environment
  challenge : Challenge
  solution : Checked

/-- Both terms, in as much detail as it takes to tell them apart. -/
def sideBySide (setting : Setting) (a b : Place) (details : List (List Name)) : IO String := do
  let mut text := ""
  for flags in details do
    let x ← display setting.env setting.challenge.find a flags
    let y ← display setting.env setting.solution.find b flags
    text := if x == y then s!"\n  both read: {x}" else s!"\n  challenge: {x}\n  solution:  {y}"
    if x != y then break
  return text

def terms (setting : Setting) (expected found : Expr) : IO String := do
  let (a, b, argument) := firstDifference { term := expected } { term := found } none
  let isInstance := argument.any fun (head, index) =>
    ((setting.solution.env.find? head).bind (binderAt ·.type index)) == some .instImplicit
  let (x, y) := (a.term.getAppFn, b.term.getAppFn)
  let advice :=
    if isAuxiliary "match_" x && isAuxiliary "match_" y || isAuxiliary "_proof_" x then
      "Lean reuses the matcher or auxiliary proof of an earlier definition. Put your own \
        definitions after the challenge's."
    else if x.isSort && y.isSort || x.isConst && x.constName? == y.constName? && x != y then
      "The universe levels differ. Keep the challenge's, and their names."
    else if x.constName?.any isPrivateName then
      "A private name contains the name of its module, so only that module can declare it."
    else if isInstance then
      "A different instance is used. Declare or import no instance that applies to the \
        challenge's text. An unnamed instance may be named after its module."
    else "Keep the challenge's text, and do not shadow the names in it."
  let place := argument.elim "" fun (head, index) => s!", in argument {index + 1} of `{head}`"
  let closer := [[], [`pp.explicit], [`pp.explicit, `pp.universes, `pp.privateNames, `pp.proofs]]
  let closer := if isAuxiliary "match_" x then closer.drop 1 else closer
  let close ← sideBySide setting a b closer
  if a.term == expected then return s!"{close}\n{advice}"
  return s!"{← sideBySide setting { term := expected } { term := found } [[]]}\n\
    The first difference{place}:{close}\n{advice}"

def kindOf : Declaration → String
  | .axiomDecl d => if d.isUnsafe then "unsafe or partial" else "an axiom"
  | .thmDecl _ => "a theorem"
  | .defnDecl _ => "a definition"
  | .opaqueDecl _ => "opaque"
  | _ => "an inductive type"

def levelsOf : Declaration → List Name
  | .inductDecl levels .. => levels
  | other => (signatureOf other).elim [] (·.levelParams)

def partsOf (declaration : Declaration) : List Name :=
  declaration.getNames.filter (!· matches .str _ "rec")

/-- `expected` with what `found` has in the parts that fit, so that only the misfits differ. -/
partial def patched (solution : Checked) (expected found : Expr) : Expr :=
  if ((fills solution expected found).run' {}).run then found else
  let go := patched solution
  match expected, found with
  | .app a b, .app x y => .app (go a x) (go b y)
  | .lam n a b i, .lam _ x y _ => .lam n (go a x) (go b y) i
  | .forallE n a b i, .forallE _ x y _ => .forallE n (go a x) (go b y) i
  | .letE n a b c i, .letE _ x y z _ => .letE n (go a x) (go b y) (go c z) i
  | .proj n i a, .proj _ _ x => .proj n i (go a x)
  | _, _ => expected

def difference (setting : Setting) (name : Name) (expected found : Declaration) : IO String := do
  let both (what x y : String) := s!"`{name}` has {what} {y}, but in the challenge {x}."
  if kindOf expected != kindOf found then
    return s!"`{name}` is {kindOf found}, but in the challenge it is {kindOf expected}."
  if expected.getNames != found.getNames then
    return both "the types and constructors" (toString (partsOf expected)) (toString (partsOf found))
  let levels := if levelsOf expected == levelsOf found then "" else
    both "the universe parameters" (toString (levelsOf expected)) (toString (levelsOf found)) ++ "\n"
  let pairs := ((termsOf expected).map bare).zip ((termsOf found).map bare)
  let blanks := setting.challenge.blanks
  let pairs := if blanks then pairs.map fun (x, y) => (patched setting.solution x y, y) else pairs
  if let some index := pairs.findIdx? (fun (x, y) => x != y) then
    if index == 0 || levels.isEmpty then
      let part := if expected matches .inductDecl .. then s!"type of `{(partsOf expected)[index]!}`"
        else if index > 0 then s!"value of `{name}`"
        else if expected matches .thmDecl _ then s!"statement of `{name}`" else s!"type of `{name}`"
      return s!"{levels}The {part} is not the challenge's.\
        {← terms setting pairs[index]!.1 pairs[index]!.2}\
        {if blanks then " Only what is sorried may change." else ""}"
  if let (.defnDecl x, .defnDecl y, true) := (expected, found, levels.isEmpty) then
    let hint : ReducibilityHints → String
      | .opaque => "opaque" | .abbrev => "abbrev" | .regular height => s!"height {height}"
    if hint x.hints != hint y.hints then
      return both "the reducibility hint" (hint x.hints) (hint y.hints) ++ " Keep `def` and \
        `abbrev` as they are. A height also grows with that of a filled hole which it mentions."
  if !levels.isEmpty then return levels ++ "Keep their names and their order."
  return s!"`{name}` has other parameters, or another `mutual` block, than in the challenge."

def restsOn (target name : Name) : StateRefT Checked IO Bool :=
  return (← axiomsOf name).contains target

/-- The constants that lead from `name` to an axiom that it rests on. -/
partial def route (target name : Name) : StateRefT Checked IO (List Name) := do
  if name == target then return [name]
  let below := ((← get).find name).elim #[] uses
  let some next ← below.findM? (restsOn target) | return [name]
  return name :: (← route target next)

def illegal (setting : Setting) (roots axioms : Array Name) : StateRefT Checked IO String := do
  let mut lines := #[]
  for each in axioms.take 5 do
    let users ← roots.filterM (restsOn each)
    let routes ← (users.take 5).mapM fun user => return s!"\n  {chain (← route each user)}"
    let native := each.components.any (· == `_native) || each == ``Lean.ofReduceBool
    let what := if each == ``sorryAx then "A `sorry` is left:"
      else if native then s!"`{each}` trusts compiled code. Use `decide` or `decide +kernel`:"
      else s!"The axiom `{each}` is not permitted:"
    lines := lines.push (what ++ String.join routes.toList)
  if axioms != #[``sorryAx] then
    lines := lines.push s!"Permitted axioms: {setting.challenge.axioms.toList}"
  return "\n".intercalate lines.toList

def kernel (env : Environment) (declaration : Declaration) (exception : Kernel.Exception) :
    IO String := do
  let name := declaration.getNames.headD .anonymous
  let cause ← if exception matches .declTypeMismatch .. then
      pure "Its proof or value does not have the type that it claims."
    else (MessageData.withContext ⟨env, {}, {}, {}⟩ (exception.toMessageData {})).toString
  return s!"The kernel refuses `{name}`. {shortened 2000 cause}"

/-- The verdict's reason and detail. -/
def rejection (setting : Setting) : Rejection → IO (String × String)
  | .missing name => return ("missing_theorem", s!"The solution does not declare `{name}`.")
  | .reachesHole path => return ("statement_mismatch",
      s!"A statement that depends on a definition hole cannot be refuted: {chain path.reverse}")
  | .differs path expected found => do
    let name := path.headD .anonymous
    let text ← match found with
      | some found => difference setting name expected found
      | none => pure s!"The challenge has `{name}`, and the solution does not. Keep it."
    let reached := if path.length > 1 then s!"\nIt is reached by {chain path.reverse}" else ""
    return ("statement_mismatch", text ++ reached)
  | .illegal roots axioms =>
    return ("illegal_axiom", ← (illegal setting roots axioms).run' setting.solution)
  | .kernel declaration exception => do
    -- Older versions of `native_decide` ask the kernel to run code, which the checker does not have.
    if (uses declaration).contains ``Lean.ofReduceBool then
      return ("illegal_axiom", s!"{declaration.getNames} uses `Lean.ofReduceBool`, which trusts \
        compiled code. Use `decide` or `decide +kernel`.")
    let exhausted := exception matches .deepRecursion | .excessiveMemory | .deterministicTimeout
    return (if exhausted then "resource_limit" else "kernel_rejected",
      ← kernel setting.env declaration exception)

end Theorymill.Judge.Explain
