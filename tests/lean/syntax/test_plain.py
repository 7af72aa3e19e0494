import pytest

from lean.syntax.challenge import Prelude

PRELUDE = Prelude("def double (n : Nat) := n + n\nnamespace Derived\n")


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("#eval 1", "`#eval` is not one"),
        ("open Nat in #eval 1", "`#eval` is not one"),
        ('notation "two" => 3', "`notation` is not one"),
        ('macro "m" : term => `(1)', "`macro` is not one"),
        ("attribute [instance] double", "attribute `instance`"),
        ("attribute [simp, irreducible] double", "attribute `irreducible`"),
        ("abbrev Rule := IO Unit\ndef rule : Rule := pure ()", "a program with effects"),
        ("axiom a : False", "declares an axiom"),
        ("unsafe def f := 1", "`unsafe` can run code"),
        ("example : 1 = 1 := by native_decide", "can run code"),
        ("example : 1 = 1 := by decide +native", "can run code"),
        ('def secret := include_str "/etc/hostname"', "can run code"),
        ("@[implemented_by double] def f (n : Nat) := n", "attribute `implemented_by`"),
        ("set_option debug.skipKernelTC true in example : True := trivial", "debug.skipKernelTC"),
        ("example : True := by set_option debug.skipKernelTC true in trivial", "skipKernelTC"),
        ("open Nat", "may not outlast"),
        ("variable (h : False)", "may not outlast"),
        ("end Derived", "may not outlast"),
        ("instance : Add Nat := ⟨Nat.mul⟩", "would change how later statements read"),
        ("def double (n : Nat) := n", "would hide `double`"),
    ],
)
async def test_text_that_runs_code_or_changes_later_statements_is_refused(workbench, text, why):
    assert why in (await workbench.pool.check(text, prelude=PRELUDE, plain=True)).complaint


async def test_ordinary_mathematics_is_plain(workbench):
    text = """
/-- No `#eval`, unsafe or native_decide here. -/
inductive Colour | red | green deriving DecidableEq
instance : Add Colour := ⟨fun a _ => a⟩
section
variable (c : Colour)
open Colour
set_option maxHeartbeats 400000 in
@[simp] private theorem add_red : c + red = c := rfl
end
attribute [simp] double
attribute [-simp] Nat.add_zero
example : #[1].size = 1 := by decide
"""
    assert (await workbench.pool.check(text, prelude=PRELUDE, plain=True)).clean


#: The syntax of Aesop, Batteries and Mathlib, under the names that they give it.
MATHLIB = """import Lean
namespace Aesop.Frontend.Parser
declare_syntax_cat Aesop.phase (behavior := symbol)
syntax "unsafe" : Aesop.phase
macro "aesop" "(" &"add" Aesop.phase term ")" : tactic => `(tactic| trivial)
end Aesop.Frontend.Parser
namespace Batteries.Tactic.Alias
macro (name := alias) "alias " a:ident " := " b:ident : command => `(theorem $a : True := $b)
end Batteries.Tactic.Alias
macro "aesop" Aesop.phase : attr => `(attr| simp)
macro "fun_prop" : attr => `(attr| simp)
macro "positivity" : attr => `(attr| simp)
macro "to_additive" ("(" &"attr" ":=" Lean.Parser.Term.attrInstance ")")? : attr => `(attr| simp)
"""


async def test_what_mathlib_users_write_every_day_is_plain(workbench):
    async def complaint(text):
        return (await workbench.pool.check(text, prelude=Prelude(MATHLIB), plain=True)).complaint

    assert not await complaint(
        "@[to_additive (attr := simp), fun_prop, aesop unsafe]\n"
        "theorem t : True := by aesop (add unsafe trivial)\nalias u := t\nattribute [fun_prop] u"
    )
    code = "@[to_additive (attr := positivity)] theorem t : True := trivial"
    assert "attribute `positivity`" in await complaint(code)
    assert "can run code" in await complaint("example : True := by aesop (add unsafe (unsafe 1))")
