  obtain ⟨a, ha⟩ := onto fun x => t (f x x)
  exact ⟨f a a, (congrFun ha a).symm⟩
