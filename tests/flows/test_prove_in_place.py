"""`theorymill prove --in-place`, and `prove` on the kinds of file that people write."""

import asyncio
import contextlib
import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from flows.cli.main import application
from flows.in_place.summary import Choice
from lean.errors import BadInput
from lean.runtime.project import open_project
from tests.lean.lake_projects import lake_project
from tests.messages.script import use
from tests.messages.server import serving

INPUTS = Path(__file__).parent.parent / "inputs"
#: No prover can settle it.
HARD = "opaque P : Nat → Prop\ntheorem hard : P 0 := sorry\n"


@pytest.fixture
async def run(monkeypatch, prefect, tmp_path):
    """The command's status and JSON, with its flow on this process's loop."""
    loop = asyncio.get_running_loop()

    def launch(flow, _check):
        return asyncio.run_coroutine_threadsafe(flow(), loop).result()

    async def run(*arguments):
        words = ["prove", *map(str, arguments), "--json"]
        done = await asyncio.to_thread(CliRunner().invoke, application(), words)
        if not done.stdout:
            raise done.exception
        return done.exit_code, json.loads(done.stdout)

    monkeypatch.setattr("flows.cli.commands.prove.launch", launch)
    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture
def file(monkeypatch, workbench, tmp_path):
    """It has no imports, so the session's warm Lean can serve it. The prover gives up early."""
    for module in ("flows.prove", "flows.in_place.open_file"):
        monkeypatch.setattr(
            f"{module}.open_workbench", lambda *_: contextlib.nullcontext(workbench)
        )
    (tmp_path / "provers.toml").write_text('[provers.symbolic]\nkind="symbolic"\neffort="quick"\n')
    return tmp_path / "My Problem.lean"


def agent(folder, script):
    """A prover that runs the shell script once."""
    table = f'[provers.mine]\nkind = "command"\ncommand = ["sh", "-c", {json.dumps(script)}]\n'
    (folder / "provers.toml").write_text(table)
    return "--prover", "mine"


def outcomes(printed):
    return {each["name"]: each["outcome"] for each in printed["theorems"]}


def keeps(before, after):
    """Whether all the text around the sorries is still there, in its order."""
    for part in before.split("sorry"):
        _, found, after = after.partition(part.rstrip(" ") or " ")
        if not found:
            return False
    return True


@pytest.mark.parametrize("case", ["module-header", "instance-law", "proof-field", "crlf-in-place"])
async def test_a_file_as_people_write_it_is_proved(run, file, case):
    shutil.copy(INPUTS / f"{case}.lean", file)
    before = file.read_bytes().decode()
    status, _ = await run(file, "-o", file)
    after = file.read_bytes().decode()
    assert status == 0 and "sorry" not in after
    if case in ("instance-law", "crlf-in-place"):
        assert keeps(before, after) and after.count("\r\n") in (0, after.count("\n"))


async def test_one_hard_theorem_does_not_hide_the_others(run, file):
    file.write_text(f"{HARD}private theorem easy (n : Nat) : n + 0 = n := sorry\n")
    status, printed = await run(file, "-o", "Out.lean")
    assert (status, outcomes(printed)) == (1, {"hard": "unproved", "easy": "proved"})
    written = Path("Out.lean").read_text()
    assert written.startswith(HARD) and written.count("sorry") == 1
    assert outcomes((await run(file, "--skip", "hard"))[1]) == {"easy": "proved"}


KINDS = """\
structure Pos where
  val : Nat
  pos : 0 < val
def two : Pos := { val := 2, pos := sorry }
example : Pos := ⟨3, sorry⟩
namespace N
variable (a b : Nat) (h : a < b)
/-- Ü -/ example : a ≤ b := by sorry -- mine
private theorem both : a + 0 = a ∧ a * 1 = a := by
  constructor
  · sorry
  · exact sorry
end N
theorem outer (n : Nat) : n < n + 2 := Nat.lt_succ_of_lt (inner n)
where inner (n : Nat) : n < n + 1 := sorry
def half (n : Nat) : Nat := if h : n < 2 then 0 else half (n - 2) + 1
termination_by n
decreasing_by sorry
theorem each (p q : Prop) (hp : p) (n : Nat) : (q → p) ∧ ∃ m, n < m := by
  constructor <;> sorry
theorem index : #[1, 2][0]'(sorry) = 1 := rfl
"""


