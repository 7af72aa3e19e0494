import Theorymill.Query

/-! Queries about a blueprint's skeleton. -/

namespace Theorymill.Blueprint

def queries : List (String × Query) := []

end Theorymill.Blueprint
