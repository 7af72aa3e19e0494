"""Shared binders are stated once, and every theorem keeps its statement."""

import pytest

from blocks.theorists.theorist import Conjecture
from flows.theory.flow import compress, construct
from flows.theory.folder import Folder
from tests.flows.theory.scripted import by

THEORY = """\
class Band (B : Type u) extends Mul B where
  idem : ∀ a : B, a * a = a
"""
BAND = "{B : Type u} [Band B]"


def law(name, statement):
    return Conjecture(name=name, statement=statement, doc=f"On ∀ {BAND} (a : B).")


LAWS = [
    law("thrice", f"∀ {BAND} (a : B), a * a * a = a"),
    law("nested", f"∀ {BAND} (a : B), a * (a * a) = a"),
    # Under `variable` it would lose both binders, which it does not mention.
    law("idle", f"∀ {BAND} (n : Nat), n * 1 * 1 = n"),
    law("square", f"∀ {BAND} (a b : B), a * a * b = a * b"),
    law("fourth", f"∀ {BAND} (a : B), a * a * (a * a) = a"),
    law("later", f"∀ {BAND} (a b : B), a * (b * b) = a * b"),
]


@pytest.fixture
async def band(script, folder, project, warm_theories):
    script.seeds = LAWS
    script.solutions = {each.name: by("simp only [Band.idem, Nat.mul_one]") for each in LAWS}
    (folder / "Theory.lean").write_text(THEORY)
    async with warm_theories.loaded(Folder.at(folder), project.sandbox) as (lean, _):
        yield lean


async def statements(lean, text, count):
    """Checks that the file states the first laws exactly."""
    checks = "".join(
        f"example : (type_of% @Derived.{each.name}.{{u}}) = ({each.statement}) := rfl\n"
        for each in LAWS[:count]
    )
    check = await lean.pool.check(f"{text}\nuniverse u\n{checks}")
    assert check.builds, check.complaint


async def test_binders_are_stated_once_through_edits_and_compression(band, folder, sql):
    derived = folder / "Derived.lean"
    await construct(folder, max_theorems=2, parallel=1)
    assert f"\nvariable {BAND}\n" in derived.read_text() and "section" not in derived.read_text()

    await construct(folder, max_theorems=5, parallel=1)
    text = derived.read_text()
    assert (text.count(f"\nvariable {BAND}\n"), text.count("\nsection\n")) == (2, 1)
    assert "theorem thrice (a : B)" in text and f"theorem idle {BAND}" in text
    assert f"theorem thrice {BAND}" in sql("select source from theorems order by position")[0]
    await statements(band, text, 5)

    edited = text.replace("\nend Derived\n", "theorem mine (a : B) : a * a = a := Band.idem a\n")
    derived.write_text(f"{edited}\nend Derived\n")
    assert (await construct(folder, max_theorems=7)).theorems == 7
    assert derived.read_text().startswith(edited)
    await compress(folder, max_time="1s")
    await statements(band, derived.read_text(), 6)
