/-! Arithmetic on binary numerals: a counter, a ripple-carry adder and a shift-and-add multiplier. -/

namespace BinaryArith

/-- A numeral, with the least significant bit first. -/
abbrev Bits := List Bool

def value : Bits → Nat
  | [] => 0
  | false :: xs => 2 * value xs
  | true :: xs => 2 * value xs + 1

/-- Add one. -/
def inc : Bits → Bits
  | [] => [true]
  | false :: xs => true :: xs
  | true :: xs => false :: inc xs

/-- Count up to `n`. -/
def encode : Nat → Bits
  | 0 => []
  | n + 1 => inc (encode n)

def add : Bits → Bits → Bits
  | [], ys => ys
  | xs, [] => xs
  | true :: xs, true :: ys => false :: inc (add xs ys)
  | x :: xs, y :: ys => (x || y) :: add xs ys

def mul : Bits → Bits → Bits
  | [], _ => []
  | false :: xs, ys => false :: mul xs ys
  | true :: xs, ys => add ys (false :: mul xs ys)

/-- The most significant bit, if there is one, is set. -/
inductive Canonical : Bits → Prop where
  | nil : Canonical []
  | one : Canonical [true]
  | cons (x : Bool) {y : Bool} {xs : Bits} : Canonical (y :: xs) → Canonical (x :: y :: xs)

end BinaryArith
