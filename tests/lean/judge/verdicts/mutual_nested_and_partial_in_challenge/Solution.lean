mutual
  inductive Tree where
    | node (children : List Forest)
  inductive Forest where
    | leaf
    | more (first : Tree)
end

partial def spin (n : Nat) : Nat := spin (n + 1)

def «1».doubled (n : Nat) : Nat := have m := n; let k := m; k + k

theorem «1».main (t : Tree) : sizeOf t + spin («1».doubled 0) ≥ sizeOf t := by omega
