import Theorymill.Query

/-! A theorem's goal and premises, for the symbolic prover. -/

namespace Theorymill.Goal

def queries : List (String × Query) := []

end Theorymill.Goal
