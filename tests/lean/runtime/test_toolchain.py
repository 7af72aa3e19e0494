import asyncio
import subprocess
import sys

import psutil
import pytest

from flows import doctor
from lean.errors import BadInput
from lean.runtime import soundness
from lean.runtime.process import run
from lean.runtime.project import build_advice, open_project
from lean.runtime.toolchain import LEAN_VERSION, find_sandbox, find_toolchain
from lean.syntax.source import header, imports, read_text
from tests.lean.lake_projects import lake_project
from tests.processes import gone


async def test_a_project_that_names_another_lean_is_refused(tmp_path, project, monkeypatch):
    monkeypatch.setenv("PATH", str(project.toolchain.prefix / "bin"))
    root = lake_project(tmp_path, {"lean-toolchain": "leanprover/lean4:v4.9.0\r\n"})
    with pytest.raises(BadInput, match=r"asks for Lean 4\.9\.0.*Install elan"):
        await open_project(root, project.sandbox)


async def test_a_proxy_on_path_is_asked_for_its_toolchain(tmp_path, project, monkeypatch):
    proxy = tmp_path / "lean"
    proxy.write_text(f'#!/bin/sh\nexec "{project.toolchain.lean}" "$@"\n')
    proxy.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert await find_toolchain(tmp_path) == project.toolchain


async def test_a_bubblewrap_that_is_too_old_is_passed_over(tmp_path, monkeypatch):
    (old := tmp_path / "bwrap").write_text("#!/bin/sh\necho bubblewrap 0.6.1\n")
    old.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert (await find_sandbox()).bwrap != old


def test_a_toolchain_lacks_the_fixes_of_later_releases(pytestconfig):
    assert soundness.missing_fixes("4.9.0") == list(soundness.FIXES)
    assert soundness.missing_fixes("4.33.1")[0] == soundness.missing_fixes("4.34.1-rc1")[0]
    assert "lacks the soundness fixes of 4.33.1 (#14582, " in soundness.caveat("4.33.0")
    page = (pytestconfig.rootpath / "docs/judge.md").read_text()
    for release, fixes in soundness.FIXES.items():
        assert f"| {release} | {', '.join(map(str, fixes))} |" in page


def test_the_header_is_read_past_comments():
    source = (
        "/- a /- import No -/ -/\nmodule -- b\npublic import A.«b c»\nimport all D\npublic def x"
    )
    assert imports(source) == ["A.«b c»", "D"]
    assert header(source)[0] == "module"
    assert imports("/-! import No -/\nimport Late") == []


def test_a_file_in_another_encoding_is_named_as_such(tmp_path):
    (tmp_path / "A.lean").write_text("∀", encoding="utf-16")
    with pytest.raises(BadInput, match="Save it as UTF-8"):
        read_text(tmp_path / "A.lean")


PARENT = """
import asyncio, pathlib, sys
from lean.runtime.process import Sandbox, spawn
async def main():
    sandbox = Sandbox(pathlib.Path(sys.argv[1]) if sys.argv[1] else None)
    async with spawn(["/bin/sh", "-c", "sleep 600 & echo up; wait"], env={}, sandbox=sandbox) as c:
        print(await c.stdout.readline(), flush=True)
        await asyncio.sleep(600)
asyncio.run(main())
"""


@pytest.mark.parametrize("confined", [True, False])
async def test_no_process_outlives_a_kill_of_its_starter(project, confined, pytestconfig):
    argv = [sys.executable, "-c", PARENT, str(project.sandbox.bwrap) if confined else ""]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, cwd=pytestconfig.rootpath) as parent:
        parent.stdout.readline()
        tree = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    assert len(tree) >= 2
    await gone(tree)


async def test_a_start_that_is_cancelled_ends_and_leaves_no_process(project, tmp_path):
    async def start():
        await run(["/bin/sh", "-c", "sleep 600; :", tmp_path], env={}, sandbox=project.sandbox)

    for number in range(200):
        task = asyncio.create_task(start())
        for _ in range(1 + number % 5):
            await asyncio.sleep(number // 100 * number % 8 / 2000)
        task.cancel()
        done, _ = await asyncio.wait([task], timeout=60)
        assert done and task.cancelled()
    everyone = psutil.process_iter(["cmdline"])
    await gone([each for each in everyone if str(tmp_path) in (each.info["cmdline"] or ())])


async def test_the_tested_lean_can_be_chosen_over_elans(tmp_path, monkeypatch):
    (elan := tmp_path / "lean").write_text("#!/bin/sh\necho no default toolchain; exit 1\n")
    elan.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BadInput, match=r"(?s)no default toolchain.*THEORYMILL_LEAN=tested"):
        await find_toolchain(tmp_path)
    monkeypatch.setenv("THEORYMILL_LEAN", "tested")
    assert (await find_toolchain(tmp_path)).version == LEAN_VERSION
    monkeypatch.setenv("THEORYMILL_LEAN", "newest")
    with pytest.raises(BadInput, match="`tested` or `path`"):
        await find_toolchain(tmp_path)


async def test_a_dependency_that_is_not_built_is_named_with_the_command(
    tmp_path, project, monkeypatch
):
    root = lake_project(tmp_path, {"App.lean": "import App.A\n", "App/A.lean": "import Dep\n"})
    monkeypatch.chdir(root)
    with pytest.raises(BadInput, match=r"Dep is not built.*`lake build`"):
        await doctor._libraries()
    (root / "lake-manifest.json").write_text('{"packages": [{"name": "mathlib"}]}')
    assert "`lake exe cache get`" in build_advice(root)
