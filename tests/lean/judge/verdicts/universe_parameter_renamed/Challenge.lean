theorem main.{u} (α : Sort u) (a : α) : a = a := sorry
