import Solution.A
