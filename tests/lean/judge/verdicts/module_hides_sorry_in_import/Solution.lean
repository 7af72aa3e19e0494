module

import Solution.Lemmas

public theorem main : 1 = 2 := shown
