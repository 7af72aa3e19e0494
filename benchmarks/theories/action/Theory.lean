/-! A group, with its carrier bundled, acting on a set of points. -/

namespace Actions

structure Grp where
  carrier : Type
  op : carrier → carrier → carrier
  unit : carrier
  inv : carrier → carrier
  op_assoc : ∀ g h k, op (op g h) k = op g (op h k)
  unit_op : ∀ g, op unit g = g
  op_unit : ∀ g, op g unit = g
  op_inv : ∀ g, op g (inv g) = unit

structure Action (G : Grp) where
  Point : Type
  act : G.carrier → Point → Point
  unit_act : ∀ p, act G.unit p = p
  op_act : ∀ g h p, act (G.op g h) p = act g (act h p)

/-- `g` leaves `p` where it is. -/
def Action.Fixes {G : Grp} (A : Action G) (g : G.carrier) (p : A.Point) : Prop := A.act g p = p

/-- Some element of the group takes `p` to `q`. -/
def Action.Reaches {G : Grp} (A : Action G) (p q : A.Point) : Prop := ∃ g, A.act g p = q

end Actions
