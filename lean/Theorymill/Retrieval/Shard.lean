import Lean

/-! One part of the index: some modules' declarations, by what their types mention and conclude.
It is made from bare terms, so that a library can be indexed without being imported. -/

open Lean

namespace Theorymill.Retrieval

/-- A hash of 62 bits, which an array holds without a box. -/
abbrev Key := Nat

private def keyOf (kind hash : UInt64) : Key := (mixHash kind hash >>> 2).toNat

def Key.mentions (constant : Name) : Key := keyOf 1 constant.hash

def Key.declares (constant : Name) : Key := keyOf 2 constant.hash

/-- `a ≥ b` as `b ≤ a`, `a > b` as `b < a`, and `a ≠ b` as `¬ a = b`. -/
def normal (e : Expr) : Expr :=
  match e.consumeMData with
  | e@(.app (.app (.app (.app (.const name levels) type) order) a) b) =>
    if name == ``GE.ge then mkApp4 (.const ``LE.le levels) type order b a
    else if name == ``GT.gt then mkApp4 (.const ``LT.lt levels) type order b a else e
  | .app (.app (.app (.const ``Ne levels) type) a) b => mkNot (mkApp3 (.const ``Eq levels) type a b)
  | e => e

/-- The statement with its sides exchanged, if it is symmetric. -/
def mirrored (statement : Expr) : Option Expr :=
  match statement.consumeMData with
  | .app (.const ``Not _) (.app (.app relation left) right) =>
    if relation.isAppOf ``Eq then mkNot (mkApp2 relation right left) else none
  | .app (.app relation left) right =>
    if [``Eq, ``Ne, ``Iff].any relation.isAppOf then some (mkApp2 relation right left) else none
  | _ => none

/-- What a conclusion gives at once, and what more must then be assumed. -/
partial def readings (conclusion : Expr) : List (Expr × Option Expr) :=
  (conclusion, none) :: match conclusion.iff?, conclusion.and? with
    | some (left, right), _ => [(left, some right), (right, some left)]
    | _, some (left, right) => readings left ++ readings right
    | _, _ => []

private def headOf (e : Expr) : Option UInt64 := (normal e).getAppFn.constName?.map (·.hash)

/-- The keys under which a claim is found: its relation, and the heads of what that relates. The
first is its own, and the others are those of claims with a variable in place of a head. -/
partial def Key.concludes (claim : Expr) : List Key :=
  let claim := normal claim
  match claim.not?, claim.getAppFn with
  | some denied, _ => (concludes denied).map (keyOf 3 ·.toUInt64)
  | _, .const relation _ =>
    let count := if [``Eq, ``Iff, ``LE.le, ``LT.lt, ``Membership.mem].contains relation then 2 else 1
    (claim.getAppRevArgs.take count).foldl (init := [keyOf 4 relation.hash]) fun keys argument =>
      keys.flatMap fun key => ((headOf argument).toList ++ [0]).map (keyOf key.toUInt64)
  | _, _ => []

/-- By Lean's naming, as there may be no environment to ask. -/
private def isInstanceName : Name → Bool
  | .str _ last => last.startsWith "inst"
  | _ => false

private def mostSubterms := 600

/-- A key for each function that is applied to a call of another. -/
partial def Key.nestings (e : Expr) : Array Key := (go .anonymous e (#[], mostSubterms)).1
where
  go (parent : Name) (e : Expr) : Array Key × Nat → Array Key × Nat
    | (found, 0) => (found, 0)
    | (found, fuel + 1) => match normal e with
      | .forallE _ type body _ => go .anonymous body (go .anonymous type (found, fuel))
      | .lam _ _ body _ | .letE _ _ _ body _ => go parent body (found, fuel)
      | e =>
        let head := e.getAppFn.constName
        if isInstanceName head || !e.isApp then (found, fuel) else
        let key := keyOf (mixHash 5 parent.hash) head.hash
        let isNew := !parent.isAnonymous && !head.isAnonymous && !found.contains key
        e.getAppArgs.foldr (go head) (if isNew then found.push key else found, fuel)

/-- A bit for each pair of adjacent bytes. A text that contains a word has all the word's bits. -/
def pairsIn (text : String) : UInt64 := Id.run do
  let (bytes, one) := (text.toUTF8, (1 : UInt64))
  let mut bits := 0
  for at_ in [1:bytes.size] do
    bits := bits ||| one <<< (bytes[at_ - 1]!.toUInt64 * 7 + bytes[at_]!.toUInt64)
  return bits

structure Entry where
  name : Name
  module : Name
  lowerName : String
  pairs : UInt64
  depth : Nat
  constants : Array Key
  nestings : Array Key
  conclusions : Array Key
  deriving Inhabited

private def generated : List String := [
  "rec", "recOn", "casesOn", "brecOn", "below", "noConfusion", "noConfusionType", "sizeOf_spec",
  "ctorIdx", "toCtorIdx", "ctorElim", "ctorElimType", "congr_simp"]

/-- Whether Lean made it for its own use. -/
def isInternal (name : Name) : Bool :=
  match privateToUserName name with
  | name@(.str _ last) => name.isInternalDetail || generated.contains last
  | _ => true

def Entry.of (module : Name) (info : ConstantInfo) : Entry :=
  let lowerName := ((privateToUserName info.name).toString (escape := false)).toLower
  { name := info.name, module, lowerName, pairs := pairsIn lowerName
    depth := info.type.approxDepth.toNat
    constants := info.type.getUsedConstants.map Key.mentions, nestings := Key.nestings info.type
    conclusions := ((readings info.type.getForallBody).filterMap (Key.concludes ·.1 |>.head?)).eraseDups.toArray }

/-- What a module offers to those that import it. -/
def entriesOf (module : Name) (data : ModuleData) : Array Entry :=
  data.constants.filterMap fun info =>
    if isPrivateName info.name || isInternal info.name then none else Entry.of module info

structure Shard where
  modules : Array Name
  entries : Array Entry
  /-- For each key, the positions of the entries that have it. -/
  postings : Std.HashMap Key (Array Nat)
  deriving Inhabited

def Shard.of (modules : Array Name) (entries : Array Entry) : Shard := Id.run do
  let mut postings : Std.HashMap Key (Array Nat) := {}
  for entry in entries, position in [0:entries.size] do
    for keys in [#[Key.declares entry.name], entry.constants, entry.nestings, entry.conclusions] do
      for key in keys do
        postings := postings.alter key fun known => (known.getD #[]).push position
  return { modules, entries, postings }

/-- As Lean stores a module, so that reading only maps the file. The layout is this module's own:
`lean/retrieval/index.py` names each file after the sources that wrote it. -/
def Shard.save (shard : Shard) (file : System.FilePath) : IO Unit :=
  saveModuleData file (.mkSimple file.toString) (unsafe unsafeCast shard)

def Shard.read (file : System.FilePath) : IO Shard :=
  return unsafe unsafeCast (← readModuleData file).1

end Theorymill.Retrieval
