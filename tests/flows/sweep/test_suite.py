"""Reading suites."""

import json

import pytest

from flows.sweep.suites.answers import without_answers
from flows.sweep.suites.challenges import _showing_only, pose
from flows.sweep.suites.suite import matching, read_suite
from lean.errors import BadInput
from lean.runtime.user_modules import compile_modules
from lean.syntax.targets import challenge_of
from tests.flows.sweep.suites import theorem, write


def names(path):
    return [problem.name for problem in read_suite(path)]


def rows(tmp_path, *lines):
    text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    return write(tmp_path, {"set.jsonl": text}) / "set.jsonl"


@pytest.mark.parametrize("suite", [".", "Bench"])
def test_a_checkout_yields_its_problem_folders_and_nothing_else(tmp_path, suite):
    write(
        tmp_path,
        {
            "lakefile.lean": "import Lake\npackage bench\n",
            "Bench.lean": "import Bench.Basic\n",
            "Bench/Basic.lean": "import Bench.«A».Main\nimport Bench.B.Main\n/-! All. -/\n",
            "Bench/A/Main.lean": theorem(1),
            "Bench/A/Auxiliary/Lemma.lean": theorem(2),
            "Bench/B/Main.lean": theorem(3),
            "Challenge.lean": theorem(1),
            "scratch/Try.lean": theorem(1),
            ".lake/packages/dep/Dep/C/Main.lean": theorem(4),
            "vendored/lakefile.toml": "",
            "vendored/D/Main.lean": theorem(5),
        },
    )
    assert names(tmp_path / suite) == ["A", "B"]


def test_files_are_problems_but_what_they_only_import_is_not(tmp_path):
    files = {
        "Lib/Defs.lean": "def two := 2 -- no sorry here\n",
        "test/a b.lean": "import Lib.Defs\n" + theorem(1),
        "valid/c.lean": theorem(2),
        "._c.lean": "\0",
        "notes.md": "",
    }
    assert names(write(tmp_path, files)) == ["a b", "c"]


def test_a_file_saved_on_windows_is_the_same_problem(tmp_path):
    write(tmp_path, {"a.lean": theorem(1), "b.lean": "\ufeff" + theorem(1).replace("\n", "\r\n")})
    first, second = read_suite(tmp_path)
    assert first.source == second.source


async def test_a_file_that_is_not_utf8_is_reported_and_does_not_sink_the_rest(tmp_path, project):
    suite = write(tmp_path / "suite", {"a.lean": theorem(1)})
    (suite / "b.lean").write_text(theorem(2), encoding="utf-16")
    posed = await pose(project, read_suite(suite), tmp_path, 1)
    assert posed["a"].challenge.theorems == ("t1",) and "Save it as UTF-8" in posed["b"].reason


def test_a_row_shows_only_its_header_and_statement(tmp_path):
    row = {"id": 7, "header": "open Nat", "formal_statement": "theorem t : True := by", "holds": 1}
    [problem] = read_suite(rows(tmp_path, "\ufeff" + json.dumps(row) + "\r", "", " "))
    assert (problem.name, problem.source) == ("7", "open Nat\n\ntheorem t : True := by\n  sorry\n")


@pytest.mark.parametrize(
    "ending",
    [":= by", ":= by\n", ":=", "", ":= by sorry", ":= sorry", ":= by -- go on", ":= by\n sorry"],
)
async def test_a_row_is_completed_wherever_it_stops(tmp_path, workbench, ending):
    row = {"name": "t", "formal_statement": f"theorem t (n : Nat) : n = n {ending}"}
    [problem] = read_suite(rows(tmp_path, row))
    check = await workbench.pool.check(problem.source)
    assert check.builds and check.sorried, check.complaint


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"name": "b", ', "is not JSON"),
        ('{"name": "\\ud800", "formal_statement": "x"}', "is not JSON"),
        ("[" * 100_000, "is not JSON"),
        ("[1]", "not a JSON object"),
        ({"formal_statement": "x"}, "has no name"),
        ({"name": "b"}, "formal_statement"),
        ({"name": "b", "formal_statement": "x", "header": ["import A"]}, "header"),
    ],
    ids=range(7),
)
def test_a_malformed_row_is_refused_with_its_line(tmp_path, line, cause):
    with pytest.raises(BadInput, match=cause) as refusal:
        read_suite(rows(tmp_path, {"name": "a", "formal_statement": "x"}, "", line))
    assert "line 3" in str(refusal.value)


