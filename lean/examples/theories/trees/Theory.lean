/-! Binary trees with labels at the nodes. -/

inductive BinTree (α : Type u) where
  | leaf
  | node (left : BinTree α) (label : α) (right : BinTree α)

namespace BinTree

variable {α : Type u} {β : Type v}

def mirror : BinTree α → BinTree α
  | leaf => leaf
  | node l x r => node r.mirror x l.mirror

def size : BinTree α → Nat
  | leaf => 0
  | node l _ r => l.size + r.size + 1

def height : BinTree α → Nat
  | leaf => 0
  | node l _ r => max l.height r.height + 1

def leaves : BinTree α → Nat
  | leaf => 1
  | node l _ r => l.leaves + r.leaves

def inorder : BinTree α → List α
  | leaf => []
  | node l x r => l.inorder ++ x :: r.inorder

def map (f : α → β) : BinTree α → BinTree β
  | leaf => leaf
  | node l x r => node (l.map f) (f x) (r.map f)

end BinTree
