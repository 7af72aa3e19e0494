theorem main {α : Type} [Inhabited α] (a : α) : a = a := sorry
