import Theorymill.Conjecture.Implications

/-! Of all that passed the tests, keeps what is worth stating: in its most general form, as an
equivalence if it is one, and with a cost that says how soon it should be stated. -/

namespace Theorymill.Conjecture

structure Choice where
  law : Clause
  cost : Nat
  /-- Whether it is a step or two from lighter laws. -/
  isCorollary : Bool := false
  /-- The directions of an equivalence that are not trivial. -/
  halves : Array Clause := #[]
  deriving Inhabited

/-- Without a premise, with a variable for a subterm, or with one use of a variable set free. -/
private def weakenings (signature : Signature) (law : Clause) : Array Clause :=
  let fresh := Term.var law.types.size
  let fewer := (Array.range law.premises.size).map fun index => { law with premises := law.premises.eraseIdxIfInBounds index }
  let inner := (law.parts.foldl signature.occurrences #[]).toList.eraseDups.toArray
  let isBound (term : Term) := law.conclusion.any fun | .ex (.var index) _ => term.has index | _ => false
  let parts := inner.filter fun it => signature.typeOf law.types it != .prop && !isBound it && !law.types.any (·.any (· == it))
  let freed := parts.flatMap fun part =>
    let wider := { law with types := law.types.push (signature.typeOf law.types part) }
    let once := law.premises.mapIdx fun index it => { wider with premises := law.premises.set! index (it.replace part fresh) }
    let single := (law.conclusion.variants fun it => if it == part then #[fresh] else #[]).map ({ wider with conclusion := · })
    let isShared := law.parts.countP (·.any (· == part)) > 1
    (if part.isVar then #[] else #[wider.map (·.replace part fresh)])
      ++ (if isShared then once.filter (·.premises != law.premises) else #[])
      ++ (if isShared || single.size > 1 then single else #[])
  (fewer ++ freed).map (·.renumbered)

private partial def generalized (law : Clause) : MineM Clause := do
  for other in weakenings (← signature) law do
    -- A denial passes whenever examples are scarce, so only a premise may go.
    if other.positive.conclusion == .absurd && other.premises.size == law.premises.size && law.premises.size > 1 then continue
    if ← holds other then return ← generalized other
  return law

/-- The equivalence of which `law` is one direction. -/
private def equivalence (law : Clause) : MineM (Option Clause) := do
  let (grammar, claim) := (← grammar, law.conclusion)
  let signature := grammar.signature
  if law.premises.size > 2 || claim == .absurd || claim.any (· matches .ex ..) || claim matches .not _ | .eq (.var _) (.var _) then
    return none
  let ways := law.premises.mapIdx fun index it => (law.premises.eraseIdxIfInBounds index, it)
  for (rest, side) in ways do
    let covered (a b : Term) := a.variables.all fun it => b.has it || rest.any (·.has it)
    unless covered side claim && covered claim side && rest.all fun it =>
      (signature.written it).size ≤ 1 && it.head != claim.head && it.head != side.head do continue
    let rank (it : Term) := (if it.head < Term.connectives && !it.isEq then 0 else 100 * signature.level it + it.size)
    if ← (Clause.disjuncts claim).allM fun it => holds { law with premises := rest.push it, conclusion := side : Clause }.renumbered then
      let conclusion := if rank side ≥ rank claim then Term.iff side claim else .iff claim side
      return some { law with premises := rest, conclusion : Clause }.renumbered
  return none

/-- What tells laws of one kind from those of another. -/
private def topic (signature : Signature) (law : Clause) : Array Nat :=
  let own := (law.parts.foldl signature.occurrences #[]).filter signature.isOwn
  (own.map (·.head)).toList.eraseDups.toArray.qsort (· < ·)

private def heaviest := 14

/-- The cheapest first. `given` is what the theory and its smaller settings say. -/
def select (given : Known) (found : Array Clause) : MineM (Array Choice) := do
  let grammar ← grammar
  let signature := grammar.signature
  let mut (kept, chosen) := (given, (#[] : Array Choice))
  for (_, law) in (found.map fun it => (grammar.weight it, it)).insertionSort (·.1 < ·.1) do
    if ← isLate then break
    if kept.covers law || given.yields law 1 then continue
    if !(law.conclusion matches .or ..) && grammar.costOfCorollary law > dearestCorollary && kept.yields law 2 then continue
    -- The smaller sets of plain premises have all been tried.
    let general ← if law.parts.all (·.arguments.all (·.isVar)) && !law.premises.isEmpty then pure law else generalized law
    if kept.covers general || general != law && given.yields general 1 then continue
    let isInversion := given.byInversion signature general
    let law := (← equivalence general).getD general
    let terms := law.parts.foldl signature.occurrences #[]
    let isClosed := law.types.isEmpty && terms.any (fun it => signature[it].level > 0 && signature[it].kind != .given
      && signature[it].result != .prop)
      && (law.conclusion != .absurd || isInversion || !terms.any signature.isListing)
    let isLibrary := terms.all fun it => !signature.isOwn it
    let isRestated := isInversion && !(law.conclusion matches .iff _ (.or ..))
      || law.premises.isEmpty && (law.conclusion matches .ex _ (.and ..))
    let builders := terms.countP fun it => !it.arguments.isEmpty && signature[it].result != .prop
    -- Progress and canonical forms are long for what they say.
    let isTelling := (general.conclusion matches .or ..) && (topic signature law).size > 1 && !terms.any fun it =>
      it.isEq && it.arguments.all (·.isVar) || !it.isVar && it.head ≥ Term.connectives && general.premises.any (·.head == it.head)
        && general.conclusion.any (·.head == it.head)
    let isBuilt (it : Term) := it.arguments.any fun part => signature.isConstructor part && signature[part].level > 0 && !part.arguments.isEmpty
    let isContrived := general.premises.any isBuilt && (general.premises.size > 1 && !general.premises.all isBuilt
      || general.premises.any fun it => isBuilt it && (signature.written it).size == 1)
    let isNarrow := law.halves.all fun it => (kept.clauses.getD it.conclusion.head #[]).size ≤ 24
    let steps := (if isNarrow then [2, 3] else [2]).find? (kept.yields law ·)
    let penalty := match steps with
      | some count => grammar.costOfCorollary general - grammar.weight general + 2 - count
      | none => 0
    kept := kept.add law
    if isClosed || isLibrary || isRestated then continue
    let cost := grammar.weight general + penalty + 2 * isInversion.toNat
      + (if isContrived then 3 else 0) - (if builders == 0 && isTelling then 3 + penalty else 0)
    let halves := if law == general then #[] else
      (law.halves.map (·.renumbered)).filter fun it => !given.yields it 1 && !given.byInversion signature it
    chosen := chosen.push { law, cost, isCorollary := steps.isSome && !isTelling, halves }
  let singles := chosen.map fun it => if it.law.conclusion matches .iff .. then {} else Known.add {} it.law
  let needed := chosen.zipIdx.filter fun (it, index) => !singles.zipIdx.any fun (other, later) => later > index && other.covers it.law
  -- Each further law about the same things costs more.
  let mut counts : Std.HashMap (Array Nat × Nat) Nat := {}
  let mut spread := #[]
  for (it, _) in needed.insertionSort (·.1.cost < ·.1.cost) do
    let key := (topic signature it.law, min it.law.premises.size 2)
    let count := counts.getD key 0
    counts := counts.insert key (count + 1)
    spread := spread.push { it with cost := it.cost + (count + 1).log2 / 2 + count / 12 }
  return (spread.filter (·.cost ≤ heaviest)).insertionSort (·.cost < ·.cost)

/-- Explores one setting with about `effort` heartbeats. -/
def mine (given : Known) (effort : Nat) (cancel : Option IO.CancelToken) : LabM (Array Choice) := do
  let harvest ← IO.mkRef { known := given : Harvest }
  let start ← IO.getNumHeartbeats
  let phase (share : Nat) (search : MineM Unit) : MineM Unit := do
    allow share
    search
  ReaderT.run (r := ((← signature).grammar, harvest, cancel)) do
    phase (effort / 6) equations
    phase (effort / 20) facts
    phase (effort / 8) derivable
    phase (effort / 10) congruences
    phase (start + effort * 5 / 6 - (← IO.getNumHeartbeats) |>.max (effort / 3)) (implications (effort / 700))
    allow (effort * 2 / 5)
    select given (← harvest.get).found

end Theorymill.Conjecture
