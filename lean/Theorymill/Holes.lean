import Theorymill.Frontend

/-! The goal at each `sorry`. -/

open Lean Elab

namespace Theorymill

structure Hole where
  stx : Syntax
  /-- Its metavariable context is the one in which `goal` is open. -/
  context : ContextInfo
  goal : MVarId

def mentionsSorry (stx : Syntax) : Bool :=
  (stx.find? fun part => part.isToken "sorry" || part.isToken "admit").isSome

private def isWrittenSorry (stx : Syntax) : Bool :=
  stx.getNumArgs == 1 && mentionsSorry stx && stx[0].isAtom && stx.getHeadInfo matches .original ..

private def holeOf (context : ContextInfo) : Info → IO (Option Hole)
  | .ofTacticInfo info => pure do
    guard (info.stx.getKind != nullKind)
    return ⟨info.stx, { context with mctx := info.mctxBefore }, ← info.goalsBefore.head?⟩
  | .ofTermInfo info => context.runMetaM info.lctx do
    let goal ← Meta.mkFreshExprSyntheticOpaqueMVar (← Meta.inferType info.expr)
    return some ⟨info.stx, { context with mctx := ← getMCtx }, goal.mvarId!⟩
  | _ => pure none

/-- The holes of a command that was elaborated with its info tree kept. -/
def Step.holes (step : Step) : IO (Array Hole) := do
  let mut holes : Array Hole := #[]
  for tree in step.after.state.infoState.substituteLazy.get.trees do
    let written := tree.foldInfo (init := #[]) fun context info found =>
      if isWrittenSorry info.stx then found.push (context, info) else found
    for (context, info) in written do
      if let some hole ← holeOf context info then
        let same (other : Hole) := other.stx.getPos? == hole.stx.getPos? && other.goal == hole.goal
        unless holes.any same do holes := holes.push hole
  return holes

def Hole.show (hole : Hole) : IO String :=
  hole.context.runMetaM {} do return toString (← Meta.ppGoal hole.goal)

end Theorymill
