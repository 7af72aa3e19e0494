"""Places a dependency graph in columns, each node to the right of all that it uses."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from statistics import fmean


def _in_order(uses: dict[str, list[str]]) -> list[str]:
    """A model's blueprint may go round in a circle; such an edge does not bind the layout."""
    while True:
        try:
            return list(TopologicalSorter(uses).static_order())
        except CycleError as cycle:
            used, user, *_ = cycle.args[1]
            uses[user].remove(used)


def place(graph: Mapping[str, Iterable[str]]) -> dict[str, tuple[int, float]]:
    """Each node's column and height. Nodes of one column are 1 apart.

    Every other column is lowered by a half, so that a name can reach into the next column.
    """
    uses = {name: [each for each in used if each in graph] for name, used in graph.items()}
    depth: dict[str, int] = {}
    for name in _in_order(uses):
        depth[name] = 1 + max((depth[each] for each in uses[name]), default=-1)
    columns: defaultdict[int, list[str]] = defaultdict(list)
    for name in graph:
        columns[depth[name]].append(name)
    needed = {each for used in uses.values() for each in used}
    tallest = max(map(len, columns.values()), default=0)
    height: dict[str, float] = {}
    for column, names in sorted(columns.items()):
        if column == 0:
            # What nothing uses goes to the bottom, out of the way of the edges.
            wanted = {name: (tallest - 1) / 2 + 0.1 * (name not in needed) for name in names}
        else:
            wanted = {name: fmean(height[each] for each in uses[name]) for name in names}
        # As a whole it is level with what it uses, as far as there is room.
        level = round(fmean(wanted.values()) - (len(names) - 1 + column % 2) / 2)
        top = min(max(level, 0), tallest - len(names)) + column % 2 / 2
        for rank, name in enumerate(sorted(names, key=wanted.__getitem__)):
            height[name] = top + rank
    return {name: (depth[name], height[name]) for name in graph}
