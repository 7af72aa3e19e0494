import Theorymill.Judge.Core.Declarations

/-! Writes declarations in the format that `Core/Reader.lean` reads. -/

open Lean

namespace Theorymill.Judge.Writer

structure State where
  data : ByteArray := .empty
  names : Std.HashMap Name Nat := {(.anonymous, 0)}
  levels : Std.HashMap Level Nat := {(.zero, 0)}
  terms : Std.HashMap ExprStructEq Nat := {}
  declared : NameHashSet := {}

abbrev WriteM := StateRefT State IO

def pushNumber (data : ByteArray) (n : Nat) : ByteArray :=
  (((data.push n.toUInt8).push (n >>> 8).toUInt8).push (n >>> 16).toUInt8).push (n >>> 24).toUInt8

def record (tag : Char) (numbers : List Nat) (text : Option String := none) : WriteM Unit :=
  modify fun state =>
    let data := numbers.foldl pushNumber (state.data.push tag.toNat.toUInt8)
    { state with data := match text with
      | some text => pushNumber data text.utf8ByteSize ++ text.toUTF8
      | none => data }

def list (item : α → WriteM Nat) (items : List α) : WriteM (List Nat) :=
  return items.length :: (← items.mapM item)

def name (value : Name) : WriteM Nat := do
  if let some index := (← get).names[value]? then return index
  match value with
  | .str before last => record '.' [← name before] last
  | .num before last => record '#' [← name before] (toString last)
  | .anonymous => pure ()
  modifyGet fun s => (s.names.size, { s with names := s.names.insert value s.names.size })

def level (value : Level) : WriteM Nat := do
  if let some index := (← get).levels[value]? then return index
  match value with
  | .succ a => record '+' [← level a]
  | .max a b => record 'm' [← level a, ← level b]
  | .imax a b => record 'i' [← level a, ← level b]
  | .param a => record 'u' [← name a]
  | _ => throw (.userError "A declaration contains a universe metavariable.")
  modifyGet fun s => (s.levels.size, { s with levels := s.levels.insert value s.levels.size })

def brackets : BinderInfo → Nat
  | .implicit => 0 | .strictImplicit => 1 | .instImplicit => 2 | .default => 3

def term (value : Expr) : WriteM Nat := do
  if let some index := (← get).terms[ExprStructEq.mk value]? then return index
  match value with
  | .mdata _ inner => return ← term inner
  | .bvar index => record 'v' [index]
  | .sort a => record 's' [← level a]
  | .const a levels => record 'c' ((← name a) :: (← list level levels))
  | .app a b => record 'a' [← term a, ← term b]
  | .lam x a b info => record 'f' [← name x, ← term a, ← term b, brackets info]
  | .forallE x a b info => record 'p' [← name x, ← term a, ← term b, brackets info]
  | .letE x a b c _ => record 'l' [← name x, ← term a, ← term b, ← term c]
  | .lit (.natVal n) => record 'n' [] (toString n)
  | .lit (.strVal text) => record 't' [] text
  | .proj type index a => record 'j' [← name type, index, ← term a]
  | _ => throw (.userError "A declaration contains a free variable or a metavariable.")
  modifyGet fun s => (s.terms.size, { s with terms := s.terms.insert ⟨value⟩ s.terms.size })

def signature (value : ConstantVal) : WriteM (List Nat) :=
  return (← name value.name) :: (← list name value.levelParams) ++ [← term value.type]

def declaration : Declaration → WriteM Unit
  | .axiomDecl d => do record 'A' ((← signature d.toConstantVal) ++ [d.isUnsafe.toNat])
  | .thmDecl d => valued 'T' d.toConstantVal d.value [] d.all
  | .opaqueDecl d => valued 'O' d.toConstantVal d.value [] d.all
  | .defnDecl d =>
    let hints := match d.hints with | .opaque => 0 | .abbrev => 1 | .regular n => n.toNat + 2
    valued 'D' d.toConstantVal d.value [hints] d.all
  | .inductDecl levels count types _ => do
    let types ← types.mapM fun type => do
      let constructors ← type.ctors.mapM fun each => return [← name each.name, ← term each.type]
      return [← name type.name, ← term type.type, constructors.length] ++ constructors.flatten
    record 'I' ((← list name levels) ++ [count, types.length] ++ types.flatten)
  | _ => throw (.userError "The quotient constants cannot be declared again.")
where
  valued (tag : Char) (head : ConstantVal) (value : Expr) (hints : List Nat) (all : List Name) := do
    record tag ((← signature head) ++ [← term value] ++ hints ++ (← list name all))

partial def reach (own : Constants) (root : Name) : WriteM Unit := do
  let some found := declarationOf (own[·]?) root | return
  let head := found.getNames.headD root
  if (← get).declared.contains head then return
  modify fun state => { state with declared := state.declared.insert head }
  (uses found).forM (reach own)
  declaration found

/-- What `roots` reach among `own`, each declaration after those that it mentions. -/
def write (own : Constants) (roots : Array Name) : IO ByteArray :=
  return (← (roots.forM (reach own)).run {}).2.data

end Theorymill.Judge.Writer
