"""The symbolic theorist at a desk with real Lean. Its lemmas are assumed, not proved."""

import contextlib
from dataclasses import replace
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

from blocks.theorists.symbolic import SymbolicTheorist
from blocks.theorists.theorist import Conjecture, TheoremView, TheoryView
from lean.explore.mined import explorer as mining
from lean.runtime.project import open_project
from lean.runtime.toolchain import find_sandbox
from lean.runtime.user_modules import compile_file
from lean.syntax.challenge import Prelude
from lean.syntax.statement import Statement
from lean.workbench import open_workbench

ROOT = Path(__file__).parents[2]
GROUP = "∀ {G : Type u} [MyGroup G]"


def shipped(name):
    places = (ROOT / "lean/examples/theories", ROOT / "benchmarks/theories")
    files = (place / name / "Theory.lean" for place in places)
    return next(file for file in files if file.exists()).read_text()


@contextlib.asynccontextmanager
async def desk_for(folder, source, opens="", **modules):
    (folder / "build").mkdir()
    for name, text in {**modules, "Theory": source}.items():
        (folder / f"{name}.lean").write_text(text)
    project = await open_project(folder, await find_sandbox())
    compiled = await compile_file(project, folder / "Theory.lean", folder / "build")
    prelude = Prelude(f"import Theory\nnamespace Derived\n{opens}\nuniverse u v w\n")
    async with open_workbench(compiled.project, workers=1) as lean:
        yield TheoryView(source, "Theory", "", prelude, [], [], [], [], [], lean, None)


def having(view, conjectures):
    for each in conjectures:
        lemma = TheoremView(f"Derived.{each.name}", each.statement, each.doc, (), False)
        prelude = view.prelude.then(f"theorem {each.name} : {each.statement} := sorry\n")
        view = replace(view, prelude=prelude, lemmas=[*view.lemmas, lemma])
    return view


async def seeded(view, batches):
    """Each statement without its binders, by name."""
    theorist, found = SymbolicTheorist(), []
    for _ in range(batches):
        found += await theorist.seed(replace(view, dropped=found))
    assert len({each.name for each in found}) == len(found)
    return {each.name: each.statement.split(", ", 1)[-1] for each in found}


@pytest.fixture(autouse=True)
def short_search(monkeypatch, request):
    monkeypatch.setattr(mining, "_GLANCE", (3, 6))
    monkeypatch.setattr(mining, "_SEARCH", (25, 80))
    if "deepening" not in request.fixturenames:
        monkeypatch.setattr(mining.Miner, "_deepen", AsyncMock())


@pytest.fixture
def deepening(monkeypatch):
    """The effort of each search after the glance, of which the first is too short."""
    efforts, search = [], mining.Miner._search

    async def counted(self, effort, count):
        efforts.append(effort)
        await search(self, effort, count)

    monkeypatch.setattr(mining, "_SEARCH", (8, 80))
    monkeypatch.setattr(mining.Miner, "_search", counted)
    return efforts


@pytest.fixture(scope="module")
async def group(tmp_path_factory):
    async with desk_for(tmp_path_factory.mktemp("group"), shipped("group")) as view:
        yield view


@pytest.fixture(scope="module")
def theorist():
    return SymbolicTheorist()


@pytest.fixture(scope="module")
async def first_batch(group, theorist):
    return await theorist.seed(group)


async def test_it_states_textbook_laws_as_a_person_would(group, first_batch):
    found = {each.name: each for each in first_batch}
    assert found["mul_one"].statement == f"{GROUP} (a : G), a * 1 = a"
    assert found["mul_one"].doc == "`1` is a right identity for `*`."
    assert found["mul_inv_rev"].statement == f"{GROUP} (a b : G), (a * b)⁻¹ = b⁻¹ * a⁻¹"
    assert found["inv_one"].statement == f"{GROUP}, (1 : G)⁻¹ = 1"
    for each in first_batch:
        frozen = await group.freeze(each)
        assert isinstance(frozen, Statement) and not frozen.restates


async def test_small_commutative_groups_do_not_mislead_it(group):
    found = await seeded(group, 3)
    assert "a * b = b * a" not in found.values()
    assert found["mul_comm_of_exponent_two"] == "(∀ (x : G), x * x = 1) → a * b = b * a"


async def test_a_new_process_goes_on_where_the_desk_stands(group, theorist, first_batch):
    proved, posed, dropped = first_batch[:8], first_batch[8:12], first_batch[12:]
    view = replace(having(group, proved), open=posed, dropped=dropped)
    resumed = await SymbolicTheorist().seed(view)
    assert resumed == await theorist.seed(view)
    assert resumed and not {it.statement for it in resumed} & {it.statement for it in first_batch}


