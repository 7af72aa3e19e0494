import re
from pathlib import Path

import pytest

from tests.warehouse.showcase import fill
from warehouse.db.database import open_warehouse
from warehouse.store.store import open_store

DOC = (Path(__file__).parents[3] / "docs" / "sql.md").read_text(encoding="utf-8")
QUERIES = dict(re.findall(r"^### (.*?)\n.*?^```sql\n(.*?)^```", DOC, re.MULTILINE | re.DOTALL))
ANSWERS = {
    "Cost by role": ("prover", "some-model", 2, 3.5),
    "Cost by day": ("Group", 0.5),
    "Cache hit rate": ("prover", 0.8),
    "The commonest Lean errors": ("Unknown identifier …", 2, 1),
    "Which priorities paid off": ("Group", "high", 3, 1, 1, 1, 1),
    "The most reused lemmas": ("Group", "mul_inv", 2),
    "Solves against budget": ("qual", "claude", 1, 2, 2),
    "Problems that nobody solved": ("qual", "Tarski"),
    "Where an attempt's time goes": ("claude", 4760, 10, 0.2, pytest.approx(0.3)),
    "Failed model calls": ("some-model", "overloaded", 1),
    "Solutions that the judge refused": ("Primes", "illegal_axiom"),
}


@pytest.fixture(scope="module")
async def warehouse(tmp_path_factory):
    home = tmp_path_factory.mktemp("showcase")
    store = open_store(str(home / "store"))
    await fill(store, home)
    with open_warehouse(store, home) as opened:
        yield opened


@pytest.mark.parametrize("title", QUERIES | ANSWERS)
def test_a_documented_query_gives_the_known_answer(warehouse, title):
    rows = warehouse.query(QUERIES[title]).rows
    assert ANSWERS[title] in [row[: len(ANSWERS[title])] for row in rows]


def test_every_table_and_view_is_documented(warehouse):
    assert [name for (name,) in warehouse.query("show tables").rows if f"`{name}`" not in DOC] == []
