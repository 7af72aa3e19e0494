"""`theorymill sql`."""

import sys
from typing import Annotated

import typer

from flows.cli.options import Json
from lean.errors import BadInput


def command(
    query: Annotated[str, typer.Argument(help="DuckDB SQL, or - to read it from standard input.")],
    json: Json = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Read the whole store again first.")
    ] = False,
) -> None:
    """Ingest what is new in the store, then query the warehouse. Try "show tables"."""
    from blocks.settings import Settings
    from warehouse import output
    from warehouse.database import open_warehouse
    from warehouse.store import open_store

    if json and csv:
        raise BadInput("--json and --csv exclude each other. Give one of them.")
    if query == "-":
        query = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")
    settings = Settings()
    store = open_store(settings.store_location)
    with open_warehouse(store, settings.home, rebuild=rebuild) as warehouse:
        if not warehouse.segments:
            print(f"theorymill: The store {store.location} has no records yet.", file=sys.stderr)
        answer = warehouse.query(query)
    write = output.write_json if json else output.write_csv if csv else output.write_table
    write(answer, sys.stdout)
