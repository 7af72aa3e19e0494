"""Each role of the Claude theorist: a scripted model, and real Lean to read its statements."""

from dataclasses import replace

import pytest

from blocks.meter import Meter
from blocks.theorists.claude import ClaudeTheorist
from blocks.theorists.literature.shelf import Literature
from blocks.theorists.theorist import Conjecture, Plan, TheoremView, TheoryView
from lean.errors import BadInput, Refused
from lean.syntax.challenge import Prelude
from lean.syntax.definitions import Glossary
from prompts.loader import load
from tests.messages.script import answer, fail, say
from tests.messages.server import serving
from tests.pdfs import CUT, INTERPOLATION, book
from warehouse.records import LlmCall

THEORY = "def twice (n : Nat) : Nat := n + n\n"
EVEN = Conjecture(name="twice_even", statement="∀ n, twice n % 2 = 0")
MONO = Conjecture(name="twice_mono", statement="∀ a b, a ≤ b → twice a ≤ twice b")
BROKEN = Conjecture(name="twice_big", statement="∀ n, thrice n ≥ n")


def proposing(*conjectures):
    return answer(conjectures=[each.model_dump() for each in conjectures])


def bound(number):
    return Conjecture(name=f"bound_{number}", statement=f"∀ n, n < twice n + {number}")


@pytest.fixture
def view(workbench, trace):
    prelude = Prelude(f"{THEORY}namespace Derived\n")
    return TheoryView(
        THEORY, "Theory", "Parity first.", prelude, [], [], [], [], [], workbench, trace
    )


async def test_a_statement_that_does_not_elaborate_goes_back_with_leans_message(monkeypatch, view):
    with serving(monkeypatch, [proposing(EVEN, BROKEN), proposing(MONO)]) as server:
        assert await ClaudeTheorist().seed(view) == [EVEN, MONO]
    assert THEORY in server.asked[0].system and "Parity first." in server.asked[0].system
    assert "Lean refuses twice_big" in server.asked[1].last and "thrice" in server.asked[1].last
    assert [row.role for row in await view.trace.recorder.rows(LlmCall)] == ["seeder"] * 2


async def test_what_is_never_mended_is_left_out(monkeypatch, view):
    with serving(monkeypatch, lambda _: proposing(BROKEN, EVEN)) as server:
        assert await ClaudeTheorist().follow_up(view, MONO, holds=False) == [EVEN]
    assert len(server.asked) == 3 and "twice_mono" in server.asked[0].section("disproved")


async def test_good_proposals_survive_a_cap_that_stops_their_repair(monkeypatch, view):
    view.trace.meter = Meter(1e-6)
    with serving(monkeypatch, [proposing(EVEN, BROKEN)]):
        assert await ClaudeTheorist().seed(view) == [EVEN]


async def test_what_is_paid_for_survives_an_outage(monkeypatch, view):
    first = iter([proposing(EVEN, BROKEN)])
    with serving(monkeypatch, lambda _: next(first, fail(529))):
        assert await ClaudeTheorist().seed(view) == [EVEN]
        first = iter([answer(ratings=[{"name": "bound_0", "priority": "low"}])])
        many = replace(view, open=list(map(bound, range(150))))
        assert await ClaudeTheorist().prioritize(many) == {"bound_0": "low"}


async def test_a_server_that_ignores_the_format_is_told_it_and_may_wrap_it(monkeypatch, view):
    script = [say("Halve it."), say('For {n}:\n```json\n{"plan": "Halve {n}."}\n```\nDone.')]
    with serving(monkeypatch, script) as server:
        assert await ClaudeTheorist().plan(view, EVEN) == Plan("Halve {n}.")
    assert '"required": ["plan"]' in server.asked[1].last


async def test_a_malformed_or_cut_answer_is_asked_for_again(monkeypatch, view):
    cut = proposing(EVEN).but(stop_reason="max_tokens")
    with serving(
        monkeypatch, [answer(conjectures=[{"name": "x"}]), cut, proposing(MONO)]
    ) as server:
        assert await ClaudeTheorist().seed(view) == [MONO]
    assert "statement" in server.asked[1].last and "cut off" in server.asked[2].last


async def test_there_may_be_no_candidate_but_a_refusal_is_not_taken_for_that(monkeypatch, view):
    refusal = say("No.").but(stop_reason="refusal")
    with serving(monkeypatch, [answer(conjecture=None), refusal]) as server:
        assert await ClaudeTheorist().suggest(view) is None
        with pytest.raises(Refused):
            await ClaudeTheorist().suggest(view)
    assert server.asked[0].opening.startswith(load("main_theorem_suggester.md"))


async def test_a_main_theorem_brings_its_definitions_and_gets_a_plan(monkeypatch, view):
    candidate = Conjecture(
        name="even_iff",
        statement="∀ n, IsEven n ↔ ∃ k, n = twice k",
        definitions="def IsEven (n : Nat) : Prop := n % 2 = 0",
    )
    script = [answer(conjecture=candidate.model_dump()), answer(plan="Halve it.")]
    with serving(monkeypatch, script) as server:
        assert await ClaudeTheorist().suggest(view) == candidate
        assert await ClaudeTheorist().plan(view, candidate) == Plan("Halve it.")
    assert candidate.definitions in server.asked[1].section("candidate")
    assert server.served[1]["cache_read_tokens"] > 0


