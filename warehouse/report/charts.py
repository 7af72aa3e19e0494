"""The report's charts, as figures for plotly.js."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from warehouse.db.database import Row
from warehouse.report.layout import place

Figure = dict[str, Any]

_PALETTE = ["#2563eb", "#ea580c", "#16a34a", "#9333ea", "#dc2626", "#0891b2", "#a16207", "#db2777"]
_DASHES = ["solid", "dash", "dot"]
_MARKERS = {
    "main theorem": {"color": "#ea580c", "symbol": "star", "size": 18},
    "lemma": {"color": "#2563eb", "size": 9},
    "proved": {"color": "#16a34a", "size": 12},
    "refuted": {"color": "#9333ea", "symbol": "x", "size": 12},
    "stuck": {"color": "#dc2626", "symbol": "square", "size": 11},
    "reduced": {"color": "#2563eb", "symbol": "diamond", "size": 12},
}
#: Beyond this many nodes a graph is fitted to the page, and names show on hover.
_LABELLED = 150
_LABEL_LENGTH = 26


@dataclass(frozen=True)
class Vertex:
    name: str
    statement: str
    kind: str
    uses: Sequence[str]
    #: The id of the element that a click leads to.
    anchor: str = ""


def _text(text: str) -> str:
    """plotly.js reads tags and entities in every label."""
    return html.escape(text, quote=False)


def _figure(data: list[Figure], **layout: Any) -> Figure:
    base = {
        "height": 320,
        "margin": {"l": 55, "r": 15, "t": 10, "b": 45},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#1f2937"},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "showlegend": True,
        "hoverlabel": {"align": "left", "namelength": -1},
    }
    return {"data": data, "layout": base | layout}


def _count_axis(title: str, most: int) -> Figure:
    whole = {"dtick": 1} if most < 8 else {}
    return {"title": {"text": title}, "rangemode": "tozero", **whole}


def _steps(name: str, x: list[Any], y: list[int], number: int) -> Figure:
    colour = _PALETTE[number % len(_PALETTE)]
    dash = _DASHES[number // len(_PALETTE) % len(_DASHES)]
    line = {"shape": "hv", "color": colour, "dash": dash}
    return {"name": _text(name), "x": x, "y": y, "mode": "lines", "line": line}


def solves_against(title: str, provers: list[str], prices: dict[str, list[float]]) -> Figure | None:
    """How many problems each prover solves when an attempt may take that much."""
    if not any(prices.values()):
        return None
    end = 1.05 * max(price for each in prices.values() for price in each) or 1
    lines = [
        _steps(prover, [0, *sorted(paid), end], [*range(len(paid) + 1), len(paid)], number)
        for number, prover in enumerate(provers)
        if (paid := prices.get(prover))
    ]
    most = max(map(len, prices.values()))
    return _figure(lines, xaxis={"title": {"text": title}}, yaxis=_count_axis("solved", most))


def growth(rows: list[Row]) -> Figure:
    times = [row["proved_at"].isoformat() for row in rows]
    line = _steps("theorems", times, [row["theorems"] for row in rows], 0)
    line |= {"text": [_text(row["name"]) for row in rows], "mode": "lines+markers"}
    mains = [(time, row) for time, row in zip(times, rows, strict=True) if row["is_main"]]
    stars = {
        "name": "main theorem",
        "x": [time for time, _ in mains],
        "y": [row["theorems"] for _, row in mains],
        "text": [_text(row["name"]) for _, row in mains],
        "mode": "markers",
        "marker": _MARKERS["main theorem"],
    }
    time_axis = {"title": {"text": "time (UTC)"}, "type": "date"}
    return _figure(
        [line | {"marker": {"size": 4}}, stars],
        height=260,
        xaxis=time_axis,
        yaxis=_count_axis("theorems", len(rows)),
    )


def _label(name: str) -> str:
    """Without its namespace, which the hover shows."""
    last = name.rpartition(".")[2]
    return last if len(last) <= _LABEL_LENGTH else f"{last[: _LABEL_LENGTH - 1]}…"


def _hover(node: Vertex) -> str:
    lines = textwrap.wrap(node.statement, 80, max_lines=8)
    return "<br>".join([f"<b>{_text(node.name)}</b>", *map(_text, lines)])


def _edge(start: tuple[int, float], end: tuple[int, float]) -> list[tuple[Any, Any]]:
    """One that skips a column sags, or it would hide behind the edges along its way."""
    middle = ((start[0] + end[0]) / 2, (start[1] + end[1]) / 2 + 0.35)
    return [start, *([middle] if abs(end[0] - start[0]) > 1 else []), end, (None, None)]


def graph(nodes: Sequence[Vertex]) -> Figure:
    spots = place({node.name: node.uses for node in nodes})
    labelled = len(nodes) <= _LABELLED
    ends = [
        spot
        for node in nodes
        for used in node.uses
        if used in spots
        for spot in _edge(spots[used], spots[node.name])
    ]
    data: list[Figure] = [
        {
            "x": [x for x, _ in ends],
            "y": [y for _, y in ends],
            "mode": "lines",
            "line": {"color": "#cbd5e1", "width": 1, "shape": "spline"},
            "hoverinfo": "skip",
            "showlegend": False,
        }
    ]
    for kind in sorted({node.kind for node in nodes}):
        group = [node for node in nodes if node.kind == kind]
        marker = _MARKERS.get(kind, {"color": "#64748b", "symbol": "circle-open", "size": 12})
        data.append(
            {
                "name": _text(kind),
                "x": [spots[node.name][0] for node in group],
                "y": [spots[node.name][1] for node in group],
                "text": [_text(_label(node.name)) for node in group],
                "hovertext": [_hover(node) for node in group],
                "hoverinfo": "text",
                "customdata": [node.anchor for node in group],
                "mode": "markers+text" if labelled else "markers",
                "textposition": "top center",
                "textfont": {"size": 11},
                "marker": marker,
            }
        )
    columns = 1 + max(x for x, _ in spots.values())
    rows = 1 + max(y for _, y in spots.values())
    figure = _figure(
        data,
        height=60 + 34 * rows if labelled else 700,
        margin={"l": 0, "r": 0, "t": 30, "b": 0},
        xaxis={"visible": False, "range": [-1, columns], "fixedrange": labelled},
        yaxis={"visible": False, "range": [rows - 0.5, -1], "fixedrange": labelled},
    )
    longest = max(len(_label(node.name)) for node in nodes)
    return figure | {"width": (columns + 1) * (8 + 3 * longest) if labelled else 0}
