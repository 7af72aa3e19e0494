import Theory

open Actions

namespace Expected

theorem inv_op : ∀ (G : Grp) (g : G.carrier), G.op (G.inv g) g = G.unit := by sorry

theorem inv_inv : ∀ (G : Grp) (g : G.carrier), G.inv (G.inv g) = g := by sorry

theorem inv_act_act : ∀ (G : Grp) (A : Action G) (g : G.carrier) (p : A.Point), A.act (G.inv g) (A.act g p) = p := by sorry

theorem act_inv_act : ∀ (G : Grp) (A : Action G) (g : G.carrier) (p : A.Point), A.act g (A.act (G.inv g) p) = p := by sorry

theorem act_injective : ∀ (G : Grp) (A : Action G) (g : G.carrier) (p q : A.Point), A.act g p = A.act g q → p = q := by sorry

theorem act_eq_iff : ∀ (G : Grp) (A : Action G) (g : G.carrier) (p q : A.Point), A.act g p = q ↔ p = A.act (G.inv g) q := by sorry

theorem unit_fixes : ∀ (G : Grp) (A : Action G) (p : A.Point), A.Fixes G.unit p := by sorry

theorem op_fixes : ∀ (G : Grp) (A : Action G) (g h : G.carrier) (p : A.Point), A.Fixes g p → A.Fixes h p → A.Fixes (G.op g h) p := by sorry

theorem inv_fixes : ∀ (G : Grp) (A : Action G) (g : G.carrier) (p : A.Point), A.Fixes g p → A.Fixes (G.inv g) p := by sorry

theorem reaches_refl : ∀ (G : Grp) (A : Action G) (p : A.Point), A.Reaches p p := by sorry

theorem reaches_symm : ∀ (G : Grp) (A : Action G) (p q : A.Point), A.Reaches p q → A.Reaches q p := by sorry

theorem reaches_trans : ∀ (G : Grp) (A : Action G) (p q r : A.Point), A.Reaches p q → A.Reaches q r → A.Reaches p r := by sorry

theorem reaches_act : ∀ (G : Grp) (A : Action G) (g : G.carrier) (p : A.Point), A.Reaches p (A.act g p) := by sorry

end Expected
