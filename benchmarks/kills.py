"""Kills `construct` and `sweep` at seeded moments, and checks that nothing is lost or doubled.

A *series* is one theory or one sweep, on a folder or on MinIO. Each of its runs goes on from the
last, and gets SIGKILL before, during or after one write, start of a process or model call. A last
run ends by itself. Lean, the judge, Prefect and the Anthropic SDK are real; `killed.py` has the
stand-in provers, and a scripted server keeps its own account of the calls. For Linux.
"""

import argparse
import asyncio
import contextlib
import ctypes
import itertools
import json
import math
import os
import random
import re
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import platformdirs
import psutil

from flows.service import server
from tests.forks import Forked, zygote
from tests.messages.script import say
from tests.messages.server import MessagesServer
from tests.warehouse.stores import running_minio
from warehouse.db.database import open_warehouse
from warehouse.store.spend import Spend
from warehouse.store.store import open_store

#: What a kill may meet, and among how many of its first occurrences in a run.
_ANY = {
    "attempt.json": 7,
    "/files/": 3,
    "records/": 4,
    "/transcript/": 2,
    "/lease/": 2,
    "model call": 2,
    "start of a process": 8,
}
MOMENTS = {
    "sweep": _ANY | {"Challenge.lean": 3},
    "construct": _ANY | {"/journal/": 14, "Derived.lean": 3, "written.json": 4},
}
#: The writes that commit something come up more often.
_WEIGHTS = {"attempt.json": 3, "/journal/": 4, "records/": 2, "model call": 2}
SWEEP = """suite = "problems.jsonl"
max_rounds = 1
[provers.model]
kind = "claude"
[provers.agent]
kind = "command"
command = ["sed", "-i", "s/sorry/rfl/", "Solution.lean"]
"""
_PR_SET_CHILD_SUBREAPER = 36


