"""Writes the answer to a query as JSON, as CSV or as a table for a terminal."""

import csv
import itertools
import json
import math
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import TextIO

Rows = Iterable[Sequence[object]]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Control characters are shown, so that a model's text cannot drive the terminal."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text.replace("\r\n", "\n"))


def plain(value: object) -> object:
    """`value` in the types of JSON."""
    match value:
        case None | bool() | int() | str():
            return value
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case datetime():
            return value.replace(tzinfo=value.tzinfo or UTC).isoformat()
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case list() | tuple():
            return [plain(item) for item in value]
        case dict():
            return {str(key): plain(item) for key, item in value.items()}
    return str(value)


def write_json(columns: list[str], rows: Rows, out: TextIO) -> None:
    before = "["
    for row in rows:
        out.write(before + json.dumps(dict(zip(columns, map(plain, row), strict=True))))
        before = ",\n "
    out.write("[]\n" if before == "[" else "]\n")


def write_csv(columns: list[str], rows: Rows, out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(columns)
    for row in rows:
        cells = (
            json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict | bool) else cell
            for cell in map(plain, row)
        )
        writer.writerow(cells)


def _cell(value: object) -> str:
    match value:
        case None:
            return "NULL"
        case float():
            return f"{value:.6g}" if abs(value) < 1e4 else f"{value:.2f}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S}"
        case list() | dict() | bool():
            return printable(json.dumps(plain(value), ensure_ascii=False))
    return printable(str(value))


#: Laying out a table is slow, and nobody reads more than this in a terminal.
_SHOWN = 1000


def write_table(columns: list[str], rows: Rows, out: TextIO) -> None:
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    first = list(itertools.islice(rows, _SHOWN + 1))
    shown = first[:_SHOWN]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    names = [printable(name) for name in columns]
    for index, name in enumerate(names):
        numbers = any(type(row[index]) in (int, float, Decimal) for row in shown)
        table.add_column(Text(name), justify="right" if numbers else "left", overflow="fold")
    for row in shown:
        table.add_row(*(Text(_cell(value)) for value in row))
    console = Console(file=out, highlight=False)
    if not console.is_terminal:
        console.width = 100_000
    if sum(max(cell_len(name), 8) + 2 for name in names) <= console.width:
        console.print(table)
    else:
        # Too many columns to stand side by side: a block for each row.
        for row in shown:
            block = Table.grid(padding=(0, 2))
            block.add_column(style="bold", no_wrap=True)
            block.add_column(overflow="fold")
            for name, value in zip(names, row, strict=True):
                block.add_row(Text(name), Text(_cell(value)))
            console.print(block, "")
    if not shown:
        console.print("(no rows)")
    elif len(first) > _SHOWN:
        console.print(f"(the first {_SHOWN} rows; --csv and --json print them all)")
