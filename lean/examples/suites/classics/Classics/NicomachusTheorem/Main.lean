namespace NicomachusTheorem

/-- The sum `f 1 + f 2 + ⋯ + f n`. -/
def sum (f : Nat → Nat) : Nat → Nat
  | 0 => 0
  | n + 1 => sum f n + f (n + 1)

/-- The sum of the first `n` cubes is the square of the sum of the first `n` numbers. -/
theorem MainTheorem (n : Nat) : sum (fun k => k ^ 3) n = sum (fun k => k) n ^ 2 := by
  sorry

end NicomachusTheorem
