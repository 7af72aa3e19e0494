"""A table of text, for the terminal and for Prefect's Markdown. Names in it stay text."""

import re
from dataclasses import dataclass, replace

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]]
    note: str = ""

    def cut(self, most: int, advice: str) -> "Table":
        if len(self.rows) <= most:
            return self
        note = f"{len(self.rows) - most} more rows. {advice}"
        return replace(self, rows=self.rows[:most], note=note)

    def show(self, console: Console) -> None:
        table = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column in self.columns:
            table.add_column(Text(printable(column)), overflow="fold")
        for row in self.rows:
            table.add_row(*(Text(printable(cell)) for cell in row))
        console.print(Text(f"\n{printable(self.title)}", "bold"))
        if self.rows:
            console.print(table)
        if self.note:
            console.print(Text(printable(self.note), "dim"))

    @property
    def markdown(self) -> str:
        def line(cells: list[str]) -> str:
            return f"| {' | '.join(map(_escaped, cells))} |"

        rule = "|" + "---|" * len(self.columns)
        table = "\n".join([line(self.columns), rule, *map(line, self.rows)])
        return f"### {_escaped(self.title)}\n\n{table}\n\n{_escaped(self.note)}\n"


def printable(text: str) -> str:
    """One line, without the control characters that would steer a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def gist(message: str) -> str:
    """The beginning of a long message, on one line."""
    return printable(" ".join(message.split()))[:400]


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&!#~:@]", lambda sign: f"&#{ord(sign[0])};", printable(text))
