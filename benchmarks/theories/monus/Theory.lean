/-! Counting numbers with their order, truncated subtraction and maximum. -/

namespace Counting

inductive Num where
  | z
  | s (n : Num)

open Num

def plus : Num → Num → Num
  | z, n => n
  | s m, n => s (plus m n)

def monus : Num → Num → Num
  | m, z => m
  | z, s _ => z
  | s m, s n => monus m n

def larger : Num → Num → Num
  | z, n => n
  | m, z => m
  | s m, s n => s (larger m n)

def atMost : Num → Num → Bool
  | z, _ => true
  | s _, z => false
  | s m, s n => atMost m n

end Counting
