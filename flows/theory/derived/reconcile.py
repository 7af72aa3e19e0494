"""Brings the journal, `Theory.lean` and `Derived.lean` into agreement at the start of a run."""

from collections.abc import Sequence
from dataclasses import replace

from blocks.theorists.theorist import Conjecture
from flows.theory.derived import passages, rebase
from flows.theory.derived.adoption import adopt
from flows.theory.derived.file import render, with_variables
from flows.theory.model import events as e
from flows.theory.model.events import Passage, Problem
from flows.theory.model.policy import admit, short
from flows.theory.model.rows import changed_rows
from flows.theory.model.state import State
from flows.theory.theory import Theory
from lean.syntax.challenge import Prelude, digest
from lean.syntax.statement import Statement, freeze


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
        standing, fallen = await _standing(theory, rest, theory.chain([head]))
        kept = [head, *standing]
        lines = {line for each in kept if each.kind == "scope" for line in each.text.splitlines()}
        if opens := theory.base.opens(lines):
            kept.append(Passage(text=opens, kind="scope"))
    prelude = theory.chain(kept)
    lost = [theorem for passage in fallen for theorem in passage.theorems]
    lost_problems = {theorem.problem_id for theorem in lost}
    problems = {
        problem.id: await _reviewed(theory, kept, prelude, problem, problem.id in lost_problems)
        for problem in state.problems.values()
    }
    orphans = [
        Conjecture(name=theorem.name, statement=theorem.statement, doc=theorem.doc)
        for theorem in lost
        if theorem.problem_id is None
    ]
    frozen = [(each, await freeze(theory.lean.pool, prelude, each.statement)) for each in orphans]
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


async def _reviewed(
    theory: Theory, kept: Sequence[Passage], prelude: Prelude, problem: Problem, lost: bool
) -> Problem:
    """How a problem stands in the changed theory."""
    if problem.status in ("dropped", "covered"):
        # Without its fingerprint it may be proposed again.
        return problem.model_copy(update={"fingerprint": ""})
    if problem.status == "proved" and not lost:
        return problem
    conjecture = problem.conjecture
    definitions = await rebase.new_definitions(theory, conjecture, kept, prelude)
    statement = await freeze(theory.lean.pool, prelude, conjecture.statement, definitions)
    if not isinstance(statement, Statement):
        return problem.model_copy(update={"status": "dropped", "fingerprint": "", "disproof": None})
    read = {name: getattr(statement, name) for name in ("fingerprint", "subjects", "reach")}
    if problem.status == "refuted" and await _still_refuted(theory, prelude, problem):
        return problem.model_copy(update=read)
    # Failures under the old theory do not count under the new one.
    return Problem(
        **problem.model_dump(include={"id", "conjecture", "signature", "origin"}), **read
    )


async def _still_refuted(theory: Theory, prelude: Prelude, problem: Problem) -> bool:
    name = problem.conjecture.name
    source = f"{problem.conjecture.definitions}\n\n{passages.sorried(problem, name, False)}"
    if (
        not problem.disproof
        or not (await theory.lean.pool.check(source, prelude=prelude, plain=True)).builds
    ):
        return False
    challenge = theory.base.challenge(source, (passages.qualified(name),), prelude)
    verdict = await theory.lean.judge.rule(challenge, problem.disproof, disproof=True)
    return verdict.accepted and verdict.claim == "disproof"
