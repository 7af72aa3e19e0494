import Theorymill.Judge.Core.Reader
import Theorymill.Judge.Explain
import Theorymill.Judge.Universes

/-! The trusted process. It keeps a library loaded, and passes data to the core. It never
elaborates anything. -/

open Lean

namespace Theorymill.Judge.Checker

structure Memory where
  library : Library
  /-- The library with its notation, for explanations. -/
  env : Environment
  parts : Std.HashMap String Checked := {}

def answer (reason detail : String) : Reply := { fields := [("reason", reason), ("detail", detail)] }

def unreadable : Reader.Refusal → Reply
  | .malformed why => answer "kernel_rejected" s!"The declarations are malformed: {why}."
  | .tooDeep => answer "resource_limit"
      s!"A term, name or list is deeper or longer than the limit of {Reader.maxDepth}."

def startOf (memory : Memory) (request : Json) : IO Checked := do
  let some key ← field (Option String) request "after" | return { library := memory.library }
  let some checked := memory.parts[key]? | throw (.userError "unknown prelude")
  return checked

def extend (memory : Memory) (request : Json) (data : ByteArray) : IO (Memory × Reply) := do
  let .ok declarations := Reader.declarations data | return (memory, failed "It is too deep.")
  let (refused, checked) ← StateRefT'.run (s := ← startOf memory request) do
    let refused ← replay declarations
    -- Kept with the part, so that later rulings need not walk the prelude again.
    for name in declarations.flatMap (·.getNames.toArray) do discard (axiomsOf name)
    return refused
  if let some (declaration, exception) := refused then
    return (memory, failed (← Explain.kernel memory.env declaration exception))
  let parts := memory.parts.insert (← field String request "key") checked
  return ({ memory with parts }, {})

/-- Why no solution can meet the challenge. -/
def flaw (challenge : Challenge) : Option String :=
  let lacking (names : Array Name) (kind : String) (fits : Declaration → Bool) :=
    (names.find? fun name => !(challenge.find name).any fits).map (s!"`{·}` is not {kind} in it.")
  lacking challenge.theorems "a theorem" (· matches .thmDecl _)
    <|> lacking challenge.definitions "a definition" (· matches .defnDecl _)
    <|> (challenge.assumed.find? (challenge.theorems ++ challenge.definitions).contains).map
      (s!"`{·}` is both a target and assumed.")
    <|> lacking challenge.axioms "an axiom" (· matches .axiomDecl _ | .thmDecl _)

def judge (memory : Memory) (request : Json) (frozen offered : ByteArray) : IO Reply := do
  let shared ← startOf memory request
  let .ok declarations := Reader.declarations frozen | return failed "It is too deep."
  let challenge : Challenge := {
    theorems := ← names request "theorems", definitions := ← names request "definitions"
    axioms := ← names request "axioms", assumed := ← names request "assumed"
    blanks := ← field Bool request "blanks", shared
    own := ownDeclaration (byName declarations) memory.library }
  if let some why := flaw challenge then return failed why
  match Reader.declarations offered with
  | .error refusal => return unreadable refusal
  | .ok solution =>
    let (ruling, solution) ← (rule challenge solution (← field Bool request "whole")
      (← field Bool request "disproof") guessUniverses).run shared
    let (reason, detail) ← ruling.rejection.elim (pure ("ok", ""))
      (Explain.rejection ⟨memory.env, challenge, solution⟩)
    let permitted := challenge.axioms ++ challenge.assumed
    let listed (names : Array Name) := toJson (names.map toString)
    return { fields := (answer reason detail).fields ++ [
      ("refuted", toJson (ruling.refuted.map toString)),
      ("axioms", listed ruling.axioms),
      ("illegal", listed (ruling.axioms.filter (!permitted.contains ·)))] }

def load (request : Json) : IO (Option Memory × Reply) := do
  for path in ← field (Array String) request "dynlibs" do loadDynlib path
  try
    let (library, env) ← Library.load (← names request "solution") (← names request "challenge")
    return (some { library, env }, {})
  catch error => return (none, failed (toString error))

def handle (memory : Option Memory) (request : Json) (attached : Array ByteArray) :
    IO (Option Memory × Reply) := do
  match memory, attached with
  | none, _ => load request
  | some memory, #[part] => return Prod.map some id (← extend memory request part)
  | some memory, #[challenge, solution] => return (memory, ← judge memory request challenge solution)
  | _, _ => throw (.userError "unknown request")

end Theorymill.Judge.Checker

def main : IO Unit := do
  initSearchPath (← findSysroot)
  unsafe enableInitializersExecution
  Theorymill.Judge.serve none Theorymill.Judge.Checker.handle
