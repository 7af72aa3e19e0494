"""Fits a stored blueprint to the challenge as it is now.

In a construction the prelude grows between two tries, perhaps by this blueprint's own lemmas.
"""

from blocks.provers.blueprint.model import text
from blocks.provers.blueprint.model.graph import Graph, Node
from blocks.provers.blueprint.target_state import TargetState


async def take_up(stage: TargetState) -> None:
    graph = _with_target(stage.graph, stage.persistence.layout.places[stage.index].target)
    names = [name for node in graph.nodes for name in (*node.theorems, *node.declares)]
    answer = await stage.lean.pool.ask("taken", {"names": names}, prelude=stage.base, plain=True)
    taken = set(answer.value or ())
    for node in graph.nodes:
        if taken.intersection((*node.theorems, *node.declares)):
            graph = await _without_what_is_known(stage, graph, graph[node.name])
    in_use = text.words(stage.base.source) | text.words(graph.model_dump_json())
    for node in graph.nodes:
        clashing = {text.last_part(it) for it in (*node.theorems, *node.declares) if it in taken}
        for old in dict.fromkeys(text.declared(f"{node.source}\n{node.text}")):
            if (short := text.last_part(old)) in clashing:
                new = old.removesuffix(short) + text.fresh(short, in_use)
                graph = text.renamed_everywhere(graph, old, new)
    await stage.save(graph)
    await stage.settle_ripe()


def _with_target(graph: Graph, target: Node) -> Graph:
    old = graph.target
    if (old.source, old.theorems) == (target.source, target.theorems):
        return graph
    draft = old.text.replace(old.head, target.head, 1) if old.head else old.text
    target = target.but(uses=old.uses, guidance=old.guidance, text=draft, turn=old.turn + 1)
    return graph.but(nodes=tuple(target if node == old else node for node in graph.nodes))


async def _without_what_is_known(stage: TargetState, graph: Graph, node: Node) -> Graph:
    known, rest = stage.base.source, node.text
    for command in await stage.commands(node.text, stage.base):
        own = node.text[command.start : command.stop]
        if text.declared(own) and own in known:
            rest = rest.replace(own, "", 1)
    if rest == node.text:
        return graph
    if node.kind == "definition" and text.declared(rest):
        return graph.put(node.but(text=rest.strip(), source=rest.strip()))
    if node.kind == "target" or node.name in text.declared(rest):
        return graph.put(node.but(text=rest.strip()))
    return graph.absorbed(node.name)
