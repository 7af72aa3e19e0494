"""Puts into the file what the judge accepts of a solution, finished or not."""

from collections.abc import Sequence
from dataclasses import replace

from blocks.theorists.theorist import Conjecture
from flows.attempt import Result
from flows.theory.derived import passages, rebase
from flows.theory.model import events as e
from flows.theory.model.events import Passage
from flows.theory.model.policy import short
from flows.theory.steps.posing import Posed, up_to_date
from flows.theory.theory import Theory
from lean.judge.verdict import Verdict
from lean.syntax import tokens
from lean.syntax.challenge import Challenge
from lean.syntax.definitions import framed, joined, spelt_in
from lean.syntax.outline import Command, outline
from lean.syntax.statement import Unfit

_SALVAGE_TIMEOUT = 600.0


async def commit(theory: Theory, asked: Posed, prover: str, result: Result, paid: bool) -> None:
    """Judge the solution again at the end of the file as it is now, and append it."""
    problem, is_main = asked.problem, asked.is_main
    async with theory.growing:
        posed = await up_to_date(theory, asked)
        if not isinstance(posed, Posed):
            return await theory.record(posed)
        challenge, target = posed.challenge, posed.challenge.theorems[0]
        text = await rebase.fitted(theory, problem.conjecture, short(target), result, asked.renamed)
        text = framed(await rebase.without_repeats(theory, challenge, text) if paid else text)
        # This first, so that the judge has the text itself at hand when the file grows by it.
        shared = await passages.sharable(theory, challenge, text, posed.setting)
        found = await _judged_after(theory, posed.definitions, challenge, text)
        if isinstance(found, Verdict):
            theory.progress.tell(f"the proof of {short(target)} no longer fits: {found.detail}")
            reason = f"Its proof no longer fitted the file: {found.detail}"
            return await theory.record(
                e.Failed(problem_id=problem.id, strike=False, turn=posed.turn, reason=reason)
            )
        *definitions, passage = found
        doc = passages.doc_of(problem, is_main)
        passage = await _documented(theory, challenge, passage, doc, definitions)
        if shared:
            # A docstring may have been put in before it.
            moved = len(passage.text) - len(text)
            passage = passage.model_copy(update={"shared": (shared[0] + moved, shared[1] + moved)})
        passage = passages.with_theorems(passage, prover=prover, attempt_id=result.attempt_id)
        own = {"problem_id": problem.id, "statement": problem.conjecture.statement}
        proved = e.Proved(
            problem_id=problem.id,
            attempt_id=result.attempt_id,
            passage=passages.with_theorems(passage, target, is_main=is_main, **own),
            definitions=tuple(definitions),
        )
        return await theory.record(proved)


async def _judged_after(
    theory: Theory, definitions: Sequence[str], challenge: Challenge, text: str
) -> list[Passage] | Verdict:
    """The definitions and then `text`, as passages at the end of the file."""
    found: list[Passage] = []
    for definition in definitions:
        anything = theory.base.challenge("", (), theory.chain(found, theory.prelude))
        # They were frozen together, where an instance about a new type changes no reading.
        passage = await passages.judged(theory, anything, definition, found, contained=False)
        if isinstance(passage, Verdict):
            return passage
        found.append(passage)
    challenge = replace(challenge, prelude=theory.chain(found, theory.prelude))
    passage = await passages.judged(theory, challenge, text, found)
    return passage if isinstance(passage, Verdict) else [*found, passage]


async def _documented(
    theory: Theory, challenge: Challenge, passage: Passage, doc: str, after: Sequence[Passage]
) -> Passage:
    """Put back the docstring, and with it a main theorem's mark, if the prover dropped it."""
    target, text = challenge.theorems[0], passage.text
    if not doc or any(theorem.name == target and theorem.doc for theorem in passage.theorems):
        return passage
    commands = await passages.commands_of(theory, text, challenge.prelude)
    at = next(each.modifiers or each.start for each in commands if target in each.names)
    text = text[:at] + passages.docstring(doc) + text[at:]
    mended = await passages.judged(theory, challenge, text, after)
    return mended if isinstance(mended, Passage) else passage


async def salvage(
    theory: Theory, posed: Posed, prover: str, result: Result, paid: bool
) -> list[Conjecture]:
    """Keep the lemmas that stand in an unfinished proof, each with the definitions before it.
    Returns those that it left open."""
    source, challenge = result.solution, posed.challenge
    if source == challenge.source or (result.verdict and result.verdict.reason == "resource_limit"):
        return []
    if paid and isinstance(now := await up_to_date(theory, posed), Posed):
        challenge = now.challenge
        source = passages.with_new_names(source, theory.state.renamed)
        source = await rebase.without_repeats(theory, challenge, source)
    commands = await outline(theory.lean.pool, source, challenge.prelude, timeout=_SALVAGE_TIMEOUT)
    pending, left_open = "", list[Conjecture]()
    for command in [] if isinstance(commands, Unfit) else commands:
        if not command.names or challenge.theorems[0] in command.names:
            continue
        piece = source[command.start : command.stop]
        if not tokens.words(piece).isdisjoint(("sorry", "admit")):
            left_open += _stated(command, piece, pending, posed)
            continue
        async with theory.growing:
            text = f"{pending}{piece}\n\n"
            waiting = theory.state.glossary.definitions
            needs = spelt_in([each for each in waiting if each.name in posed.problem.needs], text)
            anything = theory.base.challenge("", ())
            found = await _judged_after(theory, [each.text for each in needs], anything, text)
            if isinstance(found, Verdict):
                continue
            *definitions, passage = found
            if not rebase.proposed_otherwise(theory.state, text).isdisjoint(passage.names):
                continue
            if theory.kernels and not await _is_confirmed(theory, definitions, passage):
                continue
            pending = "" if passage.theorems else text
            if passage.theorems:
                passage = passages.with_theorems(
                    passage, prover=prover, attempt_id=result.attempt_id
                )
                await theory.record(e.Salvaged(passage=passage, definitions=tuple(definitions)))
    return left_open


async def _is_confirmed(theory: Theory, definitions: Sequence[Passage], passage: Passage) -> bool:
    """The further kernels have not seen a lemma of an unfinished proof."""
    prelude = theory.chain(definitions, theory.prelude)
    verdict = await theory.lean.judge.rule(theory.base.challenge("", (), prelude), passage.text)
    return (await theory.confirmed(verdict, passage.text, prelude)).accepted


def _stated(command: Command, piece: str, own_definitions: str, posed: Posed) -> list[Conjecture]:
    """As it was written, unless `variable` commands gave it more binders."""
    written = len(command.theorems) == 1 and len(command.scopes) == 1 and tokens.as_term(piece)
    return [
        Conjecture(
            name=short(each.name),
            statement=written[1] if written else each.statement,
            doc=each.doc.strip(),
            priority="high" if posed.is_main else posed.problem.conjecture.priority,
            definitions=joined([*posed.definitions, own_definitions]),
        )
        for each in command.theorems
    ]