def test_repeated_names_are_told_apart(tmp_path):
    files = {"A/Main.lean": theorem(1), "A.lean": theorem(2)}
    assert names(write(tmp_path / "files", files)) == ["A", "A~2"]
    written = ({"name": name, "formal_statement": "x"} for name in ("a", "a", "a~2", "b", "a"))
    assert names(rows(tmp_path, *written)) == ["a", "a~3", "a~2", "b", "a~4"]


@pytest.mark.parametrize(
    "statement",
    [
        "theorem t (a : Nat) : let b := a; b + 0 = a",
        "theorem t (a : Nat := 1) : have b := a\n  ({ fst := b, snd := a } : Nat × Nat).1 = a",
        "def two := 2\ntheorem t : two = 2 -- := rfl",
        "theorem t : let b := 1; b = 1 :=",
        "def t (α : Type) [Inhabited α] : Inhabited (α × α) :=",
        "def t (a b : Nat) : a + b = b + a",
        "instance t : Inhabited Nat := by",
    ],
)
async def test_any_statement_of_a_row_is_its_target(tmp_path, workbench, statement):
    [problem] = read_suite(rows(tmp_path, {"name": "t", "formal_statement": statement}))
    assert (await challenge_of(workbench.pool, problem.source)).targets == ("t",)


async def test_an_error_in_a_row_is_placed_in_its_field_and_quoted(tmp_path, workbench):
    row = {"header": "open Nat\nopen No\n\n", "formal_statement": "theorem t :\n  Nat.no = 1"}
    [problem] = read_suite(rows(tmp_path, row | {"name": "t"}))
    reason = (await challenge_of(workbench.pool, problem.source, 60, problem.line_name)).reason
    assert "At line 2 of `header`, `open No`: " in reason
    assert "At line 2 of `formal_statement`, `Nat.no = 1`: " in reason


def test_an_empty_or_missing_suite_is_refused(tmp_path):
    for path, cause in (
        (tmp_path, "empty"),
        (rows(tmp_path, ""), "empty"),
        (tmp_path / "x", "not exist"),
    ):
        with pytest.raises(BadInput, match=cause):
            read_suite(path)


@pytest.mark.parametrize(
    "answer",
    ["\n-- 42", " -- 42", "\n-- fun n =>\n--   42", "\n/- 4 /- nested -/ 42 -/", "\n\n-- 42"],
)
def test_the_comment_after_an_open_definition_is_dropped(answer):
    hole = "noncomputable abbrev p_solution : Nat := sorry"
    rest = "\n/-- Find it. -/\ntheorem p : p_solution = 6 * 7 := sorry -- stays\n"
    assert without_answers(hole + answer + rest) == hole + rest


def test_what_only_looks_like_an_open_definition_is_left_alone():
    source = 'def a := "sorry -- x" -- y\ndef b := \'"\' -- z\n/- def c := sorry\n-- 1 -/\n'
    assert without_answers(source) == source


def test_problems_are_chosen_by_name_or_pattern():
    known = ["Cantor", "Cauchy", "a[1]", "Zorn"]
    assert matching(known, ["Ca*", "a[1]"], "problem") == {"Cantor", "Cauchy", "a[1]"}
    with pytest.raises(BadInput, match=r"No problem matches 'Kantor'. Try 'Cantor'"):
        matching(known, ["Zorn", "Kantor"], "problem")


async def test_a_sweeps_library_has_all_that_lean_makes_of_a_module(tmp_path, project):
    sources = {"Defs": "module\npublic def one := 1\n"}
    _showing_only(
        await compile_modules(project, sources, tmp_path / "all"), sources, tmp_path / "shown"
    )
    made, shown = ({file.name for file in (tmp_path / it).iterdir()} for it in ("all", "shown"))
    assert made == shown and "Defs.ir.sig" in made
