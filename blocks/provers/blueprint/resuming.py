"""Fits a stored blueprint to the challenge as it is now.

In a construction the prelude grows between two tries, perhaps by this blueprint's own lemmas.
"""

from blocks.provers.blueprint.model import text
from blocks.provers.blueprint.model.graph import Graph, Node
from blocks.provers.blueprint.target_state import TargetState
from lean.syntax import tokens


async def take_up(state: TargetState) -> None:
    graph = _with_target(state.graph, state.persistence.layout.places[state.index].target)
    names = [name for node in graph.nodes for name in (*node.theorems, *node.declares)]
    answer = await state.lean.pool.ask("taken", {"names": names}, prelude=state.base, plain=True)
    taken = set(answer.value or ())
    for node in graph.nodes:
        if taken.intersection((*node.theorems, *node.declares)):
            graph = await _without_what_is_known(state, graph, graph[node.name])
    texts = (each for it in graph.nodes for each in (it.name, it.source, it.text))
    in_use = tokens.words(state.base.source).union(*map(tokens.words, texts))
    for node in graph.nodes:
        clashing = {text.last_part(it) for it in (*node.theorems, *node.declares) if it in taken}
        for old in dict.fromkeys(tokens.declared(f"{node.source}\n{node.text}")):
            if (short := text.last_part(old)) in clashing:
                new = old.removesuffix(short) + text.fresh(short, in_use)
                graph = text.renamed_everywhere(graph, old, new)
    await state.save(graph)
    await state.settle_ripe()


def _with_target(graph: Graph, target: Node) -> Graph:
    old = graph.target
    if (old.source, old.theorems) == (target.source, target.theorems):
        return graph
    draft = old.text.replace(old.head, target.head, 1) if old.head else old.text
    target = target.but(uses=old.uses, guidance=old.guidance, text=draft, turn=old.turn + 1)
    return graph.but(nodes=tuple(target if node == old else node for node in graph.nodes))


async def _without_what_is_known(state: TargetState, graph: Graph, node: Node) -> Graph:
    known, rest = state.base.source, node.text
    for command in await state.commands(node.text, state.base):
        own = node.text[command.start : command.stop]
        if tokens.declared(own) and own in known:
            rest = rest.replace(own, "", 1)
    if rest == node.text:
        return graph
    if node.kind == "definition" and tokens.declared(rest):
        return graph.put(node.but(text=rest.strip(), source=rest.strip()))
    if node.kind == "target" or node.name in tokens.declared(rest):
        return graph.put(node.but(text=rest.strip()))
    return graph.absorbed(node.name)
