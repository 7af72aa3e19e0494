import Theorymill.Frontend

/-! What may stand in a file that users open outside any sandbox: declarations that run no code
and do not change how later statements read. Soundness does not rest on this; the kernel sees
every declaration. -/

open Lean Elab

namespace Theorymill.Plain

private def commands : List Name := [
  ``Parser.Command.declaration, ``Parser.Command.mutual, ``Parser.Command.moduleDoc,
  ``Parser.Command.namespace, ``Parser.Command.section, ``Parser.Command.end,
  ``Parser.Command.open, ``Parser.Command.variable, ``Parser.Command.universe,
  ``Parser.Command.include, ``Parser.Command.omit, ``Parser.Command.set_option,
  ``Parser.Command.attribute, ``Parser.Command.eoi, `lemma, `Batteries.Tactic.Lemma.lemma,
  `Batteries.Tactic.Alias.alias, `Batteries.Tactic.Alias.aliasLR]

private def runsCode : List String := [
  "run_tac", "run_conv", "by_elab", "eval%", "unsafe", "partial", "meta", "include_str",
  "native_decide", "bv_decide", "bv_decide?", "bv_check", "polyrith"]

/-- These tell a tactic of a lemma, or derive lemmas. Those that register code, such as `norm_num`
and `positivity`, are not among them. -/
private def attributes : List String := [
  "simp", "grind", "grind!", "ext", "inline", "refl", "symm", "trans", "congr", "norm_cast",
  "push_cast", "push", "gcongr", "mono", "simps", "simps!", "to_additive", "to_dual", "fun_prop",
  "aesop", "continuity", "measurability", "bound", "nontriviality", "reassoc", "mk_iff", "defeq",
  "induction_eliminator", "cases_eliminator", "deprecated", "nolint", "inherit_doc"]

/-- Given to an earlier constant, these would change how statements about it read. -/
private def declarationAttributes : List String := [
  "reducible", "irreducible", "elab_as_elim", "match_pattern", "expose", "no_expose"]

