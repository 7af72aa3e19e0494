"""What is the user's own is decided by package, whatever its modules are called."""

from lean.auto.prove import Selection, prove
from lean.runtime.pool import Pool
from lean.runtime.project import open_project
from lean.runtime.user_modules import compile_file
from lean.syntax.challenge import STANDARD_AXIOMS, Challenge, Prelude
from lean.syntax.statement import freeze
from tests.lean.lake_projects import DEPENDENCY, lake_project


async def test_a_library_of_any_name_is_own_and_a_dependency_is_not(project, tmp_path):
    theory = "import Dep\nopaque f : Nat → Nat\naxiom f_twice (n : Nat) : f (f n) = n\n"
    root = lake_project(tmp_path, {"Batteries.lean": theory})
    lakefile = root / "lakefile.toml"
    lakefile.write_text(lakefile.read_text().replace('"App"', '"Batteries"'))
    (tmp_path / "dep/Dep.lean").write_text(DEPENDENCY + "axiom far (n : Nat) : n * 7 = n\n")
    opened = await open_project(root, project.sandbox)
    assert opened.own_source_path == (root,)
    compiled = await compile_file(opened, root / "Batteries.lean", tmp_path)
    assert list(compiled.sources) == ["Batteries"]
    prelude = Prelude("import Batteries\n")
    async with Pool(compiled.project, 1) as pool:
        assert (await freeze(pool, prelude, "f (f 3) = 3")).restates == "f_twice"
        assert (await freeze(pool, prelude, "∀ n : Nat, n * 7 = n")).restates == "far"
        source = "theorem t (a b : Nat) (h : f a = f b) : a = b := sorry"
        assert "f_twice" in (await prove(pool, source, "t", prelude=prelude, seconds=60)).text


async def test_a_module_does_not_take_imported_theorems_for_axioms(workbench):
    source = "module\npublic theorem t (a : Nat) : 0 + a = a := sorry\n"
    selection = Selection(axioms=STANDARD_AXIOMS)
    found = await prove(workbench.pool, source, "t", selection=selection, seconds=60)
    assert (await workbench.judge.rule(Challenge(source, ("t",)), found.source)).accepted