async def test_a_sorry_is_filled_wherever_a_proof_stands(run, file, workbench):
    source = (INPUTS / "example-left-sorry.lean").read_text() + KINDS
    before = "\ufeff" + source.replace("\n", "\r\n")
    file.write_bytes(before.encode())
    status, printed = await run(file, "--in-place")
    names = "t example two example example N.both outer half each index"
    assert [(each["name"], each["outcome"]) for each in printed["theorems"]] == [
        (name, "proved") for name in names.split()
    ]
    after = file.read_bytes().decode()
    assert status == 0 and keeps(before, after) and after.count("\n") == after.count("\r\n")
    assert (await workbench.pool.check(file.read_text("utf-8-sig"))).clean
    assert (await run(file, "--in-place"))[1]["theorems"] == []


async def test_what_cannot_be_proved_is_left_and_named(run, file):
    left = (
        "theorem wrong (n : Nat) : n < 3 := sorry\ndef data : Nat := sorry\n"
        f"{HARD}theorem cites : P 0 ∧ True := ⟨hard, sorry⟩\ntheorem needs : P 1 ∨ P 0 := sorry\n"
    )
    file.write_text(f"{left}theorem some : P 2 ∧ 1 < 2 := ⟨sorry, sorry⟩\n")
    status, printed = await run(file, "--in-place")
    rows = {each["name"]: each for each in printed["theorems"]}
    assert status == 1 and outcomes(printed) == dict.fromkeys(rows, "unproved") | {
        "wrong": "refuted"
    }
    assert rows["cites"]["rests_on"] == rows["needs"]["rests_on"] == ["hard"]
    assert "stands for data" in rows["data"]["detail"]
    assert file.read_text().startswith(f"{left}theorem some : P 2 ∧ 1 < 2 := ⟨sorry, ")
    assert file.read_text().count("sorry") == 6

    status, printed = await run(file, "--in-place", "--assume-sorries", "--only", "cites,need*")
    assert (status, outcomes(printed)) == (1, {"cites": "conditional", "needs": "conditional"})
    assert file.read_text().count("sorry") == 4


SKETCH = "theorem t (n : Nat) : n < n + 2 := by\n  have : n < n + 1 := sorry\n  omega\n"
LATER = "theorem later : (m : Nat) = m := rfl\n"


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        ("s/sorry/by first | omega | sorry/", "as many sorries"),
        ("/have/d", "does not keep what you wrote"),
        ("s/sorry/by have : Nat := (unsafe 1); omega/", "can run code"),
        ("s/sorry/by omega/; 1i def m := 0", "statement of `later` would read otherwise"),
    ],
)
async def test_a_proof_that_changes_more_than_the_sorry_is_not_written(run, file, edit, why):
    file.write_text(SKETCH + LATER)
    status, printed = await run(file, "--in-place", *agent(file.parent, f"sed -i '{edit}' S*.lean"))
    assert (status, printed["outcome"], file.read_text()) == (1, "rejected", SKETCH + LATER)
    assert why in printed["detail"]


async def test_of_a_solution_only_the_proof_and_its_lemmas_are_taken(run, file):
    earlier = "namespace A\nexample : 1 < 2 := sorry\ndef one := 1 -- mine\n"
    file.write_text(f"{earlier}\n/-- Doc. -/\n{SKETCH}end A\n")
    lemma = "theorem step (n : Nat) : n < n + 1 := by omega"
    edit = f"s/1 := sorry/1 := step n/; s/sorry/by decide/; s/:= 1 /:= 2 /; s/Doc/No/; 4i {lemma}"
    prover = agent(file.parent, f"sed -i '{edit}' S*.lean")
    assert (await run(file, "--in-place", "--only", "t", *prover))[0] == 0
    proof = SKETCH.replace("sorry", "step n")
    assert file.read_text() == f"{earlier}\n{lemma}\n\n/-- Doc. -/\n{proof}end A\n"


