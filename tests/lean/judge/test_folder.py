"""Reading comparator's folders, bare or in a Lake project."""

import json

import pytest

from lean.errors import BadInput
from lean.judge.folders.folder import read_case, read_config
from lean.judge.judge import Judge
from lean.runtime.process import NO_SANDBOX, run
from tests.lean.judge.folders import STATEMENT, contents, make_folder

TOML = """
name = "problems"
srcDir = "src"
leanOptions = { autoImplicit = false, pp.unicode.fun = true }

[[lean_lib]]
name = "Challenge"

[[lean_lib]]
name = "Answers"
roots = ["Solution"]
moreLeanArgs = ["-DmaxRecDepth=99"]
"""
LAKEFILE = """
import Lake
open Lake DSL

#eval discard (IO.FS.writeFile "%s" "").toBaseIO

package problems where
  srcDir := "src"
  leanOptions := #[⟨`autoImplicit, false⟩, ⟨`pp.unicode.fun, true⟩]

lean_lib Challenge

lean_lib Answers where
  roots := #[`Solution]
  moreLeanArgs := #["-DmaxRecDepth=99"]
"""


@pytest.fixture
def read(project):
    async def read(folder):
        config = read_config(folder / "config.json")
        return await read_case(folder, config, project.sandbox, project.memory_mb)

    return read


@pytest.mark.parametrize(
    ("files", "config", "says"),
    [
        ({"config.json": None}, {}, "There is no .*config.json"),
        ({"config.json": "{"}, {}, "not JSON"),
        ({"config.json": "[]"}, {}, "JSON object"),
        ({"Solution.lean": None}, {}, "There is no .*Solution.lean"),
        ({}, {"theorem_names": "main"}, "theorem_names"),
        ({}, {"permitted_axioms": None}, "permitted_axioms"),
        ({}, {"solution_module": "«../Elsewhere»"}, "solution_module"),
        ({"lakefile.toml": "name ="}, {}, "malformed"),
        ({"lean-toolchain": "./tools"}, {}, "must name a Lean release"),
    ],
)
async def test_a_flawed_folder_is_bad_input(read, tmp_path, files, config, says):
    with pytest.raises(BadInput, match=says):
        await read(make_folder(tmp_path, files, **config))


async def test_files_saved_on_windows_read_as_clean_ones(read, tmp_path):
    clean = make_folder(tmp_path / "clean")
    saved = {
        file.name: b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n")
        for file in clean.iterdir()
    }
    first, second = await read(clean), await read(make_folder(tmp_path / "my files", saved))
    assert (first.digest, first.offered) == (second.digest, second.offered)


async def test_a_solution_that_is_not_utf8_is_rejected(read, workbench, tmp_path):
    folder = make_folder(tmp_path, {"Solution.lean": (STATEMENT + "rfl").encode("utf-16")})
    verdict = await workbench.judge.hear(await read(folder))
    assert (verdict.reason, "UTF-8" in verdict.detail) == ("build_failed", True)


async def test_a_stray_file_does_not_stand_in_for_the_library(read, tmp_path):
    files = {"Challenge.lean": f"import Std\n{STATEMENT}sorry", "Std.lean": "def planted := 1"}
    case = await read(make_folder(tmp_path, files))
    assert (case.asked.own, case.asked.library) == ((), ("Std",))


@pytest.mark.parametrize("kind", ["toml", "lean"])
async def test_a_lakefile_gives_paths_and_options_and_touches_nothing(read, tmp_path, kind):
    files = {
        f"lakefile.{kind}": TOML if kind == "toml" else LAKEFILE % (tmp_path / "ran"),
        "Challenge.lean": None,
        "Solution.lean": None,
        "src/Challenge.lean": "-- asked",
        "src/Solution.lean": "import Solution.Part",
        "src/Solution/Part.lean": "-- part",
    }
    folder = make_folder(tmp_path / "project", files)
    before = contents(tmp_path)
    case = await read(folder)
    options = {"autoImplicit": False, "pp.unicode.fun": True}
    assert (case.asked.main.text, dict(case.asked.main.options)) == ("-- asked", options)
    (part,) = case.offered.own
    assert (part.text, dict(part.options)) == ("-- part", options | {"maxRecDepth": "99"})
    assert contents(tmp_path) == before


async def test_a_lake_project_is_judged_with_its_packages_and_options(read, project, tmp_path):
    package = tmp_path / ".lake/packages/facts"
    compiled = package / ".lake/build/lib/lean"
    compiled.mkdir(parents=True)
    (package / "lakefile.toml").write_text('name = "facts"')
    (package / "Facts.lean").write_text(
        "theorem fact (n : Nat) : n = n := rfl\ntheorem wish (n : Nat) : n = n := sorry"
    )
    argv = [project.toolchain.lean, "Facts.lean", "-o", compiled / "Facts.olean"]
    assert not (await run(argv, env=project.env, sandbox=NO_SANDBOX, cwd=package)).code
    listed = [{"type": "git", "name": "facts"}, {"type": "path", "name": "home", "dir": ".."}]
    files = {"lakefile.toml": TOML, "lake-manifest.json": json.dumps({"packages": listed})}
    case = await read(make_folder(tmp_path, files))
    assert case.project.lean_path == (compiled,)
    async with Judge(case.project) as judge:
        for text, reason in [
            (STATEMENT + "fact n", "ok"),
            (STATEMENT + "wish n", "illegal_axiom"),
            (STATEMENT + "rfl\ntheorem unbound : a = a := rfl", "build_failed"),
        ]:
            (tmp_path / "Solution.lean").write_text(f"import Facts\n{text}")
            assert (await judge.hear(await read(tmp_path))).reason == reason
