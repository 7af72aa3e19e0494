import Theorymill.Retrieval.Shard

/-! `indexer FOLDER SHARD DOCS` indexes the compiled modules in `FOLDER`, which standard input lists.
It imports none of them, so none runs code, and they need not fit together. -/

open Lean Theorymill.Retrieval

/-- What an extension that maps declarations to values holds in one module. -/
private unsafe def stored (α : Type) (data : ModuleData) (extension : String) : Array (Name × α) :=
  data.entries.flatMap fun (name, entries) =>
    if name.getString! == extension then unsafeCast entries else #[]

/-- A module's entries, and a line of JSON for each with its name and docstring. -/
private def indexed (folder : System.FilePath) (module : Name) : IO (Array Entry × String) := do
  let file := modToFilePath folder module "olean"
  -- A `module` keeps its docstrings in a second file.
  let parts ← readModuleDataParts (← #[file, file.addExtension "server"].filterM (·.pathExists))
  let some (data, _) := parts.back? | return default
  let deprecated := Std.HashMap.ofList (unsafe stored Unit data "deprecatedAttr").toList
  let docs := Std.HashMap.ofList (unsafe stored String data "docStringExt").toList
  let entries := (entriesOf module data).filter (!deprecated.contains ·.name)
  return (entries, entries.foldl (init := "") fun lines entry =>
    lines ++ (toJson (entry.name.toString, docs.getD entry.name "")).compress ++ "\n")

def main (arguments : List String) : IO Unit := do
  let [folder, shard, docs] := arguments | throw (.userError "usage: indexer FOLDER SHARD DOCS")
  let listed ← IO.ofExcept (Json.parse (← (← IO.getStdin).getLine) >>= fromJson? (α := Array (Array String)))
  let modules := listed.map (·.foldl Name.str .anonymous)
  let tasks ← modules.mapM fun module => IO.asTask (indexed folder module)
  -- What another version of Lean left behind cannot be read, and cannot be imported either.
  let read := (modules.zip tasks).filterMap fun (module, task) => task.get.toOption.map (module, ·)
  (Shard.of (read.map (·.1)) (read.flatMap (·.2.1))).save shard
  IO.FS.withFile docs .write fun file => read.forM (file.putStr ·.2.2)
