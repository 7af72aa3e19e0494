import asyncio
from dataclasses import replace

import psutil
import pytest

from lean.runtime import worker
from lean.runtime.pool import Pool
from lean.runtime.project import open_project
from lean.runtime.user_modules import compile_file
from lean.syntax.challenge import Prelude
from tests.lean.lake_projects import lake_project

TRUE = "theorem t : 1 + 1 = 2 := rfl\n"
TACTIC_LOOP = "set_option maxHeartbeats 0 in\ntheorem t : True := by repeat skip"
NATIVE_LOOP = "partial def spin (n : UInt8) : UInt8 := spin (n + 1)\n#eval spin 0"


@pytest.fixture(scope="module")
async def pool(project):
    async with Pool(project, 1) as opened:
        yield opened


def pids(pool):
    return {each._child.pid for each in pool._workers}


async def test_errors_come_with_their_positions(workbench):
    check = await workbench.pool.check("\ntheorem t : 1 = 2 := by\n  omega")
    assert [(error.line, error.column) for error in check.errors] == [(3, 2)]
    assert not check.builds


async def test_each_sorry_comes_with_its_goal(workbench):
    check = await workbench.pool.check("theorem t (n : Nat) : n = n ∧ 0 ≤ n := ⟨by sorry, sorry⟩")
    assert [hole.goal for hole in check.holes] == ["n : Nat\n⊢ n = n", "n : Nat\n⊢ 0 ≤ n"]
    assert check.builds and not check.clean


async def test_a_silenced_sorry_is_not_clean(workbench):
    source = "set_option warn.sorry false\ntheorem t : False := sorryAx _ false"
    assert not (await workbench.pool.check(source)).clean


async def test_a_check_leaves_nothing_for_the_next(pool):
    assert (await pool.check("def one := 1")).clean
    assert not (await pool.check("example : one = 1 := Eq.refl (one : Nat)\n#check one")).builds


async def test_an_edit_near_the_end_redoes_only_the_end(pool):
    above = "".join(f"theorem t{n} : {n} = {n} := rfl\n" for n in range(20))
    await pool.check(above + "theorem last : 1 = 2 := rfl")
    again = await pool.check(above + "theorem last : 1 = 1 := rfl")
    assert again.clean and again.reused == 20
    edited = await pool.check(above.replace("3 = 3", "3 = 4"))
    assert edited.reused == 3 and [error.line for error in edited.errors][:1] == [4]


async def test_callers_who_give_up_do_not_keep_a_worker_from_loading(project):
    async with Pool(project, 1) as pool:
        impatient = asyncio.create_task(pool.check(TRUE))
        while not any(worker._child for worker in pool._workers):
            await asyncio.sleep(0.001)
        started = pids(pool)
        impatient.cancel()
        assert (await pool.check(TRUE)).clean
        assert pids(pool) == started


async def test_an_edit_of_a_path_dependency_changes_the_digest(tmp_path, project):
    root = lake_project(tmp_path, {"App/A.lean": "import Dep\n"})
    opened = await open_project(root, project.sandbox)
    before = await compile_file(opened, root / "App/A.lean", tmp_path)
    with (tmp_path / "dep/Dep.lean").open("a") as file:
        file.write("def more := 1\n")
    after = await compile_file(opened, root / "App/A.lean", tmp_path)
    assert after.digest != before.digest and list(after.sources) == ["App.A"]


async def test_a_tactic_that_loops_is_cancelled_and_its_worker_kept(pool, monkeypatch):
    monkeypatch.setattr("lean.runtime.worker._GRACE", 120)
    await pool.check(TRUE)
    before = pids(pool)
    for _ in range(2):
        check = await pool.check(TACTIC_LOOP, timeout=0.5)
        assert check.status == "timeout" and not check.clean
    assert (await pool.check(TRUE)).clean
    assert pids(pool) == before


