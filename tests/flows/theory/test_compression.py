from hypothesis import given
from hypothesis import strategies as st

from blocks.theorists.theorist import Conjecture
from flows.theory.derived.sections import arranged, independent_of, replaced
from flows.theory.flow import compress, construct
from flows.theory.model.events import Passage, Theorem
from tests.flows.theory.scripted import by
from warehouse.records import now

LONG = "\n  ".join(f"have step{n} : double a = a + a := rfl" for n in range(4))
LONG += "\n  simp only [double] at *\n  omega"
INJECTIVE = Conjecture(name="inj", statement="∀ a b : Nat, double a = double b → b = a")
MAIN = Conjecture(name="double_inj", statement="∀ a b : Nat, double a = double b ↔ a = b")


async def test_a_main_theorem_shortens_its_corollaries_and_gets_a_section(
    script, folder, sql, capsys
):
    script.seeds, script.candidates = [INJECTIVE], [MAIN]
    script.solutions["inj"] = by(f"intro h\n  {LONG}")
    await construct(folder, main_every=1, max_theorems=2)
    # Building the new file can take long, so it is the closing check, and no part of the search.
    said = capsys.readouterr().err
    assert said.count("from scratch") == 1 and said.index("from scratch") < said.index("compressed")
    text = (folder / "Derived.lean").read_text()
    heading, main, corollary = map(text.index, ("## Around", "theorem double_inj", "theorem inj "))
    assert heading < main < corollary and "step0" not in text
    assert sql("select uses from theorems where name = 'Derived.inj'") == [["Derived.double_inj"]]
    assert sql("select proof_size_after < proof_size_before from compressions") == [True]

    again = await compress(folder)
    assert again.shortened == 0 and (folder / "Derived.lean").read_text() == text


async def test_a_users_file_is_compressed_with_every_statement_kept(script, folder):
    head = "theorem special (a : Nat) : double a + double 3 = double (a + 3) := "
    (folder / "Derived.lean").write_text(
        "import Theory\nopen Twice\n"
        "theorem general (a b : Nat) : double (a + b) = double a + double b := by\n"
        "  simp only [double]; omega\n"
        f"namespace Derived\n/-- Mine. -/\n{head}by\n  {LONG}\nend Derived\n"
    )
    gain = await compress(folder)
    text = (folder / "Derived.lean").read_text()
    assert gain.shortened == 1 and gain.independent == (2, 1)
    assert f"/-- Mine. -/\n{head.rstrip()}" in text and "step0" not in text


async def test_a_theorem_may_come_to_cite_a_later_one_but_not_what_rests_on_it(script, folder):
    (folder / "Derived.lean").write_text(
        "import Theory\nopen Twice\nnamespace Derived\nuniverse u v w\n"
        f"theorem special (a : Nat) : double a + double 3 = double (a + 3) := by\n  {LONG}\n"
        "theorem mirror (a : Nat) : double (a + 3) = double a + double 3 := (special a).symm\n"
        "theorem general (a b : Nat) : double (a + b) = double a + double b := by\n"
        "  simp only [double]; omega\nend Derived\n"
    )
    await compress(folder)
    text = (folder / "Derived.lean").read_text()
    general, special, mirror = (text.index(f"theorem {it}") for it in ("gen", "special ", "mirror"))
    assert general < special < mirror and "general a" in text[special:mirror]


@st.composite
def files(draw):
    passages = []
    for number in range(draw(st.integers(1, 12))):
        uses = tuple(f"t{earlier}" for earlier in range(number) if draw(st.integers(0, 3)) == 0)
        theorem = Theorem(
            name=f"t{number}",
            statement="",
            doc="",
            uses=uses,
            proof_size=1,
            proved_at=now(),
            is_main=draw(st.integers(0, 3)) == 0,
        )
        theorems = (theorem,) if draw(st.integers(0, 5)) else ()
        passages.append(Passage(text=" ".join(uses), names=(theorem.name,), theorems=theorems))
    return passages


@given(files())
def test_arranging_keeps_each_passage_once_and_after_all_that_it_cites(passages):
    order = [passage for passage in arranged(passages) if passage.kind != "heading"]
    assert sorted(passage.names for passage in order) == sorted(each.names for each in passages)
    for index, passage in enumerate(order):
        assert set(passage.text.split()) <= {earlier.names[0] for earlier in order[:index]}


@given(files(), st.data())
def test_a_passage_with_new_citations_moves_below_them_with_its_dependents(passages, data):
    index = data.draw(st.integers(0, len(passages) - 1))
    cited = [it.names[0] for it in independent_of(passages, index) if data.draw(st.booleans())]
    theorems = [it.model_copy(update={"uses": ()}) for it in passages[index].theorems]
    new = Passage(text=" ".join(cited), names=passages[index].names, theorems=tuple(theorems))
    order = replaced(passages, index, new)
    assert len(order) == len(passages) and new in order
    for at, passage in enumerate(order):
        assert set(passage.text.split()) <= {earlier.names[0] for earlier in order[:at]}
