"""A blueprint as Lean text. Pure. It finds and changes names by their spelling, which is a guess
that Lean then tests."""

import re
from collections.abc import Collection, Iterable

from blocks.provers.blueprint.model.graph import Graph, Node
from lean.syntax.challenge import DISPROOF
from lean.syntax.source import header_end, imports, is_module
from lean.syntax.tokens import declared, renamed, words


def last_part(name: str) -> str:
    return name.rpartition(".")[2]


def public(name: str) -> str:
    return re.sub(r"^_private\..*?\.0\.", "", name)


def mentioned(text: str, nodes: Iterable[Node]) -> list[str]:
    """The nodes that declare a name which `text` spells."""
    spelt = words(text)
    return [
        node.name
        for node in nodes
        if spelt & set(map(last_part, [node.name, *declared(node.source)]))
    ]


def renamed_everywhere(graph: Graph, old: str, new: str) -> Graph:
    """`old` and `new` are names as they are declared, which differ in their last part."""
    short = (last_part(old), last_part(new))

    def in_text(text: str) -> str:
        return renamed(text, *short, dotted="." in old)

    def in_node(node: Node) -> Node:
        texts = ("name", "statement", "source", "head", "text", "guidance")
        return node.but(
            uses=tuple(map(in_text, node.uses)),
            theorems=tuple(renamed(name, *short) for name in node.theorems),
            declares=tuple(renamed(name, *short) for name in node.declares),
            **{field: in_text(getattr(node, field)) for field in texts},
        )

    return graph.but(nodes=tuple(map(in_node, graph.nodes)))


def fresh(name: str, taken: Collection[str]) -> str:
    number = 2
    while f"{name}_{number}" in taken:
        number += 1
    return f"{name}_{number}"


def lemma_head(name: str, signature: str, doc: str) -> str:
    inert = " ".join(doc.split()).replace("-/", "- /").replace("/-", "/ -")
    line = f"theorem {name} {signature}"
    short = line.replace(":\n    ", ": ", 1)
    return (f"/-- {inert} -/\n" if inert else "") + (short if len(short) < 94 else line)


def sorried(head: str) -> str:
    return with_proof(head, "by\n  sorry")


def with_proof(head: str, proof: str) -> str:
    return f"{head.rstrip()} := {proof.strip().removeprefix(':=').lstrip()}"


def with_disproof(node: Node, proof: str) -> str:
    full = node.theorems[0]
    name = next((it for it in declared(node.source) if last_part(it) == last_part(full)), full)
    private = "private " if full != public(full) else ""
    head = f"{private}theorem {name}.{DISPROOF} : ¬ type_of% @{name.removeprefix('_root_.')}"
    return f"{node.source}\n\n{with_proof(head, proof)}"


def with_imports(source: str, modules: Iterable[str]) -> str:
    word = "public import" if is_module(source) else "import"
    added = [f"{word} {each}" for each in dict.fromkeys(modules) if each not in imports(source)]
    if not added:
        return source
    end = header_end(source)
    lines = "\n".join([source[:end], *added] if end else [*added, ""])
    return lines + source[end:]


def paragraphs(texts: Iterable[str]) -> str:
    """Each ends its line, so that a comment at its end swallows nothing."""
    return "".join(f"{text.strip()}\n\n" for text in texts)


def to_read(graph: Graph, node: Node) -> list[str]:
    """Those of the nodes that it uses without which its `source` cannot be read."""
    if node.kind == "definition":
        return list(node.uses)
    # A corrected lemma has left the graph, and so may have what it used.
    used = [graph[name] for name in node.uses if name in graph]
    spelt = mentioned(node.source, used) if node.kind == "lemma" else []
    return [each.name for each in used if each.kind == "definition" or each.name in spelt]


def context(graph: Graph, names: Iterable[str]) -> list[Node]:
    """These nodes and what it takes to state them, but not what it takes to prove them."""
    found: set[str] = set()
    pending = list(names)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += to_read(graph, graph[name])
    return graph.ordered(found)


def assembled(graph: Graph) -> str:
    """What takes the target's place in the file. What has no proof yet has a `sorry`."""
    if graph.final is not None:
        return paragraphs(graph[name].text for name in graph.final).rstrip()
    shown = graph.ordered(node.name for node in [*graph.proved, *graph.live])
    return paragraphs(map(_best, shown)).rstrip()


def _best(node: Node) -> str:
    holds = node.status in ("proved", "reduced") and not node.disproves
    return node.text if holds else node.source


def endings(graph: Graph) -> list[tuple[str, ...]]:
    """What the final file might hold, the shortest first.

    A proof can lean on a `simp` lemma without citing it, so all that is proved is the fallback.
    """
    target = graph.target.name
    choices = (graph.live, [*graph.proved, graph.target])
    ordered = ([node.name for node in nodes if node.name != target] for nodes in choices)
    return list(dict.fromkeys((*names, target) for names in ordered))
