"""The laws of all of a theory's settings, in the order in which to propose them.

It follows from the theory and the agenda alone, so every process finds the same catalogue.
"""

import itertools
import threading
import time
from collections.abc import Iterator, Mapping, Sequence

from lean.explore.agenda import Agenda
from lean.explore.law import Law
from lean.explore.setting import Setting
from lean.explore.survey import RANKS, Survey
from lean.explore.testing.obvious import Known
from lean.explore.wording import naming
from lean.prover.first_order import terms
from lean.prover.first_order.terms import Term

#: A theory with fewer laws than this is also given its obvious ones.
_FEW = 20
#: Where the sorts and the operations of one setting are found in another.
_Embedding = tuple[Mapping[int, int], Mapping[str, str]]


def _carried(law: Term, embedding: _Embedding) -> Term | None:
    sorts, names = embedding
    if isinstance(law, int):
        sort = sorts.get(terms.variable_sort(law))
        return None if sort is None else terms.variable(law // terms.MAX_SORTS, sort)
    parts = [_carried(part, embedding) for part in law[1:]]
    head = law[0] if law[0] in terms.CONNECTIVES else names.get(law[0])
    return None if head is None or None in parts else (head, *parts)


def _embeddings(small: Setting, large: Setting) -> Iterator[_Embedding]:
    """Each way in which the axioms of `large` include those of `small`."""
    own, other = (
        [at for at, sort in enumerate(setting.sorts) if sort.kind == "abstract"]
        for setting in (small, large)
    )
    texts = {sort.text: at for at, sort in enumerate(large.sorts)}
    alike = {at: texts[sort.text] for at, sort in enumerate(small.sorts) if sort.text in texts}
    by_form = {(it.word, it.result, *it.arguments): name for name, it in large.operations.items()}
    axioms = Known(each.law for each in large.given)
    for image in itertools.islice(itertools.permutations(other, len(own)), 24):
        sorts = alike | dict(zip(own, image, strict=True))
        forms = {
            name: (it.word, *map(sorts.get, (it.result, *it.arguments)))
            for name, it in small.operations.items()
        }
        embedding = sorts, {name: by_form[it] for name, it in forms.items() if it in by_form}
        carried = [_carried(each.law, embedding) for each in small.given if each.assumed]
        if all(law is not None and axioms.covers(law) for law in carried):
            yield embedding


class Catalogue:
    """It grows on demand. Its methods compute, so call them from a thread."""

    def __init__(self, settings: Sequence[Setting], agenda: Agenda) -> None:
        self.settings = settings
        self.laws: list[Law] = []
        #: The rank that is being worked on.
        self.rank = RANKS[0]
        self.lock = threading.Lock()
        self._agenda = agenda
        self._surveys: dict[int, Survey] = {}
        self._rest = self._all_laws()
        self._names: dict[Law, str] = {}
        self._taken = {each.name.split(".")[-1] for it in settings for each in it.given if each.own}

    def survey(self, index: int) -> Survey:
        if index not in self._surveys:
            setting = self.settings[index]
            self._surveys[index] = Survey(setting, self._agenda.operations(setting))
        return self._surveys[index]

    @property
    def explorable(self) -> list[Setting]:
        return [setting for setting in self.settings if setting.own or setting.untestable]

    def _all_laws(self) -> Iterator[Law | None]:
        larger = {
            small.index: [
                (large.index, embedding)
                for large in self.explorable
                if large.index > small.index
                for embedding in _embeddings(small, large)
            ]
            for small in self.explorable
        }
        for rank, setting in itertools.product(RANKS, self.explorable):
            self.rank = rank
            for law in self.survey(setting.index).laws(rank):
                for index, embedding in larger[setting.index] if law else ():
                    if law and (carried := _carried(law.formula, embedding)) is not None:
                        self.survey(index).inherit(carried)
                yield law
        rests = [self.survey(setting.index).remainder() for setting in reversed(self.explorable)]
        yield from itertools.takewhile(lambda _: len(self.laws) < _FEW, itertools.chain(*rests))

    def grow(self, stop: threading.Event) -> bool:
        """Add the next law. False if there is none."""
        for law in self._rest:
            if law:
                self.laws.append(law)
            if law or stop.is_set():
                return True
            # Lets the event loop have the interpreter.
            time.sleep(0)
        return False

    def name(self, law: Law) -> str:
        if law not in self._names:
            made = naming.names(self.settings[law.setting], law.formula, law.instance)
            options = itertools.chain([law.name] if law.name else [], made)
            titled = (self._titled(law.setting, name) for name in options)
            self._names[law] = next(name for name in titled if name not in self._taken)
            self._taken.add(self._names[law])
        return self._names[law]

    def _titled(self, index: int, name: str) -> str:
        """Where another setting has a law of this name, the class tells the two apart."""
        title = self.settings[index].title
        if title and any(it == name and law.setting != index for law, it in self._names.items()):
            return f"{title[0].lower()}{title[1:]}_{name}"
        return name
