import Theorymill.Eval.Shrink
import Theorymill.Search.Prove

/-! Refutes a statement by values. The tests find them, among the derivations that its hypotheses
generate; the search then proves the hypotheses at those values, and that the claim fails. -/

open Lean Elab Meta

namespace Theorymill.Search

open FirstOrder Eval

seal OptionT

private def elaborated (text : String) (type : Expr) : TermElabM Expr := do
  let stx ← ofExcept (Parser.runParserCategory (← getEnv) `term text)
  Term.withoutErrToSorry do
    let e ← Term.elabTermEnsuringType stx type
    Term.synthesizeSyntheticMVarsNoPostponing
    instantiateMVars e

/-- A value as Lean text, which may stand as an argument. -/
private partial def textOf (session : Session) (type : Expr) (value : Value) : TermElabM String := do
  let type ← whnf type
  if ← isProp type then return "(by decide)"
  let shape ← (shapeOf type).run session
  if let .literals values _ := (← session.program.get).shapes[shape]! then
    if let some (_, text) := values.find? (·.1 == value) then return text
  match value with
  | .nat n => return toString n
  | .str text => return text.quote
  | .table keys results =>
    let result (value : Value) := textOf session type.bindingBody! value
    let rows ← (keys.zip results).filterMapM fun (key, value) => do
      if value == results.back! then return none
      return some s!"| {← textOf session type.bindingDomain! key} => {← result value}"
    let other ← result results.back!
    return if rows.isEmpty then s!"(fun _ => {other})" else s!"(fun {words rows} | _ => {other})"
  | .con index fields =>
    let some info ← inductiveOf? type | failure
    let name := info.ctors[index]!
    let parameters := type.getAppArgs.take info.numParams
    let mut rest ← inferType (mkAppN (.const name type.getAppFn.constLevels!) parameters)
    let mut parts := #[s!"@{← shortName name}"] ++ parameters.map fun _ => "_"
    for field in fields do
      let .forallE _ domain body _ ← whnf rest | failure
      parts := parts.push (← textOf session domain field)
      rest ← if body.hasLooseBVars then body.instantiate1 <$> elaborated parts.back! domain else pure body
    let text := s!"({words parts})"
    -- In the user's notation, where that reads back.
    let shown ← asArgument (← elaborated text type)
    return if (← bounded 200 (elaborated shown type)).isSome then shown else text
  | _ => failure

/-- The arguments at which the statement fails, with `?_` for its hypotheses, and whether no
sample stood in for all values. -/
private def counterexample (statement carrier : Expr) (testing : Nat) :
    OptionT SearchM (Array String × Bool) := do
  let (session, stop) := ((← read).session, (← IO.getNumHeartbeats) + testing * 500)
  forallTelescope statement fun binders claim => do
    let batch (round : Nat) : SearchM Examples := do
      let found ← (examples binders (6 * 2 ^ round) carrier round).run session
      return { found with rows := found.rows.qsort fun a b => (a.map (·.size)).sum < (b.map (·.size)).sum }
    -- Ever larger batches, as long as there is work left.
    let certain : OptionT SearchM _ := (List.range 14).firstM fun round => do
      guard (round == 0 || (← IO.getNumHeartbeats) < stop)
      let found ← batch round
      let row ← (← found.test claim).counterexample.getM
      return (found, ← found.shrunk (← mkForallFVars (← binders.filterM (isProof ·)) claim) row)
    -- Such as `d ∣ n`: no sample is a witness, and Lean can decide that there is none.
    let likely : OptionT SearchM _ := do
      guard ((← trySynthInstance (mkApp (mkConst ``Decidable) claim)) matches .some _)
      let found ← batch 3
      let index ← ((← found.values claim).findIdx? (·.any (!·.isTrue))).getM
      return (found, found.rows[index]!)
    let ((found, row), isCertain) ← (·, true) <$> certain <|> (·, false) <$> likely
    let mut (rest, texts) := (statement, #[])
    for x in binders do
      let .forallE _ domain body _ := rest.cleanupAnnotations | failure
      let (text, value) ← if let some index := found.session.fixed.idxOf? x then do
          let value := found.session.standIns[index]!
          let text ← asArgument value
          let isInstance := (← isClass? domain).isSome
          pure (if isInstance then "inferInstance" else text, value)
        else if let some index := found.variables.idxOf? x then do
          let text ← textOf session domain row[index]!
          pure (text, ← elaborated text domain)
        else if ← isProp domain then pure ("?_", ← mkSorry domain false)
        else pure ("(fun _ => inferInstance)", ← synthInstance domain)
      (rest, texts) := (body.instantiate1 value, texts.push text)
    return (texts, isCertain)

/-- A proof of `False` from `h : statement`. The tests get about `testing` thousand heartbeats,
and note in `fails` if they are sure, proof or no proof. -/
def refutation (statement : Expr) (testing : Nat) (fails : IO.Ref Bool) : OptionT SearchM Proof :=
  withLocalDeclD `h statement fun h => do
    let isGeneric := (statement.find? fun it => it.isSort && !it.isProp).isSome
    let carriers := if isGeneric then [finiteCarrier 2, finiteCarrier 3, mkConst ``Nat] else [mkConst ``Nat]
    carriers.firstM fun carrier => do
      let context ← read
      let (texts, isCertain) ← (← bounded 0 ((counterexample statement carrier (testing / carriers.length)).run context)).join.getM
      fails.set isCertain
      say s!"The statement fails at {words (texts.filter (· != "?_"))}"
      let goal := (← mkFreshExprSyntheticOpaqueMVar (mkConst ``False)).mvarId!
      Move.follow { tactic := s!"refine absurd ({words (#["@h"] ++ texts)}) ?_" } goal fun _ part => do
        firstOf (["decide +kernel", "rfl", "nofun"].map ({ tactic := · })) part <|> do
          -- The statement itself would prove anything.
          Move.follow { tactic := s!"clear {← h.fvarId!.getUserName}" } part fun _ => search

end Theorymill.Search
