module

theorem hidden : 1 = 2 := sorry

public theorem shown : 1 = 2 := hidden