async def test_a_lemma_in_the_users_own_words_is_not_proposed_again(group):
    own = Conjecture(name="mine", statement="∀ {H : Type v} [MyGroup H] (x : H), x = x⁻¹⁻¹")
    found = await seeded(having(group, [own]), 1)
    assert "mul_one" in found and "inv_inv" not in found


async def test_a_main_theorem_needs_corollaries(group, theorist, first_batch):
    assert await SymbolicTheorist().suggest(having(group, first_batch[:1])) is None
    view = having(group, first_batch[:14])
    main = await theorist.suggest(view)
    assert main.statement == f"{GROUP} (a b c : G), a * b = c ↔ b = a⁻¹ * c"
    assert "two directions" in (plan := (await theorist.plan(view, main)).text)
    assert "`Derived.mul_one`" in plan
    view = having(view, [main])
    assert await theorist.suggest(view) != main
    assert len(await theorist.expand(view, main)) == 5


async def test_priorities_follow_the_rubric(group, theorist, first_batch):
    posed = {
        "cosmetic": "(a b : G), (a * 1) * b = a * b",
        "criterion": "(a b : G), a * b⁻¹ = 1 ↔ a = b",
        "nearby": "(a b c : G), a * (b * c) = 1 → c * (a * b) = 1",
    }
    pool = [Conjecture(name=name, statement=f"{GROUP} {text}") for name, text in posed.items()]
    pool.append(Conjecture(name="foreign", statement="∀ n : Nat, n ≤ n * n"))
    view = replace(having(group, [it for it in first_batch if it.name == "mul_one"]), open=pool)
    ranked = await theorist.prioritize(view)
    assert ranked == {"cosmetic": "low", "criterion": "high", "nearby": "medium"}


async def test_the_agenda_brings_its_laws_to_the_front(group):
    view = replace(group, agenda="# Agenda\n\n* When can one cancel? Is anything injective?")
    first = (await SymbolicTheorist().seed(view))[:6]
    assert all("cancel" in each.name or "injective" in each.name for each in first)
    assert {each.priority for each in first} == {"high"}


async def test_a_users_theorem_leads_to_its_mirror_image(group, theorist):
    settled = Conjecture(name="seed_1", statement=f"{GROUP} (a b : G), a * b⁻¹ = 1 → a = b")
    found = await theorist.follow_up(having(group, [settled]), settled, True)
    assert [each.statement for each in found] == [f"{GROUP} (a b : G), a⁻¹ * b = 1 → b = a"]


async def test_a_refuted_law_leads_to_the_case_in_which_it_holds(group, theorist):
    settled = Conjecture(name="seed_1", statement=f"{GROUP} (a b : G), a * b * a⁻¹ = 1")
    found = await theorist.follow_up(replace(group, refuted=[settled]), settled, False)
    assert [each.statement for each in found] == [f"{GROUP} (a b : G), a * b * a⁻¹ = 1 ↔ b = 1"]


async def test_it_formalizes_only_what_is_lean_already(group, theorist):
    statement = f"{GROUP} (a : G), a * 1 = a"
    assert (await theorist.formalize(group, f"`{statement}`")).statement == statement
    assert await theorist.formalize(group, "Every group is abelian.") is None


async def test_it_runs_definitions_and_keeps_them_polymorphic(tmp_path):
    async with desk_for(tmp_path, shipped("trees"), "open BinTree") as view:
        found = {each.name: each.statement for each in await SymbolicTheorist().seed(view)}
    assert found["inorder_mirror"].endswith("s.mirror.inorder = s.inorder.reverse")
    assert found["size_map"].startswith("∀ {α β : Type u} (f : α → β)")
    assert any(it.endswith("s.leaves = s.size + 1") for it in found.values())


async def test_a_law_is_stated_once_in_the_weakest_setting(tmp_path):
    async with desk_for(tmp_path, shipped("action"), "open Actions") as view:
        found = await seeded(view, 2)
    assert list(found.values()).count("G.inv (G.inv a) = a") == 1
    assert found["reaches_symm"] == "A.Reaches x y → A.Reaches y x"
    assert found["act_left_cancel"] == "A.act a x = A.act a y → x = y"


async def test_imported_classes_lend_their_laws_and_types_are_hinted_where_needed(tmp_path):
    async with desk_for(tmp_path, shipped("galois"), "open Galois") as view:
        found = await seeded(view, 1)
    assert found["le_upper_lower"] == "a ≤ upper (lower a : Q)"
    assert "le_refl" not in found


