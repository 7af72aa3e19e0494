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
from lean.syntax.outline import Command, outline
from lean.syntax.statement import Unfit
from warehouse.records import now

MAIN_MARK = "**Main theorem.**"
_WIDTH = 100
_SKIP_PROOFS = "\nset_option debug.byAsSorry true\n"


def docstring(text: str) -> str:
    """A docstring that `text` cannot break out of."""
    inert = " ".join(text.split()).replace("-/", "- /").replace("/-", "/ -")
    return f"/-- {inert} -/\n" if inert else ""


def doc_of(problem: Problem, is_main: bool) -> str:
    doc = problem.conjecture.doc.strip() or f"`{problem.conjecture.statement}`"
    return f"{MAIN_MARK} {doc}" if is_main else doc


def sorried(problem: Problem, name: str, is_main: bool) -> str:
    """The problem as a theorem without a proof, on one line if that fits."""
    head = f"theorem {name} {problem.signature} := by"
    joined = head.replace(":\n    ", ": ", 1)
    fits = len(joined) <= _WIDTH and "\n" not in joined
    return f"{docstring(doc_of(problem, is_main))}{joined if fits else head}\n  sorry\n"


def qualified(name: str) -> str:
    return f"{NAMESPACE}.{name}"


def as_written(name: str) -> str:
    """A full name as it is spelled inside our namespace."""
    return name.rpartition(f"{NAMESPACE}.")[2]


def renamed(text: str, old: str, new: str) -> str:
    """`old` is spelled as inside our namespace. Another namespace's `old` stays."""
    text = tokens.renamed(text, qualified(old), qualified(new))
    return tokens.renamed(text, old, new, dotted=False)


def size(proof: str) -> int:
    return len("".join(proof.split()))


def framed(text: str) -> str:
    return "\n" + text.strip("\n").rstrip() + "\n"


async def commands_of(theory: Theory, text: str, prelude: Prelude | None) -> list[Command]:
    """`text` is one that the judge accepts, so its proofs need not be run again."""
    commands = await outline(theory.lean.pool, text, prelude and prelude.then(_SKIP_PROOFS))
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


async def judged(theory: Theory, challenge: Challenge, text: str) -> Passage | Verdict:
    """`text` as a passage that continues the challenge's prelude, or the verdict against it."""
    text = framed(text)
    verdict = await theory.lean.judge.rule(challenge, text)
    if not verdict.accepted:
        return verdict
    commands = await commands_of(theory, text, challenge.prelude)
    names = tuple(name for command in commands for name in command.names)
    own_names = {*names, *(name for passage in theory.state.passages for name in passage.names)}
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
