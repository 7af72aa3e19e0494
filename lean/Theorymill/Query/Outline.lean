import Theorymill.Query

/-! x. -/

namespace Theorymill.Outline

def queries : List (String × Query) := []

end Theorymill.Outline