async def test_a_definition_is_given_once_and_shown_once_and_so_is_the_pool(monkeypatch, view):
    even = "def IsEven (n : Nat) : Prop := n % 2 = 0"
    first = Conjecture(name="even_twice", statement="∀ n, IsEven (twice n)", definitions=even)
    second = Conjecture(name="even_succ", statement="∀ n, IsEven n → ¬ IsEven (n + 1)")
    idle = Conjecture(name="all", statement="Any 1", definitions="def Any (n : Nat) := n = n")
    script = [proposing(first, second, idle), proposing(), answer(ratings=[]), answer(plan="So.")]
    with serving(monkeypatch, script) as server:
        pool = await ClaudeTheorist().seed(view)
        glossary = Glossary().adding((await view.freeze(first)).definitions)
        await ClaudeTheorist().prioritize(replace(view, open=pool, glossary=glossary))
        await ClaudeTheorist().plan(replace(view, open=pool, glossary=glossary), first)
    assert [each.definitions for each in pool] == [even, even]
    _, mending, ranking, planning = server.asked
    assert "`Derived.Any` is vacuous: it always holds" in mending.last
    assert ranking.opening.count(second.statement) == 1
    assert ranking.opening.count(even) == planning.opening.count(even) == 1


async def test_the_suggester_is_told_what_failed_and_asked_for_no_reasoning(monkeypatch, view):
    with serving(monkeypatch, [answer(conjecture=None)]) as server:
        await ClaudeTheorist().suggest(replace(view, failed=[(MONO, "It left open `step`.")]))
    [asked] = server.asked
    assert asked.section("failed") == f"twice_mono : {MONO.statement}\nIt left open `step`."
    assert "reasoning" not in f"{asked.body['output_config']}{asked.opening}"


async def test_an_expansion_is_filled_up_to_five_distinct_problems(monkeypatch, view):
    script = [proposing(bound(1), bound(2), bound(2), BROKEN), proposing(*map(bound, range(3, 8)))]
    with serving(monkeypatch, script) as server:
        assert await ClaudeTheorist().expand(view, EVEN) == list(map(bound, range(1, 6)))
    assert "Send 3 more" in server.asked[1].last


async def test_prose_is_stated_in_lean(monkeypatch, view):
    with serving(monkeypatch, [answer(conjecture=EVEN.model_dump())]) as server:
        assert await ClaudeTheorist().formalize(view, "Doubles are even.") == EVEN
    assert server.asked[0].section("prose") == "Doubles are even."


async def test_every_open_problem_is_rated_and_no_other(monkeypatch, view):
    def script(asked):
        names = [line.split()[0] for line in asked.section("to_rate").splitlines()]
        return answer(ratings=[{"name": name, "priority": "low"} for name in [*names, "invented"]])

    pool = list(map(bound, range(150)))
    with serving(monkeypatch, script):
        rated = await ClaudeTheorist().prioritize(replace(view, open=pool))
    assert rated == {each.name: "low" for each in pool}


async def test_of_thousands_of_theorems_the_relevant_ones_are_shown(monkeypatch, view):
    def lemma(name, statement, uses=(), is_main=False):
        return TheoremView(name, statement, "", uses, is_main)

    lemmas = [
        lemma("the_main_one", "True", is_main=True),
        lemma("the_workhorse", "True"),
        lemma("the_related_one", "∀ n, twice n % 2 ≠ 1"),
        *(
            lemma(f"filler_{n}", f"∀ a b, f{n} a b = f{n} b a", ("the_workhorse",))
            for n in range(5000)
        ),
    ]
    large = replace(view, lemmas=lemmas, declined=list(map(bound, range(5000))))
    with serving(monkeypatch, [proposing()]) as server:
        await ClaudeTheorist().follow_up(large, EVEN, holds=True)
    shown = server.asked[0].section("theorems")
    assert all(each.name in shown for each in lemmas[:3]) and shown.endswith("more)")
    assert len(server.asked[0].opening) < 50_000


async def test_a_wrong_override_stops_the_run_before_anything_is_paid(monkeypatch, view, tmp_path):
    (tmp_path / "main_theorem_planner.md").write_text("")
    with serving(monkeypatch), pytest.raises(BadInput, match="is empty"):
        await ClaudeTheorist().seed(replace(view, prompts=tmp_path))


async def test_a_long_book_reaches_the_prompt_where_it_matters(monkeypatch, view, tmp_path):
    (tmp_path / "book.pdf").write_bytes(book())
    view = replace(
        view, agenda="Cut elimination, for sequents.", literature=Literature.read(tmp_path)
    )
    cited = EVEN.model_copy(update={"source": "book.pdf, page 317"})
    with serving(
        monkeypatch, [proposing(cited, MONO.model_copy(update={"source": "x"}))]
    ) as server:
        assert await ClaudeTheorist().seed(view) == [cited, MONO]
    [asked] = server.asked
    assert CUT in asked.section("literature") and CUT not in asked.system
    assert INTERPOLATION not in asked.opening and len(asked.section("literature")) <= 24_000
