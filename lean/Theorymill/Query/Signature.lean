import Theorymill.Query

/-! A theory's sorts, operations and laws, for the symbolic theorist. -/

namespace Theorymill.Signature

def queries : List (String × Query) := []

end Theorymill.Signature
