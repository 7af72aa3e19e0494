import Lean

/-! The terms and clauses in which laws are sought. A type is a term too, over sorts in place of
symbols, so that it can depend on variables as `Hom X Y` does. -/

namespace Theorymill.Conjecture

inductive Term where
  | var (index : Nat)
  | app (head : Nat) (arguments : Array Term)
  deriving Inhabited, BEq, Hashable

abbrev Substitution := Array (Option Term)

namespace Term

/-- The heads below this are logical. -/
def connectives := 7

@[match_pattern] def eq (a b : Term) : Term := .app 0 ⟨[a, b]⟩
@[match_pattern] def not (a : Term) : Term := .app 1 ⟨[a]⟩
@[match_pattern] def and (a b : Term) : Term := .app 2 ⟨[a, b]⟩
@[match_pattern] def or (a b : Term) : Term := .app 3 ⟨[a, b]⟩
@[match_pattern] def iff (a b : Term) : Term := .app 4 ⟨[a, b]⟩
def absurd : Term := .app 5 #[]
@[match_pattern] def ex (bound body : Term) : Term := .app 6 ⟨[bound, body]⟩

/-- The sort of propositions. -/
def prop : Term := .app 0 #[]

def isVar (term : Term) : Bool := term matches .var _

def head : Term → Nat
  | .app head _ => head
  | .var _ => 0

def arguments : Term → Array Term
  | .app _ arguments => arguments
  | .var _ => #[]

def isEq (term : Term) : Bool := term matches .app 0 _

partial def map (change : Nat → Term) : Term → Term
  | .var index => change index
  | .app head arguments => .app head (arguments.map (map change))

def shift (by_ : Nat) : Term → Term := map fun index => .var (index + by_)

partial def any (test : Term → Bool) (term : Term) : Bool := test term || term.arguments.any (any test)

