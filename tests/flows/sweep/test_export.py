"""An export, checked as by a sceptic: in an empty home, and by comparator if there is one."""

import csv
import hashlib
import json
import shutil
import subprocess

import pytest

from flows.sweep.export.bundle import as_text, export
from flows.sweep.flow import sweep
from flows.sweep.plan import load
from lean.errors import BadInput
from tests.flows.sweep.suites import DOUBLE, LAKE_PROJECT, command, sweep_file, write
from tests.warehouse.stores import all_text
from warehouse.store.folder import FolderStore

pytestmark = pytest.mark.usefixtures("prefect")

FALSE = "instance : Add Bool := ⟨xor⟩\ntheorem t (b : Bool) : b + b = true := sorry\n"
PRIVATE = "private def one := 1\ntheorem p : one = 1 := sorry\n"
HELPER = "import Bench.Defs\ntheorem help (n : Nat) : quadruple n = 4 * n := by\n"
AGENT = f"""
if grep -q Double Solution.lean; then
  mkdir -p Solution
  echo '{HELPER}  simp only [quadruple, double]; omega' > Solution/Help.lean
  sed -i 's/Bench.Defs/Solution.Help/; s/sorry/exact help n/' Solution.lean
elif grep -q private Solution.lean; then sed -i s/sorry/rfl/ Solution.lean
else echo 'theorem t.disproof : ¬ type_of% @t := fun h => nomatch h true' >> Solution.lean
fi
"""


@pytest.mark.long
async def test_an_export_is_confirmed_without_the_store_or_the_suite(tmp_path, cli, project):
    kept = ("dep/lakefile.toml", "dep/Dep.lean", "bench/lakefile.toml", "bench/Bench/Defs.lean")
    files = {name: LAKE_PROJECT[name] for name in kept} | {"dep/secret.env": "hunter2"}
    problems = {"Double": DOUBLE, "=SUM(1)": FALSE, "Private": PRIVATE}
    files |= {f"bench/Bench/{name}/Main.lean": text for name, text in problems.items()}
    suite, out = write(tmp_path / "suite", files), tmp_path / "an export"
    provers = {"sh": command(["sh", "-c", AGENT]), "c": {"kind": "claude"}}
    file = sweep_file(suite, provers, suite="bench")
    file.write_text(file.read_text() + 'claude = { api_key = "hunter2" }\n')
    with pytest.raises(BadInput, match="Run the sweep first"):
        await export(load(file), out)
    await sweep(str(file), provers=["sh"])
    manifest = await export(load(file), out)

    confirmed = {row["problem"]: row["confirmed"] for row in manifest["solves"]}
    # A private name holds its module's name, and comparator needs two modules.
    assert confirmed == {"Double": True, "=SUM(1)": True, "Private": False}
    assert (manifest["lean"], manifest["libraries"]) == (project.toolchain.version, {"dep": None})
    assert manifest["runs"][0]["versions"]["prompts"] and manifest["provers"]["c"]["model"]
    for name, digest in manifest["sha256"].items():
        assert hashlib.sha256((out / name).read_bytes()).hexdigest() == digest
    assert "hunter2" not in all_text(FolderStore(out))
    assert "exact help n" in (out / "transcripts/Double--sh--1.md").read_text()
    results = (out / "tables/results.md").read_text()
    assert "| sh | 2 / 3 | 1 |" in results and "Attempts decided: 3 of 6" in results
    with (out / "tables/problem_matrix.csv").open(encoding="utf-8-sig") as table:
        assert [row["problem"] for row in csv.DictReader(table)] == [
            "'=SUM(1)",
            "Double",
            "Private",
        ]
    assert json.loads((out / "tables/problem_matrix.json").read_text())[0]["problem"] == "=SUM(1)"

    with pytest.raises(BadInput, match="not an empty folder"):
        await export(load(file), out)
    sweep_file(suite, {"renamed": provers["sh"]}, suite="bench")
    with pytest.raises(BadInput, match="not as at its last run"):
        await export(load(file), tmp_path / "second")

    shutil.rmtree(suite)
    cli.env["THEORYMILL_HOME"] = cli.env["HOME"] = str(tmp_path / "empty")
    folders = [out / "solves/Double--sh--1", *(out / "refutations").iterdir()]

    def lake(folder, *words):
        done = subprocess.run(["lake", *words], cwd=folder, env=cli.env, capture_output=True)
        assert done.returncode == 0 and b"out of date" not in done.stderr, done

    lake(folders[0], "build", "Solution.Challenge")
    assert (await cli("judge", *folders)).stdout.count(": accepted") == 2
    for folder in folders if shutil.which("comparator") else ():
        lake(folder, "env", "comparator", "config.json")


def test_text_stays_text_in_a_spreadsheet():
    risky = ["=1+1", " @a", "-x\ny", "+", "\t=1", "1e5", "2024-1", "007", "TRUE"]
    assert list(map(as_text, risky)) == [f"'{each}" for each in risky]
    harmless = ["a=b", "2nd", "", -1, None, 0.5]
    assert list(map(as_text, harmless)) == harmless and as_text("a\r=1") == "a\n=1"
