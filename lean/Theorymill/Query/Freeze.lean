import Theorymill.Known
import Theorymill.Plain
import Theorymill.Query

/-! Reads a conjecture as one closed proposition, and gives the form in which it is compared. -/

open Lean Elab Meta

namespace Theorymill.Freeze

/-- Variables and universe levels, in the order in which they were first met. -/
private abbrev Numbering := StateRefT (Array Name) MetaM

private def number (name : Name) : Numbering (Nat × Bool) := modifyGet fun met =>
  match met.findIdx? (· == name) with
  | some index => ((index, false), met)
  | none => ((met.size, true), met.push name)

private def spellLevel : Level → Numbering String
  | .succ level => return s!"{← spellLevel level}+"
  | .max a b | .imax a b => return s!"m({← spellLevel a},{← spellLevel b})"
  | .param name => return s!"u{(← number name).1}"
  | _ => pure "0"

private partial def spell : Expr → Numbering String
  | term@(.fvar id) => do
    let (index, isNew) ← number id.name
    if isNew then return s!"(x{index}:{← spell (← inferType term)})" else return s!"x{index}"
  | .app f a => return s!"({← spell f} {← spell a})"
  | .lam _ type body _ => return s!"(λ{← spell type},{← spell body})"
  | .forallE _ type body _ => return s!"(∀{← spell type},{← spell body})"
  | .letE _ _ value body _ => spell (body.instantiate1 value)
  | .mdata _ term => spell term
  | .proj _ index term => return s!"{← spell term}.{index}"
  | .sort level => return s!"Sort {← spellLevel level.normalize}"
  | .const name _ => pure name.toString
  | term => pure (toString term)

private def orders : List Expr → List (List Expr)
  | [] => [[]]
  | first :: rest => (orders rest).flatMap fun order =>
    (List.range (order.length + 1)).map (order.insertIdx · first)

