import Lean

/-! Constants as the declarations that made them, and what a declaration mentions. -/

open Lean

namespace Theorymill.Judge

abbrev Constants := Std.HashMap Name ConstantInfo

/-- A constructor or recursor stands for its whole inductive declaration, from which the kernel
derives it. What is unsafe or partial becomes an unsafe axiom, which no proof can use. -/
partial def declarationOf (find : Name → Option ConstantInfo) (name : Name) :
    Option Declaration := do
  let info ← find name
  if info.isUnsafe || info.isPartial then return .axiomDecl ⟨info.toConstantVal, true⟩
  match info with
  | .axiomInfo value => return .axiomDecl value
  | .thmInfo value => return .thmDecl value
  | .defnInfo value => return .defnDecl value
  | .opaqueInfo value => return .opaqueDecl value
  | .quotInfo _ => return .quotDecl
  | .ctorInfo value => declarationOf find value.induct
  | .recInfo value => declarationOf find (← value.all.head?)
  | .inductInfo value =>
    let types ← value.all.mapM fun name => do
      let .inductInfo type ← find name | none
      return ⟨name, type.type, ← type.ctors.mapM fun name => return ⟨name, (← find name).type⟩⟩
    return .inductDecl value.levelParams value.numParams types false

def signatureOf : Declaration → Option ConstantVal
  | .axiomDecl value | .thmDecl value | .defnDecl value | .opaqueDecl value => value.toConstantVal
  | _ => none

def termsOf (declaration : Declaration) : Array Expr :=
  Id.run <| declaration.foldExprM (fun terms term => pure (terms.push term)) #[]

private unsafe def collect (term : Expr) : StateM (PtrSet Expr × NameHashSet × Array Name) Unit := do
  if (← get).1.contains term then return
  modify fun (seen, found) => (seen.insert term, found)
  let note (name : Name) : StateM (PtrSet Expr × NameHashSet × Array Name) Unit :=
    modify fun (seen, known, all) =>
      if known.contains name then (seen, known, all) else (seen, known.insert name, all.push name)
  match term with
  | .const name _ => note name
  | .proj name _ a => note name; collect a
  | .app a b | .lam _ a b _ | .forallE _ a b _ => collect a; collect b
  | .letE _ a b c _ => collect a; collect b; collect c
  | .mdata _ a => collect a
  | _ => pure ()

/-- Unlike `Expr.getUsedConstants`, this counts the structure that a projection names. -/
def mentioned (terms : Array Expr) : Array Name :=
  unsafe ((terms.forM collect).run (mkPtrSet, {}, #[])).2.2.2

/-- What `declaration` mentions beside itself. -/
def uses (declaration : Declaration) : Array Name :=
  let own := declaration.getNames
  (mentioned (termsOf declaration)).filter (!own.contains ·)

/-- All of a compiled module, with what the module system keeps private. -/
def readCompiled (module : Name) : IO ModuleData := do
  let file ← findOLean module
  let further ← #["server", "private"].map file.addExtension |>.filterM (·.pathExists)
  let some (data, _) := (← readModuleDataParts (#[file] ++ further)).back?
    | throw (.userError s!"{file} is empty")
  return data

def Constants.add (constants : Constants) (infos : Array ConstantInfo) : Constants :=
  infos.foldl (fun constants info => constants.insert info.name info) constants

end Theorymill.Judge