async def test_code_that_ignores_cancellation_is_killed(pool, monkeypatch):
    monkeypatch.setattr("lean.runtime.worker._GRACE", 0.2)
    await pool.check(TRUE)
    (stuck,) = pids(pool)
    assert (await pool.check(NATIVE_LOOP, timeout=1)).status == "timeout"
    assert (await pool.check(TRUE)).clean
    assert not psutil.pid_exists(stuck)


async def test_a_cancelled_caller_does_not_get_its_answer_to_the_next(pool):
    await pool.check(TRUE)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(pool.check(TACTIC_LOOP), 0.5)
    assert not (await pool.check("theorem t : False := rfl")).builds


async def test_a_crashed_worker_is_replaced_and_catches_up_with_the_prelude(pool):
    prelude = Prelude("").then(TRUE)
    crash = await pool.check("#eval (IO.Process.exit 0 : IO Unit)", prelude=prelude)
    assert crash.status == "crashed" and not crash.clean
    assert (await pool.check("theorem again : 1 + 1 = 2 := t", prelude=prelude)).clean


async def test_a_worker_over_the_memory_cap_is_replaced(project):
    hog = "#eval do let a ← IO.mkRef (Array.replicate 100000000 0); IO.sleep 600000; a.set #[]"
    async with Pool(replace(project, memory_mb=500), 1) as pool:
        assert (await pool.check(hog)).status == "memory"
        assert (await pool.check(TRUE)).clean


async def test_what_a_source_prints_is_not_taken_for_the_answer(pool):
    reply = '{\\"messages\\":[],\\"holes\\":[],\\"sorried\\":false,\\"reused\\":0,\\"value\\":null}'
    forged = f'#eval do (← IO.Process.spawn {{cmd := "echo", args := #["{reply}"]}}).wait\n'
    assert (await pool.check(forged + "theorem t : False := rfl")).errors[0].line == 2


async def test_other_imports_get_another_worker(pool):
    uses = "#check Std.HashSet Nat"
    assert (await pool.check(f"/- why -/ import Std.Data.HashSet\n{uses}")).clean
    assert not (await pool.check(uses)).builds
    assert "Nowhere" in (await pool.check("import Nowhere")).complaint


async def test_a_lake_project_gives_its_libraries_and_options(tmp_path, project):
    root = lake_project(tmp_path / "with space", {"App/Theory.lean": "import Dep\nopen Dep\n"})
    opened = await open_project(root / "App", project.sandbox)
    compiled = await compile_file(opened, root / "App/Theory.lean", tmp_path)
    assert compiled.module == "App.Theory"
    async with Pool(compiled.project, 1) as pool:
        head = "import App.Theory\nopen Dep\n"
        assert (await pool.check(f"{head}example [Magma Nat] (a : Nat) := a ⋆ a")).clean
        assert "autoImplicit" in (await pool.check(f"{head}example : x = x := rfl")).complaint


def test_few_states_are_kept_however_often_a_long_file_is_ordered_anew():
    states = worker.States()
    for order in range(5):
        prelude = Prelude("")
        states.use(prelude)
        for number in range(1000):
            states.use(prelude := prelude.then(f"{order} {number}"))
            states.forget()
            assert len(states.held) < 250
    assert max(len(part.parts(after=states.held)) for part in prelude.parts()) < 150


async def test_a_worker_forgets_an_old_state_and_can_come_back_to_it(pool, monkeypatch):
    monkeypatch.setattr(worker, "RECENT", 2)
    monkeypatch.setattr(worker, "SPACING", 2**20)
    early = late = Prelude("").then(TRUE)
    for number in range(70):
        late = late.then(f"def d{number} := 0\n")
    assert (await pool.check("example : 1 + 1 = 2 := t", prelude=late)).clean
    [it] = pool._workers
    asked = {"op": "check", "source": "", "prelude": early.key, "plain": False, "query": None}
    assert "unknown prelude" in (await it.request(asked))["failure"]
    assert (await pool.check("example : 1 + 1 = 2 := t", prelude=early)).clean
