"""Brings the journal, `Theory.lean` and `Derived.lean` into agreement at the start of a run."""

from collections.abc import Sequence
from dataclasses import replace

from blocks.theorists.theorist import Conjecture
from flows.theory.derived import passages
from flows.theory.derived.adoption import adopt
from flows.theory.derived.file import render, with_variables
from flows.theory.model import events as e
from flows.theory.model.events import Passage, Problem
from flows.theory.model.policy import admit, short
from flows.theory.model.rows import changed_rows
from flows.theory.model.state import State
from flows.theory.steps.admission import define, freeze
from flows.theory.theory import Theory
from lean.syntax.challenge import Prelude, digest
from lean.syntax.definitions import Glossary, commands, framed, joined, spelt_in, stands_in, without
from lean.syntax.statement import Statement
from lean.syntax.tokens import contains


async def reconcile(theory: Theory) -> None:
    state, on_disk = theory.state, theory.file.seen
    # A run that was killed may have journalled what it never noted.
    theory.context.recorder.note(*changed_rows(theory.folder.path.name, State(), state))
    written = await theory.file.last_written()
    is_ours = (
        on_disk is None
        or not on_disk.strip()
        or on_disk == render(state.passages)
        or (written is not None and written.digest == digest(on_disk))
    )
    # Without a digest there is no old theory to blame.
    changed = state.digest not in (None, theory.base.compiled.digest)
    edited = None
    if on_disk and not is_ours:
        edited = await adopt(theory, on_disk, changed)
        names = {name for passage in edited for name in passage.names}
        unwritten = state.passages[written.passages :] if written else ()
        missing = [each for each in unwritten if each.names and names.isdisjoint(each.names)]
        if theory.judged_whole == on_disk:
            standing, _ = await _standing(theory, missing, theory.chain(edited))
            await theory.record(e.Adopted(passages=(*edited, *standing)))
            edited = None
        else:
            edited += missing
    if state.digest != theory.base.compiled.digest:
        judged = not (is_ours or edited)
        await _reground(theory, edited or theory.state.passages, judged)
    await theory.file.write(theory.state.passages)


async def _standing(
    theory: Theory, candidates: Sequence[Passage], prelude: Prelude
) -> tuple[list[Passage], dict[Passage, str]]:
    """The passages that the judge accepts one after the other, and why the others fall."""
    standing: list[Passage] = []
    fallen: dict[Passage, str] = {}
    for passage in candidates:
        if passage.kind == "declarations":
            anything = theory.base.challenge("", (), prelude)
            # A user's own passage may change how later statements read.
            verdict = await theory.lean.judge.rule(anything, passage.text, contained=False)
            stands, why = verdict.accepted, verdict.detail
        else:
            check = await theory.lean.pool.check(passage.text, prelude=prelude)
            stands, why = check.builds, "" if check.builds else check.complaint
        if not stands:
            fallen[passage] = why
            continue
        if passage.shared:
            itself = theory.base.challenge(passage.text, passage.names, prelude)
            if not (await theory.lean.judge.rule(itself, with_variables([passage]))).accepted:
                passage = passage.model_copy(update={"shared": None})
        standing.append(passage)
        prelude = prelude.then(passage.text)
    return standing, fallen


