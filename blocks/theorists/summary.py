"""A theory of any size, put into a bounded text for a model."""

from collections import Counter
from collections.abc import Sequence

from blocks.llm.briefing import most_relevant, paragraphs
from blocks.theorists.theorist import Conjecture, TheoremView, TheoryView
from lean.syntax.tokens import DEFINITIONS, words
from lean.tools.tool import clipped
from prompts.loader import sections

_FAILURES = 5


def foundation(view: TheoryView, room: int) -> str:
    """What stays the same from call to call, and so is cached."""
    return sections(
        theory=clipped(view.theory, room),
        agenda=clipped(view.agenda, room // 4),
        header=clipped(view.prelude.header, room // 4),
    )


def listed(conjecture: Conjecture) -> str:
    return f"{conjecture.name} : {conjecture.statement}"


def in_full(conjecture: Conjecture) -> str:
    source = conjecture.source and f"-- From {conjecture.source}\n"
    return f"{conjecture.definitions}\n\n{source}{listed(conjecture)}".strip()


def failures(view: TheoryView) -> str:
    return "\n\n".join(f"{listed(each)}\n{why}".strip() for each, why in view.failed[-_FAILURES:])


def reading(view: TheoryView, focus: str, room: int) -> str:
    """What the literature says about `focus` or, further on at each seeding, about the theory."""
    if not (view.literature and room):
        return ""
    about, visit = (focus, 0) if focus else (view.theory, view.seedings)
    return sections(literature=view.literature.excerpts(f"{about}\n{view.agenda}", room, visit))


def state(view: TheoryView, focus: str, room: int) -> str:
    """Without a `focus`, what is recent and what the agenda names stand in for one. A definition
    that `focus` holds is not shown again."""
    focus = focus or " ".join([view.agenda, *(each.statement for each in view.lemmas[-10:])])
    defining = (each for each in paragraphs(view.prelude) if words(each) & {*DEFINITIONS})
    definitions = [each for each in defining if each not in focus]
    proposed = [each.text for each in view.glossary.live if each.text not in focus]

    def problems(conjectures: Sequence[Conjecture], share: int) -> str:
        return _selected(list(map(listed, conjectures)), focus, room // share)

    return sections(
        definitions=_selected(definitions, focus, room // 8),
        proposed_definitions=_selected(proposed, focus, room // 8),
        theorems=_theorems(view.lemmas, focus, room // 2),
        open=problems(view.open, 6),
        refuted=problems(view.refuted, 16),
        dropped=problems(view.dropped, 16),
        declined=problems(view.declined, 16),
    )


def _selected(texts: Sequence[str], focus: str, room: int) -> str:
    return _shown(texts, most_relevant(texts, focus, room))


def _shown(texts: Sequence[str], positions: Sequence[int]) -> str:
    more = [f"({len(texts) - len(positions)} more)"] if len(positions) < len(texts) else []
    return "\n".join([*(texts[position] for position in positions), *more])


def _theorems(lemmas: Sequence[TheoremView], focus: str, room: int) -> str:
    """A third of the room is for the landmarks: main theorems, and those cited most."""
    cited = Counter(name for lemma in lemmas for name in lemma.uses)
    lines = [_line(lemma, cited[lemma.name]) for lemma in lemmas]
    ranks = [(lemma.is_main, cited[lemma.name], at) for at, lemma in enumerate(lemmas)]
    landmarks, left = set(), room // 3
    for *_, position in sorted(ranks, reverse=True):
        if len(lines[position]) < left:
            left -= len(lines[position]) + 1
            landmarks.add(position)
    others = [position for position in range(len(lines)) if position not in landmarks]
    near = most_relevant([lines[each] for each in others], focus, room - room // 3 + left)
    return _shown(lines, sorted(landmarks | {others[each] for each in near}))


def _line(lemma: TheoremView, citations: int) -> str:
    marks = ["main theorem"] * lemma.is_main + [f"cited {citations}×"] * (citations > 0)
    return f"{lemma.name} : {lemma.statement}" + (f"  -- {', '.join(marks)}" if marks else "")
