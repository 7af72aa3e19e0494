"""Takes from a prover's solution what proves one declaration, and nothing else. It is pure, and
nothing here is trusted: what it makes is screened and judged afterwards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from flows.in_place.files import count_sorries
from lean.syntax.sorries import Command, Span
from lean.syntax.source import header_end, imports
from lean.syntax.tokens import Token, code, tokens

#: A proof may do without these, where they only lead up to a `sorry`.
_LEADING = ("by", "exact", ":=")


@dataclass(frozen=True)
class Graft:
    #: The challenge's source with the prover's imports, lemmas and proof.
    text: str
    #: Where the prover's own words stand in it, apart from imports.
    spans: tuple[Span, ...]
    #: Where the first command with such words begins, and where the declaration does.
    first: int
    start: int


def _code(text: str, start: int, stop: int) -> list[Token]:
    found = (it for it in tokens(text[start:stop]) if not it.is_comment)
    return [Token(it.text, it.start + start) for it in found]


def _kept(source: str, command: Command) -> list[list[Token]]:
    """The runs of tokens between its sorries."""
    edges = [command.start, *(at for it in command.sorries for at in (it.start, it.stop))]
    runs = [_code(source, *it) for it in zip(edges[::2], [*edges[1::2], command.stop], strict=True)]
    for run in runs[:-1]:
        while run and run[-1].text in _LEADING:
            run.pop()
    return [run for run in runs if run]


def _found(runs: Sequence[Sequence[Token]], offered: Sequence[Token]) -> list[list[Token]] | None:
    """The same runs among `offered`, in their order."""
    texts, at, found = [it.text for it in offered], 0, []
    for run in runs:
        wanted = [it.text for it in run]
        places = (i for i in range(at, len(texts)) if texts[i : i + len(run)] == wanted)
        if (start := next(places, None)) is None:
            return None
        at = start + len(run)
        found.append(list(offered[start:at]))
    return found


def _additions(
    source: str, ours: Sequence[Command], solution: str, theirs: Sequence[Command]
) -> dict[int, list[str]]:
    """The commands that the prover added, by the index of ours that they stand before."""

    def identity(text: str, command: Command) -> tuple[str, ...]:
        """A declaration is the same whatever has become of its proof."""
        words = ["example"] if command.example else code(text[command.start : command.stop])
        return tuple(command.names[:1] or words)

    old, new = [identity(source, it) for it in ours[:-1]], [identity(solution, it) for it in theirs]
    added: dict[int, list[str]] = {}
    for tag, at, _, first, last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        for command in theirs[first:last] if tag != "equal" else ():
            text = solution[command.start : command.stop]
            is_idle = command.example or count_sorries(text) or text.startswith("#")
            if not is_idle and not (command.names and identity(solution, command) in old):
                added.setdefault(at, []).append(text)
    return added


def _with_imports(source: str, solution: str) -> str:
    """The header of `source`, and a line for each import that only the solution has."""
    end, known = header_end(source), imports(source)
    lines = solution[: header_end(solution)].split("\n")
    new = [it.strip() for it in lines if imports(it) and not set(imports(it)) <= set(known)]
    if not new:
        return source[:end]
    return "\n".join([source[:end], *new]) if end else "\n".join([*new, "", ""])


def graft(
    source: str, ours: Sequence[Command], solution: str, theirs: Sequence[Command]
) -> Graft | None:
    """The declaration is the last of `ours`. `None` if the solution does not keep its text."""
    command = ours[-1]
    twins = [at for at, it in enumerate(theirs) if set(it.names) & set(command.names)]
    twin = theirs[twins[0]] if twins else None
    runs = _kept(source, command)
    if not (twin and (found := _found(runs, _code(solution, twin.start, twin.stop)))):
        return None
    text, at = _with_imports(source, solution), header_end(source)
    spans: list[Span] = []
    for index, added in sorted(_additions(source, ours, solution, theirs[: twins[0]]).items()):
        # After the command before, and its comment: the comments that follow belong to the next.
        end = source.find("\n", ours[index - 1].stop, ours[index].start) if index else -1
        end = end if end >= 0 and "/-" not in source[ours[index - 1].stop : end] else -1
        text += source[at : (at := end if end >= 0 else ours[index].start)]
        block = "\n\n".join(added)
        block = f"\n\n{block}" if end >= 0 else f"{block}\n\n"
        spans.append((len(text), len(text := text + block)))
    text += source[at : command.start]
    start = len(text)
    text += source[command.start : runs[0][-1].end]
    cut = found[0][-1].end
    kept = [found[0][-1], *(token for run in found[1:] for token in run), Token("", twin.stop)]
    shift = len(text) - cut
    spans += [(a.end + shift, b.start + shift) for a, b in pairwise(kept)]
    text += solution[cut : twin.stop]
    spans = [(a, b) for a, b in spans if text[a:b].strip()]
    return Graft(text, tuple(spans), min([start, *(a for a, _ in spans)]), start)


def renaming_imports(source: str, names: Mapping[str, str]) -> str:
    end = header_end(source)
    for token in reversed(list(tokens(source[:end]))):
        source = source[: token.start] + names.get(token.text, token.text) + source[token.end :]
    return source
