import Theory

open Petri

namespace Expected

theorem run_deterministic : ∀ (n : Nat) (T : Type) (N : Net n T) (m m₁ m₂ : Marking n) (ts : List T), Run N m ts m₁ → Run N m ts m₂ → m₁ = m₂ := by sorry

theorem run_append : ∀ (n : Nat) (T : Type) (N : Net n T) (m m' : Marking n) (ts us : List T), Run N m (ts ++ us) m' ↔ ∃ k, Run N m ts k ∧ Run N k us m' := by sorry

theorem monotonicity : ∀ (n : Nat) (T : Type) (N : Net n T) (m m' k : Marking n) (ts : List T), Run N m ts m' → Run N (m ⊞ k) ts (m' ⊞ k) := by sorry

theorem diamond : ∀ (n : Nat) (T : Type) (N : Net n T) (m : Marking n) (t u : T), Independent N t u → Enabled N m t → Enabled N m u → ∃ m', Run N m [t, u] m' ∧ Run N m [u, t] m' := by sorry

/-- Main. -/
theorem marking_equation : ∀ (n : Nat) (T : Type) (N : Net n T) (m m' : Marking n) (ts : List T) (p : Fin n), Run N m ts m' → (m' p : Int) = m p + effect N ts p := by sorry

/-- Main. -/
theorem token_conservation : ∀ (n : Nat) (T : Type) (N : Net n T) (w : Fin n → Nat) (m m' : Marking n), Invariant N w → Reachable N m m' → weight w m' = weight w m := by sorry

theorem bounded_of_positive_invariant : ∀ (n : Nat) (T : Type) (N : Net n T) (w : Fin n → Nat) (m : Marking n), Invariant N w → (∀ p, 0 < w p) → Bounded N m := by sorry

theorem unbounded_of_self_covering : ∀ (n : Nat) (T : Type) (N : Net n T) (m m' : Marking n), Reachable N m m' → m ⊑ m' → m ≠ m' → ¬ Bounded N m := by sorry

theorem siphon_stays_empty : ∀ (n : Nat) (T : Type) (N : Net n T) (S : List (Fin n)) (m m' : Marking n), Siphon N S → Reachable N m m' → ¬ Marked S m → ¬ Marked S m' := by sorry

theorem trap_stays_marked : ∀ (n : Nat) (T : Type) (N : Net n T) (S : List (Fin n)) (m m' : Marking n), Trap N S → Reachable N m m' → Marked S m → Marked S m' := by sorry

end Expected
