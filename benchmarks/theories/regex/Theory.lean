/-! Regular expressions, and matching by Brzozowski's derivatives. -/

namespace Regex

inductive Re where
  | none | eps
  | char (c : Nat)
  | alt (r s : Re)
  | cat (r s : Re)
  | star (r : Re)

inductive Matches : Re → List Nat → Prop where
  | eps : Matches .eps []
  | char (c) : Matches (.char c) [c]
  | left {r s w} : Matches r w → Matches (.alt r s) w
  | right {r s w} : Matches s w → Matches (.alt r s) w
  | cat {r s u v} : Matches r u → Matches s v → Matches (.cat r s) (u ++ v)
  | nil {r} : Matches (.star r) []
  | more {r u v} : Matches r u → Matches (.star r) v → Matches (.star r) (u ++ v)

def nullable : Re → Bool
  | .none | .char _ => false
  | .eps | .star _ => true
  | .alt r s => nullable r || nullable s
  | .cat r s => nullable r && nullable s

def deriv (c : Nat) : Re → Re
  | .none | .eps => .none
  | .char d => if c = d then .eps else .none
  | .alt r s => .alt (deriv c r) (deriv c s)
  | .cat r s => if nullable r then .alt (.cat (deriv c r) s) (deriv c s) else .cat (deriv c r) s
  | .star r => .cat (deriv c r) (.star r)

def accepts (r : Re) : List Nat → Bool
  | [] => nullable r
  | c :: w => accepts (deriv c r) w

def rev : Re → Re
  | .alt r s => .alt (rev r) (rev s)
  | .cat r s => .cat (rev s) (rev r)
  | .star r => .star (rev r)
  | r => r

end Regex
