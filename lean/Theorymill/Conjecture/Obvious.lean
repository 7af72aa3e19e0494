import Theorymill.Conjecture.Signature

/-! Whether a clause follows from known ones in a few steps. It only decides what is worth stating. -/

namespace Theorymill.Conjecture

structure Known where
  /-- By the head of the conclusion. -/
  clauses : Std.HashMap Nat (Array Clause) := {}
  /-- Equations without premises, in each direction that brings in no variable, by the head. -/
  rewrites : Std.HashMap Nat (Array (Nat × Term × Term)) := {}
  deriving Inhabited

namespace Known

def add (known : Known) (law : Clause) : Known := Id.run do
  let mut known := known
  let mut sides := #[]
  for half in law.halves do
    let clause := half.positive
    let mut readings := #[clause]
    if let .eq a b := clause.conclusion then
      readings := readings.push { clause with conclusion := .eq b a }
      if clause.premises.isEmpty then sides := #[(a, b), (b, a)]
    let clauses := known.clauses.alter clause.conclusion.head fun old => some (old.getD #[] ++ readings)
    known := { known with clauses }
  for (a, b) in sides do
    if !a.isVar && b.variables.all a.has then
      let rewrites := known.rewrites.alter a.head fun old => some ((old.getD #[]).push (law.types.size, a, b))
      known := { known with rewrites }
  return known

/-- What one equation makes of a term, at its root. -/
def rewritten (known : Known) (term : Term) : Array Term :=
  if term.isVar then #[] else (known.rewrites.getD term.head #[]).filterMap fun (count, left, right) =>
    right.instantiate <$> left.matching term (.replicate count none)

/-- The variables of the goal become constants from here on. -/
private def frozen := 100000

/-- Whether `goals` follow from `facts` by at most `steps` known clauses. -/
private partial def proves (known : Known) (facts : Array Term) (goals : List Term) (steps : Nat)
    (found : Substitution) : Bool :=
  match goals with
  | [] => true
  | goal :: rest =>
    let next := proves known facts rest steps
    facts.any (fun it => it.head == goal.head && (goal.unify it found).any next) || (match goal with
      | .eq a b => (a.unify b found).any next
      | .and a b => proves known facts (a :: b :: rest) steps found
      | .or a b => proves known facts (a :: rest) steps found || proves known facts (b :: rest) steps found
      | .ex bound body =>
        !bound.isVar && proves known facts (body.replace bound (.var found.size) :: rest) steps (found.push none)
      | .not claim => rest.isEmpty && proves known (facts.push (claim.resolve found)) [.absurd] steps found
      | _ => false)
    || steps > 0 && (known.clauses.getD goal.head #[]).any fun clause =>
      clashes clause.conclusion goal == false &&
      ((clause.conclusion.shift found.size).unify goal (found ++ clause.blank)).any fun more =>
        proves known facts ((clause.premises.map (·.shift found.size)).toList ++ rest) (steps - 1) more
where
  clashes (a b : Term) : Bool := a.arguments.size.any fun i _ => match a.arguments[i]!, b.arguments[i]? with
    | .app f _, some (.app g _) => f != g
    | _, _ => false

private def opened (clause : Clause) : Array Term × Term :=
  let clause := clause.positive.map (·.map fun index => .app (frozen + index) #[])
  let mirrored := clause.premises.filterMap fun | .eq a b => some (Term.eq b a) | _ => none
  (clause.premises ++ mirrored, clause.conclusion)

/-- Whether it is trivial or an instance of one known clause. -/
def covers (known : Known) (law : Clause) : Bool := law.halves.all fun clause =>
  let (facts, goal) := opened clause
  proves known facts [goal] 1 #[]

/-- Whether it takes at most `steps` steps, each an application or a rewriting. -/
partial def yields (known : Known) (law : Clause) (steps : Nat) : Bool := law.halves.all fun clause =>
  let (facts, goal) := opened clause
  let rewrite (term : Term) := term.variants fun it => known.rewritten it ++
    facts.filterMap fun | .eq a b => if a == it then some b else none | _ => none
  let rec go (goals : Array Term) (steps : Nat) (seen : Std.HashSet Term) : Bool :=
    goals.any (proves known facts [·] steps #[]) || steps > 0 &&
      let (next, seen) := (goals.flatMap rewrite).foldl (init := (#[], seen)) fun (next, seen) it =>
        if seen.contains it || it.size > goal.size + 4 || next.size ≥ 60 then (next, seen)
        else (next.push it, seen.insert it)
      go next (steps - 1) seen
  go #[goal] steps {goal} || steps > 1 && proves known facts [.absurd] (steps - 1) #[]

/-- The cases that the rules leave for one premise, each with the rule's premises in its place. -/
def inverted (signature : Signature) (clause : Clause) (index : Nat) : Array Clause :=
  let premise := clause.premises[index]!
  signature.rules.filterMap fun rule => do
    guard (rule.conclusion.head == premise.head)
    let rule := rule.map (·.shift clause.types.size)
    let rigid (head : Nat) := head == premise.head || signature.symbols[head]!.kind == .constructor
    let found ← rule.conclusion.unify premise (clause.blank ++ rule.blank) rigid
    return { clause with types := clause.types ++ rule.types, premises := clause.premises ++ rule.premises }.map
      (·.resolve found)

/-- Whether it only reads off the rules for a premise that is about a constructor. -/
def byInversion (known : Known) (signature : Signature) (law : Clause) : Bool := law.halves.all fun clause =>
  let clause := clause.positive
  known.covers clause || clause.premises.size.any fun index _ =>
    let premise := clause.premises[index]!
    signature[premise].kind == .inductive && signature[premise].level > 0
      && premise.arguments.any signature.isConstructor && (inverted signature clause index).all (known.yields · 1)

end Known

end Theorymill.Conjecture
