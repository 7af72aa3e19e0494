"""A construction that kills itself at one stage of its second commit: `FOLDER STAGE`."""

import asyncio
import os
import signal
import sys
from pathlib import Path

import psutil

from flows.theory.flow import construct
from tests.flows.theory import scripted
from warehouse.store.recorder import Recorder

folder, stage = Path(sys.argv[1]), sys.argv[2]
script = scripted.install(dict.__setitem__)
script.seeds = [scripted.law(number) for number in (1, 2, 3)]


def die_at(here):
    if here == stage and len(script.attempted) == 2:
        print(*(child.pid for child in psutil.Process().children(recursive=True)), flush=True)
        os.kill(os.getpid(), signal.SIGKILL)


create, put, replace = Recorder.create, Recorder.put, Path.replace


async def creating(self, key, text):
    is_commit = '"kind":"proved"' in text
    die_at(is_commit and "before the journal")
    return await create(self, key, text)


async def putting(self, key, text):
    die_at(key.endswith("written.json") and "after the file")
    await put(self, key, text)


def replacing(self, target):
    die_at(Path(target).name == "Derived.lean" and "while writing the file")
    return replace(self, target)


Recorder.create, Recorder.put, Path.replace = creating, putting, replacing
asyncio.run(construct(folder, parallel=1))
