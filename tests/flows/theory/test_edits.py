"""A user's edit is never overwritten."""

import shutil

import pytest

from blocks.theorists.theorist import Conjecture
from flows.service.lease import holding
from flows.theory.flow import construct
from flows.theory.folder import Folder
from lean.errors import BadInput
from tests.flows.theory.scripted import BY_OMEGA, EXTENDED, THEORY, TRIPLED, by, law
from warehouse.store.store import open_store

MINE = "-- mine\ntheorem mine : double 2 = 4 := rfl -- é\n"


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    return tmp_path_factory.mktemp("edits")


@pytest.fixture
def folder(folder, shelf):
    """At one path for all tests, because the store knows a theory by its path."""
    yield folder.rename(shelf / folder.name)
    shutil.rmtree(shelf / folder.name)


@pytest.fixture
async def derived(script, folder, home, shelf):
    """Two theorems, and more in the pool. They are constructed once, and then copied."""
    script.seeds = [law(number) for number in range(1, 6)]
    saved = shelf / "saved"
    if saved.exists():
        shutil.copytree(saved / "store", home / "store")
        shutil.copy(saved / "Derived.lean", folder)
    else:
        await construct(folder, max_theorems=2, parallel=1)
        shutil.copytree(home / "store", saved / "store")
        shutil.copy(folder / "Derived.lean", saved)
        script.attempted.clear()
    return folder / "Derived.lean"


async def test_a_deleted_file_is_rebuilt_and_a_resaved_one_is_ours(derived, folder, script, capsys):
    text = derived.read_text()
    derived.unlink()
    await construct(folder, max_theorems=2)
    assert derived.read_text() == text
    derived.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    await construct(folder, max_theorems=3)
    assert script.attempted == ["grows_3"] and "adopted" not in capsys.readouterr().err


async def test_an_edit_is_adopted_word_for_word(derived, folder, sql):
    text = derived.read_text()
    edited = text[: text.rindex("/--")] + MINE
    derived.write_text(f"{edited}\nend Derived\n")
    assert (await construct(folder, max_theorems=3, parallel=1)).theorems == 3
    assert derived.read_text().startswith(edited)
    names = sql("select name from theorems order by position")
    assert names == ["Derived.grows_1", "Derived.mine", "Derived.grows_3"]
    assert sql("select prover from theorems order by position") == ["symbolic", None, "symbolic"]


@pytest.mark.parametrize("edit", ["theorem bad : False := sorry", "#eval 1"])
async def test_an_edit_that_the_judge_refuses_stops_the_run(derived, folder, edit):
    edited = derived.read_text().replace("end Derived", f"{edit}\nend Derived")
    derived.write_text(edited)
    with pytest.raises(BadInput, match="cannot be adopted"):
        await construct(folder)
    assert derived.read_text() == edited


async def test_a_foreign_file_is_continued(script, folder):
    foreign = f"import Theory\nuniverse u\nnamespace Twice.Own\nsection\nvariable (n : Nat)\n{MINE}"
    (folder / "Derived.lean").write_text(foreign)
    script.seeds = [law(1), Conjecture(name="again", statement="double 2 = 4")]
    assert (await construct(folder)).theorems == 2
    assert (folder / "Derived.lean").read_text().startswith(foreign)


async def test_an_edit_during_a_run_stops_it_and_loses_no_proof(derived, folder, script):
    def edit_then_prove(job):
        derived.write_text(derived.read_text().replace("end Derived", f"{MINE}\nend Derived"))
        return by(BY_OMEGA)(job)

    script.solutions["grows_3"] = edit_then_prove
    with pytest.raises(BadInput, match="edited during the run"):
        await construct(folder, parallel=1)
    await construct(folder, max_theorems=4, parallel=1)
    assert MINE in derived.read_text() and "grows_3" in derived.read_text()
    assert script.attempted.count("grows_3") == 1


