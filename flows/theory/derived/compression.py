"""Shortens proofs by citing other theorems, earlier or later, and reorders `Derived.lean`."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from flows.tasks import step
from flows.theory.derived import passages
from flows.theory.derived.adoption import judge_file
from flows.theory.derived.file import render
from flows.theory.derived.reproving import Copy
from flows.theory.derived.review import Edition, Reviewer, reviewed, with_names
from flows.theory.derived.sections import arranged, gain, movable
from flows.theory.model import events as e
from flows.theory.model.events import Gain, Passage
from flows.theory.theory import Theory
from lean.prover.goal import Selection
from lean.prover.prove import Effort, prove
from warehouse.records import Compression

#: After a main theorem the run has other things to do; `theorymill compress` does the rest.
SECONDS_IN_A_RUN = 10.0
_SECONDS_EACH = 3.0
#: In characters: hardly any proof of that effort is shorter.
_SHORT_ENOUGH = {"step": 20, "quick": 80}


@dataclass(frozen=True)
class Draft:
    """New forms of the file, the most wanted first. None is judged as a whole yet."""

    editions: Sequence[Edition]
    #: How many passages the file had, and how many of the first may not move.
    length: int
    fixed: int


async def compress_after_main_theorem(theory: Theory, reviewer: Reviewer | None = None) -> None:
    await step("compress", "compress", lambda: compress(theory, SECONDS_IN_A_RUN, False, reviewer))


async def compress(
    theory: Theory, seconds: float, thorough: bool = True, reviewer: Reviewer | None = None
) -> Gain:
    return await put_in_place(theory, await drafted(theory, seconds, thorough, reviewer))


async def drafted(
    theory: Theory, seconds: float, thorough: bool = False, reviewer: Reviewer | None = None
) -> Draft:
    """Look for `seconds` for shorter proofs: from the main theorems, then from all. Then let the
    reviewer revise the result."""
    began, end = theory.state, theory.prelude
    fixed, rest = movable(began.passages)
    # Main theorems come as early as they can, so that as much as possible may cite them.
    order = [*fixed, *_without_headings(arranged(rest))]
    mains = {each.name for each in began.theorems if each.is_main}
    everything = {each.name for each in began.theorems}
    # With main theorems alone, the search is not drawn to other lemmas.
    rounds: list[tuple[set[str], Effort]] = [(mains, "step"), (everything, "step")]
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            for premises, effort in [*rounds, (everything, "quick")] if thorough else rounds:
                for name in _longest_first(order, _SHORT_ENOUGH[effort]):
                    copy = Copy.of(theory, order, len(fixed), name, end, moving=False)
                    order = await _shortened(theory, copy, premises, effort) or order
                    # With nothing to cite nothing was awaited, and the time limit needs a turn.
                    await asyncio.sleep(0)
    editions = [Edition(order)]
    if reviewer and (revised := await reviewed(theory, order, len(fixed), end, reviewer)):
        editions[:0] = [revised, replace(revised, renamed={})] if revised.renamed else [revised]
    return Draft(editions, len(began.passages), len(fixed))


async def put_in_place(theory: Theory, draft: Draft) -> Gain:
    """The file is replaced only if the judge accepts the new one as a whole, with the old one as
    the challenge: so no statement changes, and no name but those that the review may change."""
    async with theory.growing:
        before = theory.state
        # Attempts may have added to the file meanwhile.
        added = before.passages[draft.length :]
        for edition in draft.editions:
            if event := await _accepted(theory, edition, draft.fixed, added):
                break
        await theory.record(event or e.Compressed(passages=None))
    if not (event and event.gain):
        return gain(before.theorems, before.theorems)
    theory.context.recorder.note(_row(theory, event.gain))
    return event.gain


async def _accepted(
    theory: Theory, edition: Edition, fixed: int, added: Sequence[Passage]
) -> e.Compressed | None:
    before, renamed = theory.state, edition.renamed
    sections = tuple(
        each.model_copy(update={"theorems": [renamed.get(it, it) for it in each.theorems]})
        for each in edition.sections or before.sections
    )
    order = with_names([*edition.order, *added], renamed)
    result = (*order[:fixed], *arranged(order[fixed:], sections))
    if result == before.passages:
        return e.Compressed(passages=None)
    kept = [theorem.name for theorem in before.theorems if theorem.name not in renamed]
    verdict = await judge_file(theory, render(result), render(before.passages), kept)
    if not verdict.accepted:
        what = "a new order" if edition.sections is None else "a revision"
        theory.progress.tell(f"the judge refuses {what} of the file: {verdict.detail}")
        return None
    old, new = (
        [theorem for passage in each for theorem in passage.theorems]
        for each in (with_names(before.passages, renamed), result)
    )
    chosen = None if edition.sections is None else sections
    return e.Compressed(passages=result, gain=gain(old, new), sections=chosen, renamed=renamed)


def _longest_first(order: Sequence[Passage], enough: int) -> list[str]:
    last = [passage.theorems[-1] for passage in order if passage.theorems]
    long = [each for each in last if each.proof_size > enough and not each.is_main]
    return [each.name for each in sorted(long, key=lambda each: -each.proof_size)]


def _without_headings(found: Sequence[Passage]) -> list[Passage]:
    return [passage for passage in found if passage.kind != "heading"]


async def _shortened(
    theory: Theory, copy: Copy, premises: set[str], effort: Effort
) -> list[Passage] | None:
    """The file with a shorter proof from the premises, if there is one."""
    cited = tuple(it.name for each in copy.citable for it in each.theorems if it.name in premises)
    if not cited:
        return None
    pool, challenge = (
        theory.lean.pool,
        theory.base.challenge(copy.text, (copy.alias,), copy.prelude),
    )
    found = await prove(
        pool,
        copy.text,
        copy.alias,
        prelude=copy.prelude,
        seconds=_SECONDS_EACH,
        effort=effort,
        selection=Selection(axioms=challenge.axioms, only=cited),
        refute=False,
    )
    if found.kind != "proof" or passages.size(found.text) >= copy.proof_size:
        return None
    if not (await pool.check(copy.text, prelude=copy.prelude, plain=True)).builds:
        return None
    new = await passages.judged(theory, challenge, found.source)
    if not isinstance(new, Passage):
        return None
    return copy.replaced_by(new.model_copy(update={"text": found.source}), effort == "step")


def _row(theory: Theory, gained: Gain) -> Compression:
    figures = gained.model_dump(exclude={"shortened"})
    columns = {
        f"{figure}_{when}": value
        for figure, pair in figures.items()
        for when, value in zip(("before", "after"), pair, strict=True)
    }
    return Compression(theory=theory.folder.path.name, shortened=gained.shortened, **columns)
