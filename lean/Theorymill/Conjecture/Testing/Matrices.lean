import Theorymill.Conjecture.Testing.Models

/-! A search never refutes an atom of a calculus with modus ponens or cut. Truth tables that make all
its rules sound do: what one of them refutes is not derivable, and the rest is presumed to be.

A truth value is a set of at most two worlds, as bits. A context has the meet of its formulas, and
a sequent holds if the value of its context is below that of its formula. -/

open Lean Theorymill.Eval

namespace Theorymill.Conjecture

private structure Matrix where
  values : Array Value
  /-- For each constructor of formulas, its table. An atomic formula has none. -/
  tables : Array Value
  deriving Inhabited

private def bits : Value → Nat
  | .nat n => n
  | _ => 0

private def lookup : Value → Value → Value
  | .table keys results, key => results[(keys.idxOf? key).getD keys.size]!
  | other, _ => other

private partial def Matrix.value (matrix : Matrix) (atom : Value → Value) : Value → Value
  | formula@(.con index parts) => match matrix.tables[index]! with
    | .erased => atom formula
    | table => (parts.foldl (fun table part => lookup table (matrix.value atom part)) (lookup table .erased))
  | other => other

private partial def Matrix.atoms (matrix : Matrix) (found : Array Value) : Value → Array Value
  | formula@(.con index parts) =>
    if !(matrix.tables[index]! matches .erased) then parts.foldl matrix.atoms found
    else if found.contains formula then found else found.push formula
  | _ => found

