/-! Leftist heaps: mergeable priority queues with a short right spine. -/

namespace LeftistHeap

inductive Heap where
  | leaf
  | node (l : Heap) (x : Nat) (r : Heap)
  deriving DecidableEq, Repr

def size : Heap → Nat
  | .leaf => 0
  | .node l _ r => size l + size r + 1

/-- The length of the right spine. -/
def rank : Heap → Nat
  | .leaf => 0
  | .node _ _ r => rank r + 1

def elems : Heap → List Nat
  | .leaf => []
  | .node l x r => x :: (elems l ++ elems r)

/-- Every key is at most the keys below it. -/
def Ordered : Heap → Prop
  | .leaf => True
  | .node l x r => (∀ y ∈ elems l, x ≤ y) ∧ (∀ y ∈ elems r, x ≤ y) ∧ Ordered l ∧ Ordered r

/-- No right child has a greater rank than its sibling. -/
def Leftist : Heap → Prop
  | .leaf => True
  | .node l _ r => rank r ≤ rank l ∧ Leftist l ∧ Leftist r

/-- A node with the child of smaller rank on the right. -/
def mkNode (a : Heap) (x : Nat) (b : Heap) : Heap :=
  if rank b ≤ rank a then .node a x b else .node b x a

def merge : Heap → Heap → Heap
  | .leaf, h => h
  | h, .leaf => h
  | .node a x b, .node c y d =>
    if x ≤ y then mkNode a x (merge b (.node c y d)) else mkNode c y (merge (.node a x b) d)

def push (x : Nat) (h : Heap) : Heap := merge (.node .leaf x .leaf) h

def findMin : Heap → Option Nat
  | .leaf => none
  | .node _ x _ => some x

def deleteMin : Heap → Heap
  | .leaf => .leaf
  | .node l _ r => merge l r

end LeftistHeap
