import Theorymill.Conjecture.Grammar

/-! The structural laws of a relation, whose form its rules and the operations give: congruence,
inversion and weakening. -/

namespace Theorymill.Conjecture

/-- Whether a relation passes through an operation, in one argument or in both. -/
def congruences : MineM Unit := do
  let grammar ← grammar
  let signature := grammar.signature
  for relation in grammar.predicates do
    for builder in grammar.builders do
      let (atom, form, count) := (relation.conclusion, builder.conclusion, relation.types.size)
      let type := signature[form].result
      unless signature.isOwn atom && signature[form].level > 0 && type.arguments.isEmpty && relation.types.count type == 2 do continue
      if ← isLate then return
      let through (arguments : Nat → Nat → Term) := atom.map fun index =>
        if relation.types[index]! == type then form.map (arguments index) else .var index
      let mut laws := #[]
      for place in [0:builder.types.size] do
        if builder.types[place]! == type then
          let conclusion := through fun index hole => .var (if hole == place then index else count + hole)
          laws := laws.push { types := relation.types ++ builder.types, premises := #[atom], conclusion : Clause }
      if count == 2 && builder.types == relation.types then
        let conclusion := through fun index hole => .var (index + 2 * hole)
        laws := laws.push { types := relation.types ++ relation.types, premises := #[atom, atom.shift 2], conclusion }
      for law in laws do
        if !(← known).covers law && (← holds law.renumbered) then reap law

/-- Which premises of each rule follow from its conclusion, though other rules give that too. -/
def inversions : MineM Unit := do
  let signature ← signature
  for rule in signature.rules do
    unless rule.conclusion.arguments.any (fun it => signature.isConstructor it && signature[it].level > 0)
      && rule.premises.all (·.variables.all rule.conclusion.has) do continue
    let inverse (conclusion : Term) := { rule with premises := #[rule.conclusion], conclusion : Clause }.renumbered
    let premises ← (rule.premises.filter (·.head == rule.conclusion.head)).filterM (holds <| inverse ·)
    if let some last := premises.back? then reap (inverse (premises.pop.foldr .and last))

/-- Whether a relation survives when all its contexts grow at once. -/
def thinning : MineM Unit := do
  let grammar ← grammar
  for relation in grammar.predicates do
    let subsets := relation.types.zipIdx.filterMap fun (type, index) =>
      (grammar.signature.named? ``HasSubset.Subset type).map (index, ·)
    unless grammar.signature.isOwn relation.conclusion && subsets.size > 1 do continue
    let wider (index : Nat) := Term.var (if subsets.any (·.1 == index) then index + relation.types.size else index)
    let premises := #[relation.conclusion] ++ subsets.map fun (index, head) => .app head #[.var index, wider index]
    let law : Clause := { types := relation.types ++ relation.types, premises, conclusion := relation.conclusion.map wider }
    if ← holds law.renumbered then reap law

end Theorymill.Conjecture