private def Matrix.admits (matrix : Matrix) (context : List Value) (formula : Value) : Bool :=
  let (atoms, size) := ((formula :: context).foldl matrix.atoms #[], matrix.values.size)
  let (places, count) := atoms.foldl (fun (places, count) _ => (places.push count, count * size)) (#[], 1)
  (min count 64).all fun choice _ =>
    let choice := if count ≤ 64 then choice else choice * 2654435761 / 7 % count
    let value := bits ∘ matrix.value fun atom => matrix.values[choice / places[atoms.idxOf atom]! % size]!
    let assumed := context.foldl (· &&& value ·) (bits matrix.values.back!)
    assumed &&& value formula == assumed

/-- A part of a rule as code that reads the rule's variables. -/
private partial def ruleCode (signature : Signature) (relation : Nat) (values : Array Value)
    (table : Name → Option Value) : Term → Option Code
  | .var index => some (.slot index)
  | term => do
    let parts ← term.arguments.mapM (ruleCode signature relation values table)
    let binary (operation : Nat → Nat → Value) := Code.apply <| .value <| .table values.pop <|
      values.map fun a => .table values.pop (values.map fun b => operation (bits a) (bits b))
    let (below, top) := (binary fun a b => .ofBool (a &&& b == a), Code.value values.back!)
    let name := signature[term].name
    if term.head == relation then
      let parts := if parts.size == 1 then #[top] ++ parts else parts
      return below parts
    if name == ``Membership.mem then
      return below (if signature[term].arguments.back! == signature.symbols[relation]!.arguments.back!
        then parts else parts.reverse)
    if name == ``List.nil then return top
    if name == ``List.cons || name == ``HAppend.hAppend then return binary (fun a b => .nat (a &&& b)) parts
    if let some table := table name then return .apply (.value table) (#[.value .erased] ++ parts)
    -- An abbreviation, such as a negation that is an implication.
    signature.given.findSome? fun it => do
      let .eq left right := it.conclusion | none
      guard (it.premises.isEmpty && !signature.isConstructor left && left.arguments.all (·.isVar)
        && !right.any (·.head == term.head))
      ruleCode signature relation values table (right.instantiate (← left.matching term it.blank))

/-- An oracle for `relation`, if it is a calculus of formulas in which a rule drops a formula. -/
def oracleOf (signature : Signature) (program : Program) (relation : Nat) :
    IO (Option (Array Value → Bool)) := do
  let rules := signature.rules.filter (·.conclusion.head == relation)
  let sorts := signature.symbols[relation]!.arguments.map (signature.sorts[·.head]!)
  let last : Family := sorts.back?.getD {}
  let (formulas, .shape shape) := (last.function, last.domain) | return none
  let .data constructors := program.shapes[shape]! | return none
  unless sorts.size ≤ 2 && sorts.pop.all (·.function.app1? ``List == some formulas) && rules.any fun rule =>
    rule.premises.any fun it => it.head == relation && !it.variables.all rule.conclusion.has do return none
  let mut found : Array Matrix := #[]
  for round in [0:90] do
    let values : Array Value := #[#[0, 1], #[0, 1, 3], #[0, 1, 2, 3]][round % 3]!.map .nat
    let search : RunM Matrix := do
      let rec blank : Nat → StateM Nat Value
        | 0 => modifyGet fun next => (.unknown next, next + 1)
        | arity + 1 => .table values.pop <$> values.mapM fun _ => blank arity
      let (tables, count) := StateT.run (m := Id) (s := 0) <| constructors.mapM fun it =>
        if it.fields.all (·.1 == shape) then (.table #[] #[·]) <$> blank it.fields.size else pure Value.erased
      let table (name : Name) := (constructors.findIdx? (·.name == name)).map (tables[·]!) |>.filter (· != .erased)
      let constraints ← rules.flatMapM fun rule => do
        let some parts := rule.parts.mapM (ruleCode signature relation values table) | throw ()
        let rows := rule.types.foldl (fun rows _ => rows.flatMap fun row => values.map row.push) #[#[]]
        return rows.map (·, Code.any (parts.pop.map .not |>.push parts.back!))
      RunM.update ({ · with cells := .replicate count none })
      -- Low values come first in half the rounds, since the table that is true everywhere always fits.
      let options ← (Array.range count).mapM fun _ => if round % 2 == 0 then pure values else RunM.draw (shuffled values)
      -- Each of two worlds reads the binary connectives as a two-valued matrix does. The rest may be modal.
      let options ← match values.size, ← RunM.draw (pick (found.filter (·.values.size == 2))) with
        | 4, some plain => if round % 4 == 3 then pure options else (tables.zip plain.tables).foldlM (init := options) fun options (table, known) => do
          let (table, known) := (lookup table .erased, lookup known .erased)
          let mut options := options
          for a in values do
            if let .unknown cell := lookup table a then
              if table matches .table .. then options := options.set! cell (← RunM.draw (shuffled values))
            for b in values do
              let at_ (world : Nat) := bits (lookup (lookup known (.nat (bits a >>> world % 2))) (.nat (bits b >>> world % 2)))
              if let (.table .., .unknown cell) := (lookup table a, lookup (lookup table a) b) then
                options := options.set! cell #[.nat (at_ 0 + 2 * at_ 1)]
          return options
        | _, _ => pure options
      unless ← satisfy options constraints.toList do throw ()
      return { values, tables := tables.map (filled (← RunM.machine).cells) }
    found := found ++ (← runWith program 2000 search (hash round)).1.toArray
  let formula (seed : Nat) := ((random program shape (1 + seed % 4)).run.run' (hash seed)).run.getD .erased
  let mut sequents := (Array.range 1200).map fun seed =>
    (if sorts.size == 2 && seed % 2 == 0 then [formula (seed + 5003)] else [], formula seed)
  let mut kept : Array Matrix := #[]
  for matrix in found.insertionSort (·.values.size < ·.values.size) do
    let left := sequents.filter fun (context, formula) => matrix.admits context formula
    if left.size < sequents.size then (kept, sequents) := (kept.push matrix, left)
  if kept.isEmpty then return none
  return some fun arguments =>
    let context := if arguments.size == 2 then (Store.spine? {} arguments[0]!).getD [] else []
    kept.all (·.admits context arguments.back!)

end Theorymill.Conjecture
