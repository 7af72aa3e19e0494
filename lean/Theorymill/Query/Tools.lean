import Theorymill.Query

/-! The queries behind a prover's tools. -/

namespace Theorymill.Tools

def queries : List (String × Query) := []

end Theorymill.Tools
