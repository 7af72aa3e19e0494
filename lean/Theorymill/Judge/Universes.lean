import Lean

/-! Guesses the universe levels at which a disproof speaks. The core checks the guess. -/

open Lean

namespace Theorymill.Judge

private partial def levelPairs (a b : Expr) : List (Level × Level) :=
  if !a.hasLevelParam then [] else
  match a.consumeMData, b.consumeMData with
  | .sort u, .sort v => [(u, v)]
  | .const _ us, .const _ vs => us.zip vs
  | .app a x, .app b y | .lam _ a x _, .lam _ b y _ | .forallE _ a x _, .forallE _ b y _ =>
    levelPairs a b ++ levelPairs x y
  | .letE _ a v x _, .letE _ b w y _ => levelPairs a b ++ levelPairs v w ++ levelPairs x y
  | .proj _ _ a, .proj _ _ b => levelPairs a b
  | _, _ => []

private def solve (wanted : Name) (underMax : Bool) : Level → Level → Option Level
  | .param name, found => if name == wanted then found else none
  | .succ a, found => found.normalize.dec.bind (solve wanted underMax a)
  | .max a b, found | .imax a b, found =>
    if underMax then solve wanted underMax a found <|> solve wanted underMax b found else none
  | _, _ => none

def guessUniverses (statement : ConstantVal) (negation : Expr) : List Level :=
  let claim := match negation.consumeMData with
    | .app _ claim | .forallE _ claim _ _ => claim
    | other => other
  let pairs := levelPairs statement.type claim
  statement.levelParams.map fun name =>
    let within (underMax : Bool) := pairs.findSome? fun (a, b) => solve name underMax a b
    (within false <|> within true).getD .zero

end Theorymill.Judge
