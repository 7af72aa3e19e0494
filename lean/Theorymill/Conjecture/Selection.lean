import Theorymill.Conjecture.Implications
import Theorymill.Conjecture.Structural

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
  /-- The law under a stronger assumption. Small models may have hidden that it needs one. -/
  cautious : Array Clause := #[]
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
  let denies := law.positive
  let pair := if denies.conclusion == .absurd then denies.premises else if law.premises.isEmpty then Clause.disjuncts claim else #[]
  if let [a, b] := pair.toList then
    let (a, b) := if 100 * signature.level a + a.size < 100 * signature.level b + b.size then (b, a) else (a, b)
    let opposed : Clause := { types := law.types, conclusion := .iff a (.not b) }
    if ← pure (a.variables.all b.has && b.variables.all a.has && signature[a].name == signature[b].name) <&&> holds opposed then
      return opposed
  if let [a, b] := if claim.head < Term.connectives then [] else law.premises.toList then
    let implies (part : Term) := holds { law with premises := #[claim], conclusion := part }
    let isCompound := signature[claim].isDerived || !(signature.written claim).all (·.isVar)
    if ← pure (isCompound && law.types.size.all fun it _ => claim.has it) <&&> implies a <&&> implies b then
      return some { law with premises := #[], conclusion := .iff claim (.and a b) : Clause }.renumbered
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

def heaviest := 14

private def swapped (atom : Term) : Term :=
  let count := atom.arguments.size
  .app atom.head (atom.arguments.swapIfInBounds (count - 2) (count - 1))

/-- The law with the sides of symmetric relations exchanged, in each way. -/
private def mirrors (signature : Signature) (known : Known) (law : Clause) : Array Clause :=
  let isSymmetric (atom : Term) := atom.head ≥ Term.connectives && signature[atom].result == .prop && atom.arguments.size > 1 &&
    let bare := signature.pattern atom.head
    bare.types.back? == bare.types.pop.back? && (signature[atom].name == `even
      || known.covers { bare with premises := #[bare.conclusion], conclusion := swapped bare.conclusion })
  let ways (term : Term) := #[term] ++ term.variants fun it => if !it.isVar && isSymmetric it then #[swapped it] else #[]
  let all := law.parts.foldl (init := #[#[]]) fun all part => all.flatMap fun (earlier : Array Term) => (ways part).map earlier.push
  (all.extract 1).map fun parts => { law with premises := parts.pop, conclusion := parts.back! }

/-- How many of its relations have their sides otherwise than one would write them: what a premise
names first on the left, and else the larger term. -/
private def backwards (signature : Signature) (law : Clause) : Nat :=
  let order := law.premises.foldl (fun all it => it.variables all) #[]
  let place (term : Term) := (term.variables.map order.idxOf).foldl min (order.size + 1)
  (law.conclusion.subterms.filter fun it => it.head ≥ Term.connectives && signature[it].result == .prop).countP fun it =>
    match signature.written it with
    | #[a, b] => place b < place a || place a == place b && a.size < b.size
    | _ => false

/-- With the weakest of the predicates that imply one of its premises, in the place of that. -/
private def strengthened (grammar : Grammar) (known : Known) (law : Clause) : Array Clause :=
  let implies (strong weak : Clause) := known.covers { strong with premises := #[strong.conclusion], conclusion := weak.conclusion }
  if law.premises.size < 2 then #[] else law.premises.zipIdx.filterMap fun (premise, index) => do
    guard (premise.arguments.isEmpty && grammar.signature[premise].kind == .defined)
    let own := grammar.signature.pattern premise.head
    let stronger := grammar.predicates.filter fun it => it.types == own.types && implies it own && !implies own it
    let weakest ← stronger.find? fun it => stronger.all fun other => implies other it || !implies it other
    return { law with premises := law.premises.set! index (.app weakest.conclusion.head premise.arguments) }

/-- The cheapest first. `given` is what the theory and its smaller settings say. -/
def select (given : Known) (found : Array Clause) : MineM (Array Choice) := do
  let grammar ← grammar
  let signature := grammar.signature
  let mut (kept, chosen) := (given, (#[] : Array Choice))
  -- A relation that holds both ways round is half of an equivalence, which should come first.
  let isHalf (law : Clause) := signature[law.conclusion].kind == .given && law.conclusion.arguments.size == 2
    && law.key == { law with conclusion := swapped law.conclusion }.key
  let turn (law : Clause) := 2 * grammar.weight law + if isHalf law then 3 else min 1 (backwards signature law)
  for (_, law) in (found.map fun it => (turn it, it)).insertionSort (·.1 < ·.1) do
    if ← isLate then break
    if kept.covers law || given.yields law 1 then continue
    if !(law.conclusion matches .or ..) && grammar.costOfCorollary law > dearestCorollary && kept.yields law 2 then continue
    -- The smaller sets of plain premises have all been tried.
    let general ← if law.parts.all (·.arguments.all (·.isVar)) && !law.premises.isEmpty then pure law else generalized law
    -- If it still passes when a part has nothing to do with the rest, the tests have failed to see that part.
    let parts := general.premises ++ Clause.disjuncts general.conclusion
    if parts.size > 1 && parts.any fun it => !it.variables.isEmpty
      && !parts.any fun other => other != it && (it.variables.any other.has || other.variables.isEmpty
        || (general.reached #[] it).any (general.reached #[] other).contains) then
      if general.conclusion matches .or .. || (← readThe Lab).worlds.size == 1 then continue
    if kept.covers general || general != law && given.yields general 1 then continue
    if (mirrors signature kept general).any fun it => kept.covers it || given.yields it 1 then continue
    let isInversion := given.byInversion signature general
    let law := (← equivalence general).getD general
    let terms := law.parts.foldl signature.occurrences #[]
    let isClosed := law.types.isEmpty && terms.any (fun it => signature[it].level > 0 && signature[it].kind != .given
      && signature[it].result != .prop)
      && (law.conclusion != .absurd || isInversion || !terms.any signature.isListing)
    let isLibrary := terms.all fun it => !signature.isOwn it
    -- `0 < f x` is `1 ≤ f x`.
    let isRestated := law.premises.isEmpty && signature[law.conclusion].name == ``LT.lt && signature[law.conclusion].level == 0
        && law.conclusion.arguments[0]!.size == 1
      || isInversion && !(law.conclusion matches .iff _ (.or ..))
      || law.premises.isEmpty && (law.conclusion matches .ex _ (.and ..))
    let builders := terms.countP fun it => !it.arguments.isEmpty && signature[it].result != .prop
    -- Progress and canonical forms are long for what they say.
    let isTelling := (general.conclusion matches .or ..)
      && (!general.premises.isEmpty || general.conclusion matches .or _ (.ex ..))
      && (Clause.disjuncts general.conclusion).all (fun it => it.isEq || (signature.written it).size == 1 || it matches .ex ..) && (topic signature law).size > 1 && !terms.any fun it =>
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
      + (if isContrived then 3 else 0) + (if !isTelling && (general.conclusion matches .or _ (.ex ..)) then 4 else 0)
      - (if builders == 0 && isTelling then 3 + penalty else 0)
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
    -- Premises that rule out a property of the whole theory, such as consistency, imply much and say little.
    let isDegenerate := it.law.premises.size > 1 && it.law.positive.conclusion != .absurd && grammar.predicates.any fun whole =>
      whole.types.isEmpty && kept.covers { it.law with premises := it.law.premises.push whole.conclusion, conclusion := .absurd }
    spread := spread.push { it with
      cautious := strengthened grammar kept it.law
      cost := it.cost + 4 * isDegenerate.toNat + (count + 1).log2 / 2 + count / 12 }
  return (spread.filter (·.cost ≤ heaviest + 3)).insertionSort (·.cost < ·.cost)

/-- Explores one setting with about `effort` heartbeats, or more if equations are to have most. -/
def mine (given : Known) (effort forEquations : Nat) (cancel : Option IO.CancelToken) : LabM (Array Choice) := do
  let harvest ← IO.mkRef { known := given : Harvest }
  let start ← IO.getNumHeartbeats
  let phase (share : Nat) (search : MineM Unit) : MineM Unit := do
    allow share
    search
  ReaderT.run (r := ((← signature).grammar, harvest, cancel)) do
    findStandIns
    phase forEquations equations
    phase (effort / 20) facts
    phase (effort / 8) derivable
    phase (effort / 10) (do inversions; thinning; congruences)
    phase (start + effort * 5 / 6 - (← IO.getNumHeartbeats) |>.max (effort / 3)) (implications (effort / 700))
    allow (effort / 2)
    select given (← harvest.get).found

end Theorymill.Conjecture
