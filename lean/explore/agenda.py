"""What an agenda asks for, as far as its words tell: operations and kinds of law."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from lean.explore.setting import Setting
from lean.prover.first_order import terms
from lean.prover.first_order.terms import IFF, Term

#: A stem in the agenda, and what a law of that kind has in its docstring.
_KINDS = {
    "absor": "absorb",
    "adjoint|adjunction|galois": "adjoint",
    "associat": "associat",
    "cancel": "cancel|undoes",
    "commut|abelian": "commut",
    "conjugat": "conjugat",
    "distribut": "distribut",
    "homomorph": "homomorph|turns|preserves",
    "idempot": "idempot",
    "identity|identities|neutral": "identity",
    "inject": "inject|cancel",
    "inverse": "inverse|undoes",
    "involut": "involut",
    "modular": "modular",
    "monoton|antiton": "monoton|antiton|preserves|reverses",
    "order|inequalit|bound": "bound|reflexive|transitive|antisymmetric|order",
    "surject": "surject",
    "unique|determinis": "the only|exactly one|unique|determines",
    "admissib|structural": "admissible|weakening",
    "closure|closed": "closed under",
    "confluen|diamond": "joined|confluen",
    "deduction": "deduction",
    "invarian": "invariant|unchanged",
    "preserv|subject reduction": "preserves",
    "progress": "progress",
    "weaken": "weakening",
    "equivalen|characteri|criteri": "exactly when|equivalent",
}
#: These name an operation only in code.
_EVERYDAY = frozenset({"one", "and", "or", "not", "all", "any"})


@dataclass(frozen=True)
class Agenda:
    text: str

    def names(self, word: str, sign: str) -> bool:
        """Whether it names an operation by word, also inflected, or by its sign."""
        word, words = word.lower(), re.findall(r"[^\W\d]\w*", self.text.lower())
        # In Markdown `*` and `-` are punctuation, except in code.
        code = " ".join(re.findall(r"`([^`]*)`", self.text))
        if word in _EVERYDAY:
            return word in re.findall(r"\w+", code) or (sign != word and sign in code)
        if any(it == word or (len(word) > 2 and it.startswith(word)) for it in words):
            return True
        return not sign[0].isalnum() and sign in (code if sign.isascii() else self.text)

    def score(self, operations: Iterable[tuple[str, str]], doc: str) -> int:
        """A point if it names one of a law's operations, by word and sign; one for its kind."""
        text, said = self.text.lower(), doc.lower()
        kind = any(re.search(stem, text) and re.search(it, said) for stem, it in _KINDS.items())
        return kind + (bool(text) and any(itertools.starmap(self.names, operations)))

    def operations(self, setting: Setting) -> list[str]:
        described = ((name, setting.operations[name]) for name in setting.own)
        return [name for name, each in described if self.names(each.word, each.sign)]

    def interest(self, setting: Setting, law: Term, doc: str) -> int:
        used = (setting.operations[it] for it in terms.symbols(law) & {*setting.own})
        said = doc + " equivalent" * (terms.head(law) == IFF)
        return self.score(((it.word, it.sign) for it in used), said)