/-- The least spelling over the orders of hypotheses and the directions of equations. -/
private def canonical (statement : Expr) : MetaM String :=
  forallTelescope statement fun bound conclusion => do
    let (hypotheses, variables) := (← bound.toList.mapM fun x => return (x, ← isProof x)).partition (·.2)
    let hypotheses ← hypotheses.mapM (inferType ·.1)
    let directions (part : Expr) := part :: (Known.mirrored part).toList
    let variants := if hypotheses.length > 3 then [conclusion :: hypotheses] else
      (orders hypotheses).flatMap fun order => (conclusion :: order).foldr (init := [[]])
        fun part rests => (directions part).flatMap fun first => rests.map (first :: ·)
    let spellings ← variants.mapM fun parts => StateRefT'.run' (s := #[]) do
      let spelt ← parts.mapM spell
      let unused ← variables.filterM fun (x, _) => return !(← get).contains x.fvarId!.name
      return " ← ".intercalate (spelt ++ (← unused.mapM (spell ·.1)))
    return spellings.foldl (init := spellings.head!) fun a b => if b < a then b else a

private def textOf (stx : Syntax) : String :=
  ((stx.getSubstring? (withLeading := false) (withTrailing := false)).map (·.toString)).getD ""

/-- `∀ (a : G), p a` is written `(a : G) : p a` after a theorem's name. -/
private partial def signatureOf (term : Syntax) : String :=
  let isBracketed (binder : Syntax) := binder.getKind != identKind && !binder.isOfKind ``Parser.Term.hole
  if term.isOfKind ``Parser.Term.forall && term[1].getArgs.all isBracketed && term[2].isNone then
    s!"{textOf term[1]} {signatureOf term[4]}"
  else if term.isOfKind ``Parser.Term.forall && !term[1].getArgs.any isBracketed && !term[2].isNone
  then s!"({textOf term[1]} {textOf term[2]}) {signatureOf term[4]}"
  else s!":\n    {textOf term}"

/-- Whether a variable belongs to the setting that many theorems share: a type, a relation, an
instance, or a structure with laws or types among its fields. -/
private def isSetting (x : Expr) : MetaM Bool := do
  if (← x.fvarId!.getBinderInfo).isInstImplicit then return true
  let type ← inferType x
  if type.getForallBody.isSort then return true
  let .const name levels := type.getAppFn | return false
  if !isStructure (← getEnv) name || [``Fin, ``Subtype].contains name || (← isProp type) then
    return false
  let constructor := mkConst (getStructureCtor (← getEnv) name).name levels
  forallTelescope (← inferType (mkAppN constructor type.getAppArgs)) fun fields _ =>
    fields.anyM fun field => isProof field <||> isTypeFormer field

/-- The leading binders of `term` that a `variable` command could state, as they are written. -/
private def settingOf (term : Syntax) (statement : Expr) : MetaM String :=
  forallTelescope statement fun bound _ => do
    unless term.isOfKind ``Parser.Term.forall do return ""
    let mut (taken, rest) := (#[], bound.toList)
    for binder in term[1].getArgs do
      if binder.isIdent || binder.isOfKind ``Parser.Term.hole then break
      let count := if binder.isOfKind ``Parser.Term.instBinder then 1 else binder[1].getNumArgs
      unless ← (rest.take count).allM isSetting do break
      (taken, rest) := (taken.push binder, rest.drop count)
    return textOf (mkNullNode taken)

/-- The functions and relations that `terms` mention, other than those that come with Lean. -/
private def subjectsOf (terms : List Expr) : MetaM (List Name) := do
  let env ← getEnv
  (terms.flatMap (·.getUsedConstants.toList)).eraseDups.filterM fun name => do
    let module := (env.getModuleIdxFor? name).map (env.header.moduleNames[·.toNat]!.getRoot)
    let info ← getConstInfo name
    if module.any [`Init, `Std, `Lean].contains || isAuxRecursor env name then return false
    match info with
    | .inductInfo _ => return info.type.getForallBody.isProp
    | .defnInfo _ | .opaqueInfo _ | .axiomInfo _ => return !(← isProp info.type)
    | _ => return false

/-- `found`, with what their definitions and rules lead to, as far as `fuel` goes. -/
private def reachOf (found fresh : List Name) : (fuel : Nat) → MetaM (List Name)
  | 0 => pure found
  | fuel + 1 => do
    let name :: waiting := fresh | return found
    let terms ← match ← getConstInfo name with
      | .inductInfo info => info.ctors.mapM fun rule => return (← getConstInfo rule).type
      | info => pure info.value?.toList
    let new := (← subjectsOf terms).filter (!found.contains ·)
    reachOf (found ++ new) (waiting ++ new) fuel

private def parse (category : Name) (text : String) : Command.CommandElabM Syntax := do
  match Parser.runParserCategory (← getEnv) category text "statement" with
  | .ok stx => pure stx
  | .error message => throwError "It is not one Lean term: {message}"

def freeze : Query := fun source arguments => do
  let term ← parse `term (← argument String arguments "term")
  if let some (_, reason) := Plain.refuseTerm term then throwError reason
  let signature := signatureOf term
  let before ← getEnv
  let name := (← getCurrNamespace) ++ `frozen_conjecture
  Command.elabCommand (← parse `command
    s!"set_option autoImplicit false in theorem frozen_conjecture {signature} := sorry")
  if (← get).messages.hasErrors then return .null
  let some info := (← getEnv).find? name | throwError "It is not a proposition."
  if info.type.hasSorry then throwError "The statement contains `sorry`."
  Command.liftTermElabM do
    let own := (newConstants source.start.env before).filterMap fun
      | .defnInfo definition => some definition.value.hash
      | _ => none
    -- Lean names the auxiliaries of a `match` after the theorem; they mean the same in any other.
    let statement ← deltaExpand info.type (name.isPrefixOf ·)
    let canonical ← canonical statement
    let restates ← withEnv before (Known.restated statement)
    let subjects ← subjectsOf [statement]
    let names (found : List Name) := toJson ((found.filter (!·.isInternalDetail)).map toString)
    return Json.mkObj [("signature", signature), ("restates", toJson restates),
      ("setting", ← settingOf term info.type), ("subjects", names subjects),
      ("reach", names (← reachOf subjects subjects 60)),
      ("canonical", s!"{canonical}{own.qsort (· < ·)}")]

def queries : List (String × Query) := [("freeze", freeze)]

end Theorymill.Freeze
