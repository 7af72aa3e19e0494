/-! Deterministic and nondeterministic automata: complement, product and the subset construction. -/

namespace Automata

/-- A deterministic automaton with letters `α` and states `σ`. -/
structure DFA (α σ : Type) where
  start : σ
  step : σ → α → σ
  final : σ → Prop

structure NFA (α σ : Type) where
  start : σ → Prop
  step : σ → α → σ → Prop
  final : σ → Prop

variable {α σ τ : Type}

/-- The state reached by reading a word. -/
def run (M : DFA α σ) (s : σ) : List α → σ
  | [] => s
  | a :: w => run M (M.step s a) w

def Accepts (M : DFA α σ) (w : List α) : Prop := M.final (run M M.start w)

/-- No word tells the two states apart. -/
def Indistinguishable (M : DFA α σ) (s t : σ) : Prop :=
  ∀ w, M.final (run M s w) ↔ M.final (run M t w)

def compl (M : DFA α σ) : DFA α σ := { M with final := fun s => ¬ M.final s }

/-- Run two automata side by side. -/
def product (M : DFA α σ) (N : DFA α τ) : DFA α (σ × τ) where
  start := (M.start, N.start)
  step p a := (M.step p.1 a, N.step p.2 a)
  final p := M.final p.1 ∧ N.final p.2

/-- The word can lead from the first state to the second. -/
inductive Path (N : NFA α σ) : σ → List α → σ → Prop where
  | nil (s) : Path N s [] s
  | cons {s t u a w} : N.step s a t → Path N t w u → Path N s (a :: w) u

def NAccepts (N : NFA α σ) (w : List α) : Prop := ∃ s t, N.start s ∧ Path N s w t ∧ N.final t

/-- Turn every transition round. -/
def reverse (N : NFA α σ) : NFA α σ where
  start := N.final
  step s a t := N.step t a s
  final := N.start

/-- The subset construction. -/
def determinise (N : NFA α σ) : DFA α (σ → Prop) where
  start := N.start
  step S a := fun t => ∃ s, S s ∧ N.step s a t
  final S := ∃ s, S s ∧ N.final s

end Automata
