import Theory

open Automata

namespace Expected

theorem run_append : ∀ {α σ : Type} (M : DFA α σ) (s : σ) (u v : List α), run M s (u ++ v) = run M (run M s u) v := by sorry

theorem accepts_compl : ∀ {α σ : Type} (M : DFA α σ) (w : List α), Accepts (compl M) w ↔ ¬ Accepts M w := by sorry

theorem run_product : ∀ {α σ τ : Type} (M : DFA α σ) (N : DFA α τ) (s : σ) (t : τ) (w : List α), run (product M N) (s, t) w = (run M s w, run N t w) := by sorry

/-- Main. -/
theorem accepts_product : ∀ {α σ τ : Type} (M : DFA α σ) (N : DFA α τ) (w : List α), Accepts (product M N) w ↔ Accepts M w ∧ Accepts N w := by sorry

theorem indistinguishable_run : ∀ {α σ : Type} (M : DFA α σ) (s t : σ) (w : List α), Indistinguishable M s t → Indistinguishable M (run M s w) (run M t w) := by sorry

theorem path_append : ∀ {α σ : Type} (N : NFA α σ) (s t r : σ) (u v : List α), Path N s u t → Path N t v r → Path N s (u ++ v) r := by sorry

theorem path_reverse : ∀ {α σ : Type} (N : NFA α σ) (s t : σ) (w : List α), Path N s w t → Path (reverse N) t w.reverse s := by sorry

theorem accepts_reverse : ∀ {α σ : Type} (N : NFA α σ) (w : List α), NAccepts (reverse N) w.reverse ↔ NAccepts N w := by sorry

theorem run_determinise : ∀ {α σ : Type} (N : NFA α σ) (S : σ → Prop) (w : List α) (t : σ), run (determinise N) S w t ↔ ∃ s, S s ∧ Path N s w t := by sorry

/-- Main. -/
theorem determinise_correct : ∀ {α σ : Type} (N : NFA α σ) (w : List α), Accepts (determinise N) w ↔ NAccepts N w := by sorry

end Expected
