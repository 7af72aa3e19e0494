"""Shortens proofs by citing other theorems, earlier or later, and reorders `Derived.lean`."""

import asyncio
import contextlib
from collections.abc import Sequence

from flows.tasks import step
from flows.theory.derived import passages
from flows.theory.derived.adoption import judge_file
from flows.theory.derived.file import render
from flows.theory.derived.sections import arranged, gain, independent_of, movable, replaced
from flows.theory.model import events as e
from flows.theory.model.events import Gain, Passage
from flows.theory.model.policy import short
from flows.theory.theory import Theory
from lean.prover.goal import Selection
from lean.prover.prove import Effort, prove
from lean.syntax.challenge import Prelude
from lean.syntax.tokens import name_end, renamed
from warehouse.records import Compression

#: After a main theorem the run has other things to do; `theorymill compress` does the rest.
SECONDS_IN_A_RUN = 10.0
_SECONDS_EACH = 3.0
#: In characters: hardly any proof of that effort is shorter.
_SHORT_ENOUGH = {"step": 20, "quick": 80}
_ALIAS = "shortened"


async def compress_after_main_theorem(theory: Theory, seconds: float) -> None:
    await step("compress", "compress", lambda: compress(theory, seconds, thorough=False))


async def compress(theory: Theory, seconds: float, thorough: bool = True) -> Gain:
    """Look for `seconds` for shorter proofs: from the main theorems, then from all.

    The file is replaced only if the judge accepts the new one as a whole, with the old one as the
    challenge: so no theorem's name or statement changes.
    """
    before = theory.state
    fixed, rest = movable(before.passages)
    # Main theorems come as early as they can, so that as much as possible may cite them.
    order = [*fixed, *_without_headings(arranged(rest))]
    mains = {each.name for each in before.theorems if each.is_main}
    everything = {each.name for each in before.theorems}
    # With main theorems alone, the search is not drawn to other lemmas.
    rounds: list[tuple[set[str], Effort]] = [(mains, "step"), (everything, "step")]
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            for premises, effort in [*rounds, (everything, "quick")] if thorough else rounds:
                for name in _longest_first(order, _SHORT_ENOUGH[effort]):
                    order = await _shortened(theory, order, len(fixed), name, premises, effort)
    async with theory.growing:
        # Attempts may have added to the file meanwhile.
        order += theory.state.passages[len(before.passages) :]
        before = theory.state
        result = (*order[: len(fixed)], *arranged(order[len(fixed) :]))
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
        theory.context.recorder.note(_row(theory, event.gain))
    return event.gain or gain(before.theorems, before.theorems)


def _longest_first(order: Sequence[Passage], enough: int) -> list[str]:
    last = [passage.theorems[-1] for passage in order if passage.theorems]
    long = [each for each in last if each.proof_size > enough and not each.is_main]
    return [each.name for each in sorted(long, key=lambda each: -each.proof_size)]


def _without_headings(found: Sequence[Passage]) -> list[Passage]:
    return [passage for passage in found if passage.kind != "heading"]


async def _shortened(
    theory: Theory, order: list[Passage], fixed: int, name: str, premises: set[str], effort: Effort
) -> list[Passage]:
    """The passages with a shorter proof of `name`, if there is one. The first `fixed` stay put."""
    at = next(index for index, passage in enumerate(order) if name in passage.names)
    passage, alias = order[at], f"{name}_{_ALIAS}"
    end = name_end(passage.text, short(name))
    if at >= fixed and passage.names == (name,) and end:
        # A copy at the end of the file may cite later theorems too.
        text = f"{passage.text[:end]}_{_ALIAS}{passage.text[end:]}"
        prelude, citable = theory.prelude, independent_of(order, at)
    else:
        text, alias = passage.text, name
        prelude, citable = theory.chain(order[:at]), order[:at]
    allowed = {each for other in citable for each in other.names}
    cited = tuple(it.name for other in citable for it in other.theorems if it.name in premises)
    old = passage.theorems[-1]
    new = cited and await _shorter(theory, prelude, text, alias, cited, effort, old.proof_size)
    if not new or {*new.names} != {*passage.names} - {name} | {alias}:
        return order
    better = new.theorems[-1]
    if not {*better.uses} <= allowed | {*passage.names} - {name}:
        return order
    changes = {
        "proof_size": better.proof_size,
        "uses": better.uses,
        "is_corollary": bool(better.uses) and effort == "step",
    }
    text = renamed(new.text, short(alias), short(name))
    # Only the proof has changed, so the shared binders stand where they stood.
    passage = passages.with_theorems(passage.model_copy(update={"text": text}), name, **changes)
    return (
        replaced(order, at, passage) if alias != name else [*order[:at], passage, *order[at + 1 :]]
    )


async def _shorter(
    theory: Theory,
    prelude: Prelude,
    text: str,
    name: str,
    premises: tuple[str, ...],
    effort: Effort,
    size: int,
) -> Passage | None:
    """`text` with a proof of `name` from the premises that is smaller than `size`."""
    pool, challenge = theory.lean.pool, theory.base.challenge(text, (name,), prelude)
    found = await prove(
        pool,
        text,
        name,
        prelude=prelude,
        seconds=_SECONDS_EACH,
        effort=effort,
        selection=Selection(axioms=challenge.axioms, only=premises),
        refute=False,
    )
    if found.kind != "proof" or passages.size(found.text) >= size:
        return None
    if not (await pool.check(text, prelude=prelude, plain=True)).builds:
        return None
    new = await passages.judged(theory, challenge, found.source)
    return new.model_copy(update={"text": found.source}) if isinstance(new, Passage) else None


def _row(theory: Theory, gained: Gain) -> Compression:
    figures = gained.model_dump(exclude={"shortened"})
    columns = {
        f"{figure}_{when}": value
        for figure, pair in figures.items()
        for when, value in zip(("before", "after"), pair, strict=True)
    }
    return Compression(theory=theory.folder.path.name, shortened=gained.shortened, **columns)
