import Lean.Elab.Term

structure Cell where
  content : Bool

def Carrier : Type := Cell

elab "content_of " cell:term : term => return .proj `Cell 0 (← Lean.Elab.Term.elabTerm cell none)

theorem main (cell : Carrier) : (content_of cell) = true := sorry
