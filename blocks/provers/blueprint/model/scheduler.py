"""What a blueprint calls for next. Pure."""

from collections.abc import Collection
from dataclasses import dataclass

from blocks.provers.blueprint.model.graph import Graph, Node


@dataclass(frozen=True)
class NextSteps:
    """With nothing on it, wait for the work under way."""

    #: For the provers that cost nothing if a node is not `screened`, and for Claude if it is.
    start: tuple[Node, ...] = ()
    consult: bool = False


def false_lemmas(graph: Graph) -> list[Node]:
    return [node for node in graph.live if node.status == "refuted" and node.kind == "lemma"]


def next_up(graph: Graph, busy: Collection[str], parallel: int) -> NextSteps:
    """Money goes to a lemma only once the skeleton holds and no lemma is known to be false.

    Failures wait until all provers have reported, so that the coordinator sees them together.
    """
    target = graph.target
    waiting = [node for node in graph.live if node.status == "open"]
    unscreened = [node for node in waiting if not node.screened]
    if unscreened:
        due = unscreened
    elif false_lemmas(graph):
        return NextSteps(consult=True)
    elif target.status != "reduced":
        due = [target] if target.status == "open" else []
    else:
        due = waiting
    start = [node for node in due if node.name not in busy][: max(parallel - len(busy), 0)]
    return NextSteps(tuple(start), consult=not start and not busy)
