"""Turns Lean text into passages of `Derived.lean`, by way of the judge."""

from collections.abc import Mapping, Sequence

from flows.theory.derived.file import NAMESPACE, with_variables
from flows.theory.model.events import Passage, Problem, Theorem
from flows.theory.model.policy import short
from flows.theory.theory import Theory
from lean.errors import Fault
from lean.judge.verdict import Verdict
from lean.syntax import tokens
from lean.syntax.challenge import Challenge, Prelude
from lean.syntax.definitions import framed
from lean.syntax.outline import Command, outline
from lean.syntax.statement import Unfit
from warehouse.records import now

MAIN_MARK = "**Main theorem.**"
_WIDTH = 100
_SKIP_PROOFS = "\nset_option debug.byAsSorry true\n"


def docstring(text: str) -> str:
    return f"/-- {tokens.inert(text)} -/\n" if text.strip() else ""


def marked(doc: str, source: str, is_main: bool) -> str:
    return " ".join(
        filter(None, [MAIN_MARK * is_main, doc.strip(), source and f"(From {source}.)"])
    )


def doc_of(problem: Problem, is_main: bool) -> str:
    conjecture = problem.conjecture
    return marked(conjecture.doc, conjecture.source, is_main)


def sorried(problem: Problem, name: str, is_main: bool) -> str:
    """The problem as a theorem without a proof, on one line if that fits."""
    conjecture = problem.conjecture
    written = f"_root_.{conjecture.namespace}.{name}" if conjecture.namespace else name
    head = f"{'@[simp] ' * conjecture.simp}theorem {written} {problem.signature} := by"
    joined = head.replace(":\n    ", ": ", 1)
    fits = len(joined) <= _WIDTH and "\n" not in joined
    return f"{docstring(doc_of(problem, is_main))}{joined if fits else head}\n  sorry\n"


def qualified(name: str, namespace: str = "") -> str:
    return f"{namespace or NAMESPACE}.{name}"


def as_written(name: str) -> str:
    """A full name as it is spelled inside our namespace."""
    return name.rpartition(f"{NAMESPACE}.")[2]


def renamed(text: str, old: str, new: str) -> str:
    """`old` is spelled as inside our namespace. Another namespace's `old` stays."""
    text = tokens.renamed(text, qualified(old), qualified(new))
    return tokens.renamed(text, old, new, dotted=False)


def with_new_names(text: str, new_names: Mapping[str, str]) -> str:
    """A name may be a word too, so in a comment it changes only between backticks."""
    for old, new in ((as_written(old), as_written(new)) for old, new in new_names.items()):
        for token in reversed([*tokens.tokens(text)] if old in text else []):
            if token.is_comment:
                changed = token.text.replace(f"`{old}`", f"`{new}`")
            else:
                changed = renamed(token.text, old, new)
            text = text[: token.start] + changed + text[token.end :]
    return text


def size(proof: str) -> int:
    return len("".join(proof.split()))


async def skimmed(theory: Theory, text: str, prelude: Prelude | None) -> list[Command] | Unfit:
    """Its outline, without running its proofs."""
    return await outline(theory.lean.pool, text, prelude and prelude.then(_SKIP_PROOFS))


async def commands_of(theory: Theory, text: str, prelude: Prelude | None) -> list[Command]:
    """`text` is one that the judge accepts."""
    commands = await skimmed(theory, text, prelude)
    if isinstance(commands, Unfit):
        raise Fault(f"Lean could not outline text that the judge accepts: {commands.reason}")
    return commands


def citations(verdict: Verdict, own_names: set[str]) -> dict[str, tuple[str, ...]]:
    """For each theorem that the judge saw, which of the file's own declarations it cites."""
    theorems = (each for each in verdict.declared if each.is_theorem)
    return {each.name: tuple(filter(own_names.__contains__, each.uses)) for each in theorems}


def theorems_of(
    source: str, commands: Sequence[Command], uses: Mapping[str, tuple[str, ...]]
) -> tuple[Theorem, ...]:
    return tuple(
        Theorem(
            name=stated.name,
            statement=stated.statement,
            doc=stated.doc.strip(),
            uses=uses[stated.name],
            proof_size=size(source[command.proof or command.stop : command.stop]),
            proved_at=now(),
        )
        for command in commands
        for stated in command.theorems
        if stated.name in uses
    )


async def judged(
    theory: Theory,
    challenge: Challenge,
    text: str,
    after: Sequence[Passage] = (),
    contained: bool = True,
) -> Passage | Verdict:
    """`text` as a passage that continues the challenge's prelude, or the verdict against it.
    `after` are the passages of that prelude that are not in the file yet."""
    text = framed(text)
    verdict = await theory.lean.judge.rule(challenge, text, contained=contained)
    if not verdict.accepted:
        return verdict
    commands = await commands_of(theory, text, challenge.prelude)
    names = tuple(name for command in commands for name in command.names)
    own_names = {*names, *theory.state.names, *(name for each in after for name in each.names)}
    return Passage(
        text=text, names=names, theorems=theorems_of(text, commands, citations(verdict, own_names))
    )


async def sharable(
    theory: Theory, challenge: Challenge, text: str, setting: str
) -> tuple[int, int] | None:
    """Where `setting` stands in `text`, a lone theorem, if it states the same without it under
    `variable`. It may not: Lean leaves out a variable that the statement does not mention."""
    start = tokens.name_end(text, short(challenge.theorems[0]))
    if not (setting and start and text.startswith(f" {setting} ", start)):
        return None
    if len(tokens.declared(text)) > 1:
        return None
    shared = (start, start + 1 + len(setting))
    hoisted = with_variables([Passage(text=text, shared=shared)])
    return shared if (await theory.lean.judge.rule(challenge, hoisted)).accepted else None


def with_theorems(passage: Passage, only: str | None = None, **changes: object) -> Passage:
    """Change the passage's theorems, or the one named `only`."""
    theorems = tuple(
        theorem.model_copy(update=changes) if only in (None, theorem.name) else theorem
        for theorem in passage.theorems
    )
    return passage.model_copy(update={"theorems": theorems})
