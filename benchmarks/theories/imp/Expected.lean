import Theory

open Imp

namespace Expected

theorem update_same : ∀ (σ : State) (x v : Nat), update σ x v x = v := by sorry

/-- Main. -/
theorem big_deterministic : ∀ (c : Com) (σ τ υ : State), Big c σ τ → Big c σ υ → τ = υ := by sorry

theorem skip_final : ∀ (c : Com) (σ τ : State), ¬ Small .skip σ c τ := by sorry

theorem smalls_trans : ∀ (c d e : Com) (σ τ υ : State), Smalls c σ d τ → Smalls d τ e υ → Smalls c σ e υ := by sorry

theorem smalls_seq : ∀ (c c' d : Com) (σ τ : State), Smalls c σ c' τ → Smalls (c ;; d) σ (c' ;; d) τ := by sorry

theorem small_big : ∀ (c d : Com) (σ τ υ : State), Small c σ d τ → Big d τ υ → Big c σ υ := by sorry

/-- Main. -/
theorem big_iff_smalls : ∀ (c : Com) (σ τ : State), Big c σ τ ↔ Smalls c σ .skip τ := by sorry

theorem loop_exit : ∀ (e : Exp) (c : Com) (σ τ : State), Big (.loop e c) σ τ → value τ e = 0 := by sorry

theorem skip_seq : ∀ (c : Com), Equiv (.skip ;; c) c := by sorry

theorem seq_assoc : ∀ (c d e : Com), Equiv ((c ;; d) ;; e) (c ;; d ;; e) := by sorry

end Expected
