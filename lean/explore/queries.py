"""Asks Lean what a theory's settings are, and translates between formulas and Lean text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lean.errors import Fault
from lean.explore import formulas
from lean.explore.agenda import Agenda
from lean.explore.reading import read_setting
from lean.explore.setting import Setting
from lean.explore.wording import naming
from lean.prover.first_order import terms
from lean.prover.first_order.terms import FORALL, Term
from lean.runtime.pool import Pool
from lean.syntax.challenge import Prelude

_TIMEOUT = 600.0


@dataclass(frozen=True)
class Queries:
    pool: Pool
    #: It imports the theory. Text is written and read as at its end.
    prelude: Prelude
    modules: tuple[str, ...]
    #: The prelude's own definitions, which are explored with those of `modules`.
    definitions: tuple[str, ...] = ()
    #: The modules that `Theory.lean` names.
    imports: tuple[str, ...] = ()

    async def _ask(self, query: str, **arguments: object) -> Any:
        arguments |= {"modules": self.modules, "definitions": self.definitions}
        answer = await self.pool.ask(query, arguments, prelude=self.prelude, timeout=_TIMEOUT)
        if not answer.check.builds:
            raise Fault(f"The symbolic theorist cannot read the theory: {answer.check.complaint}")
        return answer.value

    async def laws(self, agenda: Agenda, effort: int, count: int, library_effort: int) -> Any:
        """What `Theorymill/Query/Laws.lean` mines, in a theory or in a library."""
        mentions = [
            {"text": it.text, "isCode": it.is_code, "isRefused": it.is_refused}
            for it in agenda.mentions()
        ]
        efforts = {"effort": effort, "libraryEffort": library_effort}
        return await self._ask(
            "laws", count=count, mentions=mentions, imports=self.imports, **efforts
        )

    async def settings(self) -> list[Setting]:
        found = await self._ask("signature", names=naming.NAMES)
        return [read_setting(index, each) for index, each in enumerate(found)]

    async def spell(
        self, settings: Sequence[Setting], laws: Sequence[tuple[int, Term]]
    ) -> list[str | None]:
        """Each law as a closed term, or `None` if no text reads back as that law."""
        wanted = [[_closed(it, law) for at, law in laws if at == it.index] for it in settings]
        texts = [iter(each or ()) for each in await self._ask("spell", laws=wanted)]
        return [next(texts[at]) for at, _ in laws]

    async def read(
        self, settings: Sequence[Setting], statements: Sequence[str]
    ) -> list[list[tuple[int, Term]]]:
        """What each statement says in each setting whose operations suffice to say it."""
        found = await self._ask("read", statements=statements)
        return [
            [
                (setting.index, formulas.opened(setting.formula(each)))
                for setting, answers in zip(settings, found, strict=True)
                for each in answers[position]
            ]
            for position in range(len(statements))
        ]


def _closed(setting: Setting, law: Term) -> object:
    names = naming.variable_names(setting, law)
    free = formulas.free_variables(law)
    sorts = list(dict.fromkeys(map(terms.variable_sort, free)))
    for var in sorted(free, key=lambda it: (sorts.index(terms.variable_sort(it)), it))[::-1]:
        law = (FORALL, var, law)
    return _json(setting, law, names)


def _json(setting: Setting, term: Term, names: Mapping[int, str]) -> object:
    if isinstance(term, int):
        return {"name": names[term], "sort": terms.variable_sort(term)}
    head = setting.operations[term[0]].number if term[0] in setting.operations else term[0]
    return [head, *(_json(setting, part, names) for part in term[1:])]