private def options : List Name := [
  `maxHeartbeats, `maxRecDepth, `synthInstance, `linter, `exponentiation, `autoImplicit,
  `relaxedAutoImplicit]

private def wordOf : Syntax → Option String
  | .atom _ word => some word
  | .ident _ _ name _ => some name.toString
  | _ => none

private def firstWord (stx : Syntax) : String :=
  ((stx.find? (wordOf · |>.isSome)).bind wordOf).getD ""

private def unless? (permitted : List String) (word : String) : Option String :=
  if permitted.contains word then none else some s!"the attribute `{word}` is not permitted"

/-- The `unsafe` of an Aesop rule only says that the search may take the rule back. -/
private def isAesopPhase (stx : Syntax) : Bool :=
  stx.getKind.getRoot == `Aesop && stx.getNumArgs == 1 && stx[0].isToken "unsafe"

private def objection (stx : Syntax) : Option String :=
  match stx with
  | .atom _ word =>
    let isCommand := word.startsWith "#" && word.length > 3
    if runsCode.contains word || isCommand then some s!"`{word}` can run code" else none
  | .ident _ _ name _ =>
    -- A tactic can be assembled as data and handed to `autoParam`; `+native` is a tactic's flag.
    if name.components.contains `autoParam || name == `native then some s!"`{name}` can run code"
    else none
  | .node _ kind arguments =>
    if kind == ``Parser.Term.attrInstance then
      unless? (attributes ++ declarationAttributes) (firstWord stx[1])
    else if kind == ``Parser.Command.axiom then some "it declares an axiom"
    else if (arguments[0]?.any (·.isToken "set_option")) && !options.contains stx[1].getId.getRoot
    then some s!"the option `{stx[1].getId}` is not permitted"
    else none
  | .missing => none

private partial def firstObjection (stx : Syntax) : Option (Syntax × String) :=
  if stx.isOfKind ``Parser.Command.docComment || stx.isOfKind ``Parser.Command.moduleDoc
    || isAesopPhase stx then none
  else (objection stx).map (stx, ·) <|> stx.getArgs.findSome? firstObjection

private def explain (found : Option (Syntax × String)) : Option (Syntax × String) :=
  found.map fun (part, why) => (part, s!"Only plain declarations are allowed here: {why}.")

/-- The part of a term that may not be elaborated, and why. -/
def refuseTerm (stx : Syntax) : Option (Syntax × String) := explain (firstObjection stx)

private partial def foreignCommand (stx : Syntax) : Option (Syntax × String) :=
  if stx.isOfKind ``Parser.Command.in then foreignCommand stx[0] <|> foreignCommand stx[2]
  else if stx.isOfKind ``Parser.Command.mutual then stx[1].getArgs.findSome? foreignCommand
  else if stx.isOfKind choiceKind then stx.getArgs.findSome? foreignCommand
  else if stx.isOfKind ``Parser.Command.attribute then
    stx[2].getSepArgs.findSome? fun each => (unless? attributes (firstWord each[1])).map (each, ·)
  else if commands.contains stx.getKind then none
  else some (stx, s!"`{firstWord stx}` is not one")

/-- The part of a command that may not be elaborated, and why. -/
def refuse (stx : Syntax) : Option (Syntax × String) :=
  explain (foreignCommand stx <|> firstObjection stx)

private def sameScope (before after : Command.State) : Bool :=
  let (a, b) := (before.scopes.head!, after.scopes.head!)
  before.scopes.length == after.scopes.length && a.currNamespace == b.currNamespace
    && a.openDecls == b.openDecls && a.varDecls.size == b.varDecls.size
    && a.levelNames == b.levelNames && a.isNoncomputable == b.isNoncomputable
    && toString a.opts == toString b.opts

/-- The non-proof that the short name of `name` meant before `name` was declared. -/
private def hiddenBy (before : Command.State) (name : Name) : Option Name :=
  let scope := before.scopes.head!
  let meanings := ResolveName.resolveGlobalName before.env scope.opts scope.currNamespace
    scope.openDecls ((privateToUserName name).replacePrefix scope.currNamespace .anonymous)
  meanings.findSome? fun (old, fields) =>
    let isData := (before.env.find? old).any fun info => !(info matches .thmInfo _)
    if fields.isEmpty && isData && old != name then some old else none

/-- Whether values of this type can act on the world. Aesop runs a rule that is such a value. -/
private def hasEffects (env : Environment) (type : Expr) : Bool := Id.run do
  let mut (pending, seen) := (type.getUsedConstants.toList, NameSet.empty)
  while true do
    let name :: rest := pending | break
    pending := rest
    if seen.contains name then continue
    if [`EIO, `BaseIO, `EST, `ST, `IO.RealWorld].contains name then return true
    seen := seen.insert name
    if let some (.defnInfo info) := env.find? name then
      if info.type.getForallBody.isSort && !info.type.getForallBody.isProp then
        pending := info.value.getUsedConstants.toList ++ pending
  return false

/-- How text that led from `before` to `after` would change the reading of what follows it. -/
def lingering (before after : Command.State) : Option String := Id.run do
  unless sameScope before after do
    return some "`open`, `variable`, `universe` and `set_option` may not outlast the text, and \
      each namespace must be closed. Use `… in`, or a `section … end`."
  for info in newConstants before.env after.env do
    if let some old := hiddenBy before info.name then
      return some s!"`{info.name}` would hide `{old}`. Choose another name."
    if info matches .defnInfo _ | .opaqueInfo _ then
      if hasEffects after.env info.type then
        return some s!"`{info.name}` is a program with effects, which a tactic could run."
    let goal := info.type.getForallBody
    let harmless := info matches .thmInfo _
      || [``Decidable, ``DecidableEq, ``DecidablePred, ``DecidableRel].any goal.isAppOf
      || goal.getUsedConstants.any (!before.env.contains ·)
    if Meta.isInstanceCore after.env info.name && !harmless then
      return some s!"The instance `{info.name}` would change how later statements read. \
        Make it a `def`, and bring it in with `letI` where it is needed."
  return none

end Theorymill.Plain
