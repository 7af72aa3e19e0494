import Theorymill.Judge.Core.Replay

/-! Whether a term is the challenge's with its blanks filled.

A challenge whose definitions have sorries comes with a blank for each of them, and one for each
proof, since which proof stands there changes no meaning. The kernel has checked the solution, so
what fills a blank has the type that the terms around it ask for. -/

open Lean

namespace Theorymill.Judge

/-- It lacks a universe level, so it is in nothing that the kernel has accepted. -/
@[match_pattern] def proofBlank : Expr := .const ``sorryAx []

/-- Blanks with the same positive `label` are copies of one `sorry`, under the same binders. -/
@[match_pattern] def dataBlank (label : Nat) : Expr := .app proofBlank (.lit (.natVal label))

def hasDataBlank (term : Expr) : Bool := (term.find? (· matches dataBlank _)).isSome

partial def fills (solution : Checked) (expected found : Expr) :
    StateM (Std.HashMap Nat Expr) Bool := do
  if expected == found then return true
  let go := fills solution
  match expected, found with
  | proofBlank, _ | dataBlank 0, _ => return true
  | dataBlank label, _ => modifyGet fun seen =>
    (seen.getD label found == found, seen.insert label found)
  | .app a b, .app x y | .lam _ a b _, .lam _ x y _ | .forallE _ a b _, .forallE _ x y _ =>
    go a x <&&> go b y
  | .letE _ a b c _, .letE _ x y z _ => go a x <&&> go b y <&&> go c z
  | .proj s i a, .proj t j x => pure (s == t && i == j) <&&> go a x
  -- A filled proof renumbers the matchers, so the challenge has their values in their place.
  | _, .const name levels =>
    let some (.defnInfo info) := solution.env.find? name | return false
    go expected (info.value.instantiateLevelParams info.levelParams levels)
  | _, _ => return false

def equationOf (definition : Name) : Name := definition.str "eq_def"

/-- `fun xs => body`, if the solution proves `∀ xs, f xs = body`. A blank that is filled with a
recursive call gives `f` a value of another shape, and only this equation shows what was written. -/
def unfolding (solution : Checked) (f : DefinitionVal) : Option Expr := do
  let .thmInfo equation ← solution.env.find? (equationOf f.name) | none
  guard (equation.levelParams == f.levelParams)
  let rec body (call : Expr) : Expr → Option Expr
    | .forallE x type rest info =>
      (body (.app (call.liftLooseBVars 0 1) (.bvar 0)) rest).map (.lam x type · info)
    | statement => statement.eq?.bind fun (_, left, right) => if left == call then right else none
  body (.const f.name (f.levelParams.map .param)) equation.type

end Theorymill.Judge
