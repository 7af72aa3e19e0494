/-! Binary search trees over the natural numbers. -/

namespace Search

inductive Tree where
  | leaf
  | node (l : Tree) (key : Nat) (r : Tree)

def add (x : Nat) : Tree → Tree
  | .leaf => .node .leaf x .leaf
  | .node l k r =>
    if x < k then .node (add x l) k r else if k < x then .node l k (add x r) else .node l k r

/-- Look for `x` along one path. -/
def find (x : Nat) : Tree → Bool
  | .leaf => false
  | .node l k r => if x < k then find x l else if k < x then find x r else true

/-- `x` is somewhere in the tree. -/
def Has (x : Nat) : Tree → Prop
  | .leaf => False
  | .node l k r => Has x l ∨ x = k ∨ Has x r

inductive Ordered : Tree → Prop where
  | leaf : Ordered .leaf
  | node {l k r} : Ordered l → Ordered r → (∀ x, Has x l → x < k) → (∀ x, Has x r → k < x) →
      Ordered (.node l k r)

def keys : Tree → List Nat
  | .leaf => []
  | .node l k r => keys l ++ k :: keys r

def size : Tree → Nat
  | .leaf => 0
  | .node l _ r => size l + size r + 1

def build : List Nat → Tree
  | [] => .leaf
  | x :: xs => add x (build xs)

end Search
