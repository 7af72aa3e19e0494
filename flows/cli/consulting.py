"""Opens the configured store and its warehouse for a command that only reads them."""

import contextlib
import signal
import sys
from collections.abc import Iterator

from blocks.settings import Settings
from warehouse.database import Warehouse, open_warehouse
from warehouse.store import Store, open_store


@contextlib.contextmanager
def consult(*, rebuild: bool = False) -> Iterator[tuple[Warehouse, Store]]:
    # DuckDB turns Ctrl-C into an error and then waits for the query to finish. Nothing here
    # needs cleaning up, since ingestion works on a copy.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    settings = Settings()
    store = open_store(settings.store_location)
    with open_warehouse(store, settings.home, rebuild=rebuild) as warehouse:
        yield warehouse, store
        # A mistyped location looks like a store that is new.
        if not warehouse.segments:
            print(f"theorymill: The store {store.location} has no records yet.", file=sys.stderr)
