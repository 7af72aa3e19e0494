"""The command line with stand-in provers, which kills itself at one moment. See `kills.py`.

Its arguments are `WHAT WHEN NUMBER FIRST_LAW COMMAND...`. On standard output it says `works ID` as
a prover takes up an attempt, and `paid CALL` once a model call has returned.
"""

import functools
import inspect
import itertools
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from blocks.llm.calls import Request
from blocks.llm.stream import ReplyStream
from blocks.provers import registry
from blocks.provers.claude import ClaudeProver
from blocks.provers.prover import Prover
from flows.cli.main import main
from tests.flows.theory import scripted
from warehouse.store.folder import FolderStore
from warehouse.store.s3 import S3Store


def tell(line: str) -> None:
    os.write(1, f"\n{line}\n".encode())


class Free(Prover):
    """It leaves every other law to the paid prover."""

    learns = False

    async def work(self, job):
        tell(f"works {job.trace.id}")
        if job.challenge.theorems[0][-1] in "13579":
            job.solution.write_text(job.challenge.source.replace("sorry", "rfl"))


class Paid(Prover):
    learns, paid = False, True

    async def work(self, job):
        tell(f"works {job.trace.id}")
        model, call = await ClaudeProver().connect(), secrets.token_hex(8)
        asked = [{"role": "user", "content": "Prove it."}]
        await model.reply(job.trace, Request("prover", call, call, asked))
        tell(f"paid {call}")
        job.solution.write_text(job.challenge.source.replace("sorry", "rfl"))


def law(number: int):
    return scripted.law(number, statement=f"∀ n : Nat, double n + {number} = n + n + {number}")


def die(*_: object) -> None:
    os.kill(os.getpid(), signal.SIGKILL)


def arm(what: str, when: str, number: int) -> None:
    """`what` is a part of a key of the store, or of the name of one of the other actions."""
    count = itertools.count(1)

    def begin(name: str) -> bool:
        if what not in name or next(count) != number:
            return False
        if when == "before":
            die()
        if when == "during":
            threading.Timer(0.001, die).start()
        return True

    def wrap(owner, method, name):
        act = getattr(owner, method)

        @functools.wraps(act)
        def acting(*arguments, **keywords):
            chosen = begin(name(*arguments))
            result = act(*arguments, **keywords)
            return die() if chosen else result

        async def awaiting(*arguments, **keywords):
            chosen = begin(name(*arguments))
            result = await act(*arguments, **keywords)
            return die() if chosen else result

        setattr(owner, method, awaiting if inspect.iscoroutinefunction(act) else acting)

    for store, method in itertools.product((FolderStore, S3Store), ("put", "create")):
        wrap(store, method, lambda _, key, *rest: key)
    # A folder's segment grows by a `put`.
    wrap(S3Store, "grow", lambda _, key, *rest: key)
    wrap(Path, "replace", lambda _, target: "Derived.lean" * (Path(target).name == "Derived.lean"))
    wrap(subprocess.Popen, "__init__", lambda *_: "start of a process")
    wrap(ReplyStream, "receive", lambda *_: "model call")


if __name__ == "__main__":
    what, when, number, first = sys.argv[1:5]
    del sys.argv[1:5]
    tempfile.tempdir = None
    script = scripted.install(dict.__setitem__)
    script.seeds = [law(int(first) + later) for later in range(4)]
    script.candidates = [law(1000 + int(first))]
    registry.KINDS |= {"symbolic": "benchmarks.killed:Free", "claude": "benchmarks.killed:Paid"}
    arm(what, when, int(number))
    main()
