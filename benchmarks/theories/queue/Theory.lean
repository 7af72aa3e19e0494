/-! First-in first-out queues as pairs of lists, and the lists that they stand for. -/

namespace Queues

/-- Elements leave from `front` and arrive at `back`, which is kept in reverse. -/
structure Queue where
  front : List Nat
  back : List Nat
  deriving DecidableEq, Repr

/-- The contents, oldest first. -/
def toList (q : Queue) : List Nat := q.front ++ q.back.reverse

def size (q : Queue) : Nat := q.front.length + q.back.length

/-- The front is empty only if the whole queue is. -/
def Invariant (q : Queue) : Prop := q.front = [] → q.back = []

def empty : Queue := ⟨[], []⟩

/-- Restore the invariant, by turning the back round when the front has run out. -/
def check : Queue → Queue
  | ⟨[], b⟩ => ⟨b.reverse, []⟩
  | q => q

def enqueue (x : Nat) (q : Queue) : Queue := check ⟨q.front, x :: q.back⟩

def peek (q : Queue) : Option Nat := q.front.head?

/-- Drop the oldest element, if there is one. -/
def dequeue (q : Queue) : Queue := check ⟨q.front.tail, q.back⟩

def enqueueAll : List Nat → Queue → Queue
  | [], q => q
  | x :: xs, q => enqueueAll xs (enqueue x q)

/-- Take out at most `n` elements, in the order in which they leave. -/
def drain : Nat → Queue → List Nat
  | 0, _ => []
  | n + 1, q =>
    match peek q with
    | none => []
    | some x => x :: drain n (dequeue q)

end Queues
