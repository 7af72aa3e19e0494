"""Works on one node: first for free, then with Claude. What comes of it goes into the graph."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace

from blocks.llm import agent
from blocks.llm.calls import Model, prompt
from blocks.meter import OverBudget
from blocks.provers.blueprint.conditional_check import SORRY
from blocks.provers.blueprint.model import text
from blocks.provers.blueprint.model.graph import Node, Unsound
from blocks.provers.blueprint.target_state import TargetState, Task
from blocks.provers.prover import Job
from lean.judge.verdict import Verdict
from lean.prover.goal import Selection
from lean.prover.prove import Effort, prove
from lean.syntax.outline import Command
from lean.syntax.source import read_text

#: Its effort bounds it in counted work. This is for a library in which each step is slow.
_SYMBOLIC_SECONDS = 300.0
_DRAFT_EVERY = 10.0
_DEBRIEF = "Your turns are used up. Call `give_up` now, and nothing else."


@dataclass(frozen=True)
class Hand:
    """A model in one role."""

    model: Model
    role: str
    max_turns: int


async def work_on(stage: TargetState, node: Node, hand: Hand, effort: Effort) -> None:
    try:
        task = await stage.task(stage.graph, node)
        await (_ask_claude(stage, task, hand) if node.screened else _screen(stage, task, effort))
    except Unsound as why:
        await _update(stage, node, status="stuck", report=str(why))


async def _screen(stage: TargetState, task: Task, effort: Effort) -> None:
    """A draft may be a proof already. Otherwise the symbolic prover and refuter have a go."""
    if not (await _offer(stage, task, task.node.text) or await _symbolic(stage, task, effort)):
        await _update(stage, task.node, screened=True)


async def _symbolic(stage: TargetState, task: Task, effort: Effort) -> bool:
    challenge = task.challenge
    if len(challenge.theorems) != 1 or challenge.definitions:
        return False
    given = tuple(each.name for each in task.given if each.kind == "lemma")
    found = await prove(
        stage.lean.pool,
        challenge.source,
        challenge.theorems[0],
        prelude=challenge.prelude,
        seconds=_SYMBOLIC_SECONDS,
        effort=effort,
        selection=Selection(axioms=(*challenge.axioms, *([SORRY] if given else [])), also=given),
        checked=stage.job.trace.checked,
    )
    if found.kind == "unknown":
        return False
    stage.note(f"{task.node.name}: the symbolic prover found a {found.kind}.\n{found.text}")
    return await _offer(stage, task, found.source)


async def _offer(stage: TargetState, task: Task, proof: str) -> bool:
    if not proof.strip():
        return False
    verdict = await task.lean.judge.rule(task.challenge, f"{proof}\n", disproof=True)
    if verdict.accepted:
        await _accept(stage, task, proof, verdict)
    return verdict.accepted


async def _ask_claude(stage: TargetState, task: Task, hand: Hand) -> None:
    node = task.node
    draft = f"{node.text}\n" if node.text else task.challenge.source
    with stage.job_for(task, draft, _briefing(stage, node)) as job:
        try:
            async with _saving_drafts(stage, node, job):
                report = await _run_agent(job, hand, node)
        except OverBudget:
            await _keep_draft(stage, task, read_text(job.solution), None)
            raise
        left = read_text(job.solution)
    if report.verdict:
        await _accept(stage, task, left, report.verdict)
    else:
        await _keep_draft(stage, task, left, report.gave_up)


@contextlib.asynccontextmanager
async def _saving_drafts(stage: TargetState, node: Node, job: Job) -> AsyncIterator[None]:
    """A conversation ends with its attempt, but a second try can still go on from the draft."""

    async def keep_saving() -> None:
        saved = read_text(job.solution)
        while True:
            await asyncio.sleep(_DRAFT_EVERY)
            if (draft := read_text(job.solution)) != saved:
                saved = draft
                # A write to the store that is abandoned could land after a later one.
                await asyncio.shield(_update(stage, node, text=draft.strip()))

    saving = asyncio.create_task(keep_saving())
    try:
        yield
    finally:
        saving.cancel()


async def _run_agent(job: Job, hand: Hand, node: Node) -> agent.Report:
    # The same name continues a conversation: after a kill, but not for a new task.
    name = f"{node.name} ({node.turn + 1})" if node.turn else node.name
    report = await agent.prove(hand.model, job, role=hand.role, name=name, max_turns=hand.max_turns)
    if report.gave_up and report.gave_up.tried.startswith("Stopped"):
        job = replace(job, plan=_DEBRIEF)
        return await agent.prove(hand.model, job, role=hand.role, name=name, max_turns=1)
    return report


def _briefing(stage: TargetState, node: Node) -> str:
    parts = [
        prompt("blueprint_lemma.md", stage.job.prompts),
        stage.job.plan if node.kind == "target" else "",
        node.guidance,
        f"The last try ended thus:\n{node.report}" if node.report else "",
    ]
    return "\n\n".join(filter(None, parts))


def _current(stage: TargetState, node: Node) -> bool:
    now = stage.graph[node.name]
    return now.turn == node.turn and now.status == "open"


async def _update(stage: TargetState, node: Node, **changes: object) -> None:
    async with stage.lock:
        if _current(stage, node):
            await stage.save(stage.graph.put(stage.graph[node.name].but(**changes)))


async def _accept(stage: TargetState, task: Task, proof: str, verdict: Verdict) -> None:
    async with stage.lock:
        if _current(stage, task.node):
            # First as a draft, so that the proof is kept whatever becomes of the rest.
            await stage.save(stage.graph.put(task.node.but(text=proof.strip())))
            node = await stage.reduced(stage.graph, task, proof, verdict)
            await stage.save(stage.graph.put(node))
            await stage.settle_ripe()


async def _keep_draft(
    stage: TargetState, task: Task, draft: str, gave_up: agent.GiveUp | None
) -> None:
    """Without `gave_up` it was only interrupted, and its conversation will go on as it was."""
    node = task.node
    draft = "" if draft == task.challenge.source else draft
    async with stage.lock:
        if not _current(stage, node):
            return
        node = node.but(text=draft.strip())
        if gave_up:
            told = {
                "Tried": gave_up.tried,
                "Missing": gave_up.missing,
                "Suspected counterexample": gave_up.counterexample,
            }
            report = "\n".join(f"{label}: {words}" for label, words in told.items() if words)
            node = node.but(status="stuck", report=report, failures=node.failures + 1)
            stage.note(f"{node.name}: stuck\n{report}")
        await stage.save(stage.graph.put(node))
        for command in await stage.commands(draft, task.challenge.prelude) if draft else ():
            if (helper := await _harvest(stage, task, draft, command)) and gave_up:
                rest = node.text.replace(helper.text, "", 1).strip()
                node = node.but(text=rest, uses=(*node.uses, helper.name))
                await stage.save(stage.graph.put(node))


async def _harvest(stage: TargetState, task: Task, draft: str, command: Command) -> Node | None:
    """What is finished in a failed proof becomes a proved node, if the judge agrees."""
    graph, own = stage.graph, draft[command.start : command.stop]
    names, stated = text.declared(own), command.theorems
    is_lemma = len(command.names) == len(stated) == 1 and command.proof is not None
    if not (names and command.names) or names[0] in graph or "sorry" in text.words(own):
        return None
    if set(command.names) & {*task.node.theorems, *task.node.holes}:
        return None
    helper = Node(
        name=names[0],
        kind="definition",
        statement=own,
        source=own,
        text=own,
        declares=command.names,
        uses=tuple(text.mentioned(own, graph.proved)),
    )
    if is_lemma:
        head = draft[command.start : command.proof]
        helper = helper.but(kind="lemma", statement=stated[0].statement, theorems=command.names)
        helper = helper.but(head=head, source=text.sorried(head))
    taken = stage.taken(helper).intersection(map(text.public, command.names))
    if taken or await stage.ruling(graph, helper):
        return None
    await stage.save(graph.settle(helper))
    return helper
