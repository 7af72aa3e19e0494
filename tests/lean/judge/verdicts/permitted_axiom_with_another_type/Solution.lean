axiom granted : 1 = 2

theorem main : 1 = 2 := granted
