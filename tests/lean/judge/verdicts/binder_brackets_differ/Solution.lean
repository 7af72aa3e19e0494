theorem main (α : Type) (_ : Inhabited α) ⦃a : α⦄ : a = a := rfl