partial def subterms (term : Term) (found : Array Term := #[]) : Array Term :=
  term.arguments.foldl (fun found it => it.subterms found) (found.push term)

def has (term : Term) (index : Nat) : Bool := term.any (· == .var index)

partial def variables (term : Term) (found : Array Nat := #[]) : Array Nat :=
  match term with
  | .var index => if found.contains index then found else found.push index
  | .app _ arguments => arguments.foldl (fun found it => it.variables found) found

partial def size (term : Term) : Nat := term.arguments.foldl (· + ·.size) 1

partial def replace (term old new : Term) : Term :=
  if term == old then new
  else if term.isVar then term else .app term.head (term.arguments.map (replace · old new))

/-- Each result of changing one subterm. -/
partial def variants (change : Term → Array Term) (term : Term) : Array Term :=
  term.arguments.zipIdx.foldl (init := change term) fun found (part, index) =>
    (part.variants change).foldl (fun found it => found.push (.app term.head (term.arguments.set! index it))) found

partial def matching (pattern term : Term) (found : Substitution) : Option Substitution :=
  match pattern, term with
  | .var index, _ => match found[index]! with
    | some old => if old == term then some found else none
    | none => some (found.set! index (some term))
  | .app f xs, .app g ys =>
    if f != g || xs.size != ys.size then none
    else xs.size.foldM (fun i _ found => xs[i]!.matching ys[i]! found) found
  | _, _ => none

def instantiate (term : Term) (found : Substitution) : Term :=
  term.map fun index => found[index]!.getD (.var index)

partial def walk (found : Substitution) : Term → Term
  | term@(.var index) => found[index]!.elim term (walk found)
  | term => term

partial def resolve (found : Substitution) (term : Term) : Term :=
  term.map fun index => found[index]!.elim (.var index) (resolve found)

private partial def occurs (found : Substitution) (index : Nat) (term : Term) : Bool :=
  match walk found term with
  | .var other => other == index
  | .app _ arguments => arguments.any (occurs found index)

/-- Terms under a head that is not `rigid` may be equal in ways that cannot be seen, and pass. -/
partial def unify (a b : Term) (found : Substitution) (rigid : Nat → Bool := fun _ => true) :
    Option Substitution :=
  match walk found a, walk found b with
  | .var i, .var j => some (if i == j then found else found.set! (max i j) (some (.var (min i j))))
  | .var i, term | term, .var i => if occurs found i term then none else some (found.set! i (some term))
  | .app f xs, .app g ys =>
    if !(rigid f && rigid g) then some found
    else if f != g || xs.size != ys.size then none
    else xs.size.foldM (fun i _ found => unify xs[i]! ys[i]! found rigid) found

end Term

/-- For all variables, the premises imply the conclusion. With any term as its conclusion and no
premises it serves as a pattern. -/
structure Clause where
  types : Array Term := #[]
  premises : Array Term := #[]
  conclusion : Term := .absurd
  deriving Inhabited, BEq, Hashable

namespace Clause

def parts (clause : Clause) : Array Term := clause.premises.push clause.conclusion

def blank (clause : Clause) : Substitution := .replicate clause.types.size none

def map (clause : Clause) (change : Term → Term) : Clause :=
  ⟨clause.types.map change, clause.premises.map change, change clause.conclusion⟩

/-- The variables of `term`, each after those of its type. -/
partial def reached (clause : Clause) (found : Array Nat) : Term → Array Nat
  | .var index =>
    if found.contains index then found else (clause.reached found clause.types[index]!).push index
  | .app _ arguments => arguments.foldl clause.reached found

def reorder (clause : Clause) (order : Array Nat) : Clause :=
  { clause with types := order.map (clause.types[·]!) }.map (·.map fun it => .var (order.idxOf it))

/-- With the variables numbered as they occur, and no others. -/
def renumbered (clause : Clause) : Clause := clause.reorder (clause.parts.foldl clause.reached #[])

private def orders : List Term → List (List Term)
  | [] => [[]]
  | first :: rest => (orders rest).flatMap fun order =>
    (List.range (order.length + 1)).map (order.insertIdx · first)

/-- The same for clauses that differ only in names and in the order of their premises. -/
def key (clause : Clause) : UInt64 :=
  (orders clause.premises.toList).foldl (init := 0) fun best order =>
    max best (hash { clause with premises := order.toArray }.renumbered)

/-- Whether the type of another variable depends on this one. -/
def isIndex (clause : Clause) (index : Nat) : Bool := clause.types.any (·.has index)

/-- With `term`, of type `type`, for a variable. -/
def assign (clause : Clause) (index : Nat) (term type : Term) : Option Clause := do
  let found ← Term.unify clause.types[index]! type clause.blank >>= (Term.unify (.var index) term ·)
  return (clause.map (·.resolve found)).renumbered

/-- A denial as a further premise that leads to absurdity. -/
def positive (clause : Clause) : Clause :=
  match clause.conclusion with
  | .not claim => { clause with premises := clause.premises.push claim, conclusion := .absurd }
  | _ => clause

partial def conjuncts : Term → Array Term
  | .and a b => conjuncts a ++ conjuncts b
  | term => #[term]

partial def disjuncts : Term → Array Term
  | .or a b => disjuncts a ++ disjuncts b
  | term => #[term]

/-- The directions of an equivalence and the parts of a conjunction, one by one. -/
partial def halves (clause : Clause) : Array Clause :=
  let given (a b : Term) := (disjuncts a).flatMap fun it =>
    halves { clause with premises := clause.premises ++ conjuncts it, conclusion := b }
  match clause.conclusion with
  | .iff a (.not b) => #[{ clause with premises := clause.premises.push a, conclusion := .not b }, { clause with conclusion := .or a b }]
  | .iff a b => given a b ++ given b a
  | .and a b => halves { clause with conclusion := a } ++ halves { clause with conclusion := b }
  | _ => #[clause]

end Clause

end Theorymill.Conjecture
