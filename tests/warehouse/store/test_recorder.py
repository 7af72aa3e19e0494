import asyncio
import contextlib
import errno
import gzip
import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lean.runtime.toolchain import find_sandbox
from tests.warehouse.samples import attempt, call, record, theorem
from warehouse.errors import WarehouseError
from warehouse.records import Attempt, Entry, LlmCall, TheoremRow
from warehouse.store import reading, segments, spool
from warehouse.store.recorder import Recorder


def costs(store):
    return [row.cost_usd for row in reading.rows(store, "s", LlmCall)]


def said(store):
    return [entry.text for entry in reading.transcript(store, "a")]


@contextlib.contextmanager
def full_disk():
    def refuse(_descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", refuse)
        yield


async def test_each_commit_is_durable_yet_they_share_one_object(store):
    async with Recorder(store, "s") as recorder:
        for number in range(5):
            await recorder.commit(call(number))
            assert costs(store) == list(range(number + 1))
        await asyncio.gather(*(recorder.commit(call()) for _ in range(50)))
        assert len(costs(store)) == 55
    assert len(store.keys("records")) == 1


async def test_what_is_noted_arrives_without_a_flush(folder):
    async with Recorder(folder, "s") as recorder, asyncio.timeout(60):
        recorder.transcribe("a", Entry(role="note", text="hello"))
        while not said(folder):
            await asyncio.sleep(0.05)
    assert said(folder) == ["hello"]


async def test_a_full_segment_is_followed_by_another_in_order(folder):
    texts = [f"{number} {'x' * 50_000}" for number in range(7)]
    async with Recorder(folder, "s") as recorder:
        for text in texts:
            recorder.transcribe("a", Entry(role="user", text=text))
    assert len(folder.keys("attempts/a/transcript")) == 3
    assert said(folder) == texts


@given(st.lists(st.sampled_from([b"a\n", b"aaaaaaaa\n", b'{"b":1}\n']), max_size=40))
def test_a_segment_gets_longer_with_every_line(lines):
    segment = segments.Segment("x.gz")
    sizes = []
    for line in lines:
        segment.append(line)
        sizes.append(len(segment.snapshot()))
    assert sizes == sorted(set(sizes))
    assert gzip.decompress(segment.snapshot()) == b"".join(lines)


async def test_rows_are_the_latest_of_each_key(recorder):
    recorder.note(attempt("P", "p", None), attempt("P", "p", "proved"))
    recorder.note(theorem("t"), theorem("t", present=False))
    assert [row.outcome for row in await recorder.rows(Attempt)] == ["proved"]
    assert await recorder.rows(TheoremRow) == []


async def test_half_a_surrogate_pair_does_not_stop_the_record(recorder):
    recorder.transcribe("a", Entry.model_construct(role="assistant", text="cut \ud83d"))
    assert [entry.text for entry in await recorder.transcript("a")] == ["cut ?"]


async def test_spend_is_summed_over_workers_and_runs_of_one_subject(store):
    await record(store, call(1), call(None))
    await record(store, call(100), subject="s/other")
    async with Recorder(store, "s") as one, Recorder(store, "s") as two:
        assert await one.spent() == 1
        await two.commit(call(2, "b"))
        assert await one.spent() == 3
        await two.commit(call(4, "b"))
        assert (await one.spent(), await one.spent("b"), await one.spent("c")) == (7, 6, 0)


async def test_a_new_worker_reads_only_the_segments_that_nobody_has_summed(folder, monkeypatch):
    async with Recorder(folder, "s") as running:
        await running.commit(call(1))
        for _ in range(20):
            await record(folder, call(1))
        assert await Recorder(folder, "s").spent() == 21
        await running.commit(call(1))
    read, get = [], folder.get
    monkeypatch.setattr(folder, "get", lambda key: read.append(key) or get(key))
    assert await Recorder(folder, "s").spent() == 22
    assert [key.split("/")[0] for key in read] == ["cache", "records"]
    folder.put(read[0], b"damaged")
    assert await Recorder(folder, "s").spent() == 22


async def test_a_failed_flush_is_made_up_by_the_next(folder):
    async with Recorder(folder, "s") as recorder:
        with full_disk(), pytest.raises(WarehouseError, match=r"No space left.*Free some"):
            await recorder.commit(call(1))
        await recorder.commit(call(2))
    assert costs(folder) == [1, 2]


async def test_a_run_that_ends_on_a_really_full_disk_loses_nothing(tmp_path, pytestconfig):
    small_disk = ["--dev-bind", "/", "/", "--size", str(24 * 2**20), "--tmpfs", tmp_path]
    program = [sys.executable, "-m", "tests.warehouse.full_disk_run", tmp_path]
    argv = [(await find_sandbox()).bwrap, *small_disk, *program]
    after = json.loads(subprocess.check_output(argv, cwd=pytestconfig.rootpath))
    assert (after["spent"], after["proof"]) == (501, "first")
    assert ["Free some disk space" in error for error in after["errors"]] == [True] * 4
    assert "records are kept in" in after["errors"][1]


KILLED = """
import asyncio, os, sys
from tests.warehouse.samples import call
from warehouse.store.recorder import Recorder
from warehouse.records import Entry
from warehouse.store.store import open_store

async def main():
    async with Recorder(open_store(sys.argv[1]), "s") as recorder:
        await recorder.commit(*[call(1) for _ in range(5)])
        recorder.note(call(2))
        recorder.transcribe("a", Entry(role="assistant", text="last\\twords\\r\\n"))
        os.kill(os.getpid(), 9)

asyncio.run(main())
"""


async def test_what_a_killed_process_had_only_noted_is_delivered_once(folder, home, pytestconfig):
    killed = subprocess.run(
        [sys.executable, "-c", KILLED, folder.location], cwd=pytestconfig.rootpath
    )
    assert killed.returncode == -9
    assert costs(folder) == [1] * 5
    (left,) = home.glob("spool/*/*")
    spooled = left.read_bytes()
    for _ in range(2):
        left.write_bytes(spooled)
        async with Recorder(folder, "s") as recorder:
            assert await recorder.spent() == 7
    assert said(folder) == ["last\twords\r\n"]


async def test_a_living_recorder_keeps_its_spool(folder, home):
    async with Recorder(folder, "s") as recorder:
        recorder.note(call())
        spool.deliver(folder, home)
        assert len(list(home.glob("spool/*/*"))) == 1
    assert not list(home.glob("spool/*/*"))