async def test_a_theorem_that_eats_money_leaves_the_next_its_share(run, file, monkeypatch):
    def script(asked):
        if "theorem t " not in asked.opening:
            return use("check").but(output_tokens=50_000)
        return use("edit_file", old="1 := sorry", new="1 := by omega") + use("judge")

    file.write_text(HARD + SKETCH)
    with serving(monkeypatch, script) as server:
        _, printed = await run(file, "--in-place", "--prover", "claude", "--max-cost", "2")
    assert outcomes(printed) == {"hard": "over_budget", "t": "proved"}
    assert file.read_text() == HARD + SKETCH.replace("sorry", "by omega")
    assert printed["cost_usd"] == pytest.approx(server.dollars()) and len(server.asked) == 3


async def test_a_file_that_is_edited_meanwhile_is_left_alone(run, file, monkeypatch):
    from flows.in_place import flow

    async def attempt(*arguments, real=flow.attempt):
        file.write_text(f"-- mine\n{SKETCH}")
        return await real(*arguments)

    file.write_text(SKETCH)
    with monkeypatch.context() as patched:
        patched.setattr(flow, "attempt", attempt)
        status, first = await run(file, "--in-place")
    assert (status, file.read_text()) == (1, f"-- mine\n{SKETCH}")
    assert "edited meanwhile" in first["detail"]
    status, second = await run(file, "--in-place")
    assert (status, second["attempt_id"]) == (0, first["attempt_id"])
    assert keeps(f"-- mine\n{SKETCH}", file.read_text())


PROJECT = {
    "App.lean": "module\npublic import App.A\npublic import App.Z\n",
    "App/Z.lean": (
        "module\n@[expose] public section\ndef twice (n : Nat) := n + n\n"
        "theorem twice_eq (n : Nat) : twice n = 2 * n := by\n  sorry\n"
        "theorem open_ : twice 1 = 2 := sorry\n"
    ),
    "App/A.lean": (
        "module\npublic import App.Z\ntheorem leans : twice 1 = 2 ∧ True := ⟨open_, sorry⟩\n"
        "public theorem even (n : Nat) : twice n % 2 = 0 := by\n  rw [twice_eq]\n  sorry\n"
    ),
}
#: For the last theorem it puts a lemma into a module of its own.
SOLVER = """
grep -q even S*.lean || exec sed -i 's/, sorry/, trivial/; s/sorry/grind [twice]/' Solution.lean
printf 'module\\npublic theorem even_mul (n : Nat) : 2 * n %% 2 = 0 := by omega\\n' > Even.lean
sed -i '1a import Even
s/sorry/exact even_mul n/' Solution.lean
"""


async def test_a_project_of_modules_is_filled_in_import_order_and_still_builds(
    run, tmp_path, project
):
    root = lake_project(tmp_path, PROJECT)
    status, printed = await run(
        "app", "--in-place", "--skip", "open_", "--assume-sorries", *agent(root, SOLVER)
    )
    assert (status, list(outcomes(printed).items())) == (
        1,
        [("twice_eq", "proved"), ("leans", "conditional"), ("even", "proved")],
    )
    assert printed["theorems"][1]["rests_on"] == ["open_"]
    assert printed["written"] == ["app/App/A/Even.lean", "app/App/Z.lean", "app/App/A.lean"]
    built = await (await open_project(root, project.sandbox)).lake("build", "App")
    assert built.code == 0 and built.output.count("declaration uses") == 1, built.output


def test_a_name_may_lack_its_namespace_unless_it_is_a_full_name():
    def taken(only=(), skip=()):
        known = ["t", "A.t", "A.find?_eq", "B.find?_eq"]
        return [name for name in known if Choice.of(only, skip).takes((name,), known)]

    assert taken(["t"]) == ["t"]
    assert taken(["find?_eq"], ["B.*"]) == ["A.find?_eq"]
    assert taken(skip=["t, A.t", "eq"]) == ["A.find?_eq", "B.find?_eq"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["."], "need --in-place"),
        (["A.lean", "--in-place", "-o", "B.lean"], "Leave out -o"),
        (["absent.lean", "--in-place"], "Cannot read"),
        (["empty", "--in-place"], "no .lean file"),
        (["A.lean", "--in-place", "--only", "typo"], "is named typo"),
    ],
)
async def test_bad_input_is_refused(run, arguments, cause):
    Path("empty").mkdir()
    Path("A.lean").write_text("-- sorry\n")
    with pytest.raises(BadInput, match=cause):
        await run(*arguments)
