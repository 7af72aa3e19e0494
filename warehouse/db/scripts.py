"""Finds the SQL that ships with the package, and connects to DuckDB to run it."""

import hashlib
from pathlib import Path

import duckdb

_FOLDER = Path(__file__).parent / "sql"


def script(name: str) -> str:
    return (_FOLDER / f"{name}.sql").read_text(encoding="utf-8")


def definitions() -> str:
    return "\n".join(map(script, ["schema", "views", "view_columns"]))


def fingerprint() -> str:
    """Changes with the tables and the views, so that a new release builds its own warehouse."""
    text = definitions() + duckdb.__version__
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def connect(
    file: Path, scratch: Path, *, read_only: bool, **settings: str
) -> duckdb.DuckDBPyConnection:
    """Attached rather than opened: DuckDB would hand out its cached instance of a replaced file."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": str(scratch),
            **settings,
        }
    )
    # Users open the file in clients that are older than ours.
    mode = "READ_ONLY" if read_only else "STORAGE_VERSION 'v1.2.0'"
    path = str(file).replace("'", "''")
    try:
        connection.execute(f"ATTACH '{path}' AS warehouse (TYPE duckdb, {mode}); USE warehouse")
        connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    except duckdb.Error:
        connection.close()
        raise
    return connection
