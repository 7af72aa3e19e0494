import Theory

open Lts

namespace Expected

theorem path_append : ∀ {S L : Type} (M : System S L) (s t u : S) (v w : List L), Path M s v t → Path M t w u → Path M s (v ++ w) u := by sorry

theorem trace_prefix : ∀ {S L : Type} (M : System S L) (s : S) (v w : List L), Trace M s (v ++ w) → Trace M s v := by sorry

theorem path_unique : ∀ {S L : Type} (M : System S L) (s t u : S) (w : List L), Deterministic M → Path M s w t → Path M s w u → t = u := by sorry

theorem similar_refl : ∀ {S L : Type} (M : System S L) (s : S), Similar M s s := by sorry

theorem similar_trans : ∀ {S L : Type} (M : System S L) (s t u : S), Similar M s t → Similar M t u → Similar M s u := by sorry

theorem bisimilar_symm : ∀ {S L : Type} (M : System S L) (s t : S), Bisimilar M s t → Bisimilar M t s := by sorry

/-- Main. -/
theorem bisimilar_trans : ∀ {S L : Type} (M : System S L) (s t u : S), Bisimilar M s t → Bisimilar M t u → Bisimilar M s u := by sorry

theorem similar_of_bisimilar : ∀ {S L : Type} (M : System S L) (s t : S), Bisimilar M s t → Similar M s t := by sorry

theorem similar_of_deadlocked : ∀ {S L : Type} (M : System S L) (s t : S), Deadlocked M s → Similar M s t := by sorry

/-- Main. -/
theorem trace_inclusion : ∀ {S L : Type} (M : System S L) (s t : S) (w : List L), Similar M s t → Trace M s w → Trace M t w := by sorry

end Expected
