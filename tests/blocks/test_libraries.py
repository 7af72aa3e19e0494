"""The symbolic theorist on a `Theory.lean` that only imports, and on axioms that count."""

from dataclasses import replace

import pytest

from blocks.theorists.symbolic import SymbolicTheorist
from lean.explore.mined import explorer as mining
from lean.explore.queries import Queries
from lean.syntax.challenge import Prelude
from tests.blocks.test_symbolic_theorist import desk_for, seeded

LIBRARY = """\
module
@[expose] public section
def List.dup {α : Type u} : List α → List α
  | [] => []
  | a :: l => a :: a :: dup l
def List.put {α : Type u} [BEq α] (a : α) (l : List α) : List α :=
  if l.contains a then l else a :: l
theorem List.dup_both (l m : List α) : (l ++ m).dup = l.dup ++ m.dup := by
  induction l <;> simp_all [dup]
def List.first (l : List α) (_ : l ≠ []) : List α := l.take 1

def Lib.Sieve (α : Type u) (p : α → Bool) := { l : List α // l.all p }
namespace Lib.Sieve
def toList (s : Sieve α p) : List α := s.1
def add (a : α) (s : Sieve α p) : Sieve α p :=
  if h : p a then ⟨a :: s.1, by simp only [List.all_cons, h, s.2, Bool.and_self]⟩ else s
def any? (s : Sieve α p) : Option (Sieve α p) := if s.1.isEmpty then none else some s
def count (s : Sieve α p) : Nat := s.1.countP p
"""


async def test_a_library_gets_the_lemmas_that_it_lacks_in_its_own_manner(tmp_path, monkeypatch):
    monkeypatch.setattr(mining, "_LIBRARY_EFFORT", 16)
    agenda = "What is missing for `dup`, `put` and `first` on lists? And for sieves."
    told, theorist, proposed = [], SymbolicTheorist(), []
    async with desk_for(tmp_path, "import Lib\n", Lib=LIBRARY) as view:
        view = replace(view, agenda=agenda, tell=told.append)
        while batch := await theorist.seed(replace(view, dropped=proposed)):
            proposed += batch
    assert told == [
        "exploring List.{dup, put}, Lib.Sieve.{add, any?, count, toList}",
        "leaving out what takes a proof: List.first",
    ]
    found = {f"{each.namespace}.{each.name}": each for each in proposed}
    length = found["List.length_dup"]
    assert length.statement == "∀ {α : Type u} (l : List α), l.dup.length = 2 * l.length"
    assert length.simp and not any(each.doc for each in proposed)
    # It has two types, and neither side is the simpler.
    mapped = found.get("List.dup_map") or found["List.map_dup"]
    assert mapped.statement.startswith("∀ {α : Type u} {β : Type v}") and not mapped.simp
    assert "List.dup_append" not in found
    assert "LawfulBEq" not in found["List.length_put_le"].statement
    assert "[BEq α] [LawfulBEq α]" in found["List.put_put_self"].statement
    # It is false of a list that breaks the invariant.
    assert any({"count", "length", "toList"} <= {*each.name.split("_")} for each in proposed)


@pytest.mark.parametrize(
    ("agenda", "explored", "unknown"),
    [
        ("How do rotateLeft and intersperse act on lists?", "rotateLeft intersperse", ""),
        ("`List.eraseDups`, `List.nope`; use `simp`. Skip `eraseReps`.", "eraseDups", "List.nope"),
        ("Find all that is missing.", "", ""),
    ],
)
async def test_the_agenda_picks_from_core(workbench, agenda, explored, unknown):
    queries = Queries(workbench.pool, Prelude("universe u v w\n"), ("Theory",))
    library = (await mining.Miner.open(queries, agenda)).library
    assert library.explored == tuple(f"List.{name}" for name in explored.split())
    assert library.unknown == tuple(unknown.split())


COUNTING = """\
class Boolean (R : Type) extends Mul R, One R, Add R, Zero R, Pow R Nat, SMul Nat R, NatCast R where
  mul_assoc : ∀ a b c : R, a * b * c = a * (b * c)
  one_mul : ∀ a : R, 1 * a = a
  zero_add : ∀ a : R, 0 + a = a
  pow_zero : ∀ a : R, a ^ 0 = 1
  pow_succ : ∀ (a : R) (n : Nat), a ^ (n + 1) = a ^ n * a
  zero_smul : ∀ a : R, 0 • a = 0
  succ_smul : ∀ (n : Nat) (a : R), (n + 1) • a = n • a + a
  cast_zero : ((0 : Nat) : R) = 0
  cast_succ : ∀ n : Nat, ((n + 1 : Nat) : R) = (n : R) + 1
  square : ∀ a : R, a ^ 2 = 1
  twice : ∀ a : R, 2 • a = a
  cast_one : ((1 : Nat) : R) = 0 → ∀ a : R, a + 0 = a
"""


async def test_axioms_with_powers_multiples_and_casts_count(tmp_path):
    async with desk_for(tmp_path, COUNTING) as view:
        found = await seeded(view, 2)
    # Each is false without an axiom that has `^` or `•`.
    assert found["mul_comm"] == "a * b = b * a"
    assert "a + a = a" in found.values()
    assert any("^" in each for each in found.values())
    assert any("↑" in each for each in found.values())
