import Theorymill.Conjecture.Obvious
import Theorymill.Conjecture.Testing.Rows

/-! What laws are built from, and how much a law weighs. The weight is the length of its description:
what has been used once is cheaper the next time, and so is a form that the theory itself uses. -/

namespace Theorymill.Conjecture

structure Grammar where
  signature : Signature
  /-- Symbols with arguments, applied to variables, and the idioms. -/
  builders : Array Clause
  constants : Array Clause
  /-- Compound forms that count as one symbol, such as `Δ ++ [A] ++ Θ` or `shift 0 t`. -/
  idioms : Array Clause
  predicates : Array Clause
  /-- Whether some definition recurses on a number, so that sums make sense as arguments. -/
  counts : Bool
  /-- Whether a rule or a definition asks which of two numbers is larger. -/
  compares : Bool
  /-- The sorts of a configuration that relations take apart, as in `Step c σ c' σ'`. -/
  bonds : Array (Term × Term)

namespace Signature

def isListing (signature : Signature) (term : Term) : Bool :=
  [``List.nil, ``List.cons, ``HAppend.hAppend].contains signature[term].name && signature[term].level == 0

def isNumber (signature : Signature) (type : Term) : Bool :=
  [``Nat, ``Int].any signature.sorts[type.head]!.function.isConstOf

/-- Whether it compares two numbers. -/
def isOrder (signature : Signature) (atom : Term) : Bool :=
  [``LE.le, ``LT.lt].contains signature[atom].name && signature[atom].arguments.any signature.isNumber

/-- A computation of the library that gives a number. -/
def isArithmetic (signature : Signature) (term : Term) : Bool :=
  signature[term].level == 0 && !term.arguments.isEmpty && signature.isNumber signature[term].result
    && signature[term].name != `apply

/-- Whether it only serves to say what something equals, as `reverse` and `bind` do. -/
def isDescriptive (signature : Signature) (term : Term) : Bool :=
  let { name, kind, level, .. } := signature[term]
  kind != .given && (if level > 0 then [``Option.bind, ``List.map, `comp] else describers).contains name

/-- Whether it says that a partial function has some result. -/
def isGraph (signature : Signature) (term : Term) : Bool :=
  signature[term].function.getLambdaBody.eq?.any (·.2.2.isAppOf ``Option.some)

/-- A constant among the constructors of a type that has compound values too. -/
def isLeaf (signature : Signature) (term : Term) : Bool :=
  signature.isConstructor term && signature[term].level > 0 && term.arguments.isEmpty && signature.symbols.any fun it =>
    it.kind == .constructor && it.result == signature[term].result && !it.arguments.isEmpty

def named? (signature : Signature) (name : Lean.Name) (argument : Term) : Option Nat :=
  signature.symbols.findIdx? fun it => it.name == name && it.arguments.back?.getD it.result == argument

/-- `term` with a new variable for each part that is not to be kept. -/
private partial def outline (signature : Signature) (keep : Term → Bool) (term : Term) : StateM (Array Term) Term :=
  .app term.head <$> (term.arguments.zip signature[term].arguments).mapM fun (part, type) =>
    if keep part then signature.outline keep part else modifyGet fun types => (.var types.size, types.push type)

