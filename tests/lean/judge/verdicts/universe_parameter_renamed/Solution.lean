theorem main.{v} (α : Sort v) (a : α) : a = a := rfl
