import Theorymill.Conjecture.Testing.Solutions

/-! Makes rows of values that meet a clause's premises, and tests its conclusion on them. -/

open Lean Theorymill.Eval

namespace Theorymill.Conjecture

/-- One try at a row in which the premises hold. `lead` is the premise that is met first. -/
private def rowFor (clause : Clause) (atoms : Array (Term × Array Nat × UInt64)) (world lead : Nat)
    (small : Bool) : LabM (Option Row) := do
  let mut row : Row := { world, values := clause.types.map fun _ => 0 }
  let mut left := atoms
  let mut next := lead % left.size
  for _ in clause.premises do
    let (atom, all, form) := left[next]!
    let wanted := all.filter (row.values[·]! == 0)
    if wanted.isEmpty then
      if (← eval clause.types row atom) != 2 then return none
    else
      let options ← solutions clause.types row atom form all wanted
      -- The smallest examples are the likeliest exceptions.
      let most := #[5, 16, 1000, 1000][← roll (below 4)]!
      let most := if (← read).worlds.size > 1 then options.size else if small then min most 40 else most
      let some values := options[← roll (below (min most options.size))]? | return none
      row := row.set wanted values
    left := left.eraseIdxIfInBounds next
    let known (it : Term × Array Nat × UInt64) := 1 + 8 * it.2.1.countP (row.values[·]! != 0) / max it.2.1.size 1
    next := (left.zipIdx.foldl (fun best it => if known it.1 > best.1 then (known it.1, it.2) else best) (0, 0)).2
  draw clause.types row ((Array.range clause.types.size).filter (row.values[·]! == 0)) small

/-- The heartbeats after which a test makes do with the examples that it has seen. A short law gets
more: there are few, and a false one would hide much. -/
private def patience (clause : Clause) : Nat :=
  if clause.types.isEmpty then 25000000 else
  match clause.parts.foldl (fun sum it => sum + it.subterms.countP fun part => part.head ≥ Term.connectives) 0 with
  | 0 | 1 => 2000000
  | 2 => 500000
  | _ => 300000

/-- Visits up to `count` distinct rows for the premises, until `visit` gives false. -/
@[specialize] def eachRow (clause : Clause) (count : Nat) (visit : Row → LabM Bool) : LabM Nat := do
  let worlds := (← read).worlds.size
  let atoms := clause.premises.map fun atom =>
    let all := clause.reached #[] atom
    (atom, all, hash (atom.map (.var <| all.idxOf ·), all.map (clause.types[·]!.head)))
  let mut (seen, limit) := (({} : Std.HashSet Row), (← IO.getNumHeartbeats) + patience clause)
  let count := if worlds > 1 && count > 100 then 4 * count else count
  -- Without axioms the worlds are alike, and only a claim about a whole world needs them all.
  let worlds := if clause.types.isEmpty || (← read).signature.symbols.any (fun it => it.kind == .given && it.level > 1)
    then worlds else min worlds 200
  let mut small := false
  for round in [0:if clause.types.isEmpty then worlds else 60 + 2 * count + min worlds 200] do
    if ← isClosing then break
    let before ← IO.getNumHeartbeats
    let row? ← rowFor clause atoms (round % worlds) (← roll (below 60)) small
    -- The examples of an atom are made once for all tests.
    let cost := (← IO.getNumHeartbeats) - before
    if cost > 100000 then limit := limit + cost
    if before > limit && (seen.size ≥ 10 || round > 60) then
      -- Where tests are dear, many small examples tell more than a few large ones.
      if small || worlds > 1 then break
      (small, limit) := (true, before + patience clause)
    let some row := row? | continue
    if seen.contains row then continue
    seen := seen.insert row
    if !(← visit row) || seen.size ≥ count then break
  return seen.size

def rowsFor (clause : Clause) (count : Nat) : LabM (Array Row) := do
  let rows ← IO.mkRef #[]
  discard <| eachRow clause count fun row => do rows.modify (·.push row); return true
  rows.get

