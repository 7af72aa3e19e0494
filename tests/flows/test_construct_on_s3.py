"""Construction with its store in MinIO, through kills and outages."""

import asyncio
import contextlib
import json
import re
import socket

import pytest

from tests.flows.theory.scripted import THEORY
from tests.forks import Forked
from tests.processes import until
from warehouse.db.database import open_warehouse
from warehouse.records import TABLES

STEPPED = "tests.flows.stepped_run"


class SteppedRun:
    def __init__(self, process, channel, log):
        self.process = process
        self.channel = channel
        self.log = log

    async def reaches(self, step):
        line = await asyncio.to_thread(self.channel.makefile("rb", buffering=0).readline)
        assert line.decode() == f"{step}\n", self.log.read_text()

    def go_on(self):
        self.channel.sendall(b"\n")

    async def passes(self, *steps):
        for step in steps:
            await self.reaches(step)
            self.go_on()

    async def waits_for_the_store(self):
        await until(lambda: "Waiting for the store" in self.log.read_text())


def contents(store, home):
    with open_warehouse(store, home) as warehouse:
        return {table: warehouse.rows(f"from {table} order by all") for table in TABLES}


@pytest.mark.long
async def test_three_kills_and_two_outages_lose_nothing_and_an_empty_home_rebuilds_it_all(
    flow_cli, bucket, home, tmp_path
):
    folder, store, server = tmp_path / "twice", bucket.open(), bucket.server
    folder.mkdir()
    (folder / "Theory.lean").write_text(THEORY)
    flow_cli.env |= bucket.env

    @contextlib.contextmanager
    def killed_at_the_end():
        log = tmp_path / "run.log"
        ours, theirs = socket.socketpair()
        with (
            ours,
            log.open("w") as errors,
            Forked(
                STEPPED, [folder], flow_cli.env, stdin=theirs, stdout=theirs, stderr=errors
            ) as it,
        ):
            theirs.close()
            yield SteppedRun(it, ours, log)

    def standing():
        """Dollars and theorems, by the warehouse, which must agree with the file."""
        tables = contents(store, home)
        names = re.findall(r"^theorem (\w+)", (folder / "Derived.lean").read_text(), re.MULTILINE)
        assert sorted(row["name"].removeprefix("Derived.") for row in tables["theorems"]) == names
        return sum(row["cost_usd"] for row in tables["llm_calls"]), len(names)

    with killed_at_the_end() as run:
        await run.passes("grows_1 pays", "grows_1 proves", "grows_2 pays")
        await run.reaches("grows_2 proves")
    assert standing() == (2, 1)

    with killed_at_the_end() as run:
        await run.passes("grows_2 pays", "grows_2 proves")
        await run.reaches("grows_3 pays")
    assert standing() == (3, 2)

    # Killed in an outage, with a paid call that never reached the bucket.
    with killed_at_the_end() as run:
        await run.reaches("grows_3 pays")
        server.stop()
        run.go_on()
        await until(lambda: any(b'"llm_calls"' in f.read_bytes() for f in home.glob("spool/*/*")))
    await asyncio.to_thread(server.start)
    assert standing() == (4, 2)

    with killed_at_the_end() as run:
        await run.passes("grows_3 pays", "grows_3 proves", "grows_4 pays")
        await run.reaches("grows_4 proves")
        server.stop()
        run.go_on()
        await run.waits_for_the_store()
        await asyncio.to_thread(server.start)
        await run.passes("grows_5 pays", "grows_5 proves")
        await asyncio.to_thread(run.process.wait)
        assert run.process.returncode == 0, run.log.read_text()
    assert standing() == (7, 5)

    tables = contents(store, home)
    assert [row["outcome"] for row in tables["attempts"]] == ["proved"] * 5
    assert sum(row["ended_at"] is None for row in tables["runs"]) == 3
    flow_cli.env["THEORYMILL_HOME"] = str(tmp_path / "empty")
    counted = await flow_cli("sql", "--json", "select count(*) as n from theorems")
    assert json.loads(counted.stdout) == [{"n": 5}]
    assert contents(store, tmp_path / "empty") == tables
    assert not (home / "store").exists()
