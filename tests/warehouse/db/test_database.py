import contextlib
import gzip
import random
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from tests.warehouse.samples import ask, attempt, call, minute, record, run, theorem
from warehouse.db import scripts
from warehouse.db.database import open_warehouse
from warehouse.errors import WarehouseError
from warehouse.records import TABLES
from warehouse.store import segments
from warehouse.store.recorder import Recorder
from warehouse.store.store import for_each, open_store

CALLS = "select count(*) from llm_calls"


@contextlib.contextmanager
def client(file, read_only, sql="select 1"):
    """Another process with the file open."""
    code = (
        "import duckdb, sys\n"
        f"db = duckdb.connect({str(file)!r}, read_only={read_only}); db.execute({sql!r})\n"
        "print('open', flush=True); sys.stdin.read(); db.close()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        assert process.stdout.readline() == b"open\n"
        yield process


def published(home, sql, name="warehouse.duckdb"):
    with duckdb.connect(home / name, read_only=True) as db:
        return db.execute(sql).fetchall()


async def test_only_what_is_new_is_read_and_nothing_counts_twice(store, home):
    await record(store, call())
    async with Recorder(store, "s") as recorder:
        for calls, read in [(2, 2), (3, 1)]:
            await recorder.commit(call())
            with open_warehouse(store, home) as warehouse:
                assert (warehouse.query(CALLS).rows, warehouse.ingested) == ([(calls,)], read)
    with open_warehouse(store, home) as warehouse:
        assert (warehouse.query(CALLS).rows, warehouse.ingested) == ([(3,)], 0)


async def test_the_latest_record_wins_in_whatever_order_they_arrive(folder, home):
    for each in [
        attempt("P", "p", None, at=minute(1)),
        attempt("P", "p", "proved", at=minute(2)),
        theorem("gone", at=minute(1)),
        theorem("gone", at=minute(2), present=False),
        theorem("back", at=minute(1), present=False),
        theorem("back", at=minute(2)),
        theorem("tied", at=minute(1), doc="x"),
        theorem("tied", at=minute(1), doc="y"),
    ]:
        await record(folder, each)
    keys = folder.keys("records")
    random.Random(0).shuffle(keys)
    sql = (
        "select name, doc from theorems union all select problem, outcome from attempts order by 1"
    )
    expected = ask(folder, home, sql)
    assert [row[0] for row in expected] == ["P", "back", "tied"]
    assert expected[0] == ("P", "proved")
    for number, order in enumerate([keys, keys[::-1]]):
        other = open_store(str(home / f"other{number}"))
        for batch in (order[:3], order[3:5], order[5:]):
            for key in batch:
                other.put(key, folder.get(key))
            found = ask(other, home, sql)
        assert found == expected


async def test_values_arrive_as_they_were_recorded(folder, tmp_path):
    home = tmp_path / "it's a [home] role=x"
    awkward = 'a "b"\n\\ \u2028 ∀ \0 \'; drop table runs; --'
    await record(folder, run(config={"x": [awkward]}), call(None, error=awkward), subject="a/b c")
    assert ask(folder, home, "select subject, config ->> '$.x[0]', started_at from runs") == [
        ("a/b c", awkward, minute(0).replace(tzinfo=None))
    ]
    assert ask(folder, home, "select role, cost_usd, error from llm_calls") == [
        ("prover", None, awkward)
    ]


def test_every_field_has_a_column_and_everything_has_a_comment(folder, home):
    with open_warehouse(folder, home) as warehouse:
        for table, kind in TABLES.items():
            columns = set(warehouse.query(f"from {table}").columns)
            assert columns == kind.model_fields.keys() - {"at", "present"} | {"recorded_at"}
    for catalog in ["duckdb_tables()", "duckdb_views()", "duckdb_columns()"]:
        rows = published(home, f"select comment, * from {catalog} where not internal")
        assert rows and [row for row in rows if not row[0]] == []


@pytest.mark.parametrize("read_only", [True, False])
async def test_it_ingests_while_a_user_has_the_file_open(folder, home, read_only):
    ask(folder, home, CALLS)
    with client(home / "warehouse.duckdb", read_only):
        await record(folder, call())
        assert ask(folder, home, CALLS) == [(1,)]
    ask(folder, home, CALLS)
    assert published(home, CALLS) == [(1,)]
    assert [file.name for file in home.glob("*.duckdb")] == ["warehouse.duckdb"]


async def test_a_users_own_table_is_kept_even_if_their_client_crashed(folder, home):
    ask(folder, home, CALLS)
    with client(home / "warehouse.duckdb", False, "create table mine as select 7") as process:
        process.kill()
    await record(folder, call())
    ask(folder, home, CALLS)
    assert published(home, CALLS) == [(1,)]
    (kept,) = home.glob("warehouse-edited-*.duckdb")
    assert published(home, "from mine", kept.name) == [(7,)]


async def test_queries_run_side_by_side_and_an_open_one_keeps_its_snapshot(folder, home):
    with open_warehouse(folder, home) as earlier:
        await record(folder, call())
        assert for_each(lambda sql: ask(folder, home, sql), [CALLS] * 4) == [[(1,)]] * 4
        assert earlier.query(CALLS).rows == [(0,)]


async def test_no_query_changes_the_warehouse_or_any_file(folder, home):
    await record(folder, call())
    with open_warehouse(folder, home) as warehouse:
        (private,) = home.glob("ingested/*/*.db")
        for sql in [
            "delete from llm_calls",
            "select 1; drop table llm_calls",
            "create or replace table llm_calls as select 1",
            f"copy llm_calls to '{private}'",
            f"explain analyze copy llm_calls to '{private}.wal'",
            f"attach '{home}/new.db'",
            f"from read_text('{folder.location}/theorymill.json')",
            "set enable_external_access = true",
            " -- nothing",
        ]:
            with pytest.raises(WarehouseError):
                warehouse.query(sql)
        assert warehouse.rows("pivot llm_calls on role using count(*) group by model") == [
            {"model": "some-model", "prover": 1}
        ]
    with open_warehouse(folder, home) as warehouse:
        assert (warehouse.query(CALLS).rows, warehouse.ingested) == ([(1,)], 0)


async def test_it_is_rebuilt_when_damaged_or_outdated_or_records_are_removed(
    folder, home, monkeypatch
):
    await record(folder, call())
    await record(folder, call(), subject="unwanted")
    ask(folder, home, CALLS)
    (private,) = home.glob("ingested/*/*.db")
    private.write_bytes(b"not a database")
    assert ask(folder, home, CALLS) == [(2,)]
    shutil.rmtree(Path(folder.location, "records/unwanted"))
    assert ask(folder, home, CALLS) == [(1,)]
    monkeypatch.setattr(scripts, "definitions", lambda: "a later release")
    with open_warehouse(folder, home) as warehouse:
        assert warehouse.ingested == 1
    assert not private.exists()


@pytest.mark.parametrize(
    "data",
    [b"no gzip", gzip.compress(segments.line_start("llm_calls") + b'"cost_usd":"x"}\n')],
    ids=["no gzip", "wrong type"],  # gzip's bytes hold the time, which differs between workers
)
async def test_a_damaged_segment_is_named(folder, home, data):
    await record(folder, call())
    folder.put("records/s/bad.jsonl.gz", data)
    with pytest.raises(WarehouseError, match=r"records/s/bad\.jsonl\.gz is damaged"):
        ask(folder, home, CALLS)


def test_format_1_still_reads_and_what_a_later_release_adds_is_passed_over(folder, home):
    lines = (
        '{"table":"llm_calls","at":"2030-01-01T00:00:00Z","subject":"s","run_id":"r","id":"1",'
        '"attempt_id":"a","role":"prover","model":"m","cost_usd":0.5,"later":1}\n'
        '{"table":"later","at":"2030-01-01T00:00:00Z"}\n'
    )
    folder.put("records/s/w-00000001.jsonl.gz", gzip.compress(lines.encode()))
    folder.put("records/s/.DS_Store", b"\0")
    assert ask(folder, home, "select cost_usd, input_tokens from llm_calls") == [(0.5, None)]
