"""Orders `Derived.lean` into sections around its main theorems, and measures it. Pure."""

import functools
import textwrap
from collections.abc import Sequence

from blocks.theorists.theorist import Section
from flows.theory.model.events import Gain, Passage, Theorem
from flows.theory.model.policy import short
from lean.syntax.tokens import inert, words

_BREAK = "\n\n"


def movable(passages: Sequence[Passage]) -> tuple[list[Passage], list[Passage]]:
    """Nothing moves across a command that changes the scope, or a user's own heading."""
    fixed = max(index for index, each in enumerate(passages) if each.kind == "scope") + 1
    return list(passages[:fixed]), [each for each in passages[fixed:] if each.kind != "heading"]


@functools.lru_cache(maxsize=2**14)
def _mentions(text: str, uses: tuple[tuple[str, ...], ...]) -> frozenset[str]:
    """A lemma that holds by `rfl` leaves no trace in a proof that uses it, so the text is read too.
    That is slow, and each theorem that is shortened asks about all the others."""
    return frozenset({short(used) for each in uses for used in each} | words(text))


def _needs(passages: Sequence[Passage]) -> list[set[int]]:
    """For each passage, the earlier ones that it cites."""
    places: dict[str, int] = {}
    needs = []
    for index, passage in enumerate(passages):
        cited = _mentions(passage.text, tuple(it.uses for it in passage.theorems))
        needs.append({places[it] for it in cited if it in places})
        places |= {short(name): index for name in passage.names}
    return needs


def _dependents(passages: Sequence[Passage], index: int) -> set[int]:
    """The passage and all that may rest on it. An instance is used without being named."""
    found, unnamed = {index}, not passages[index].theorems
    for later, needs in enumerate(_needs(passages)):
        if later > index and (unnamed or not needs.isdisjoint(found)):
            found.add(later)
            unnamed = unnamed or not passages[later].theorems
    return found


def independent_of(passages: Sequence[Passage], index: int) -> list[Passage]:
    """What a new proof of the passage may cite."""
    dependents = _dependents(passages, index)
    return [each for at, each in enumerate(passages) if at not in dependents]


def replaced(passages: Sequence[Passage], index: int, new: Passage) -> list[Passage]:
    """With `new` for the passage, which moves with its dependents below all that it now cites."""
    dependents = _dependents(passages, index)
    cited = (at for at in _needs([*passages, new])[-1] if at not in dependents)
    last = max([index, *cited])
    changed = [*passages[:index], new, *passages[index + 1 :]]
    moved = sorted(range(last + 1), key=dependents.__contains__)
    return [*(changed[at] for at in moved), *changed[last + 1 :]]


def is_main(passage: Passage) -> bool:
    return any(theorem.is_main for theorem in passage.theorems)


def _heading(title: str, introduction: str) -> Passage:
    prose = textwrap.fill(inert(introduction), 97, break_long_words=False, break_on_hyphens=False)
    return Passage(text=f"\n/-! ## {inert(title)}{prose and _BREAK + prose} -/\n", kind="heading")


def arranged(passages: Sequence[Passage], chosen: Sequence[Section] = ()) -> list[Passage]:
    """The sections that a review has `chosen`. Then each other main theorem, after what it needs
    and before its corollaries; then the rest."""
    needs = _needs(passages)
    for index, passage in enumerate(passages if chosen else ()):
        # It is used without being named.
        if "instance" in words(passage.text):
            for later in needs[index + 1 :]:
                later.add(index)
    placed: set[int] = set()
    result: list[Passage] = []

    def with_needs(index: int) -> list[int]:
        found, pending = set(), [index]
        while pending:
            if (each := pending.pop()) not in found and each not in placed:
                found.add(each)
                pending += needs[each]
        return sorted(found)

    def section(title: str, members: list[int], introduction: str = "") -> None:
        placed.update(members)
        result.append(_heading(title, introduction))
        result.extend(passages[index] for index in members)

    places = {name: index for index, passage in enumerate(passages) for name in passage.names}
    for each in chosen:
        wanted = (places[name] for name in each.theorems if name in places)
        if members := [*dict.fromkeys(it for index in wanted for it in with_needs(index))]:
            section(each.title, members, each.introduction)
    # Passages without theorems are definitions and instances, which are used without being named.
    definitions = [at for at, it in enumerate(passages) if not it.theorems and at not in placed]
    mains = [index for index, passage in enumerate(passages) if is_main(passage)]
    if not (mains or placed):
        return list(passages)
    if definitions:
        section(
            "Definitions", sorted({each for index in definitions for each in with_needs(index)})
        )
    corollaries: dict[int, list[int]] = {main: [] for main in mains}
    for index, needed in enumerate(needs):
        for main in needed if index not in corollaries else ():
            corollaries.get(main, []).append(index)
    for main in (index for index in mains if index not in placed):
        members = with_needs(main)
        placed.update(members)
        for index in corollaries[main]:
            if needs[index] <= placed:
                members.append(index)
                placed.add(index)
        name = next(theorem.name for theorem in passages[main].theorems if theorem.is_main)
        section(f"Around `{short(name)}`", members)
    if rest := [index for index in range(len(passages)) if index not in placed]:
        section("Further results", rest)
    return result


def gain(before: Sequence[Theorem], after: Sequence[Theorem]) -> Gain:
    sizes = {theorem.name: theorem.proof_size for theorem in (*after, *before)}
    old, new = (
        (
            sum(theorem.proof_size for theorem in theorems),
            sum(not theorem.is_corollary for theorem in theorems),
            sum(used in sizes for theorem in theorems for used in theorem.uses),
        )
        for theorems in (before, after)
    )
    return Gain(
        shortened=sum(theorem.proof_size < sizes[theorem.name] for theorem in after),
        proof_size=(old[0], new[0]),
        independent=(old[1], new[1]),
        citations=(old[2], new[2]),
    )
