  intro onto
  obtain ⟨a, ha⟩ := onto fun x => ¬ f x x
  exact iff_not_self (iff_of_eq (congrFun ha a))
