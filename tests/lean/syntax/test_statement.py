import pytest

from lean.syntax.challenge import Prelude
from lean.syntax.statement import Unfit, freeze
from lean.syntax.targets import challenge_of

PRELUDE = Prelude("""
class Semi (G : Type) extends Mul G where
  assoc : ∀ a b c : G, a * b * c = a * (b * c)
def Divides {G : Type} [Semi G] (a b : G) := ∃ c, a * c = b
theorem divides_iff {G : Type} [Semi G] (a b : G) : Divides a b ↔ ∃ c, a * c = b := Iff.rfl
""")
G = "∀ {G : Type} [Semi G]"


@pytest.fixture
def frozen(workbench):
    return lambda term, definitions="": freeze(workbench.pool, PRELUDE, term, definitions)


@pytest.mark.parametrize(
    "term",
    [
        "x = x",
        "1 + 1",
        "(_ : Nat) = 1",
        "(sorry : Prop)",
        "True := trivial\ntheorem smuggled : False",
        "True) ∨ (False",
        "∀ n : Nat, n = by native_decide",
        "True ∧ " * 5000 + "True",
        "",
    ],
    ids=lambda term: term[:20],
)
async def test_text_that_is_not_one_closed_proposition_is_unfit(frozen, term):
    assert isinstance(await frozen(term), Unfit)


async def test_leading_binders_become_the_signature_and_comments_are_left_behind(frozen):
    statement = await frozen(f"{G}, ∀ a b : G, a * b = a -- := sorry")
    assert statement.signature == "{G : Type} [Semi G] (a b : G) :\n    a * b = a"


async def test_duplicates_are_found_as_terms(frozen):
    same = [
        f"{G} (a b c : G), a * b = c → Divides b a → a * a = c",
        "∀ (H : Type) [s : Semi H] (z y x : H) (h : Divides y x), z = x * y → z = HMul.hMul x x",
    ]
    other = f"{G} (a b c : G), a * b = c → Divides a b → a * a = c"
    first, second, third = [(await frozen(term)).fingerprint for term in (*same, other)]
    assert first == second != third


async def test_the_same_words_over_other_definitions_are_no_duplicate(frozen):
    one, two = [await frozen("0 < k", f"def k := {value}") for value in (1, 2)]
    assert one.fingerprint != two.fingerprint


@pytest.mark.parametrize(
    ("term", "known"),
    [
        (f"{G} (a b : G), a * (b * a) = a * b * a", "Semi.assoc"),
        (f"{G} (a : G), (∃ c, a * c = a) → Divides a a", "divides_iff"),
        (f"{G} (a : G), a * a = a * a", "rfl"),
        (f"{G} (a b : G), a = b → b = a", "assumption"),
        (f"{G} (a : G), Divides a a", None),
        (f"{G} (a b c : G), a * b * c = a * (c * b)", None),
    ],
)
async def test_restatements_are_named(frozen, term, known):
    assert (await frozen(term)).restates == known


async def test_lean_finds_the_targets_of_a_file(workbench):
    source = """
-- theorem commented : False := sorry
axiom given : 1 = 1
namespace A
def answer : Nat := sorry
theorem done : True := trivial
theorem «main goal» : answer = 1 := by sorry
"""
    challenge = await challenge_of(workbench.pool, source)
    assert (challenge.theorems, challenge.definitions) == (("A.«main goal»",), ("A.answer",))
    assert "given" in challenge.axioms
    assert isinstance(await challenge_of(workbench.pool, "theorem t : True := trivial"), Unfit)