class Series:
    def __init__(self, command: str, folder: Path, store, env: dict[str, str]) -> None:
        self.command, self.store, self.folder = command, store, folder
        self.work, self.home, self.tmp = (folder / name for name in ("work", "home", "tmp"))
        for each in (self.work, self.home, self.tmp):
            each.mkdir(exist_ok=True)
        own = {"HOME": self.home, "THEORYMILL_HOME": self.home, "TMPDIR": self.tmp}
        self.env = env | {name: str(path) for name, path in own.items()}
        self.others = set(psutil.Process().children(recursive=True))
        #: What was seen to be done, and must stay as it is.
        self.committed: dict[str, bytes] = {}
        self.theorems: set[str] = set()
        self.paid: set[str] = set()
        self.folders_left: set[Path] = set()

    def _arguments(self) -> list[object]:
        """There is always a little more to do than has been done."""
        if self.command == "construct":
            (self.work / "Theory.lean").write_text("def double (n : Nat) : Nat := n + n\n")
            first = 1 + sum(int(name.rpartition("_")[2]) < 1000 for name in self.theorems)
            return [first, "construct", self.work, "--prover", "claude", "--main-every", 4]
        rows = (
            {"name": f"p{n}", "formal_statement": f"theorem p{n} : {n} + 1 = {n + 1} := by"}
            for n in range(len(self.committed) // 2 + 3)
        )
        (self.work / "problems.jsonl").write_text("\n".join(map(json.dumps, rows)))
        (self.work / "sweep.toml").write_text(SWEEP)
        return [0, "sweep", self.work / "sweep.toml", "--concurrency", 2]

    def run(self, *moment: object) -> bool:
        """Whether it was killed, rather than done before its moment came."""
        arguments = [*moment, *self._arguments(), "--max-cost", 1000]
        out, log = self.folder / "out", self.folder / "log"
        with (
            Path(os.devnull).open() as nothing,
            out.open("w") as said,
            log.open("w") as errors,
            Forked(
                "benchmarks.killed", arguments, self.env, stdin=nothing, stdout=said, stderr=errors
            ) as process,
        ):
            status = process.wait(600)
        assert status in (0, -signal.SIGKILL), f"{moment}: {status}\n{log.read_text()}"
        assert "adopted" not in log.read_text(), f"{moment}: its own file was taken for an edit"
        self._check_processes(moment)
        self._check_work(out.read_text(), moment)
        self.folders_left.update(self.tmp.iterdir())
        return status != 0

    def _check_processes(self, moment: object) -> None:
        """Orphans become this process's children."""
        deadline = time.monotonic() + 10
        while left := set(psutil.Process().children(recursive=True)) - self.others:
            assert time.monotonic() < deadline, f"{moment} left {[it.cmdline() for it in left]}"
            psutil.wait_procs(left, timeout=0.05)

    def _check_work(self, said: str, moment: object) -> None:
        results = (it for key, it in self.committed.items() if key.endswith("attempt.json"))
        again = {json.loads(it)["attempt_id"] for it in results} & {*_told("works", said)}
        assert not again, f"{moment}: finished attempts were made again: {again}"
        self.paid.update(_told("paid", said))
        now = {}
        for key in self.store.keys("theories" if self.command == "construct" else "sweeps"):
            if "/journal/" in key or key.endswith("attempt.json"):
                data = self.store.get(key)
                if json.loads(data).get("final", True):
                    now[key] = data
        changed = [key for key, data in self.committed.items() if now.get(key) != data]
        assert not changed, f"{moment}: lost or changed: {changed}"
        file = self.work / "Derived.lean"
        names = re.findall(r"^theorem (\w+)", file.read_text() if file.exists() else "", re.M)
        assert len(names) == len({*names}) and self.theorems <= {*names}, f"{moment}: {names}"
        self.committed, self.theorems = now, {*names}

    def audit(self, asked: list[str]) -> str:
        """After a run that was not killed. `asked` are the calls that reached the model."""
        left = [*self.tmp.iterdir(), *self.folder.rglob(".staged-*"), *self.work.glob(".*")]
        assert not left, f"left behind: {left}"
        with open_warehouse(self.store, self.home) as warehouse:
            calls, attempts, theorems = (
                warehouse.rows(f"from {table}") for table in ("llm_calls", "attempts", "theorems")
            )
        rows = Counter(call["prompt_hash"] for call in calls)
        priced = {call["prompt_hash"] for call in calls if call["cost_usd"]}
        assert {*asked} <= {*rows} and max(rows.values()) == 1, "a call has no row, or two"
        assert self.paid <= priced <= {*asked}, f"a cost is lost, or made up: {calls}"
        dollars = math.fsum(call["cost_usd"] or 0 for call in calls)
        assert math.isclose(Spend(self.store, calls[0]["subject"]).total(), dollars), (
            "the cap's sum"
        )
        assert math.isclose(math.fsum(it["cost_usd"] or 0 for it in attempts), dollars), "attempts"
        unseen = {call["attempt_id"] for call in calls if call["in_flight"]}
        assert not any(it["cost_complete"] for it in attempts if it["attempt_id"] in unseen)

        stored = [json.loads(data) for data in self.committed.values()]
        results = {it["attempt_id"]: it["outcome"] for it in stored if "attempt_id" in it}
        assert results == {it["attempt_id"]: it["outcome"] for it in attempts}, "rows and results"
        proved = [(it["problem"], it["prover"]) for it in attempts if it["outcome"] == "proved"]
        if self.command == "construct":
            listed = sorted(it["name"].removeprefix("Derived.") for it in theorems)
            assert listed == sorted(self.theorems) == sorted(name for name, _ in proved), proved
        else:
            cells = 2 * len((self.work / "problems.jsonl").read_text().splitlines())
            assert len({*proved}) == len(attempts) == cells, "a cell is missing or doubled"
        return (
            f"{len(self.theorems)} theorems, {len(attempts)} attempts, {len(calls)} calls "
            f"({sum(bool(call['in_flight']) for call in calls)} cut off), "
            f"{len(self.folders_left)} temporary folders cleared"
        )


def _told(what: str, said: str) -> list[str]:
    return re.findall(f"^{what} (.+)$", said, re.MULTILINE)


def play(series: Series, kills: int, chance: random.Random) -> str:
    moments, made = MOMENTS[series.command], 0
    weights = [_WEIGHTS.get(what, 1) for what in moments]
    with MessagesServer(lambda _: say("By rfl.")) as model:
        series.env |= model.env
        while made < kills:
            [what] = chance.choices([*moments], weights)
            when = chance.choice(["before", "during", "after"])
            number = chance.randint(1, moments[what])
            if series.run(what, when, number):
                made += 1
                print(f"{time.strftime('%X')} killed {when} {what} {number}", file=sys.stderr)
        assert not series.run("never", "after", 0)
        return series.audit([each.system for each in model.asked])


async def main(options: argparse.Namespace, scratch: Path) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    server.configure(scratch)
    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(zygote(scratch))
        own = server.running_server(scratch, server.free_port())
        env = {
            "PATH": os.environ["PATH"],
            "XDG_CACHE_HOME": str(platformdirs.user_cache_path()),
            "THEORYMILL_DEBUG": "1",
            "PREFECT_API_URL": options.prefect or await stack.enter_async_context(own),
        }
        if "minio" in options.stores:
            minio = await stack.enter_async_context(running_minio(scratch))
        for names in itertools.product(options.commands, options.stores, options.seeds):
            command, kind, name = *names[:2], "-".join(names)
            (folder := scratch / name).mkdir()
            bucket = minio.new_bucket() if kind == "minio" else None
            store = bucket.open() if bucket else open_store(str(folder / "home" / "store"))
            series = Series(command, folder, store, env | (bucket.env if bucket else {}))
            found = await asyncio.to_thread(play, series, options.kills, random.Random(name))
            print(f"{name}: {options.kills} kills lost nothing. {found}.", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commands", nargs="+", choices=[*MOMENTS], default=[*MOMENTS])
    stores = ["folder", "minio"]
    parser.add_argument("--stores", nargs="+", choices=stores, default=stores)
    parser.add_argument("--seeds", nargs="+", default=["1", "2"], help="A series for each.")
    parser.add_argument("--kills", type=int, default=25, help="In each series.")
    parser.add_argument("--prefect", metavar="URL", help="A server that is running already.")
    made = Path(tempfile.mkdtemp()).resolve()
    print(f"Working in {made}, which stays if a check fails.", file=sys.stderr)
    asyncio.run(main(parser.parse_args(), made))
    shutil.rmtree(made)
