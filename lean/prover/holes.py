"""Fills the sorries of a declaration one by one, and leaves all the text around them."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from lean.prover.first_order.writing import indented
from lean.prover.goal import Selection, Text
from lean.prover.prove import Effort, Finding, prove
from lean.prover.search import Search
from lean.runtime.check import Check
from lean.runtime.pool import Pool
from lean.syntax import tokens
from lean.syntax.sorries import Command, Sorry, commands_of
from lean.syntax.statement import Unfit

_LAST_LEVEL = {"step": 0, "quick": 0, "normal": 1, "high": 2, "max": 3}
_BARE = ([":=", "sorry"], [":=", "by", "sorry"])


def layouts(source: str, hole: Sorry, lines: Sequence[str]) -> Iterator[str]:
    """`source` with tactics in place of the `sorry`: as a person would write them, and then in
    ways that depend less on the text around."""
    before, after = source[: hole.start], source[hole.stop :]
    line = before.rpartition("\n")[2]

    def aligned(opening: str, closing: str = "") -> str:
        between = "\n" + " " * (len(line) + len(opening))
        return before + opening + between.join(lines) + closing + after

    def hanging(opening: str) -> str:
        between = "\n" + " " * (len(line) - len(line.lstrip(" ·.")) + 2)
        return (before + opening).rstrip(" ") + between + between.join(lines) + after

    ends_line = not tokens.code(after.partition("\n")[0])
    if not hole.is_term:
        if len(lines) > 1 and ends_line and line.rstrip().endswith((" by", "=>")):
            yield hanging("")
        if len(lines) == 1 or not line.rstrip().endswith("<;>"):
            yield aligned("")
        yield aligned("(", ")")
        yield aligned("(focus ", ")")
        return
    stands_alone = ends_line and before.rstrip().endswith((":=", "=>"))
    if len(lines) == 1 and lines[0].startswith("exact "):
        term = lines[0].removeprefix("exact ")
        yield before + (term if stands_alone or tokens.is_name(term) else f"({term})") + after
    if stands_alone:
        yield aligned("by ") if len(lines) == 1 else hanging("by")
    elif len(lines) == 1 and re.match(r"\s*[,)⟩}]", after):
        yield aligned("by ")
    yield aligned("(by ", ")")


def _tactics(proof: str) -> list[str]:
    """Of a whole proof, from `:=` on."""
    opening, _, body = proof.partition("\n")
    lines = textwrap.dedent(body).split("\n")
    if opening.endswith("by") or lines[0].startswith("calc"):
        return lines
    return [f"exact {lines[0]}", *indented(lines[1:])]


@dataclass
class _Filling:
    #: Its source ends with the declaration, since what follows has no bearing on it.
    text: Text
    abstract: bool
    last: int
    say: Callable[[str], object]

    async def _placed(self, hole: Sorry, lines: Sequence[str]) -> str | None:
        for source in layouts(self.text.source, hole, lines):
            check = await self.text.pool.check(source)
            self.text.checked(check)
            if check.builds:
                return source
        return None

    async def put(self, hole: Sorry, lines: Sequence[str]) -> bool:
        if source := await self._placed(hole, lines):
            self.text = replace(self.text, source=source)
        return source is not None

    async def _search(self, source: str, start: int) -> list[str] | None:
        text = replace(self.text, source=source)
        search = Search(text, len(source[:start].encode()), self.say, self.abstract)
        for level in range(self.last + 1):
            if lines := await search.run(level, self.last):
                return lines
        return None

    async def close(self, hole: Sorry) -> bool:
        """Where one `sorry` stands for several goals, each may need a proof of its own."""
        source, start, cases = self.text.source, hole.start, ["solve"]
        for _ in range(hole.goals):
            if not (lines := await self._search(source, start)):
                return False
            cases += [f"| {lines[0]}", *indented(lines[1:])]
            if await self.put(hole, lines) or (hole.goals > 1 and await self.put(hole, cases)):
                return True
            if not (further := await self._placed(hole, [*cases, "| sorry"])):
                return False
            source, start = further, further.index("| sorry", hole.start) + 2
        return False


def _is_bare(source: str, command: Command) -> bool:
    text = source[command.start : command.stop]
    alone = len(command.sorries) == len(command.declared) == 1
    return alone and tokens.code(text[tokens.value_start(text) :]) in _BARE


async def fill(
    pool: Pool,
    source: str,
    target: str,
    *,
    effort: Effort,
    selection: Selection,
    checked: Callable[[Check], object],
    say: Callable[[str], object],
) -> Finding:
    """Like `prove`, for any declaration. A `sorry` that stands for data is left. If the finding is
    `unknown`, its source still has the proofs of those sorries that were filled."""
    commands = await commands_of(pool, source)
    found = [] if isinstance(commands, Unfit) else [it for it in commands if target in it.names]
    if not found:
        return Finding("unknown", source)
    [command] = found
    if not command.open:
        return Finding("proof", source)
    text = Text(pool, source[: command.stop] + "\n", None, selection, checked)
    located = (await text.ask("locate", theorem=target)).value
    filling = _Filling(text, bool(located and located["abstract"]), _LAST_LEVEL[effort], say)
    is_theorem = any(it.name == target and it.kind == "theorem" for it in command.declared)
    anew = partial(prove, pool, source, target, selection=selection, checked=checked, say=say)
    if is_theorem and _is_bare(source, command):
        whole = await anew(effort=effort)
        if whole.kind != "proof" or not await filling.put(command.sorries[0], _tactics(whole.text)):
            return whole
        done = True
    else:
        # From the last, so that the others stay where they are.
        closed = [it.is_proof and await filling.close(it) for it in reversed(command.sorries)]
        done = bool(closed) and all(closed)
        if is_theorem and not done and (whole := await anew(effort="quick")).kind == "disproof":
            return whole
    filled = filling.text.source[:-1]
    written = filled[command.start :] if done else ""
    return Finding("proof" if done else "unknown", filled + source[command.stop :], written)
