/-! Edit distance: the Wagner–Fischer recurrence, specified by edit scripts and by alignments. -/

namespace Levenshtein

variable {α : Type}

/-- One insertion, deletion or substitution, anywhere in a word. -/
inductive Edit : List α → List α → Prop where
  | insert {a xs} : Edit xs (a :: xs)
  | delete {a xs} : Edit (a :: xs) xs
  | replace {a b xs} : Edit (a :: xs) (b :: xs)
  | skip {a xs ys} : Edit xs ys → Edit (a :: xs) (a :: ys)

scoped infix:50 " ↝ " => Edit

/-- A sequence of exactly `n` edits. -/
inductive Script : Nat → List α → List α → Prop where
  | done {xs} : Script 0 xs xs
  | step {n xs ys zs} : xs ↝ ys → Script n ys zs → Script (n + 1) xs zs

variable [DecidableEq α]

def cost (a b : α) : Nat := if a = b then 0 else 1

/-- An alignment of two words, indexed by its number of gaps and mismatches. -/
inductive Aligned : Nat → List α → List α → Prop where
  | nil : Aligned 0 [] []
  | left {n a xs ys} : Aligned n xs ys → Aligned (n + 1) (a :: xs) ys
  | right {n b xs ys} : Aligned n xs ys → Aligned (n + 1) xs (b :: ys)
  | both {n a b xs ys} : Aligned n xs ys → Aligned (n + cost a b) (a :: xs) (b :: ys)

def dist : List α → List α → Nat
  | [], ys => ys.length
  | xs, [] => xs.length
  | a :: xs, b :: ys =>
    min (dist xs ys + cost a b) (min (dist xs (b :: ys)) (dist (a :: xs) ys) + 1)
termination_by xs ys => xs.length + ys.length

/-- The number of positions at which both words have a letter and the letters differ. -/
def hamming : List α → List α → Nat
  | a :: xs, b :: ys => cost a b + hamming xs ys
  | _, _ => 0

end Levenshtein