private def idioms (signature : Signature) : Array Clause := Id.run do
  let isConstant (term : Term) := !term.isVar && term.arguments.isEmpty
  let form (keep : Term → Bool) (term : Term) : Clause :=
    let (conclusion, types) := (signature.outline keep term).run #[]
    { types, conclusion }
  let inside (clauses : Array Clause) := (clauses.flatMap (·.parts)).foldl (fun all it => it.subterms all) #[]
    |>.filter fun it => signature[it].explored && signature[it].result != .prop && !signature[it].implied.contains true
  let mut found := #[]
  for term in inside (signature.rules ++ signature.given) do
    if signature.isOwn term && signature[term].kind == .defined && !signature.unfolds term
        && term.arguments.any isConstant then found := found.push (form isConstant term)
  for atom in signature.rules.flatMap (·.parts) do
    for term in atom.arguments.filter signature.isListing do
      found := found.push (form signature.isListing term)
      -- A whole context may stand where one formula did.
      found := found.push (form (fun it => signature[it].name == ``HAppend.hAppend) term)
  for (symbol, head) in signature.symbols.zipIdx do
    if symbol.name == ``HAdd.hAdd && symbol.level == 0 && signature.isNumber symbol.result then
      if let some one := signature.symbols.findIdx? fun it => it.result == symbol.result && it.function.int? == some 1 then
        found := found.push { types := #[symbol.result], conclusion := .app head #[.var 0, .app one #[]] }
  let compound := found.filter fun it => it.types.size ∈ [1, 2, 3] && !it.conclusion.arguments.all (·.isVar)
  return compound.toList.eraseDups.toArray.insertionSort (·.conclusion.size > ·.conclusion.size)

def grammar (signature : Signature) : Grammar :=
  let all := ((Array.range signature.symbols.size).filter (signature.symbols[·]!.explored)).map signature.pattern
  let (predicates, functions) := all.partition (signature[·.conclusion].result == .prop)
  let (constants, builders) := functions.partition (·.types.isEmpty)
  let counts := (signature.cases ++ signature.rules).any fun it =>
    signature.isOwn it.conclusion && it.conclusion.arguments.any signature.isArithmetic
  let compares := (signature.given ++ signature.rules).any fun it =>
    it.parts.any signature.isOwn && it.premises.any signature.isOrder
  let bonds := predicates.filterMap fun it => match it.types with
    | #[a, b, c, d] => if a == c && b == d && a != b then some (a, b) else none
    | _ => none
  { signature, builders := builders ++ signature.idioms, constants, idioms := signature.idioms, predicates, counts
    compares, bonds }

end Signature

namespace Grammar

/-- The symbols and idioms of a term, once for each use. -/
partial def words (grammar : Grammar) (found : Array UInt64) (term : Term) : Array UInt64 :=
  if term.isVar then found else
  match grammar.idioms.findSome? fun it => (it.conclusion.matching term it.blank).map (it, ·) with
  | some (idiom, holes) => (holes.filterMap id).foldl grammar.words (found.push (hash idiom ||| 1))
  | none =>
    let isLight := term.head < Term.connectives || term.arguments.isEmpty && grammar.signature[term].result != .prop
    let word := if isLight then hash term.head <<< 1 else hash term.head <<< 1 ||| 1
    let found := if grammar.signature[term].isDerived then found.push 1 else found
    let isSilent := term matches .not _ || term == .absurd
    (grammar.signature.written term).foldl grammar.words (if isSilent then found else found.push word)

/-- How often each variable is written in `terms`. -/
def uses (grammar : Grammar) (count : Nat) (terms : Array Term) : Array Nat :=
  (terms.foldl grammar.signature.occurrences #[]).foldl (init := .replicate count 0) fun counts it =>
    match it with | .var index => counts.modify index (· + 1) | _ => counts

/-- The variables that are written just once in `terms`, and are not the index of a type. -/
def loose (grammar : Grammar) (clause : Clause) (terms : Array Term) : Array Nat :=
  (grammar.uses clause.types.size terms).zipIdx.filterMap fun (count, index) =>
    if count == 1 && !clause.isIndex index then some index else none

/-- Whether the parts of each configuration stay together. -/
def isCoherent (grammar : Grammar) (types atoms : Array Term) : Bool :=
  grammar.bonds.isEmpty ||
    let pairs := atoms.flatMap fun atom => if atom.head < Term.connectives then #[] else
      (atom.arguments.zip (atom.arguments.extract 1)).filter fun
        | (.var a, .var b) => grammar.bonds.contains (types[a]!, types[b]!)
        | _ => false
    pairs.all fun (a, b) => pairs.all fun (c, d) => (a == c) == (b == d)

def length (grammar : Grammar) (terms : Array Term) : Nat :=
  let words := terms.foldl grammar.words #[]
  words.zipIdx.foldl (init := 0) fun sum (word, index) => sum + 1 + (word &&& 1 == 1 && words.idxOf word == index).toNat

def isTransitivity (law : Clause) : Bool :=
  let chains (a b : Term) := a.head == b.head && match a.arguments, b.arguments with
    | #[x, y], #[y', z] => y == y' && law.conclusion == .app a.head #[x, z]
    | _, _ => false
  law.premises.size == 2 && (chains law.premises[0]! law.premises[1]! || chains law.premises[1]! law.premises[0]!)

/-- What makes a law a curiosity: a record that is written out, or a premise about the value of a call. -/
private def oddity (grammar : Grammar) (law : Clause) : Nat :=
  let signature := grammar.signature
  let isRecord (it : Term) := signature.isConstructor it && signature[it].level > 0 && !it.arguments.isEmpty
    && signature.symbols.countP (fun other => other.kind == .constructor && other.result == signature[it].result) == 1
  let isSpecial (it : Term) := it.isEq && signature.isOwn it.arguments[0]! && signature[it.arguments[0]!].kind == .defined
    && (it.arguments[1]!.head == it.arguments[0]!.head || !law.conclusion.isEq && !it.arguments[1]!.isVar)
  (if law.parts.any fun it => signature[it].kind != .inductive && it.any isRecord then 3 else 0)
    + (if law.premises.any isSpecial then 2 else 0)

def weight (grammar : Grammar) (law : Clause) : Nat :=
  -- What follows the theory's own rules is a single choice, however long it is.
  let isRule (it : Clause) := it.conclusion.head == law.premises[0]!.head && it.conclusion.size == law.premises[0]!.size
    && it.conclusion.size > 1 + it.conclusion.arguments.size && it.premises.any (·.head == it.conclusion.head)
    && (it.conclusion.matching law.premises[0]! it.blank).any fun found =>
      (Clause.conjuncts law.conclusion).all (it.premises.map (·.instantiate found)).contains
  let widens := law.premises.size == 3 && law.premises[0]!.head == law.conclusion.head
    && (law.premises.extract 1).all (grammar.signature[·].name == ``HasSubset.Subset)
  if widens then 4 else if law.premises.size == 1 && grammar.signature.rules.any isRule then 5 else grammar.oddity law +
  let isGuarded := law.premises.size == 1 && law.conclusion.isEq && !law.conclusion.arguments[0]!.isVar
    && (grammar.signature.written law.premises[0]!).size == 1
    && (law.premises[0]!.arguments.all (·.isVar) || law.premises[0]! matches .not (.eq (.var _) (.var _)))
    && !law.conclusion.arguments[0]!.any grammar.signature.isConstructor
  match law.premises.isEmpty || isGuarded, law.conclusion with
  -- The right side of an equation is not a choice.
  | true, .eq left right => grammar.length #[left] + (grammar.length #[right] + 2) / 3 + isGuarded.toNat
  | true, claim => grammar.length #[claim] + (grammar.loose law law.parts).size / 2
  | false, _ => grammar.length law.parts + ((grammar.loose law law.parts).size + 1) / 2
    + (law.parts.countP (·.any grammar.signature.isLeaf) + 1) / 2
    + (if law.premises.size == 3 && !law.conclusion.isEq && !law.premises.any grammar.signature.isOrder
      && law.positive.conclusion != .absurd then 2 else 0)
    - (if law.conclusion.variables.isEmpty && law.conclusion.size > 2 then 2 else if isTransitivity law then 2 else 0)

/-- Its cost if it is two steps from other laws. Only a short and plain corollary is worth stating, and
not one that merely chains relations. -/
def costOfCorollary (grammar : Grammar) (law : Clause) : Nat :=
  let signature := grammar.signature
  let terms := law.parts.foldl signature.occurrences #[]
  let builders := terms.countP fun it => !it.arguments.isEmpty && signature[it].result != .prop
  let isChain := law.premises.size > 1 && builders == 0 && !isTransitivity law
    && law.parts.all fun it => (signature.written it).size > 1
  let isComposition := law.premises.isEmpty && law.conclusion.isEq && !law.conclusion.arguments[0]!.any signature.isConstructor
  let isSequent := law.premises.isEmpty && signature[law.conclusion].kind == .inductive && (grammar.loose law law.parts).isEmpty
  let isCongruence := !law.premises.isEmpty && builders == 2
    && law.premises.all (fun it => it.head == law.conclusion.head && it.arguments.all (·.isVar))
    && match law.conclusion.arguments with
      | #[a, b] => a.head == b.head && !a.isVar && (grammar.loose law law.parts).isEmpty
      | _ => false
  grammar.weight law + if isCongruence then 0 else if isChain then 9 else if isComposition || isSequent then 1
    else if law.premises.size > 1 && builders == 0 && law.conclusion != .absurd then 2 * law.premises.size
    else if law.positive.conclusion == .absurd && law.premises.size > 1 then 0
    else if law.types.size == 1 && law.premises.size == 1 then 2 * (builders - 1)
    else 2 + min builders 2

/-- Whether `child` may be an argument of `parent`. -/
def fits (grammar : Grammar) (parent child : Term) : Bool :=
  let signature := grammar.signature
  if signature.isDescriptive parent && signature.isConstructor child then false
  else if signature.isArithmetic child then
    signature[parent].level == 0 && !signature.isConstructor parent && signature[parent].name != `apply
        && signature[parent].name != ``Membership.mem
      || child.arguments.size == 2 && grammar.counts
  else if signature.isDescriptive child then signature[parent].result == .prop && signature[parent].level > 0 || parent.isEq
    || signature[child].name == `comp
  else true

/-- Whether a definition or a known equation makes it simpler at its root. -/
def contracts (grammar : Grammar) (known : Known) (term : Term) : Bool :=
  (known.rewritten term).any fun it => it.size < term.size && !grammar.signature.unfolds it
    && grammar.signature.level it ≤ grammar.signature.level term

/-- Each way to put a builder or a constant for one variable. -/
def refinements (grammar : Grammar) (clause : Clause) (builders : Array Clause) : Array Clause :=
  (Array.range clause.types.size).flatMap fun index =>
    if clause.isIndex index then #[] else
    let parents := (clause.parts.foldl (fun all it => it.subterms all) #[]).filter (·.arguments.contains (.var index))
    builders.filterMap fun builder => do
      guard (grammar.signature[builder.conclusion].result.head == clause.types[index]!.head)
      guard (!grammar.signature.isDescriptive builder.conclusion && parents.all fun it => grammar.fits it builder.conclusion
        && (!builder.types.isEmpty || it.head < Term.connectives || grammar.signature[it].level > 0))
      grammar.signature.refine clause index builder

end Grammar

/-- Each way to make two variables one. -/
def Clause.merges (clause : Clause) : Array Clause :=
  (Array.range clause.types.size).flatMap fun second => (Array.range second).filterMap fun first =>
    clause.assign second (.var first) clause.types[first]!

def dearestCorollary := 10

structure Entry where
  term : Term
  type : Term
  /-- Its variables, as bits, and those that it has twice. -/
  used : Nat := 0
  twice : Nat := 0
  deriving Inhabited

/-- The terms over some variables, by the number of their builders and by sort. -/
abbrev Layers := Array (Array (Array Entry))

/-- Visits each way to fill the variables of `pattern` with terms that have `level` builders in all,
until `visit` gives false. Only the variables in `free` may be used twice. -/
partial def Grammar.fillings (grammar : Grammar) (layers : Layers) (pattern : Clause) (level free : Nat)
    (visit : Entry → LabM Bool) : LabM Bool :=
  let signature := grammar.signature
  let root := pattern.conclusion
  let holes := (List.range pattern.types.size).filter (!pattern.isIndex ·)
  let takesConstants := signature[root].result == .prop || signature[root].kind == .given
    || signature.isConstructor root && (signature[root].level > 0 || signature[root].name == ``List.cons)
  let rec go (holes : List Nat) (level : Nat) (found : Substitution) (used twice : Nat) : LabM Bool := do
    let hole :: rest := holes | do
      if level > 0 || used == 0 && holes.length != 1 && signature.isConstructor root && root.arguments.size > 1 then return true
      let term := root.instantiate found
      visit { term, type := signature[root].result.map (term.arguments[·]!), used, twice }
    let type := pattern.types[hole]!
    for own in [(if rest.isEmpty then level else 0):level + 1] do
      for entry in (layers.getD own #[]).getD type.head #[] do
        let again := twice ||| entry.twice ||| used &&& entry.used
        if again ||| free != free || !grammar.fits root entry.term then continue
        if own == 0 && !entry.term.isVar && (!takesConstants || signature.isConstructor root && signature.isLeaf entry.term
          && signature[root].level > 0 && root.arguments.size > 1) then continue
        let some found := type.matching entry.type found | continue
        unless ← go rest (level - own) (found.set! hole entry.term) (used ||| entry.used) again do return false
    return true
  go holes level pattern.blank 0 0

def everyVariable : Nat := 2 ^ 30 - 1

/-- The terms up to `level` that `wanted` admits, at most `most` of a level. -/
def Grammar.layers (grammar : Grammar) (types : Array Term) (level : Nat) (wanted : Term → Bool)
    (most := 1500) : LabM Layers := do
  let sorted (entries : Array Entry) := entries.foldl (fun all it => all.modify it.type.head (·.push it))
    (.replicate grammar.signature.sorts.size #[])
  let leaves := types.mapIdx (fun index type => { term := .var index, type, used := 1 <<< index : Entry })
    ++ grammar.constants.map fun it => { term := it.conclusion, type := grammar.signature[it.conclusion].result }
  let mut layers := #[sorted leaves]
  for below in [0:level] do
    let found ← IO.mkRef #[]
    for builder in grammar.builders do
      let limit := (← found.get).size + most / 4
      discard <| grammar.fillings layers builder below everyVariable fun it =>
        if wanted it.term then found.modifyGet fun all => (all.size < limit, all.push it) else pure true
    layers := layers.push (sorted (← found.get))
  return layers

/-- What has been found so far, and the heartbeat at which the present search must end. -/
structure Harvest where
  known : Known
  found : Array Clause := #[]
  deadline : Nat := 0

abbrev MineM := ReaderT (Grammar × IO.Ref Harvest × Option IO.CancelToken) LabM

@[inline] def grammar : MineM Grammar := return (← read).1
@[inline] def known : MineM Known := return (← (← read).2.1.get).known

def isLate : MineM Bool := do
  let (_, harvest, cancel) ← read
  return (← IO.getNumHeartbeats) > (← harvest.get).deadline || (← cancel.elim (pure false) (·.isSet))

def allow (effort : Nat) : MineM Unit := do
  let now ← IO.getNumHeartbeats
  (← read).2.1.modify ({ · with deadline := now + effort })
  (← readThe Lab).closing.set (now + 2 * effort)

def reap (law : Clause) : MineM Unit := do
  let law := law.renumbered
  (← read).2.1.modify fun it => { it with known := it.known.add law, found := it.found.push law }

end Theorymill.Conjecture