def thorough := 240

/-- On how many examples a claim may have no value. A search for a witness that does not end mostly
means that there is none. -/
private def tolerance (claim : Term) (passed : Nat) : Nat :=
  if claim.any (· matches .ex ..) then (passed + 8) / 12 else 1 + passed / 3

/-- Whether `claim` is true in the rows, but for a few in which it has no value. -/
def holdsIn (types : Array Term) (rows : Array Row) (claim : Term) : LabM Bool := do
  let mut (passed, undecided) := (0, 0)
  let lenient := types.any (!·.arguments.isEmpty)
  let limit := (← IO.getNumHeartbeats) + patience { types := if claim.variables.isEmpty then #[] else types, conclusion := claim }
  for row in rows do
    if ← isClosing then return false
    if passed ≥ 24 && (← IO.getNumHeartbeats) > limit then break
    match ← eval types row claim with
    | 1 => return false
    | 2 => passed := passed + 1
    | _ =>
      undecided := undecided + 1
      if !lenient && (undecided > tolerance claim passed || (← isEasy row claim)) then return false
  return passed > 0

/-- Whether the clause passes a thorough test. One that denies its premises must have no example. -/
def holds (clause : Clause) : LabM Bool :=
  (clause.halves.allM · <&&> notM isClosing) fun clause => do
    let isDenial := (clause.conclusion matches .not _) || clause.conclusion == .absurd
    if isDenial then return (← eachRow clause.positive thorough fun _ => pure false) == 0
    let tally ← IO.mkRef (0, 0, false)
    let lenient := clause.types.any (!·.arguments.isEmpty)
    discard <| eachRow clause thorough fun row => do
      let truth ← eval clause.types row clause.conclusion
      let isMissed ← pure (truth == 0) <&&> isEasy row clause.conclusion
      tally.modifyGet fun (passed, undecided, _) =>
        let fails := truth == 1 || !lenient && (isMissed || undecided > tolerance clause.conclusion passed)
        (!fails, passed + (truth == 2).toNat, undecided + (truth == 0).toNat, fails)
    let (passed, _, fails) ← tally.get
    return !fails && passed > 0

/-- Finds what can answer for each relation whose search often does not end, as the semantics does for
a calculus, or an algorithm for declarative rules. -/
def findStandIns : LabM Unit := do
  let lab ← read
  let symbols := lab.signature.symbols.zipIdx.filter fun (it, _) => it.level > 0 && it.result == .prop
  let truths (head : Nat) (premises : Array Term) : LabM (Array Nat) := do
    let pattern := lab.signature.pattern head
    (← rowsFor { pattern with premises } 24).mapM (eval pattern.types · pattern.conclusion)
  for (symbol, head) in symbols do
    let others := symbols.filter fun (it, other) => other != head && it.arguments == symbol.arguments && !lab.endless[other]!
    -- Rules about functions fit only the very functions that they name, so few derivations are found.
    let isHigher := symbol.arguments.any fun it => lab.signature.isFunction it
      && match lab.signature.sorts[it.head]!.domain with
        | .shape shape => if let .function domain _ := lab.worlds[0]!.program.shapes[shape]!
          then lab.worlds[0]!.program.shapes[domain]!.isFunction else false
        | _ => false
    if symbol.kind != .inductive || others.isEmpty || !isHigher && (← truths head #[]).count 0 < 3 then continue
    for (_, other) in others do
      let (own, wider) := (lab.signature.pattern head, lab.signature.pattern other)
      unless (← truths other #[]).count 1 > 2 && (← holds { wider with premises := #[own.conclusion] }) do continue
      let found ← truths head #[wider.conclusion]
      let isSame := isHigher || !found.contains 1 && 3 * found.count 2 > found.size
      lab.standIns.modify (·.set! head (some (other, isSame)))
      lab.solutions.set {}
      if isSame then break

end Theorymill.Conjecture
