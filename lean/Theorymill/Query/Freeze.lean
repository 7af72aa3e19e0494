import Theorymill.Query

/-! x. -/

namespace Theorymill.Freeze

def queries : List (String × Query) := []

end Theorymill.Freeze