async def test_it_reads_local_modules_inductive_relations_and_conditionals(tmp_path):
    parity = """\
inductive Even : Nat → Prop
  | zero : Even 0
  | step {n} : Even n → Even (n + 2)
"""
    source = "import Parity\ndef gap (m n : Nat) : Nat := if m ≤ n then n - m else m - n\n"
    async with desk_for(tmp_path, source, Parity=parity) as view:
        found = (await seeded(view, 2)).values()
    assert {"gap m n = gap n m", "Even m → Even n → Even (m + n)"} <= {*found}
    assert "gap (gap m n) k = gap m (gap n k)" not in found


async def test_a_theory_with_few_laws_gets_its_lesser_ones_and_twins_get_their_class(tmp_path):
    source = "".join(
        f"""\
class {name} (S : Type) extends Mul S where
  assoc : ∀ a b c : S, a * b * c = a * (b * c)
  law : ∀ a : S, {law}
"""
        for name, law in (("Band", "a * a = a"), ("Cubic", "a * a * a = a"))
    )
    async with desk_for(tmp_path, source) as view:
        found = await seeded(view, 2)
    assert found["mul_right_idem"] == "a * b * b = a * b"
    assert found["mul_comm_mul"] == found["band_mul_comm_mul"]


async def test_a_theory_with_nothing_to_explore_gets_no_proposals(tmp_path):
    source = """\
theorem two : 1 + 1 = 2 := rfl
structure Quiver where
  Point : Type
  Arrow : Point → Point → Type
  loop : ∀ a, Arrow a a
"""
    async with desk_for(tmp_path, source) as view:
        assert await SymbolicTheorist().seed(view) == []
        assert await SymbolicTheorist().suggest(view) is None


async def test_a_type_system_gets_its_metatheory_and_a_main_theorem(tmp_path, monkeypatch):
    monkeypatch.setattr(mining, "_SEARCH", (45, 80))
    async with desk_for(tmp_path, shipped("arith_lang"), "open Arith") as view:
        theorist, found = SymbolicTheorist(), []
        while batch := await theorist.seed(replace(view, dropped=found)):
            found += batch
        main = await theorist.suggest(view)
        plan = await theorist.plan(view, main)
    docs = {each.doc: each for each in found}
    assert "`⟶` preserves `∷`." in docs
    assert docs["`⟶*` is transitive."].name == "steps_trans"
    assert "Progress: if `t ∷ T`, then `Value t` or `∃ u, t ⟶ u`." in docs
    assert all(each.statement.startswith("∀") for each in found)
    assert not any("Numeral t.succ.succ ↔" in each.statement for each in found)
    assert main.priority == "high" and "induction on the derivation" in plan.text


async def test_a_calculus_with_modus_ponens_is_tested_by_truth_tables(tmp_path):
    source = """\
inductive Fm | atom (n : Nat) | imp (p q : Fm)
infixr:60 " ⟶ " => Fm.imp
inductive Prov : Fm → Prop
  | k (p q) : Prov (p ⟶ q ⟶ p)
  | s (p q r) : Prov ((p ⟶ q ⟶ r) ⟶ (p ⟶ q) ⟶ p ⟶ r)
  | mp {p q} : Prov (p ⟶ q) → Prov p → Prov q
"""
    async with desk_for(tmp_path, source) as view:
        found = (await seeded(view, 4)).values()
    assert {"Prov (p ⟶ p)", "Prov (p ⟶ (p ⟶ q) ⟶ q)"} <= {*found}
    # The first is a rule, and the second is Peirce's law, which these rules do not give.
    assert not {"Prov (p ⟶ q ⟶ p)", "Prov (((p ⟶ q) ⟶ p) ⟶ p)"} & {*found}


async def test_no_mirror_is_stated_and_a_doubtful_law_comes_again_with_care(tmp_path, monkeypatch):
    monkeypatch.setattr(mining, "_SEARCH", (80, 100))
    async with desk_for(tmp_path, shipped("rewriting"), "open Rewriting") as view:
        theorist, found = SymbolicTheorist(), []
        while batch := await theorist.seed(replace(view, dropped=found)):
            found += batch
    laws = [each.statement.rpartition("), ")[2] for each in found]
    assert "Star r a b → Conv r a b" in laws and "Star r a b → Conv r b a" not in laws
    unique = [it for it in laws if it.count("Normal r") == it.count("Star r") == 2]
    assert any(it.startswith(("Confluent r", "ChurchRosser r")) for it in unique)


