"""Finds the targets in a challenge's source. Each gets a blueprint, which goes just above it."""

from dataclasses import dataclass, replace

from blocks.provers.blueprint.model.graph import Node
from blocks.provers.blueprint.model.text import public
from lean.conditional import lacks_only_proofs
from lean.errors import BadInput
from lean.syntax.challenge import Challenge, Prelude
from lean.syntax.outline import Command, outline
from lean.syntax.source import header_end
from lean.syntax.statement import Unfit
from lean.workbench import Workbench


@dataclass(frozen=True)
class Target:
    """One command with a sorried theorem, and from the first definition to fill in before it."""

    start: int
    stop: int
    target: Node


@dataclass(frozen=True)
class Targets:
    places: tuple[Target, ...]
    #: All that the challenge declares.
    names: frozenset[str]


def prelude_of(challenge: Challenge, beginning: str) -> Prelude:
    """The beginning of a solution, as something that a lemma continues."""
    if challenge.prelude is None:
        return Prelude(beginning, module=challenge.solution_module)
    return challenge.prelude.then(beginning) if beginning.strip() else challenge.prelude


def posed(challenge: Challenge, node: Node, prelude: Prelude) -> Challenge:
    """A node as a challenge of its own, under the axioms of the whole."""
    source = "" if node.kind == "definition" else f"{node.source}\n"
    return replace(
        challenge, source=source, theorems=node.theorems, definitions=node.holes, prelude=prelude
    )


async def lay_out(lean: Workbench, challenge: Challenge) -> Targets | Unfit:
    """`Unfit` if a target cannot stand as a plain declaration, as all that follows a lemma must."""
    source = challenge.source
    # Read as the continuation of its header, the source needs no other worker than its lemmas.
    skip = 0 if challenge.prelude else header_end(source)
    header = prelude_of(challenge, source[:skip])
    commands = await outline(lean.pool, source[skip:], header, plain=challenge.prelude is not None)
    if isinstance(commands, Unfit):
        return commands
    places: list[Target] = []
    block: list[Command] = []
    for command in commands:
        theorems = _among(command.names, challenge.theorems)
        if block or theorems or _among(command.names, challenge.definitions):
            block.append(command)
        if theorems:
            places.append(_place(challenge, block, skip))
            block = []
    found = [name for place in places for name in (*place.target.theorems, *place.target.holes)]
    if len(found) != len(set(challenge.targets)):
        return Unfit("A target is in another file, or a definition to fill in follows them all.")
    for place in places:
        alone = posed(challenge, place.target, prelude_of(challenge, source[: place.start]))
        try:
            verdict = await lean.judge.rule(alone, alone.source)
        except BadInput as unreadable:
            return Unfit(str(unreadable))
        if not lacks_only_proofs(verdict):
            return Unfit(verdict.detail)
    names = frozenset(public(name) for command in commands for name in command.names)
    return Targets(tuple(places), names)


def _among(names: tuple[str, ...], wanted: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in names if public(name) in map(public, wanted))


def _place(challenge: Challenge, block: list[Command], skip: int) -> Target:
    body, first, last = challenge.source[skip:], block[0], block[-1]
    names = tuple(name for command in block for name in command.names)
    theorems, holes = _among(names, challenge.theorems), _among(names, challenge.definitions)
    alone = len(theorems) == 1 and not holes and len(last.theorems) == 1 and last.proof
    target = Node(
        name=public(theorems[0]),
        kind="target",
        statement="\n".join(each.statement for each in last.theorems if each.name in theorems),
        source=body[first.start : last.stop],
        head=body[first.start : last.proof] if alone else "",
        theorems=theorems,
        holes=holes,
        declares=names,
    )
    return Target(skip + first.start, skip + last.stop, target)
