/-! Leftist heaps: priority queues that merge along their short right spines. -/

namespace LeftistHeaps

inductive Heap where
  | leaf
  | node (left : Heap) (key : Nat) (right : Heap)
  deriving DecidableEq, Repr

def size : Heap → Nat
  | .leaf => 0
  | .node l _ r => size l + size r + 1

/-- The length of the right spine. -/
def rank : Heap → Nat
  | .leaf => 0
  | .node _ _ r => rank r + 1

def keys : Heap → List Nat
  | .leaf => []
  | .node l x r => x :: (keys l ++ keys r)

/-- No key is smaller than its parent. -/
inductive Ordered : Heap → Prop where
  | leaf : Ordered .leaf
  | node {l x r} : (∀ y ∈ keys l, x ≤ y) → (∀ y ∈ keys r, x ≤ y) →
      Ordered l → Ordered r → Ordered (.node l x r)

inductive Leftist : Heap → Prop where
  | leaf : Leftist .leaf
  | node {l x r} : rank r ≤ rank l → Leftist l → Leftist r → Leftist (.node l x r)

/-- A node with the child of greater rank on the left. -/
def link (a : Heap) (x : Nat) (b : Heap) : Heap :=
  if rank b ≤ rank a then .node a x b else .node b x a

def merge : Heap → Heap → Heap
  | .leaf, h => h
  | h, .leaf => h
  | .node l x r, .node l' y r' =>
    if x ≤ y then link l x (merge r (.node l' y r'))
    else link l' y (merge (.node l x r) r')
termination_by a b => sizeOf a + sizeOf b

def push (x : Nat) (h : Heap) : Heap := merge (.node .leaf x .leaf) h

def findMin : Heap → Option Nat
  | .leaf => none
  | .node _ x _ => some x

def deleteMin : Heap → Heap
  | .leaf => .leaf
  | .node l _ r => merge l r

end LeftistHeaps