async def test_a_search_that_was_cut_short_is_deepened_and_finds_guarded_laws(tmp_path, deepening):
    source = """\
structure Queue where
  front : List Nat
  back : List Nat
def items (q : Queue) : List Nat := q.front ++ q.back.reverse
def Ready (q : Queue) : Prop := q.front = [] → q.back = []
def peek (q : Queue) : Option Nat := q.front.head?
inductive Ty | top | base | arrow (S T : Ty)
inductive Below : Ty → Ty → Prop
  | refl (T) : Below T T
  | trans {S T U} : Below S T → Below T U → Below S U
  | top (T) : Below T .top
  | arrow {S T U V} : Below U S → Below T V → Below (.arrow S T) (.arrow U V)
inductive Checks : Ty → Ty → Prop
  | base : Checks .base .base
  | top (T) : Checks T .top
  | arrow {S T U V} : Checks U S → Checks T V → Checks (.arrow S T) (.arrow U V)
"""
    async with desk_for(tmp_path, source) as view:
        found = (await seeded(view, 9)).values()
    assert deepening == [8, 24]
    assert any("Ready q" in it and "peek q = (items q).head?" in it for it in found)
    assert any(it.startswith("Checks") and "↔ Below" in it for it in found)


async def test_dependent_types_are_explored_in_finite_models(tmp_path):
    async with desk_for(tmp_path, shipped("category"), "open Cat") as view:
        found = await seeded(view, 3)
    assert found["epi_of_splitEpi"].endswith("(f : X ⟶ Y), SplitEpi f → Epi f")
    assert not any(each.endswith(", Mono f → Epi f") for each in found.values())


async def test_the_agenda_steers_mined_laws_and_a_proved_one_is_not_proposed_again(tmp_path):
    async with desk_for(tmp_path, shipped("rewriting"), "open Rewriting") as view:
        view, theorist = replace(view, agenda="What about `Normal`?"), SymbolicTheorist()
        first = await theorist.seed(view)
        again = await theorist.seed(having(view, first))
    assert sum("Normal" in each.statement for each in first) >= 3
    assert {each.priority for each in first if "Normal" in each.statement} == {"high"}
    assert again and not {it.statement for it in again} & {it.statement for it in first}


async def test_premises_are_tested_on_large_arguments_and_on_rich_derivations(tmp_path):
    async with desk_for(tmp_path, shipped("regex"), "open Regex") as view:
        found = (await seeded(view, 3)).values()
    assert "Matches (rev r) w ↔ Matches r w.reverse" in found
    assert "Matches (rev r) w → Matches r w" not in found
    # Each is false only of a word with two letters, which few derivations from the top have.
    assert "Matches r.star (u ++ w) → Matches r.star w" not in found
    assert "Matches (r.alt s) w → Matches (r.alt s) w.reverse" not in found


async def test_a_size_is_a_parameter_and_an_endless_search_starves_no_other_law(tmp_path):
    source = """\
structure Net (n : Nat) where
  flow : Fin n → Fin n → Nat
variable {n : Nat}
def fire (N : Net n) (m : Fin n → Nat) (t : Fin n) : Fin n → Nat := fun p => m p + N.flow t p
inductive Run (N : Net n) : (Fin n → Nat) → List (Fin n) → (Fin n → Nat) → Prop
  | nil {m} : Run N m [] m
  | cons {m t ts k} : Run N (fire N m t) ts k → Run N m (t :: ts) k
def Reachable (N : Net n) (m k : Fin n → Nat) : Prop := ∃ ts, Run N m ts k
def Apart (N : Net n) (t u : Fin n) : Prop := ∀ p, N.flow t p = 0 ∨ N.flow u p = 0
"""
    async with desk_for(tmp_path, source) as view:
        assert {"reachable_refl", "apart_comm"} <= (await seeded(view, 3)).keys()


async def test_a_function_that_repeats_its_calls_is_explored(tmp_path):
    source = """\
inductive Short : List Nat → Prop | nil : Short []
def dist : List Nat → List Nat → Nat
  | [], ys => ys.length
  | xs, [] => xs.length
  | a :: xs, b :: ys =>
    min (dist xs ys + if a = b then 0 else 1) (min (dist xs (b :: ys)) (dist (a :: xs) ys) + 1)
termination_by xs ys => xs.length + ys.length
"""
    async with desk_for(tmp_path, source) as view:
        found = (await seeded(view, 2)).values()
    assert {"dist xs ys = dist ys xs", "dist (xs ++ ys) xs = ys.length"} <= {*found}


async def test_a_definition_of_the_derived_file_is_explored(group):
    square = "def square {G : Type u} [MyGroup G] (a : G) : G := a * a\n"
    view = replace(group, prelude=group.prelude.then(square), defined=["Derived.square"])
    assert any("square" in each for each in (await seeded(view, 2)).values())
