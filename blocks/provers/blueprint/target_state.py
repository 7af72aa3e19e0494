"""One target's blueprint under way: what its nodes are checked after, and how they are settled."""

import asyncio
import contextlib
import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace

from blocks.provers.blueprint.model import text
from blocks.provers.blueprint.model.graph import Graph, Node, Unsound
from blocks.provers.blueprint.persistence import Persistence
from blocks.provers.blueprint.targets import posed, prelude_of
from blocks.provers.prover import SOLUTION, Job
from lean.conditional import Conditional, check_assuming, cited, lacks_only_proofs
from lean.errors import BadInput
from lean.judge.verdict import Claim, Verdict
from lean.runtime.scratch import scratch_folder
from lean.syntax import tokens
from lean.syntax.challenge import Challenge, Prelude
from lean.syntax.outline import Command, outline
from lean.syntax.statement import Unfit
from warehouse.records import Entry


@dataclass(frozen=True)
class Task:
    """A node as its provers get it. The challenge's prelude ends with the nodes in `given`."""

    node: Node
    given: tuple[Node, ...]
    challenge: Challenge
    #: The names in `given` that a proof may cite although they are sorried.
    assumed: frozenset[str]


class TargetState:
    """Whoever changes the graph holds `lock`. Lean's objections are raised as `Unsound`."""

    def __init__(self, persistence: Persistence, index: int) -> None:
        self.persistence = persistence
        self.index = index
        self.job = persistence.job
        self.lean = persistence.job.lean
        self.lock = asyncio.Lock()
        self._before, self._after = persistence.around(index)
        self.base = prelude_of(self.job.challenge, self._before)

    @property
    def graph(self) -> Graph:
        return self.persistence.graphs[self.index]

    async def save(self, graph: Graph) -> None:
        self._import(graph.imports)
        await self.persistence.save(self.index, graph)

    def _import(self, modules: tuple[str, ...]) -> None:
        if (before := text.with_imports(self._before, modules)) != self._before:
            self._before, self.base = before, prelude_of(self.job.challenge, before)

    async def importing(self, modules: tuple[str, ...]) -> "TargetState":
        """A copy in which to try a revision with these imports, if the file can take them."""
        if modules == self.graph.imports:
            return self
        if self.job.challenge.prelude:
            raise Unsound("This target continues a theory's file, which takes no import.")
        trial = copy.copy(self)
        trial._import(modules)
        standing = [*(node.text for node in self.graph.proved), self.graph.target.source]
        if why := await trial.misfit(text.paragraphs(standing)):
            raise Unsound(f"With these imports, the file is refused. {why}")
        return trial

    def note(self, words: str) -> None:
        self.job.trace.say(Entry(role="note", text=words, name="blueprint"))

    def taken(self, by_others_than: Node) -> set[str]:
        """The full names that a node may not declare."""
        node, graphs = by_others_than, enumerate(self.persistence.graphs)
        nodes = (
            it
            for at, graph in graphs
            for it in graph.nodes
            if (at, it.name) != (self.index, node.name)
        )
        names = {text.public(name) for it in nodes for name in (*it.theorems, *it.declares)}
        own = node.declares if node.kind == "target" else ()
        return (names | self.persistence.layout.names) - set(map(text.public, own))

    def chain(self, graph: Graph) -> Prelude:
        """The file up to the last proved node. Lean keeps its state after each, so it is cheap."""
        prelude = self.base
        for node in graph.proved:
            prelude = prelude.then(text.paragraphs([node.text]))
        return prelude

    async def setting(self, graph: Graph, node: Node) -> tuple[Prelude, tuple[Node, ...]]:
        """What a node continues: the statements of those that it uses, without their proofs."""
        stated, known = text.context(graph, node.uses), graph.proved if node.in_place else []
        stated = [each for each in stated if each not in known]
        prelude = self.chain(graph) if known else self.base
        if stated:
            statements = text.paragraphs(each.source for each in stated)
            await self._must_build(statements, prelude, f"What `{node.name}` uses")
            prelude = prelude.then(statements)
        return prelude, (*known, *stated)

    async def task(self, graph: Graph, node: Node) -> Task:
        prelude, given = await self.setting(graph, node)
        await self._must_build(node.source, prelude, f"`{node.name}`")
        stated = (each for each in given if not (node.in_place and each.status == "proved"))
        assumed = frozenset(name for each in stated for name in _names(each))
        return Task(node, given, posed(self.job.challenge, node, prelude), assumed)

    async def check(self, task: Task, proof: str) -> Verdict | Conditional:
        return await check_assuming(self.lean, task.assumed, task.challenge, f"{proof}\n")

    async def _must_build(self, source: str, prelude: Prelude, what: str) -> None:
        check = await self.lean.pool.check(source, prelude=prelude, plain=True)
        if not check.builds:
            raise Unsound(f"{what} does not compile:\n{check.complaint}")

    @contextlib.contextmanager
    def job_for(self, task: Task, draft: str, plan: str) -> Iterator[Job]:
        with scratch_folder() as folder:
            (folder / SOLUTION).write_text(draft, encoding="utf-8", errors="replace")
            yield replace(
                self.job,
                challenge=task.challenge,
                workspace=folder,
                assumed=task.assumed,
                plan=plan,
                feedback=None,
            )

    async def commands(self, source: str, prelude: Prelude | None) -> list[Command]:
        commands = await outline(self.lean.pool, source, prelude)
        return [] if isinstance(commands, Unfit) else commands

    async def reduced(self, graph: Graph, task: Task, proof: str, claim: Claim) -> Node:
        """The node with a proof that suffices for its task, using only what that cites."""
        node, disproves = task.node, claim == "disproof"
        constants = await cited(self.lean, task.challenge, proof, disproves=disproves)
        # Unfolding by a `rfl` lemma leaves no trace in the term, so the spelling counts too.
        uses = {*text.mentioned(proof, task.given), *text.to_read(graph, node)}
        uses |= {each.name for each in task.given if constants.intersection(_names(each))}
        proof, declares = await self._made_room(task, proof.strip())
        return node.but(
            status="reduced",
            text=proof,
            disproves=disproves,
            declares=declares,
            uses=tuple(each.name for each in task.given if each.name in uses),
            report="",
        )

    async def _made_room(self, task: Task, proof: str) -> tuple[str, tuple[str, ...]]:
        """Provers that work side by side may choose the same name for a helper."""
        node, prelude, taken = task.node, task.challenge.prelude, self.taken(task.node)

        async def names_in(source: str) -> tuple[tuple[str, ...], list[str]]:
            commands = await self.commands(source, prelude)
            names = tuple(name for command in commands for name in command.names)
            spelt = set(map(text.last_part, tokens.declared(source)))
            clashing = (text.last_part(name) for name in names if text.public(name) in taken)
            return names, sorted(spelt.intersection(clashing))

        names, clashing = await names_in(proof)
        if not clashing:
            return proof, names
        in_use = {*map(text.last_part, taken), *tokens.words(proof)}
        for dotted in () if node.kind == "definition" else (False, True):
            mended = proof
            for old in clashing:
                mended = tokens.renamed(mended, old, text.fresh(old, in_use), dotted=dotted)
            names, left = await names_in(mended)
            if (
                not left
                and (await self.lean.pool.check(mended, prelude=prelude, plain=True)).builds
            ):
                return mended, names
        raise Unsound(f"`{node.name}` declares names that are taken: {', '.join(clashing)}.")

    async def ruling(self, graph: Graph, node: Node) -> str | None:
        """Why the judge refuses the node's text after all the proved nodes, assuming nothing."""
        try:
            challenge = posed(self.job.challenge, node, self.chain(graph))
            verdict = await self.lean.judge.rule(challenge, f"{node.text}\n", disproof=True)
        except BadInput as unreadable:
            return str(unreadable)
        self.job.trace.judged(verdict)
        agrees = verdict.accepted and node.disproves == (verdict.claim == "disproof")
        return None if agrees else f"{verdict.reason}: {verdict.detail}"

    async def misfit(self, middle: str) -> str | None:
        """Why the challenge as a whole would be refused with this for the target, `sorry` aside."""
        solution = f"{self._before}{middle.rstrip()}{self._after}"
        verdict = await self.lean.judge.rule(self.job.challenge, solution, disproof=True)
        return None if lacks_only_proofs(verdict) else f"{verdict.reason}: {verdict.detail}"

    async def settle_ripe(self) -> None:
        while not self.graph.target.settled and (node := self.graph.ripe()):
            graph = self.graph
            if not (why := await self.ruling(graph, node)):
                graph = graph.settle(node)
                if node.kind == "target":
                    graph, why = await self._finished(graph)
            if why:
                report = f"Its proof fails in the file, after the other proved lemmas. {why}"
                again = node.reopened(in_place=True).but(screened=True)
                once_more = node.kind != "definition" and not node.in_place
                failed = again if once_more else node.but(status="stuck")
                graph = self.graph.put(failed.but(report=report, disproves=False))
            self.note(f"{node.name}: {graph[node.name].status}")
            await self.save(graph)

    async def _finished(self, graph: Graph) -> tuple[Graph, str | None]:
        why = None
        for names in text.endings(graph):
            finished = graph.but(final=names)
            if not (why := await self.misfit(text.assembled(finished))):
                return finished, None
        return graph, why


def _names(node: Node) -> tuple[str, ...]:
    return node.declares if node.kind == "definition" else node.theorems