async def test_a_changed_theory_is_judged_again_with_an_edit_and_says_what_fell(
    script, folder, sql, capsys
):
    script.seeds = [law(1), Conjecture(name="one", statement="double 1 = 2")]
    await construct(folder)
    (folder / "Theory.lean").write_text(TRIPLED)
    derived = folder / "Derived.lean"
    derived.write_text(derived.read_text().replace("grows_1", "renamed"))
    totals = await construct(folder, max_theorems=1)
    assert (totals.theorems, totals.open) == (1, 1)
    assert "kept in Fallen.txt: one. " in capsys.readouterr().err
    assert "theorem one" in (folder / "Fallen.txt").read_text()
    assert sql("select name from theorems") == ["Derived.renamed"]


async def test_a_changed_theory_keeps_an_open_problem_and_forgets_its_failures(script, folder, sql):
    half = "def half (n : Nat) := n / 2"
    script.seeds = [
        Conjecture(name="hard", statement="half 6 = 3", definitions=half, priority="high"),
        Conjecture(name="easy", statement="half 4 = 2", definitions=half),
    ]
    script.solutions = {"hard": by("sorry"), "easy": by("decide")}
    await construct(folder, max_theorems=1, parallel=1)
    assert sql("select failures from problems where name = 'hard'") == [1]
    (folder / "Theory.lean").write_text(EXTENDED)
    assert (await construct(folder, max_theorems=1)).open == 1
    assert sql("select failures from problems where name = 'hard'") == [0]


async def test_a_second_machine_is_refused(script, folder, home):
    lease = f"theories/{Folder.at(folder).id}/lease"
    async with holding(open_store(str(home / "store")), lease, "The first"):
        with pytest.raises(BadInput, match="already running"):
            await construct(folder)


async def test_two_folders_of_one_name_are_two_theories(derived, folder, tmp_path, script):
    other = tmp_path / "elsewhere" / folder.name
    other.mkdir(parents=True)
    (other / "Theory.lean").write_text(THEORY)
    script.seeds = [law(9)]
    assert (await construct(other)).theorems == 1
    assert "grows_1" not in (other / "Derived.lean").read_text()


async def test_a_changed_theory_keeps_the_users_header_and_instance(derived, folder):
    own = "instance : Neg Nat := ⟨id⟩\ntheorem negated : -(2 : Nat) = 2 := rfl\n"
    edited = derived.read_text().replace("You may edit", "Mine. You may edit")
    edited = edited[: edited.rindex("\nend Derived")] + own
    derived.write_text(f"{edited}\nend Derived\n")
    await construct(folder, max_theorems=3)
    (folder / "Theory.lean").write_text(EXTENDED)
    assert (await construct(folder, max_theorems=3)).theorems == 3
    assert derived.read_text() == f"{edited}\nopen More\n\nend Derived\n"


async def test_our_own_header_follows_the_theory(derived, folder):
    (folder / "Theory.lean").write_text(THEORY.replace("Twice", "Doubling"))
    assert (await construct(folder, max_theorems=2)).theorems == 2
    assert "open Doubling" in derived.read_text() and "Twice" not in derived.read_text()


async def test_a_theory_that_is_a_module_gets_one_and_keeps_it_through_an_edit(script, tmp_path):
    """Its definition is public, and its body is not."""
    (tmp_path / "Theory.lean").write_text("module\n" + THEORY.replace("def", "public def"))
    script.seeds = [law(1), law(2)]
    await construct(tmp_path, max_theorems=1, parallel=1)
    derived = tmp_path / "Derived.lean"
    text = derived.read_text()
    assert text.startswith("module\n\npublic import Theory\n") and "public section" in text
    derived.write_text(edited := text.replace("It grows.", "Mine."))
    assert (await construct(tmp_path, max_theorems=2, parallel=1)).theorems == 2
    assert derived.read_text().startswith(edited.removesuffix("\nend Derived\n"))
    assert derived.read_text().count("public section") == 1
