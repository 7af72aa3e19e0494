"""Proves or refutes one theorem of a source without a model. The judge has the last word."""

from __future__ import annotations

import asyncio
import contextlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from lean.prover.budget import searched
from lean.prover.disproof import Recipe
from lean.prover.first_order.writing import indented, is_calc
from lean.prover.goal import Selection, Text
from lean.prover.search import Search
from lean.runtime.check import Check
from lean.runtime.pool import Pool
from lean.syntax.challenge import DISPROOF, Prelude

Effort = Literal["step", "quick", "normal", "high", "max"]

_LEVELS = {"step": 0, "quick": 1, "normal": 2, "high": 3, "max": 4}
#: For each level: the sizes of the models that are looked for, and the seconds for that.
_MODELS = ((range(1, 4), 0.15), (range(3, 7), 1.5), (range(5, 10), 4.0), (range(6, 13), 60.0))
#: For each level: the thousands of heartbeats for testing the statement on examples.
_TESTING = (1500, 4000, 6000, 100_000)
#: The same for proving that it fails at the values, beyond the tests.
_DISPROVING = (4000, 10_000, 20_000, 200_000)
_GRIND = re.compile(r"\bgrind( \[.*\])?$")
_BLANK = ":= by\n  sorry"


@dataclass(frozen=True)
class Finding:
    kind: Literal["proof", "disproof", "unknown"]
    #: The whole source, with the proof in place or the disproof after the theorem.
    source: str
    #: What replaced the old proof, from `:=` on; or the whole `theorem … .disproof`.
    text: str = ""


@dataclass(frozen=True)
class _Place:
    """Where a theorem stands in `text.source`. Positions count bytes, as Lean's do."""

    text: Text
    theorem: str
    found: dict[str, Any]

    def between(self, start: int, end: int | None = None) -> str:
        return self.text.source.encode()[start:end].decode()

    @property
    def proof(self) -> str:
        return self.between(*self.found["proof"])

    @property
    def through(self) -> Text:
        """What follows the theorem has no bearing on it, and need not be elaborated again."""
        return replace(self.text, source=self.between(0, self.found["end"]) + "\n")

    def with_proof(self, proof: str) -> tuple[str, str]:
        """The source through the theorem, and the rest."""
        (start, stop), end = self.found["proof"], self.found["end"]
        return self.between(0, start) + proof + self.between(stop, end), self.between(end)


async def _locate(text: Text, theorem: str) -> _Place | None:
    found = (await text.ask("locate", theorem=theorem)).value
    return found and _Place(text, theorem, found)


def _by(lines: Sequence[str]) -> str:
    if len(lines) == 1 and lines[0].startswith("exact "):
        return ":=\n  " + lines[0].removeprefix("exact ")
    return (":=\n" if is_calc(lines) else ":= by\n") + "\n".join(indented(lines))


