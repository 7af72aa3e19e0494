/-! Labelled transition systems: traces, simulation and bisimulation. -/

namespace Lts

structure System (S L : Type) where
  step : S → L → S → Prop

variable {S L : Type} (M : System S L)

inductive Path : S → List L → S → Prop where
  | nil {s} : Path s [] s
  | cons {s t u a w} : M.step s a t → Path t w u → Path s (a :: w) u

def Trace (s : S) (w : List L) : Prop := ∃ t, Path M s w t

def Simulation (R : S → S → Prop) : Prop :=
  ∀ s t a s', R s t → M.step s a s' → ∃ t', M.step t a t' ∧ R s' t'

def Similar (s t : S) : Prop := ∃ R, Simulation M R ∧ R s t

def Bisimilar (s t : S) : Prop := ∃ R, Simulation M R ∧ Simulation M (fun a b => R b a) ∧ R s t

def Deadlocked (s : S) : Prop := ∀ a t, ¬ M.step s a t

def Deterministic : Prop := ∀ s a t u, M.step s a t → M.step s a u → t = u

end Lts
