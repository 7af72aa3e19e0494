import Theory

open Armstrong

namespace Expected

theorem weakening : ∀ (F G : List Dep) (d : Dep), F ⊆ G → F ⊢ d → G ⊢ d := by sorry

theorem cut : ∀ (F : List Dep) (d e : Dep), F ⊢ d → d :: F ⊢ e → F ⊢ e := by sorry

theorem decomposition : ∀ (F : List Dep) (X Y Z : Attrs), F ⊢ X ↝ Y ++ Z → F ⊢ X ↝ Y := by sorry

theorem union : ∀ (F : List Dep) (X Y Z : Attrs), F ⊢ X ↝ Y → F ⊢ X ↝ Z → F ⊢ X ↝ Y ++ Z := by sorry

theorem pseudotransitivity : ∀ (F : List Dep) (X Y Z W : Attrs), F ⊢ X ↝ Y → F ⊢ Y ++ W ↝ Z → F ⊢ X ++ W ↝ Z := by sorry

theorem composition : ∀ (F : List Dep) (X Y Z W : Attrs), F ⊢ X ↝ Y → F ⊢ Z ↝ W → F ⊢ X ++ Z ↝ Y ++ W := by sorry

theorem trivial_of_nil : ∀ (X Y : Attrs), [] ⊢ X ↝ Y → Y ⊆ X := by sorry

theorem agree_append : ∀ (X Y : Attrs) (r s : Row), Agree (X ++ Y) r s ↔ Agree X r s ∧ Agree Y r s := by sorry

/-- Main. -/
theorem soundness : ∀ (F : List Dep) (d : Dep), F ⊢ d → F ⊨ d := by sorry

/-- Main. -/
theorem completeness : ∀ (F : List Dep) (d : Dep), F ⊨ d → F ⊢ d := by sorry

end Expected
