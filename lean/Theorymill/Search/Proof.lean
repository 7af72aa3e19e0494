import Lean

/-! A proof as a tree of tactics, and its text. -/

open Lean

namespace Theorymill.Search

structure Hint where
  text : String
  /-- What a proof term mentions, itself or by an equation of it, if it made use of this. -/
  declaration : Name := .anonymous
  deriving BEq, Inhabited

/-- One alternative of `induction … with`, or with no label the names that `next` gives. -/
structure Case where
  label : String := ""
  /-- Each with whether it is explicit. -/
  names : Array (String × Bool) := #[]
  deriving BEq, Inhabited

structure Move where
  /-- `{}` stands for the list of hints. -/
  tactic : String
  hints : Array Hint := #[]
  varying : Array String := #[]
  cases : Array Case := #[]
  /-- If it does no more than add these, a proof that uses none of them needs no such move. -/
  adds : Array String := #[]
  /-- In thousands, as Lean counts them. -/
  heartbeats : Nat := 3000
  deriving BEq, Inhabited

inductive Proof where
  /-- A move, a proof for each goal that it leaves, and the locals that it uses without a word. -/
  | step (move : Move) (parts : Array Proof) (uses : Array String)
  deriving Inhabited

def words (parts : Array String) : String := " ".intercalate parts.toList

def identifiers (text : String) : Array String := Id.run do
  let mut (found, word) := (#[], "")
  for c in text.toList ++ [' '] do
    if isIdRest c then word := word.push c
    else if !word.isEmpty then (found, word) := (found.push word, "")
  return found

private def width := 92

def indented (lines : List String) : List String := lines.map ("  " ++ ·)

/-- Breaks a long line at spaces. -/
private def wrapped (line : String) : List String := Id.run do
  if line.length ≤ width || (identifiers line).contains "match" then return [line]
  let mut rows := #[""]
  for word in line.splitOn " " do
    rows := if rows.back!.length + word.length > width - 8 && rows.back!.length > 20
      then rows.push s!"    {word}"
      else rows.modify (rows.size - 1) fun row => if row.isEmpty then word else s!"{row} {word}"
  return rows.toList

def Move.head (move : Move) : String :=
  let listed := ", ".intercalate (move.hints.map (·.text)).toList
  (words ((move.tactic.splitOn "\n").map fun it => String.ofList (it.toList.dropWhile (· == ' '))).toArray).replace "{}" (if listed.isEmpty then "" else s!" [{listed}]")
    ++ if move.varying.isEmpty then "" else s!" generalizing {words move.varying}"

/-- It leaves out the names that `needed` lacks, where that takes no `_`. -/
private def Case.pattern (case : Case) (needed : String → Bool) : String :=
  let explicit := (case.names.filter (·.2)).map (·.1)
  let all := case.names.map (·.1)
  if case.label.isEmpty then words (all.toList.dropWhile (!needed ·)).toArray
  else if case.names.any fun (name, explicit) => !explicit && needed name then
    words (#[s!"@{case.label}"] ++ all)
  else words (#[case.label] ++ if explicit.any needed then explicit else #[])

/-- With its goals left open. -/
def Move.text (move : Move) : String :=
  if move.cases.all (·.label.isEmpty) then move.head
  else words (#[move.head, "with"] ++ move.cases.map (s!"| {·.pattern fun _ => true} => ?_"))

/-- A `have` whose proof is the second goal that it leaves. -/
def Move.isLemma (move : Move) : Bool := move.tactic.endsWith ":= ?_"

/-- The words of its text. With `silent`, the locals that it makes use of instead of the hints. -/
partial def Proof.mentions (silent : Bool) : Proof → Array String
  | .step move parts uses =>
    (if silent then identifiers move.tactic ++ uses else identifiers move.head)
      ++ parts.flatMap (mentions silent)

private def under (opening : String) (lines : List String) : List String :=
  match lines with
  | [line] => if opening.length + line.length < width then [s!"{opening} {line}"]
    else wrapped opening ++ indented lines
  | _ => wrapped opening ++ indented lines

/-- Cases that have the same proof share it. -/
private def alternatives (move : Move) (cases : List (String × List String)) : List String :=
  s!"{move.head} with" :: (cases.map (·.2)).eraseDups.flatMap fun lines =>
    let patterns := (cases.filter (·.2 == lines)).map (s!"| {·.1}")
    under s!"{words patterns.toArray} =>" lines

partial def Proof.lines : Proof → List String
  | .step move parts _ =>
    let pattern (index : Nat) :=
      (move.cases.getD index {}).pattern (parts[index]!.mentions false).contains
    let each (write : Nat → List String → List String) :=
      (List.range parts.size).flatMap fun index => write index parts[index]!.lines
    if move.isLemma then
      let opening := (move.head.dropEnd 3).toString
      (match parts[1]!.lines with
        | [line] => if line.startsWith "exact " then under opening [(line.drop 6).toString]
          else under s!"{opening} by" [line]
        | lines => under s!"{opening} by" lines) ++ parts[0]!.lines
    else if move.cases.any (!·.label.isEmpty) then
      let cases := (List.range parts.size).map fun index => (pattern index, parts[index]!.lines)
      match (cases.map (·.2)).eraseDups with
      | [[line]] => if cases.all (!·.1.any (· == ' '))
          then (if cases.length == 1 then [move.head, line] else wrapped s!"{move.head} <;> {line}") else alternatives move cases
      | _ => alternatives move cases
    else wrapped move.head ++ each fun index lines =>
      if !(pattern index).isEmpty then under s!"next {pattern index} =>" lines
      else if parts.size == 1 then lines
      else s!"· {lines.head!}" :: indented lines.tail

end Theorymill.Search
