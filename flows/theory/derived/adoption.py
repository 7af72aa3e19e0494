"""Takes over a `Derived.lean` that the user wrote or edited, word for word."""

import itertools
from collections.abc import Iterator, Sequence

from flows.theory.derived import passages
from flows.theory.derived.file import ENTRANCE, NAMESPACE, PUBLIC
from flows.theory.model.events import Passage, Theorem
from flows.theory.model.state import State
from flows.theory.theory import Theory
from lean.errors import BadInput
from lean.judge.verdict import Verdict
from lean.syntax.outline import Command
from lean.syntax.source import header_end, imports, is_module
from lean.syntax.tokens import code


async def judge_file(theory: Theory, text: str, old: str = "", kept: Sequence[str] = ()) -> Verdict:
    """Build `text` from scratch and judge all of it. It must state the `kept` theorems of `old`."""
    challenge = theory.base.challenge(old or f"import {theory.base.compiled.module}\n", (*kept,))
    verdict = await theory.lean.judge.rule(challenge, text, whole=True)
    verdict = await theory.confirmed(verdict, text, None)
    theory.judged_whole = text if verdict.accepted else theory.judged_whole
    return verdict


async def adopt(theory: Theory, text: str, theory_changed: bool) -> list[Passage]:
    """The passages of `text`, ending in the scope in which new theorems are read.

    If the theory has changed too, the edit may not be to blame for what the judge refuses. Then
    the caller must find out which of them stand.
    """
    module = theory.base.compiled.module

    def refusal(why: str) -> BadInput:
        return BadInput(
            f"{theory.file.path} is not as theorymill left it, and cannot be adopted. Mend it, or "
            f"move it away to have it written anew. {why}"
        )

    if module not in imports(text):
        raise refusal(f"It does not import {module}.")
    verdict = await judge_file(theory, text)
    if not (verdict.accepted or (theory_changed and verdict.reason == "build_failed")):
        raise refusal(f"The judge says {verdict.reason}: {verdict.detail}")
    head = Passage(text=text[: _cut(text, header_end(text))], kind="scope")
    body = text[len(head.text) :]
    commands = await passages.commands_of(theory, body, theory.chain([head]))
    if _ends_as_ours(body, commands, is_module(text)):
        body = body[: commands.pop().start]
        present = {*commands[-1].universes, *(body[each.start : each.stop] for each in commands)}
        entrance = theory.base.opening(present)
    else:
        entrance = _entrance(theory, commands, is_module(text))
    found = _with_history([head, *_split(body, commands, verdict, entrance)], theory.state)
    # The header is one passage, so that it can be known and renewed when the theory changes.
    leading = list(itertools.takewhile(_is_header, found))
    merged = Passage(text="".join(passage.text for passage in leading), kind="scope")
    return [merged, *found[len(leading) :]]


def _is_header(passage: Passage) -> bool:
    """A `variable` may fall with a change of the theory, which the header cannot."""
    return passage.kind == "scope" and code(passage.text)[:1] not in (["section"], ["variable"])


def _cut(text: str, stop: int) -> int:
    """After a command, with the rest of its line if that is only a comment."""
    end = text.find("\n", stop) + 1
    return end if end and text[stop:end].strip()[:2] in ("", "--") else stop


def _ends_as_ours(body: str, commands: Sequence[Command], modular: bool) -> bool:
    around = ("",) if modular else ()
    if [command.scopes for command in commands[-2:]] != [(NAMESPACE, *around), around]:
        return False
    # In a module, any other section would hide the new theorems.
    outside = [at for at, command in enumerate(commands) if not command.scopes]
    opener = commands[outside[-1] + 1 if outside else 0] if modular else None
    is_public = not opener or code(body[opener.start : opener.stop]) == code(PUBLIC)
    return is_public and not body[commands[-1].stop :].strip()


def _entrance(theory: Theory, commands: Sequence[Command], modular: bool) -> str:
    """Closes what the file left open, and enters our namespace."""
    scopes = commands[-1].scopes if commands else ()
    outermost = [command.universes for command in commands if not command.scopes]
    closing = "".join(f"\nend {scope}".rstrip() + "\n" for scope in scopes)
    closing += f"\n{PUBLIC}\n" if modular else ""
    return closing + ENTRANCE + theory.base.opening(outermost[-1] if outermost else ())


def _split(
    body: str, commands: Sequence[Command], verdict: Verdict, entrance: str
) -> Iterator[Passage]:
    own_names = {name for command in commands for name in command.names}
    uses = passages.citations(verdict, own_names)
    if not verdict.accepted:
        uses = {theorem.name: () for command in commands for theorem in command.theorems}
    at = 0
    for command in commands:
        text, at = body[at : _cut(body, command.stop)], _cut(body, command.stop)
        yield Passage(
            text=text,
            kind="declarations" if command.names else "scope",
            names=command.names,
            theorems=passages.theorems_of(body, [command], uses),
        )
    remark = body[at:].rstrip()
    if last := (f"{remark}\n" if remark else "") + entrance:
        yield Passage(text=last, kind="scope")


def _with_history(found: Sequence[Passage], state: State) -> list[Passage]:
    """What is known of a theorem stays with its name."""
    headings = {passage.text for passage in state.passages if passage.kind == "heading"}
    unchanged = {passage.text: passage for passage in state.passages if passage.theorems}
    earlier = {theorem.name: theorem for theorem in state.theorems}

    def remembered(theorem: Theorem) -> Theorem:
        old = earlier.get(theorem.name, theorem)
        history = old.model_dump(include={"proved_at", "prover", "attempt_id", "problem_id"})
        is_main = theorem.doc.startswith(passages.MAIN_MARK)
        return theorem.model_copy(update=history | {"is_main": is_main})

    def restored(passage: Passage) -> Passage:
        if passage.text in headings:
            return Passage(text=passage.text, kind="heading")
        if (old := unchanged.get(passage.text)) and old.names == passage.names:
            return old
        return passage.model_copy(update={"theorems": tuple(map(remembered, passage.theorems))})

    return [restored(passage) for passage in found]