async def _reground(theory: Theory, derived: Sequence[Passage], judged: bool) -> None:
    """Judge all that was derived against the `Theory.lean` of now."""
    state = theory.state
    kept, fallen = list(derived), dict[Passage, str]()
    if not judged:
        if derived:
            theory.progress.tell("the theory has changed: judging again all that was derived")
        head, *rest = derived or [theory.base.header]
        head = theory.base.header if head.text == state.header else head
        ours = {framed(each.text) for each in state.definitions}
        # The user may have taken a definition over into the theory.
        rest = [it for it in rest if not (it.text in ours and _in_theory(theory, it.text))]
        standing, fallen = await _standing(theory, rest, theory.chain([head]))
        kept = [head, *(_without_unused(state, standing) if fallen else standing)]
        lines = {line for each in kept if each.kind == "scope" for line in each.text.splitlines()}
        if opens := theory.base.opens(lines):
            kept.append(Passage(text=opens, kind="scope"))
    prelude = theory.chain(kept)
    lost = [theorem for passage in fallen for theorem in passage.theorems]
    lost_problems = {theorem.problem_id for theorem in lost}
    present = {name for passage in kept for name in passage.names}
    waiting = (it for it in state.definitions if it.name not in present)
    # None counts as in use, so that each is examined and judged again.
    glossary = Glossary(tuple(it for it in waiting if not _in_theory(theory, it.text)))
    problems = {
        problem.id: await _reviewed(theory, glossary, prelude, problem, problem.id in lost_problems)
        for problem in state.problems.values()
    }
    orphans = [
        Conjecture(name=theorem.name, statement=theorem.statement, doc=theorem.doc)
        for theorem in lost
        if theorem.problem_id is None
    ]
    frozen = [(each, await freeze(theory, each, glossary, prelude)) for each in orphans]
    again = admit(replace(state, problems=problems, passages=tuple(kept)), "fallen", "", frozen)
    if fallen:
        # Users' own passages may be among them, so the text is put where they will find it.
        with (theory.folder.path / "Fallen.txt").open("a", encoding="utf-8") as file:
            file.write("".join(passage.text for passage in fallen))
    changed = [each for each in problems.values() if each != state.problems[each.id]]
    await theory.record(
        e.Grounded(
            digest=theory.base.compiled.digest,
            header=theory.base.header.text,
            passages=tuple(kept),
            problems=(*changed, *again.admitted),
        )
    )
    for passage, why in fallen.items():
        what = ", ".join(map(short, passage.names)) or passage.text.strip()
        theory.progress.tell(
            f"fell with the changed theory, and is kept in Fallen.txt: {what}. {why}", 300
        )


def _in_theory(theory: Theory, definition: str) -> bool:
    return any(contains(source, definition) for source in theory.base.compiled.sources.values())


def _without_unused(state: State, standing: Sequence[Passage]) -> list[Passage]:
    """A proposed definition whose theorems have all fallen waits again for its first."""
    ours = {framed(each.text) for each in state.definitions}
    others = "".join(passage.text for passage in standing if passage.text not in ours)
    unused = ours - {framed(each.text) for each in spelt_in(state.definitions, others)}
    return [passage for passage in standing if passage.text not in unused]


async def _without_known(theory: Theory, prelude: Prelude, text: str) -> str:
    pieces = (piece for piece, _ in await commands(theory.lean.pool, prelude, text))
    return without(text, (it for it in pieces if stands_in(prelude, it) or _in_theory(theory, it)))


async def _reviewed(
    theory: Theory, glossary: Glossary, prelude: Prelude, problem: Problem, lost: bool
) -> Problem:
    """How a problem stands in the changed theory."""
    if problem.status in ("dropped", "covered"):
        # Without its fingerprint it may be proposed again, unless the user would not have it.
        return problem if problem.withdrawn else problem.model_copy(update={"fingerprint": ""})
    if problem.status == "proved" and not lost:
        return problem
    own = await _without_known(theory, prelude, problem.conjecture.definitions)
    conjecture = problem.conjecture.model_copy(update={"definitions": own})
    statement = await freeze(theory, conjecture, glossary, prelude)
    if not isinstance(statement, Statement):
        reason = f"It cannot be stated in the changed theory: {statement.reason}"
        theory.progress.tell(f"dropped {conjecture.name}. {reason}", 300)
        gone = {"status": "dropped", "fingerprint": "", "disproof": None, "reason": reason}
        return problem.model_copy(update=gone)
    read = {name: getattr(statement, name) for name in ("fingerprint", "subjects", "reach")}
    read["conjecture"] = conjecture.with_needs_of(statement)
    read["needs"] = tuple(each.name for each in statement.definitions)
    restated = problem.model_copy(update=read)
    if problem.status == "refuted" and await _still_refuted(theory, prelude, restated):
        return restated
    await define(theory, [restated], [statement])
    # Failures under the old theory do not count under the new one.
    kept = problem.model_dump(include={"id", "signature", "origin", "parent", "pinned"})
    return Problem(**kept, **read)


async def _still_refuted(theory: Theory, prelude: Prelude, problem: Problem) -> bool:
    name = problem.conjecture.name
    source = joined([problem.conjecture.definitions, passages.sorried(problem, name, False)])
    if (
        not problem.disproof
        or not (await theory.lean.pool.check(source, prelude=prelude, plain=True)).builds
    ):
        return False
    target = passages.qualified(name, problem.conjecture.namespace)
    challenge = theory.base.challenge(source, (target,), prelude)
    disproof = passages.with_new_names(problem.disproof, theory.state.renamed)
    disproof = await _without_known(theory, prelude, disproof)
    verdict = await theory.lean.judge.rule(challenge, disproof, disproof=True)
    return verdict.accepted and verdict.claim == "disproof"
