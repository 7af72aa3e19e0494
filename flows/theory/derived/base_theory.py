"""What a theory stands on: its compiled `Theory.lean`, its axioms, and how its text reads."""

from collections.abc import Collection
from dataclasses import dataclass

from flows.theory.derived.file import ENTRANCE, PUBLIC
from flows.theory.model.events import Passage
from lean.errors import BadInput, Fault
from lean.runtime.pool import Pool
from lean.runtime.user_modules import Compiled
from lean.syntax.challenge import STANDARD_AXIOMS, Challenge, Prelude
from lean.syntax.source import imports, is_module

_ABOUT = """\
/-! Consequences of `{module}`, found by theorymill and each accepted by its judge.
You may edit this file: the next run adopts your edits if the judge accepts them. -/
"""


@dataclass(frozen=True)
class BaseTheory:
    compiled: Compiled
    #: Those that the theory declares.
    axioms: tuple[str, ...]
    openings: tuple[str, ...]
    #: Statements that say that the theory's laws contradict one another.
    absurdities: tuple[str, ...]

    @property
    def source(self) -> str:
        return self.compiled.sources[self.compiled.module]

    @property
    def derived_module(self) -> str:
        return _beside(self.compiled.module)

    @property
    def header(self) -> Passage:
        module = self.compiled.module
        start, about = f"import {module}\n", _ABOUT.format(module=module)
        if is_module(self.source):
            # A proof must be able to unfold the definitions that the theory does not expose.
            own = [name for name in imports(self.source) if name in self.compiled.sources]
            whole = "".join(f"import all {name}\n" for name in dict.fromkeys([*own, module]))
            start, about = f"module\n\npublic {start}{whole}", f"{about}\n{PUBLIC}\n"
        return Passage(text=f"{start}\n{about}{ENTRANCE}{self.opening()}", kind="scope")

    def opening(self, present: Collection[str] = ()) -> str:
        """What new statements need in scope, less the universes and commands that are `present`."""
        universes = " ".join(name for name in ("u", "v", "w") if name not in present)
        return self.opens(present) + (universes and f"\nuniverse {universes}\n")

    def opens(self, present: Collection[str]) -> str:
        missing = "\n".join(opening for opening in self.openings if opening not in present)
        return missing and f"\n{missing}\n"

    def challenge(
        self, source: str, theorems: tuple[str, ...], prelude: Prelude | None = None
    ) -> Challenge:
        return Challenge(
            source,
            theorems,
            axioms=(*STANDARD_AXIOMS, *self.axioms),
            module=self.derived_module,
            solution_module=self.derived_module,
            prelude=prelude,
        )


def _beside(theory_module: str) -> str:
    return theory_module.removesuffix("Theory") + "Derived"


async def survey(pool: Pool, compiled: Compiled) -> BaseTheory:
    imported = Prelude(f"import {compiled.module}\n", module=_beside(compiled.module))
    arguments = {"modules": list(compiled.sources), "source": compiled.sources[compiled.module]}
    answer = await pool.ask("survey", arguments, prelude=imported, timeout=600)
    found = answer.value
    if found is None:
        raise Fault(f"Lean could not read the theory: {answer.check.complaint}")
    if found["sorried"]:
        raise BadInput(
            f"The theory contains `sorry`, in {', '.join(found['sorried'][:5])}. Prove it, "
            "declare it as an `axiom`, or move the statement to Seeds.md."
        )
    openings: list[str] = []
    # An `open` that was written inside a namespace may mean nothing outside it.
    for opening in dict.fromkeys(" ".join(each.split()) for each in found["openings"]):
        check = await pool.check("\n".join([*openings, opening]), prelude=imported)
        if check.builds:
            openings.append(opening)
    absurdities = (*(["False"] if found["axioms"] else []), *found["emptiness"])
    return BaseTheory(compiled, tuple(found["axioms"]), tuple(openings), absurdities)
