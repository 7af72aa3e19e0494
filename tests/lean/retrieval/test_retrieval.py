"""The index: novelty, search and citing over what a project imports, or could."""

import json
import os
import sys

import pytest

from benchmarks import library
from lean.prover.goal import Selection, Text
from lean.prover.prove import prove
from lean.retrieval import index
from lean.runtime.project import open_project
from lean.syntax.challenge import Prelude
from lean.syntax.statement import freeze
from lean.tools.catalog import LEAN_TOOLS
from lean.tools.tool import Workspace, call
from lean.workbench import open_workbench
from tests.lean.lake_projects import lake_project

SHAPES = """\
module
public def weight (n : Nat) : Nat := n * n
public theorem weight_mul (a b : Nat) : weight (a * b) = weight a * weight b := by
  simp only [weight]; ac_rfl
public theorem weight_one : weight 1 = 1 := by decide
"""
APP = """\
module
public import Dep
public section
@[simp] theorem weight_cube (a : Nat) : weight (a * a * a) = weight a * weight a * weight a := by
  rw [weight_mul, weight_mul]
theorem later (a : Nat) : weight (a * a * a) = weight a * weight a * weight a := weight_cube a
"""


@pytest.fixture
def search(workbench, tmp_path):
    async def run(lean=workbench, failed=False, **arguments):
        async with workbench.pool.private() as private:
            workspace = Workspace(tmp_path, None, None, lean, private)
            if lean is not workbench:
                workspace.private = lean.pool
            output = await call(LEAN_TOOLS, "search", arguments, workspace)
        assert output.failed == failed, output.text
        return output.text

    return run


@pytest.mark.parametrize(
    ("term", "known"),
    [
        ("∀ a b : Nat, a * a + b = b + a * a", "Nat.add_comm"),
        ("∀ l : List Nat, l.length = l.reverse.length", "List.length_reverse"),
        ("∀ a b : Nat, b > 0 → b > a % b", "Nat.mod_lt"),
        ("∀ a b c : List Nat, b.Sublist c → a.Sublist b → a.Sublist c", "List.Sublist.trans"),
        ("∀ a b : Nat, a % b < b", None),
        ("∀ l : List Nat, (l.rotateLeft 2).length = l.length", None),
    ],
)
async def test_what_an_imported_theorem_gives_is_named(workbench, term, known):
    assert (await freeze(workbench.pool, Prelude(""), term)).restates == known


async def test_search_finds_what_is_not_imported_and_names_the_import(search):
    needs = "-- needs `import Std.Data.HashMap.Lemmas`"
    assert needs in await search(name="std.hashmap.contains_insert_self")
    by_type = await search(patterns=["Std.HashMap.size", "Std.HashMap.erase"])
    assert "Std.HashMap.size_erase_le" in by_type and "size_insert" not in by_type


async def test_search_for_a_goal_puts_its_premises_first(search):
    found = await search(goal="∀ a b : List Nat, (a ++ b).reverse.length = a.length + b.length")
    assert "List.length_reverse" in found and "List.length_append" in found
    assert "nonsense" in await search(goal="nonsense 1", failed=True)


async def test_search_by_meaning_needs_no_word_of_the_name(search, tmp_path, monkeypatch):
    names = ["Nat.gcd_comm", "Nat.lcm_assoc", "List.length_mergeSort", "List.reverse_reverse"]
    docs = tmp_path / "few.docs"
    docs.write_text("".join(json.dumps([name, ""]) + "\n" for name in names))
    monkeypatch.setattr(index, "docs_of", lambda _: docs)
    assert (await search(meaning="sorting keeps the size")).startswith("List.length_mergeSort")
    assert (await search(meaning="commutativity of a divisor")).startswith("Nat.gcd_comm")
    monkeypatch.setenv("THEORYMILL_EMBEDDING", str(tmp_path))
    assert "THEORYMILL_EMBEDDING" in await search(meaning="sorting", failed=True)
    monkeypatch.setitem(sys.modules, "lean.retrieval.meaning", None)
    monkeypatch.delattr("lean.retrieval.meaning")
    assert "theorymill[meaning]" in await search(meaning="sorting", failed=True)


async def test_the_prover_cites_imported_lemmas_unless_they_are_ruled_out(workbench):
    lemma = "Nat.gcd_dvd_gcd_mul_left_left"
    source = "theorem t (a b c : Nat) : a.gcd b ∣ (c * a).gcd b := by sorry\n"
    assert lemma in (await prove(workbench.pool, source, "t", effort="quick")).text
    hole = source.encode().index(b"sorry")
    for without in ((), (lemma,)):
        text = Text(workbench.pool, source, None, Selection(without=without), lambda _: None)
        retrieved = (await text.ask("premises", hole=hole, path=(), limit=16)).value
        assert len(retrieved) == 16 and "t" not in retrieved
        assert (lemma in retrieved) == (not without)


async def test_a_theory_of_its_own_is_not_held_up_by_retrieval(workbench):
    source, notes = "def twice (n : Nat) := n + n\ntheorem t : twice n = 2 * n := sorry\n", []
    assert (await prove(workbench.pool, source, "t", say=notes.append)).kind == "proof"
    assert not any(it.startswith("Retrieved") for it in notes)


async def test_a_cancelled_request_does_not_cost_the_elaborated_file(workbench):
    source = "theorem one : 1 < 2 := by omega\ntheorem two : 2 < 3 := by omega\n"
    slow = {"code": "example : True := by sleep 300; trivial", "plain": False}
    async with workbench.pool.private() as pool:
        await pool.check(source)
        assert (await pool.ask("snippet", slow, source, timeout=0.1)).check.status == "timeout"
        assert (await pool.check(source)).reused == 2
        assert (await pool.check(slow["code"], timeout=0.1)).status == "timeout"
        assert (await pool.check(source)).reused == 2


async def test_a_project_is_indexed_once_and_its_hidden_theorems_are_restored(
    project, tmp_path, search, capsys
):
    root = lake_project(tmp_path / "a b", {"App.lean": APP})
    (root.parent / "dep/Dep.lean").write_text(SHAPES)
    opened = await open_project(root, project.sandbox)
    assert not (await opened.lake("build", "App")).code
    async with open_workbench(opened, 1) as lean:
        found = await search(lean, name="weight_", patterns=["_ * _"])
    assert "-- needs `import Dep`" in found and "-- needs `import App`" in found

    shards = await index.shards(opened, everything=True)
    made = [it.stat().st_mtime_ns for it in shards]
    os.utime(root / ".lake/build/lib/lean/App.olean")
    renewed = await index.shards(opened, everything=True)
    kept = [
        it.exists() and it.stat().st_mtime_ns == at for it, at in zip(shards, made, strict=True)
    ]
    assert kept.count(False) == len(set(renewed) - set(shards)) == 1

    rows = await library.theorems(opened, "")
    row = next(it for it in rows if it["name"] == "weight_cube")
    assert len(rows) == 2 and row["premises"] == ["weight_mul"]
    source = "".join(APP.splitlines(True)[: row["last"]])
    async with open_workbench(opened, 1) as lean:
        result = await library.contest(lean.pool, row, source, 60, False, tactics=("simp_all",))
    assert result["retrieved"] and "weight_mul" in result["proof"] and not result["simp_all"]
