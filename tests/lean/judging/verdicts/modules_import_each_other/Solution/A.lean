import Solution.B
