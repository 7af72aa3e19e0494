"""Fills the small disk at `HOME` under a recorder, then frees it. Prints what became of it."""

import asyncio
import contextlib
import json
import sys
from pathlib import Path

from tests.warehouse.samples import ask, call
from warehouse.errors import WarehouseError
from warehouse.store.recorder import Recorder
from warehouse.store.store import open_store

home = Path(sys.argv[1])
store = open_store(str(home / "store"))
errors = []


@contextlib.contextmanager
def refused():
    try:
        yield
    except WarehouseError as error:
        errors.append(str(error))


def fill():
    with contextlib.suppress(OSError), (home / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))


async def main():
    with refused():
        async with Recorder(store, "s", home=home) as recorder:
            await recorder.commit(call(1))
            await recorder.put("proof", "first")
            ask(store, home, "select 1")
            fill()
            with refused():
                await recorder.put("proof", "second")
            recorder.note(*[call(1) for _ in range(500)])
    with refused():
        ask(store, home, "select 1")
    with refused():
        await Recorder(store, "s", home=home).__aenter__()
    (home / "filler").unlink()
    ((spent,),) = ask(store, home, "select sum(cost_usd) from llm_calls")
    print(json.dumps({"errors": errors, "spent": spent, "proof": store.get("proof").decode()}))


asyncio.run(main())
