"""Shortens proofs that have become one step from other theorems, and reorders `Derived.lean`."""

import time
from collections.abc import Sequence

from flows.steps import step
from flows.theory import events as e
from flows.theory import passages
from flows.theory.adoption import judge_file
from flows.theory.arrangement import arranged, gain, movable
from flows.theory.derived import render
from flows.theory.events import Gain, Passage, Theorem
from flows.theory.theory import Theory
from lean.auto.goal import Selection
from lean.auto.prove import prove
from lean.challenge import Prelude
from warehouse.records import Compression

#: After a main theorem the run has other things to do; `theorymill compress` does the rest.
_SECONDS_IN_A_RUN = 15.0
_SECONDS_EACH = 3.0
#: In characters: hardly any citation of a theorem is shorter.
_SHORT_ENOUGH = 20


async def compress_after_main_theorem(theory: Theory) -> None:
    mains = [theorem for theorem in theory.state.theorems if theorem.is_main]
    newest = max(mains, key=lambda theorem: theorem.proved_at).name if mains else None
    await step("compress", "compress", lambda: compress(theory, _SECONDS_IN_A_RUN, newest))


async def compress(theory: Theory, seconds: float, main: str | None = None) -> Gain:
    """Look for `seconds` for proofs from the theorem `main`, or from any that come earlier.

    The file is replaced only if the judge accepts the new one as a whole, with the old one as the
    challenge: so no theorem's name or statement changes.
    """
    before = theory.state
    fixed, rest = movable(before.passages)
    deadline = time.monotonic() + seconds
    # Main theorems come as early as they can, so that as much as possible may cite them.
    shortened = fixed[:1]
    prelude = theory.chain(shortened)
    earlier: list[Theorem] = []
    for passage in (*fixed[1:], *_without_headings(arranged(rest))):
        for premises in _premises(earlier, main):
            if premises and time.monotonic() < deadline:
                passage = await _shorter(theory, prelude, passage, premises) or passage
        shortened.append(passage)
        prelude = prelude.then(passage.text)
        earlier += passage.theorems
    result = (*shortened[: len(fixed)], *arranged(shortened[len(fixed) :]))
    event = e.Compressed(passages=None)
    if result != before.passages:
        verdict = await judge_file(theory, render(result), keeping=render(before.passages))
        if verdict.accepted:
            theorems = [theorem for passage in result for theorem in passage.theorems]
            event = e.Compressed(passages=result, gain=gain(before.theorems, theorems))
        else:
            theory.progress.tell(f"the file stays as it is; in a new order: {verdict.detail}")
    await theory.record(event)
    if event.gain:
        theory.site.recorder.note(_row(theory, event.gain))
    return event.gain or gain(before.theorems, before.theorems)


def _premises(earlier: Sequence[Theorem], main: str | None) -> list[list[str]]:
    """The sets to try. With main theorems alone, the search is not drawn to other lemmas."""
    mains = [each.name for each in earlier if each.is_main and main in (None, each.name)]
    return [mains] if main else [mains, [each.name for each in earlier]]


def _without_headings(found: Sequence[Passage]) -> list[Passage]:
    return [passage for passage in found if passage.kind != "heading"]


async def _shorter(
    theory: Theory, prelude: Prelude, passage: Passage, premises: Sequence[str]
) -> Passage | None:
    """The passage with a shorter proof of its last theorem, if one step gives it."""
    if not passage.theorems or (old := passage.theorems[-1]).is_main:
        return None
    if old.proof_size <= _SHORT_ENOUGH:
        return None
    pool, challenge = theory.lean.pool, theory.ground.challenge(passage.text, (old.name,), prelude)
    found = await prove(
        pool,
        passage.text,
        old.name,
        prelude=prelude,
        seconds=_SECONDS_EACH,
        effort="step",
        selection=Selection(axioms=challenge.axioms, only=tuple(premises)),
        refute=False,
    )
    if found.kind != "proof" or passages.size(found.text) >= old.proof_size:
        return None
    if not (await pool.check(passage.text, prelude=prelude, plain=True)).builds:
        return None
    new = await passages.judged(theory, challenge, found.source)
    if not isinstance(new, Passage) or new.names != passage.names:
        return None
    better = new.theorems[-1]
    changes = {
        "proof_size": better.proof_size,
        "uses": better.uses,
        "is_corollary": bool(better.uses),
    }
    return passages.with_theorems(
        passage.model_copy(update={"text": found.source}), old.name, **changes
    )


def _row(theory: Theory, gained: Gain) -> Compression:
    figures = gained.model_dump(exclude={"shortened"})
    columns = {
        f"{figure}_{when}": value
        for figure, pair in figures.items()
        for when, value in zip(("before", "after"), pair, strict=True)
    }
    return Compression(theory=theory.folder.path.name, shortened=gained.shortened, **columns)