class _Attempt:
    def __init__(self, place: _Place, blank: _Place, say: Callable[[str], object]) -> None:
        self._place = place
        self._blank = blank
        self._say = say
        abstract = place.found["abstract"]
        self._search = Search(blank.text, blank.found["holes"][0][0][0], say, abstract)
        sketched = place.proof.replace(":=", "").split() not in (["sorry"], ["by", "sorry"])
        holes = sorted({tuple(span): term for span, term in place.found["holes"]}.items())
        self._sketch = [
            (span, term, Search(place.through, span[0], say, abstract))
            for span, term in holes
            if sketched
        ]
        self._recipe: Recipe | None = None
        #: The tests found a counterexample. Below `high` effort, no proof is then sought.
        self._fails = False

    async def run(self, effort: Effort, refute: bool) -> Finding | None:
        if effort == "step":
            return await self._proved(await self._search.one_step())
        last = _LEVELS[effort] - 1
        for level in range(last + 1):
            found = await self._by_values(last) if refute and level == 0 else None
            if self._fails and not found and effort in ("quick", "normal"):
                return None
            # Small models are exhausted at once, where a search for a false goal's proof is not.
            found = found or (await self._by_model(level) if refute else None)
            found = found or await self._fill_sketch(level)
            found = found or await self._proved(await self._search.run(level, last))
            if refute:
                found = found or await self._by_contradiction(level)
            if found:
                return found
        return None

    async def _holds(self, source: str, theorem: str) -> bool:
        """Whether the theorem checks in its place, and rests on nothing that is not permitted."""
        answer = await replace(self._place.text, source=source + "\n").ask(
            "locate", theorem=theorem
        )
        if not answer.check.builds:
            self._say(f"Lean refuses what was found: {answer.check.complaint[:500]}")
        return answer.check.builds and bool(answer.value["permitted"])

    async def _replaced(self, proof: str) -> Finding | None:
        through, rest = self._place.with_proof(proof)
        holds = await self._holds(through, self._place.theorem)
        return Finding("proof", through + rest, proof) if holds else None

    async def _proved(self, lines: list[str] | None) -> Finding | None:
        if not lines:
            return None
        term, tactic = _by(lines), ":= by\n" + "\n".join(indented(lines))
        for proof in dict.fromkeys((term, tactic)):
            if found := await self._replaced(proof):
                return found
        mended = await self._simplifying_first(tactic)
        return await self._replaced(mended) if mended != tactic else None

    async def _simplifying_first(self, proof: str) -> str:
        """`grind` may choose other patterns in the written proof than it did in the search. Where
        it then fails, `simp_all` goes before it."""
        place = self._place
        written = replace(place.text, source=place.with_proof(proof)[0] + "\n")
        check = (await written.ask("locate", theorem=place.theorem)).check
        failed = {it.line for it in check.errors}
        first = place.between(0, place.found["proof"][0]).count("\n") + 1
        return "\n".join(
            _GRIND.sub(r"simp_all\1 <;> grind\1", line) if number in failed else line
            for number, line in enumerate(proof.split("\n"), first)
        )

    async def _fill_sketch(self, level: int) -> Finding | None:
        """Keep a partial proof, and close each of its `sorry`s."""
        place = self._place
        proof, at = "", place.found["proof"][0]
        for (start, stop), is_term, search in self._sketch:
            if not (lines := await search.run(level, level)):
                return None
            column = len(place.between(0, start).rpartition("\n")[2]) + 4 * is_term
            block = ("\n" + " " * column).join(lines)
            proof += place.between(at, start) + (f"(by {block})" if is_term else block)
            at = stop
        if not self._sketch:
            return None
        return await self._replaced(proof + place.between(at, place.found["proof"][1]))

    async def _by_values(self, level: int) -> Finding | None:
        if self._place.found["abstract"]:
            return None
        limits = {"testing": _TESTING[level], "heartbeats": _TESTING[level] + _DISPROVING[level]}
        answer = await self._blank.text.ask(
            "refute", theorem=self._place.theorem, level=0, **limits
        )
        for note in answer.value["notes"][:1] if answer.value else ():
            self._say(note)
        self._fails = bool(answer.value and answer.value["fails"])
        lines = answer.value and answer.value["lines"]
        return await self._refuted(lines) if lines else None

    async def _by_model(self, level: int) -> Finding | None:
        if level == 0:
            found = (await self._blank.text.ask("recipe", theorem=self._place.theorem)).value
            self._recipe = Recipe(found) if found else None
        if not (self._recipe and self._recipe.applies):
            return None
        sizes, seconds = _MODELS[level]
        lines = await searched(partial(self._recipe.search, sizes), seconds)
        missed = f"No countermodel found with {sizes[0]} to {sizes[-1]} elements."
        self._say("There is a finite countermodel." if lines else missed)
        return await self._refuted(lines) if lines else None

    async def _by_contradiction(self, level: int) -> Finding | None:
        """For what has neither values to try nor a model to choose, such as an existence claim."""
        if level != 1 or (self._recipe and self._recipe.applies):
            return None
        text = self._blank.text
        selection = replace(text.selection, without=(*text.selection.without, self._place.theorem))
        source = f"{text.source}\n{self._disproof(['sorry'])}"
        hole = len(source.encode()) - len("sorry")
        search = Search(
            replace(text, source=source + "\n", selection=selection),
            hole,
            _ignore,
            self._place.found["abstract"],
        )
        lines = await search.run(0, 0, depth=0)
        return await self._refuted(lines) if lines else None

    def _disproof(self, lines: list[str]) -> str:
        place = self._place
        name, levels = place.found["name"], ", ".join(map(str, place.found["levels"]))
        statement = f"¬ type_of% @{name}" + (f".{{{levels}}}" if levels else "")
        private = "private " if place.found["private"] else ""
        return f"{private}theorem {name}.{DISPROOF} : {statement} " + _by(["intro h", *lines])

    async def _refuted(self, lines: list[str]) -> Finding | None:
        place, disproof = self._place, self._disproof(lines)
        through, rest = place.with_proof(place.proof)
        through += f"\n\n{disproof}"
        holds = await self._holds(through, f"{place.theorem}.{DISPROOF}")
        return Finding("disproof", through + rest, disproof) if holds else None


def _ignore(_: object) -> None:
    pass


async def prove(
    pool: Pool,
    source: str,
    theorem: str,
    *,
    prelude: Prelude | None = None,
    seconds: float | None = None,
    effort: Effort = "normal",
    selection: Selection = Selection(),  # noqa: B008  (it is frozen)
    refute: bool = True,
    checked: Callable[[Check], object] = _ignore,
    say: Callable[[str], object] = _ignore,
) -> Finding:
    """Look for a new proof of `theorem`, given by its full name, whatever proof it has now.

    The effort bounds the search by counted work, and `seconds` by the clock. `step` only cites:
    a lemma or two applied, up to three rewrites, or one `simp only`. With a `prelude`, the source
    is screened as plain. Without one it runs as it is, so give a private pool if it is not trusted.
    """
    text = Text(pool, source, prelude, selection, checked)
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            if place := await _locate(text, theorem):
                emptied = place.with_proof(_BLANK)[0] + "\n"
                blank = await _locate(replace(text, source=emptied), theorem)
                attempt = blank and blank.found["holes"] and _Attempt(place, blank, say)
                if attempt and (found := await attempt.run(effort, refute)):
                    return found
    return Finding("unknown", source)
