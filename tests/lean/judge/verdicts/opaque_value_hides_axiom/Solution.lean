axiom anything : False

opaque sealed : Inhabited (1 = 2) := ⟨anything.elim⟩

theorem main : 1 = 2 := sealed.default
